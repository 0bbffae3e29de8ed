package model

import (
	"slices"

	"github.com/farrier/farrier/internal/ode"
)

// An odeSystem is one state's part of an ODE node. It presents the tape to the solver as an [ode.System].
type odeSystem struct {
	*odeProblem
	solver   *ode.Solver
	failures *odeFailures

	// These have an entry for each register.
	values   []float64
	adjoints []float64 // the parameters' entries collect a sum over the whole solution
	partials []float64 // the adjoints for one row of the Jacobian
	rates    []float64 // of change in time, within the clock
	ticks    []float64 // within the clock, the time for which rounding can keep the value as it is

	unit []float64 // selects a row of the Jacobian
}

func (p *odeProblem) newSystem() *odeSystem {
	zeros := func() []float64 { return make([]float64, len(p.registers)) }
	s := &odeSystem{
		odeProblem: p, failures: new(odeFailures), unit: make([]float64, len(p.outputs)),
		values: slices.Clone(p.registers), adjoints: zeros(), partials: zeros(), rates: zeros(), ticks: zeros(),
	}
	s.solver = ode.NewSolver(s, len(p.outputs), p.settings)
	return s
}

// initialOperand is the position of the initial state among the node's operands.
const initialOperand = 1

func (s *odeSystem) forward(f *frame) { s.failures.count(s.solve(f)) }

func (s *odeSystem) solve(f *frame) error {
	for _, l := range s.parameters() {
		s.values[l.register] = f.args[l.operand][l.element]
	}
	return s.solver.Solve(f.value, f.args[initialOperand], s.start, s.times)
}

func (s *odeSystem) backward(f *frame) {
	clear(s.adjoints)
	addScaled(f.grads[initialOperand], 1, s.solver.Adjoint(f.adjoint))
	for _, l := range s.parameters() {
		addAt(f.grads[l.operand], int(l.element), s.adjoints[l.register])
	}
}

// Slope implements [ode.System].
func (s *odeSystem) Slope(dst []float64, t float64, y []float64) {
	r := s.values
	r[timeRegister] = t
	for i, x := range y { // a loop is faster than copy for a few elements
		r[stateRegister+i] = x
	}
	s.run(dst, r)
}

// Adjoint implements [ode.System].
func (s *odeSystem) Adjoint(dst, weights []float64) { s.differentiate(dst, s.adjoints, weights) }

// Jacobian implements [ode.System].
func (s *odeSystem) Jacobian(dst []float64) {
	n := len(s.unit)
	for i := range n {
		s.unit[i] = 1
		s.differentiate(dst[i*n:][:n], s.partials, s.unit)
		s.unit[i] = 0
	}
}

// differentiate runs the tape in reverse with the adjoints d, and moves those of the state to dst.
func (s *odeSystem) differentiate(dst, d, weights []float64) {
	s.reverse(d, s.values, weights)
	for i := range dst {
		dst[i], d[stateRegister+i] = d[stateRegister+i], 0
	}
}
