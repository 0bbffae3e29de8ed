// Package hmm sums over the states of a hidden Markov model by the forward–backward algorithm (Rabiner 1989, "A
// tutorial on hidden Markov models and selected applications in speech recognition").
//
// With A the transition matrix, and eₜ the densities of observation t given each state, the recursions are
//
//	forward:   fₜ = pₜ eₜ / cₜ,  where cₜ = Σ pₜ eₜ  and  pₜ₊₁ = Aᵀ fₜ
//	backward:  rₜ = βₜ eₜ / cₜ,  where βₜ₋₁ = A rₜ  and the last β is 1
//
// Here pₜ and fₜ are the probabilities of the states given the observations before t and up to t. The likelihood is
// Π cₜ, and fₜ βₜ holds the probabilities given the whole series. The derivatives of the log likelihood are those
// probabilities for log eₜ, r₀ for the initial probabilities p₀, and fₜ₋₁ rₜᵀ for the transition into time t.
//
// The recursions run on probabilities, which is fast. If some pₜ is tiny, as when a state cannot be reached again, a
// path that has underflowed could come to matter. They then run on logarithms.
package hmm

import (
	"math"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// A Series holds the inputs and the working space for series of one length. Its tables have a row for each state and
// a column for each time. Its methods do not allocate.
type Series struct {
	// Initial holds the probabilities of the first state.
	Initial []float64
	// Transitions is a matrix by rows, whose row j holds the probabilities of the state that follows state j. It may
	// also be a matrix for each step, one after another.
	Transitions []float64
	// LogEmissions is the table of the log density of each observation given each state.
	LogEmissions []float64

	length, states int
	inLogs         bool // the tables and c hold logarithms

	e, p, f, beta, r []float64 // tables
	shifts, c        []float64 // by time: e is divided by exp(shift), so that its largest is 1
	logA, terms      []float64 // for sums in logs
}

// NewSeries returns a series whose inputs are yet to be given. Only LogEmissions has space of its own.
func NewSeries(length, states int) *Series {
	s := &Series{length: length, states: states, shifts: make([]float64, length), c: make([]float64, length)}
	for _, table := range []*[]float64{&s.LogEmissions, &s.e, &s.p, &s.f, &s.beta, &s.r} {
		*table = make([]float64, length*states)
	}
	s.logA, s.terms = make([]float64, states*states), make([]float64, states)
	return s
}

// Step returns the part of Transitions, or of its derivatives, that leads into time t, from 1.
func (s *Series) Step(transitions []float64, t int) []float64 {
	if size := s.states * s.states; len(transitions) > size {
		return transitions[(t-1)*size:][:size]
	}
	return transitions
}

// Forward returns the log likelihood. The methods that follow it mean nothing unless that is finite.
func (s *Series) Forward() float64 {
	copy(s.shifts, s.LogEmissions)
	for k := 1; k < s.states; k++ {
		for t, x := range s.LogEmissions[k*s.length:][:s.length] {
			s.shifts[t] = max(s.shifts[t], x)
		}
	}
	shift := vec.Sum(s.shifts)
	if !num.Finite(shift) {
		return shift
	}
	for i := 0; i < len(s.e); i += s.length {
		vec.Sub(s.e[i:][:s.length], s.LogEmissions[i:][:s.length], s.shifts)
	}
	s.inLogs = !s.forward()
	if s.inLogs {
		return shift + s.forwardInLogs()
	}
	logs := s.r[:s.length]
	vec.Log(logs, s.c)
	return shift + vec.Sum(logs)
}

// leastPrediction is the smallest p that the recursions on probabilities accept. It bounds c from below, and β and r
// from above, so whatever underflows is less than 1e-80 of any sum that it belongs to.
const leastPrediction = 1e-75

// forward runs on probabilities, and reports whether that was accurate. If so, e is no longer in logs.
func (s *Series) forward() bool {
	n, states := s.length, s.states
	e, p, f := s.beta, s.p, s.f
	vec.Exp(e, s.e)
	for t := range n {
		c := 0.0
		for k := range states {
			prediction := s.Initial[k]
			if t > 0 {
				prediction = 0
				for j, a := 0, s.Step(s.Transitions, t); j < states; j++ {
					prediction += f[j*n+t-1] * a[j*states+k]
				}
			}
			if !(prediction >= leastPrediction) {
				return false
			}
			i := k*n + t
			p[i], f[i] = prediction, prediction*e[i]
			c += f[i]
		}
		s.c[t] = c
		for i, scale := t, 1/c; i < len(f); i += n {
			f[i] *= scale
		}
	}
	s.e, s.beta = e, s.e
	return true
}

// Backward follows Forward. It fills the table dst with the probability of each state at each time, given the whole
// series. These are also the derivatives of the log likelihood with respect to LogEmissions.
func (s *Series) Backward(dst []float64) {
	if s.inLogs {
		s.backwardInLogs()
		vec.Add(dst, s.f, s.beta)
		vec.Exp(dst, dst)
		return
	}
	n, states, beta, r := s.length, s.states, s.beta, s.r
	for t := n - 1; t >= 0; t-- {
		scale := 1 / s.c[t]
		for j := range states {
			sum := 1.0
			if t < n-1 {
				sum = 0
				for k, a := range s.Step(s.Transitions, t+1)[j*states:][:states] {
					sum += a * r[k*n+t+1]
				}
			}
			i := j*n + t
			beta[i], r[i] = sum, sum*s.e[i]*scale
		}
	}
	vec.Mul(dst, s.f, beta)
}

// Gradient follows Backward. It sets the derivatives of the log likelihood with respect to Initial and Transitions.
func (s *Series) Gradient(initial, transitions []float64) {
	n, states := s.length, s.states
	clear(transitions)
	for k := range states {
		r := s.r[k*n:][:n]
		initial[k] = r[0]
		if s.inLogs {
			initial[k] = boundedExp(r[0])
		}
		for j := range states {
			f := s.f[j*n:][:n-1]
			if !s.inLogs && len(transitions) == states*states {
				transitions[j*states+k] = vec.Dot(f, r[1:])
				continue
			}
			for t := 1; t < n; t++ {
				slope := f[t-1] * r[t]
				if s.inLogs {
					slope = boundedExp(f[t-1] + r[t])
				}
				s.Step(transitions, t)[j*states+k] += slope
			}
		}
	}
}

// LeaveOneOut follows Backward. It fills dst with the log density of each observation given all the others, which is
// log(cₜ / Σ pₜ βₜ).
func (s *Series) LeaveOneOut(dst []float64) {
	log := num.Log
	if s.inLogs {
		log = func(x float64) float64 { return x }
	}
	for t := range dst {
		others := math.Inf(-1)
		for i := t; i < len(s.p); i += s.length {
			others = num.LogAddExp(others, log(s.p[i])+log(s.beta[i]))
		}
		dst[t] = s.shifts[t] + log(s.c[t]) - others
	}
}
