package horseshoe

import "math"

// A schedule shares the work of a step among the moves.
type schedule struct {
	rounds           int     // of scale moves, each but the first after a tail sweep
	focusInterval    int     // rounds between sweeps of the focus
	marginalInterval int     // steps between marginal moves
	marginalAbove    float64 // the T below which they are skipped
}

const (
	roundShare    = 0.7 // the work of the later rounds, relative to the first with its sweeps
	maxRounds     = 32
	marginalShare = 0.2 // the work of the marginal move, relative to all else, at most
	denseColumns  = 64  // with this many s above 1, or half as many as rows, the marginal move pays
)

// newSchedule plans for a typical T. Work is counted in multiply-adds, with
// allowances for draws and bookkeeping.
func (c *Chain) newSchedule(ratio float64) schedule {
	n, p, focused := float64(c.rows), float64(c.shrunk), len(c.focus.columns)
	above := func(s float64) float64 { return p * math.Atan(ratio/s) / (math.Pi / 2) } // columns, under the prior

	plain := float64(len(c.outside)) * (2*n + 150)
	focus := float64(focused+8*min(maxActive, focused)) * (2*n + 800)
	scales := 25*p + above(1)*(2*n+300) + 30_000
	round := min(2*above(tailFloor), p)*(2*n+150) + 15*p + scales
	marginal := n*n*p/4 + 15*n*p + 12*n*n*(n/6+30)

	s := schedule{
		rounds:        min(1+int(roundShare*(plain+focus+scales)/round), maxRounds),
		focusInterval: 1 + int(focus/round),
		marginalAbove: math.Inf(1),
	}
	if c.entangled { // most of a tail sweep's proposals are rejected
		s.rounds = min(s.rounds, 2)
	}
	step := plain + focus + float64(s.rounds)*round
	s.marginalInterval = 1 + int(min(marginal/(marginalShare*step), 1e9))
	if dense := min(denseColumns, float64(c.freedom)/2) / p; dense < 1 && c.rows <= maxMarginalRows {
		s.marginalAbove = math.Tan(dense * math.Pi / 2)
	}
	return s
}
