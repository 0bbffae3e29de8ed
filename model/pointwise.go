package model

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/num"
)

// LogLikelihoods appends to dst the log density of each of the factor's observations given all the others, which is
// what leave-one-out cross-validation needs. Each draw is one observation, except that a [HiddenMarkov] series has one
// for each time.
func (s *State) LogLikelihoods(dst []float64, f *Factor) []float64 {
	e := s.density(f)
	if e.pointwise != nil {
		return e.appendEach(dst, e.pointwise)
	}
	dst, added := grow(dst, e.draws)
	e.run(added, nil, nil)
	return dst
}

// StateProbabilities appends to dst, for each of the factor's observations in turn, the probability that it came from
// each state of a [HiddenMarkov] family or each component of a [Mixture]. These are given the parameters and all the
// observations. For any other family it appends nothing.
func (s *State) StateProbabilities(dst []float64, f *Factor) []float64 {
	if e := s.density(f); e.memberships != nil {
		return e.appendEach(dst, e.memberships)
	}
	return dst
}

// An appendFunc appends to dst some numbers that describe the draw at the point v. Their count does not depend on v.
type appendFunc func(dst, v []float64) []float64

func (e *densityEvaluator) appendEach(dst []float64, describe appendFunc) []float64 {
	for draw := range e.draws {
		dst = describe(dst, e.load(draw))
	}
	return dst
}

// grow appends n NaNs to dst, and also returns that new part.
func grow(dst []float64, n int) (all, added []float64) {
	all = slices.Grow(dst, n)[:len(dst)+n]
	added = all[len(dst):]
	num.Fill(added, math.NaN())
	return all, added
}
