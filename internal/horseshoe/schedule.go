package horseshoe

import "math"

// A schedule shares the work of a step among the moves.
type schedule struct {
	rounds           int // of scale moves, each but the first after a tail sweep
	focusInterval    int // rounds between sweeps of the focus
	marginalInterval int // steps between marginal moves
}

var (
	xRounds       = 0
	xInterval     = 0
	roundShare    = 0.6  // the work of the later rounds, relative to the first with its sweeps
	marginalShare = 0.15 // of a step's work, at most
	maxRounds     = 32
)

// newSchedule plans for a typical T. Work is counted in multiply-adds, with
// allowances for draws and bookkeeping.
func (c *Chain) newSchedule(ratio float64) schedule {
	n, p := float64(c.rows), float64(c.shrunk)
	above := func(s float64) float64 { return p * math.Atan(ratio/s) / (math.Pi / 2) } // columns, under the prior

	plain := float64(len(c.outside)) * (2*n + 150)
	focus := float64(len(c.focus.columns)+8*min(maxActive, len(c.focus.columns))) * (2*n + 800)
	scales := 25*p + above(1)*(2*n+300) + 30_000
	round := min(2*above(tailFloor), p)*(2*n+150) + 15*p + scales

	s := schedule{rounds: 1}
	if !c.entangled { // or the tail sweep's proposals would be rejected
		s.rounds = min(1+int(roundShare*(plain+focus+scales)/round), maxRounds)
	}
	s.focusInterval = 1 + int(focus/round)
	if xRounds > 0 {
		s.rounds = xRounds
	}
	if xInterval > 0 {
		s.focusInterval = xInterval
	}
	step := plain + focus + float64(s.rounds)*round
	marginal := n*n*p/4 + 15*n*p + 12*n*n*(n/6+30)
	s.marginalInterval = 1 + int(min(marginal/(marginalShare*step), 1e9))
	return s
}
