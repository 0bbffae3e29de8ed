package horseshoe

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/vec"
)

// tuning holds the choices that warm-up makes. None affects what is sampled,
// only how fast, and all come from the draws and from counted work, never from a clock.
type tuning struct {
	focus   focus
	slots   []int32 // by column: its slot in the focus, or absent
	outside []int32 // the shrunk columns that are not in focus

	cut              float64   // a column in focus is integrated out when λ‖x‖ exceeds this
	kneeSquares      []float64 // by column: the λ² at which it is as likely as not to be centred
	rounds           int       // sweeps of the focus in a step
	marginalInterval int       // steps between marginal moves

	// Sums over the current window of warm-up.
	window    int
	logRatios float64
	weights   []float64 // by column: 1 − k = s²‖x‖² / (1 + s²‖x‖²)
}

const maxFocus = 2048 // so that its inner products take at most 32 MB

var (
	activeScale   = 2.0  // the s‖x‖ above which integrating a column out pays
	maxActive     = 16   // roughly; each column in focus costs |A|²
	kneeScale     = 1.0  // s√S at the knee
	focusWeight   = 0.1  // a column is in focus if its mean weight exceeds the prior's by this,
	focusOverlap  = 0.5  // or if the large columns explain this share of it
	focusShare    = 0.3  // of a plain sweep's work, spent on further sweeps of the focus
	marginalShare = 0.15 // of a step's work, at most
)

// startTuning guesses at a sparse problem.
func (c *Chain) startTuning() {
	c.slots, c.kneeSquares, c.weights = make([]int32, c.shrunk), make([]float64, c.shrunk), make([]float64, c.shrunk)
	c.cut = float64(c.shrunk) / float64(maxActive)
	for j := range c.kneeSquares {
		c.kneeSquares[j] = c.cut * c.cut
	}
	c.setFocus(nil)
}

// Adapt learns from the step just taken, number done of a warm-up of total
// steps. It retunes at the end, at half of that, at a quarter and so on, each
// time from the steps since the last.
func (c *Chain) Adapt(done, total int) {
	c.rescale.global.Tune()
	c.rescale.noise.Tune()
	c.rescale.ridge.Tune()
	c.marginal.sampler.Tune()

	ratio := c.ratio()
	c.window++
	c.logRatios += math.Log(ratio)
	for j, local := range c.locals {
		odds := ratio * ratio * local * local * c.squares[j]
		c.weights[j] += odds / (1 + odds)
	}

	end := total
	for end > done && end >= 16 {
		end /= 2
	}
	if done == end {
		c.retune(math.Exp(c.logRatios / float64(c.window)))
		c.window, c.logRatios = 0, 0
		clear(c.weights)
	}
}

// retune makes all choices for a typical value of T.
func (c *Chain) retune(ratio float64) {
	strengths, all := make([]float64, c.shrunk), make([]int32, c.shrunk)
	for j, local := range c.locals {
		strengths[j], all[j] = local*math.Sqrt(c.squares[j]), int32(j)
	}
	sortDescending(all, strengths)
	information := c.informationBeside(all[:min(maxActive, len(all))])

	var chosen []int32
	merits := make([]float64, c.shrunk)
	for j, square := range c.squares[:c.shrunk] {
		c.kneeSquares[j] = min(kneeScale*kneeScale/(ratio*ratio*information[j]), 1e100)
		excess := c.weights[j]/float64(c.window) - ratio/(1+ratio)
		merits[j] = max(excess/focusWeight, (1-information[j]/square)/focusOverlap)
		if merits[j] > 1 {
			chosen = append(chosen, int32(j))
		}
	}
	sortDescending(chosen, merits)
	chosen = chosen[:min(len(chosen), maxFocus)]

	sortDescending(chosen, strengths)
	c.cut = activeScale / ratio
	if len(chosen) > maxActive {
		c.cut = max(c.cut, strengths[chosen[maxActive]]*c.ratio()/ratio)
	}
	slices.Sort(chosen)
	c.setFocus(chosen)
}

// informationBeside returns each shrunk column's S with the given columns,
// other than itself, integrated out. It replaces the focus.
func (c *Chain) informationBeside(large []int32) []float64 {
	a := &c.active
	c.setFocus(large)
	a.open(c.noise)
	for slot := c.normal; slot < len(c.focus.columns); slot++ {
		a.joinShrunk(a.probe(slot))
	}
	information, scratch := make([]float64, c.shrunk), make([]float64, a.width())
	for _, j := range c.outside {
		overlap := a.whiten(scratch, c.column(int(j)))
		information[j] = max(0, c.squares[j]-vec.Dot(overlap, overlap))
	}
	for _, j := range large {
		a.leave(int(c.slots[j]))
		p := a.probe(int(c.slots[j]))
		information[j] = p.information
		a.joinShrunk(p)
	}
	a.discard()
	return information
}

// setFocus puts the given shrunk columns in focus, and shares out the work of a step.
func (c *Chain) setFocus(columns []int32) {
	c.focus = c.newFocus(columns)
	size := len(c.focus.columns)
	c.active.places = slices.Repeat([]int32{absent}, size)
	c.rescale.strengths, c.rescale.integrated = make([]float64, size), make([]int32, 0, size)

	for j := range c.slots {
		c.slots[j] = absent
	}
	for k, j := range columns {
		c.slots[j] = int32(c.normal + k)
	}
	c.outside = c.outside[:0]
	for j, slot := range c.slots {
		if slot == absent {
			c.outside = append(c.outside, int32(j))
		}
	}

	// Work is counted in multiply-adds, with allowances for the draws.
	n, p := float64(c.rows), float64(c.shrunk)
	plain := float64(len(c.outside)) * (2*n + 200)
	focused := float64(size+8*maxActive) * (2*n + 1200)
	c.rounds = min(1+int(focusShare*plain/focused), 16)
	step := plain + float64(c.rounds)*focused
	marginal := n*n*p/2 + 15*n*p + 12*n*n*(n/6+30)
	c.marginalInterval = 1 + int(marginal/(marginalShare*step))
}
