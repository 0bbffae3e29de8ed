package horseshoe

import "math"

// A schedule shares the work of a step among the moves.
type schedule struct {
	rounds        int     // of scale moves, each but the first after a tail sweep
	focusInterval int     // rounds between sweeps of the focus
	work          float64 // of a step, without the marginal move
	lowestFloor   float64 // of the tail sweep in λ, which bounds its work when T strays upward

	// The marginal move is made at intervals when T is above denseAbove. It is made
	// at every step above saturatedAbove, where as many columns as rows have s√S > 1:
	// they can then fit any residual, and the sweeps barely move.
	marginalInterval           int
	denseAbove, saturatedAbove float64

	extraRounds int // are made when T is below sparseBelow
	sparseBelow float64

	largeScaleServed bool // by the joint or the dual move, so that the saturated moves can rest
}

const (
	roundShare    = 0.7 // the work of the later rounds, relative to the first with its sweeps
	maxRounds     = 32
	denseRounds   = 12  // a step at small T has at least so many, if the posterior reaches to large T
	marginalShare = 0.2 // the work of the marginal move, relative to all else, at most, until T saturates
	denseColumns  = 64  // with this many s above 1, or half as many as rows, the marginal move pays
)

// newSchedule plans for a typical T, and the share of a typical column that the
// large ones leave unexplained. Work is counted in multiply-adds, with
// allowances for draws and bookkeeping.
func (c *Chain) newSchedule(ratio, unexplained float64) schedule {
	n, p, focused := float64(c.rows), float64(c.shrunk), len(c.focus.columns)
	above := func(s float64) float64 { return p * math.Atan(ratio/s) / (math.Pi / 2) } // columns, under the prior

	plain := float64(len(c.outside)) * (2*n + 150)
	focus := float64(focused+8*min(maxActive, focused)) * (2*n + 800)
	scales := 25*p + above(1)*(2*n+300) + 30_000
	round := min(2*above(tailFloor), p)*(2*n+150) + 15*p + scales
	marginal := (n*n/4+15*n)*p + 8*n*n*(n/6+30)

	s := schedule{
		rounds:         min(1+int(roundShare*(plain+focus+scales)/round), maxRounds),
		focusInterval:  1 + int(focus/round),
		denseAbove:     math.Inf(1),
		saturatedAbove: math.Inf(1),
		lowestFloor:    tailFloor / (2 * ratio),
	}
	if c.entangled { // most of a tail sweep's proposals are rejected
		s.rounds = min(s.rounds, 2)
	}
	s.work = plain + focus + float64(s.rounds)*round
	s.marginalInterval = 1 + int(min(marginal/(marginalShare*s.work), 1e9))
	if c.rows <= maxMarginalRows {
		s.denseAbove = 1 / priorExceeds(min(denseColumns, float64(c.freedom)/2)/p)
		s.saturatedAbove = 1 / (priorExceeds(float64(c.freedom)/p) * math.Sqrt(unexplained))
	}
	if c.globals.FreeScale && c.shrunk > c.freedom && c.window.highest > s.saturatedAbove {
		s.extraRounds, s.sparseBelow = max(0, denseRounds-s.rounds), s.saturatedAbove
	}
	return s
}

// priorExceeds returns the value that a given share of local scales exceed under their prior.
func priorExceeds(share float64) float64 { return math.Tan(max(0, 1-share) * math.Pi / 2) }

// A turn gives a move a share of the steps. The zero value gives it none.
type turn struct{ share, credit float64 }

func (t *turn) due() bool {
	if t.credit += min(t.share, 1); t.credit < 1 {
		return false
	}
	t.credit--
	return true
}
