package diagnostics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Criteria are the limits that a converged quantity meets. The zero value holds
// those that Vehtari et al. (2021) recommend for four chains.
type Criteria struct {
	MaxRHat float64 // R-hat must be below this; 0 means 1.01
	MinESS  float64 // bulk and tail ESS must reach this; 0 means 400
}

// Check returns nil if s meets the criteria, and otherwise the first reason
// that it does not.
//
// A tail whose ESS is undefined because of ties is excused, though the other
// tail still counts. Every other [Problem] fails. That includes constant draws,
// which look the same as a sampler that never moved: callers skip quantities
// that are constant by construction.
func (c Criteria) Check(s Summary) error {
	maxRHat, minESS := cmp.Or(c.MaxRHat, 1.01), cmp.Or(c.MinESS, 400)
	switch {
	case s.Problem != None && s.Problem != TiedTail:
		return errors.New(s.Problem.String())
	case math.IsNaN(s.RHat) || s.RHat >= maxRHat:
		return fmt.Errorf("R-hat is %.3f, not below %g", s.RHat, maxRHat) //nolint:staticcheck // R-hat is a name
	case math.IsNaN(s.BulkESS) || s.BulkESS < minESS:
		return lowESS("bulk", s.BulkESS, minESS)
	case s.TailESS < minESS:
		return lowESS("tail", s.TailESS, minESS)
	case s.lowerTailESS > 0 && s.lowerTailESS < minESS:
		return lowESS("lower-tail", s.lowerTailESS, minESS)
	case math.IsNaN(maxRHat) || math.IsNaN(minESS):
		return errors.New("a convergence limit is NaN")
	}
	return nil
}

// lowESS rounds down, so that 399.7 is not reported as 400, below 400.
func lowESS(kind string, ess, minESS float64) error {
	return fmt.Errorf("%s ESS is %.0f, below %g", kind, math.Floor(ess), minESS)
}
