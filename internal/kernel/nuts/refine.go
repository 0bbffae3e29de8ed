package nuts

import "math"

// This file makes the steps of a trajectory finer where the curvature is high. The method is the deterministic
// form of WALNUTS (Bou-Rabee, Carpenter, Kleppe and Liu 2025).

const (
	// A step is cut in half until the energy varies within it by no more than the tolerance.
	tolerance      = 4.0
	maxRefinements = 8
)

// halvingLimit allows none until the metric is final, since before that most steps may be far too long.
func (s *Sampler) halvingLimit() int {
	if !s.warmup.frozen {
		return 0
	}
	return maxRefinements
}

// advance moves an end by one step, in the fewest equal leapfrog steps that keep to the tolerance. It returns
// the energy that a single one would have reached, which is what the step size is tuned on.
//
// It also reports whether the way back would be cut as finely. If not, a trajectory that began at the new point would
// never reach the old one, so this trajectory must not use it.
func (s *Sampler) advance(e *end, step float64) (unrefined float64, reversible bool) {
	spare, halvings := &s.tree.spare, 0
	spare.set(e)
	kept := s.integrate(e, step, 0)
	unrefined = e.energy
	for !kept && halvings < s.halvingLimit() {
		halvings++
		e.set(spare)
		kept = s.integrate(e, step, halvings)
	}
	for coarser := halvings - 1; coarser >= 0 && e.energy < math.Inf(1); coarser-- {
		spare.set(e)
		if s.integrate(spare, -step, coarser) {
			return unrefined, false
		}
	}
	return unrefined, true
}

// integrate takes a step as 2^halvings leapfrog steps, and reports whether they kept to the tolerance.
// It gives up at a bad point, and also as soon as they have not, unless they are the finest allowed.
func (s *Sampler) integrate(e *end, step float64, halvings int) (kept bool) {
	low, high, parts := e.energy, e.energy, 1<<halvings
	for range parts {
		s.tree.leapfrogs++
		e.leapfrog(step / float64(parts))
		low, high = min(low, e.energy), max(high, e.energy)
		if math.IsInf(high, 1) || high-low > tolerance && halvings < s.halvingLimit() {
			break
		}
	}
	return high-low <= tolerance
}
