package hmm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// This file has the recursions on logarithms, which never underflow.

// forwardInLogs returns Σ log c.
func (s *Series) forwardInLogs() float64 {
	n, states := s.length, s.states
	for t := range n {
		if t > 0 {
			s.takeLogs(t, t == 1)
		}
		for k := range states {
			if t == 0 {
				s.p[k*n] = num.Log(s.Initial[k])
				continue
			}
			s.p[k*n+t] = s.logSum(func(j int) float64 { return s.f[j*n+t-1] + s.logA[j*states+k] })
		}
		s.c[t] = s.logSum(func(k int) float64 { return s.p[k*n+t] + s.e[k*n+t] })
		if !num.Finite(s.c[t]) {
			return s.c[t]
		}
		for i := t; i < len(s.f); i += n {
			s.f[i] = s.p[i] + s.e[i] - s.c[t]
		}
	}
	return vec.Sum(s.c)
}

func (s *Series) backwardInLogs() {
	n, states := s.length, s.states
	for t := n - 1; t >= 0; t-- {
		if t < n-1 {
			s.takeLogs(t+1, t == n-2)
		}
		for j := range states {
			i := j*n + t
			s.beta[i] = 0
			if t < n-1 {
				s.beta[i] = s.logSum(func(k int) float64 { return s.logA[j*states+k] + s.r[k*n+t+1] })
			}
			s.r[i] = s.beta[i] + s.e[i] - s.c[t]
		}
	}
}

// takeLogs sets logA to the logarithms of the transition into time t. A shared matrix needs that only at first.
func (s *Series) takeLogs(t int, first bool) {
	if first || len(s.Transitions) > len(s.logA) {
		for i, a := range s.Step(s.Transitions, t) {
			s.logA[i] = num.Log(a)
		}
	}
}

// logSum returns log Σ exp of a term for each state.
func (s *Series) logSum(term func(state int) float64) float64 {
	for k := range s.terms {
		s.terms[k] = term(k)
	}
	return floats.LogSumExp(s.terms)
}

// boundedExp keeps a derivative finite. That with respect to a probability a is at most 1/a, so the bound acts only
// where a is 0 or nearly so, and there an infinity would turn the chain rule's product with 0 into NaN.
func boundedExp(x float64) float64 { return math.Exp(min(x, 650)) }
