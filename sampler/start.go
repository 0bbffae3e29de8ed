package sampler

import (
	"cmp"
	"fmt"

	"github.com/farrier/farrier/model"
)

const startAttempts = 200

// start puts the chain at a point of positive density. Each element is drawn
// uniformly from (−2, 2) on its unconstrained scale, as Stan does, since a draw
// from a vague prior can underflow or land absurdly far out. If that fails,
// later attempts alternate between draws from the priors and ever wider ranges.
func (c *chain) start(g *model.Graph, given map[string][]float64) error {
	var first error // later attempts are wilder, and can fail for reasons of their own
	for attempt := range startAttempts {
		for _, v := range g.Variables() {
			values, ok := given[v.Name()]
			if !ok {
				values = c.scatter(g.Prior(v), attempt)
			}
			c.state.Set(v, values...)
		}
		if err := c.checkPossible(g); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		for k, stepper := range c.steppers {
			if d, ok := stepper.(disperser); ok && !anyGiven(c.updates[k].Variables, given) {
				d.disperse()
			}
		}
		err := c.checkPossible(g)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return fmt.Errorf("found no starting point in %d tries: %w; "+
		"check its parameters' ranges, or give valid values in Init", startAttempts, first)
}

func (c *chain) scatter(prior *model.Factor, attempt int) []float64 {
	values, radius := make([]float64, prior.Value.Len()), 2.0
	if attempt >= 20 {
		radius *= float64(int(1) << (attempt / 10))
	}
	for i := range values {
		lower, upper := c.state.Support(prior, i)
		support := interval{lower, upper}
		values[i], _ = support.constrain(radius * (2*c.rng.Float64() - 1))
		if attempt >= 20 && attempt%2 == 0 {
			if x := c.state.Draw(c.rng, prior, i); support.contains(x) {
				values[i] = x
			}
		}
	}
	return values
}

// checkPossible names the first factor whose log density is not finite, if any.
func (c *chain) checkPossible(g *model.Graph) error {
	for _, f := range g.Factors() {
		if logDensity := c.state.FactorLogDensity(f); !finite(logDensity) {
			return fmt.Errorf("the log density of %s is %v", f.Name, logDensity)
		}
	}
	return nil
}

func anyGiven(variables []model.Node, given map[string][]float64) bool {
	for _, v := range variables {
		if _, ok := given[v.Name()]; ok {
			return true
		}
	}
	return false
}
