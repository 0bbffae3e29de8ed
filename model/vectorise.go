package model

import (
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// This file gives the commonest operations vector instructions, forward and backward.

var vectorFunctions = map[Op]func(dst, x []float64){
	graph.OpExp: vec.Exp, graph.OpLog: vec.Log, graph.OpSqrt: vec.Sqrt, "Log1p": vec.Log1p,
	graph.OpInvLogit: invLogits,
}

// invLogits takes the slopes of the softplus function.
func invLogits(dst, x []float64) {
	var unused [128]float64
	for i := 0; i < len(x); i += len(unused) {
		n := min(len(unused), len(x)-i)
		vec.Softplus(unused[:n], dst[i:i+n], x[i:i+n])
	}
}

// vectorise replaces the functions of a node that has the given formula, where there are faster ones.
func (n *node) vectorise(e *formula) {
	if apply, ok := vectorFunctions[n.op]; ok {
		n.forward = func(f *frame) { apply(f.value, f.args[0]) }
	}
	switch n.op {
	case graph.OpAdd:
		n.forward = func(f *frame) { addition(f.value, f.args[0], f.args[1]) }
		n.backward = sumBackward(1)
	case graph.OpSub:
		n.forward = func(f *frame) { difference(f.value, f.args[0], f.args[1]) }
		n.backward = sumBackward(-1)
	case graph.OpMul:
		n.forward = func(f *frame) { multiplication(f.value, f.args[0], f.args[1]) }
		n.backward = func(f *frame) {
			addChainRule(f.grads[0], f.adjoint, f.args[1])
			addChainRule(f.grads[1], f.adjoint, f.args[0])
		}
	case graph.OpDiv:
		n.forward = divisionForward
		n.backward = e.dividing(func(f *frame) []float64 { return f.args[1] }, func(f *frame) {
			addScaled(f.grads[0], 1, f.adjoint)
			if f.grads[1] != nil {
				vec.Affine(f.adjoint, f.adjoint, -1, 0)
				addChainRule(f.grads[1], f.adjoint, f.value)
			}
		})
	case graph.OpExp:
		n.backward = func(f *frame) { addChainRule(f.grads[0], f.adjoint, f.value) }
	case graph.OpLog:
		n.backward = e.dividing(func(f *frame) []float64 { return f.args[0] },
			func(f *frame) { addScaled(f.grads[0], 1, f.adjoint) })
	case graph.OpSqrt:
		n.backward = e.dividing(func(f *frame) []float64 { return f.value },
			func(f *frame) { addScaled(f.grads[0], 0.5, f.adjoint) })
	}
}

// vectoriseRuns makes a selection go run by run if it repeats its positions in long runs, as rows sorted by group do.
// Adding to one element again and again is slow, because each sum waits for the last to pass through memory.
func (n *node) vectoriseRuns() {
	const leastMeanLength = 16
	type run struct{ position, from, to int }
	var runs []run
	for i, position := range n.positions {
		if i == 0 || position != n.positions[i-1] {
			if len(runs) == n.size/leastMeanLength {
				return
			}
			runs = append(runs, run{position: position, from: i})
		}
		runs[len(runs)-1].to = i + 1
	}
	n.forward = func(f *frame) {
		for _, r := range runs {
			vec.Fill(f.value[r.from:r.to], f.args[0][r.position])
		}
	}
	n.backward = func(f *frame) {
		for _, r := range runs {
			f.grads[0][r.position] += vec.Sum(f.adjoint[r.from:r.to])
		}
	}
}

// sumBackward returns the backward function of a + sign × b.
func sumBackward(sign float64) func(*frame) {
	return func(f *frame) {
		addScaled(f.grads[0], 1, f.adjoint)
		addScaled(f.grads[1], sign, f.adjoint)
	}
}

// divisionForward rounds each element as the formula does, so that it does not matter which of them computed it.
func divisionForward(f *frame) {
	a, b := f.args[0], f.args[1]
	if len(a) == 1 {
		a = repeat(f.value, a[0])
	} else if len(b) == 1 {
		b = repeat(f.value, b[0])
	}
	vec.Div(f.value, a, b)
}

// dividing returns a backward function that divides the adjoint by some divisors, and leaves the rest to finish. If
// a divisor is 0 or NaN it goes element by element instead, so that an adjoint of 0 still adds nothing.
func (e *formula) dividing(divisors func(*frame) []float64, finish func(*frame)) func(*frame) {
	return func(f *frame) {
		by := divisors(f)
		for _, x := range by {
			if !(x > 0 || x < 0) {
				e.backward(f)
				return
			}
		}
		quotient(f.adjoint, f.adjoint, by)
		finish(f)
	}
}

// addition sets dst to a + b, either of which may be a scalar.
func addition(dst, a, b []float64) {
	switch {
	case len(a) < len(dst):
		vec.Affine(dst, b, 1, a[0])
	case len(b) < len(dst):
		vec.Affine(dst, a, 1, b[0])
	default:
		vec.Add(dst, a, b)
	}
}

// difference sets dst to a − b, either of which may be a scalar.
func difference(dst, a, b []float64) {
	switch {
	case len(a) < len(dst):
		vec.Affine(dst, b, -1, a[0])
	case len(b) < len(dst):
		vec.Affine(dst, a, 1, -b[0])
	default:
		vec.Sub(dst, a, b)
	}
}

// multiplication sets dst to a × b, either of which may be a scalar.
func multiplication(dst, a, b []float64) {
	switch {
	case len(a) < len(dst):
		vec.Affine(dst, b, a[0], 0)
	case len(b) < len(dst):
		vec.Affine(dst, a, b[0], 0)
	default:
		vec.Mul(dst, a, b)
	}
}

// quotient sets dst to a / b, but for rounding. For a scalar b it multiplies by the reciprocal, unless that overflows.
func quotient(dst, a, b []float64) {
	if len(b) == len(dst) {
		vec.Div(dst, a, b)
	} else if reciprocal := 1 / b[0]; num.Finite(reciprocal) {
		vec.Affine(dst, a, reciprocal, 0)
	} else {
		for i, x := range a {
			dst[i] = x / b[0]
		}
	}
}
