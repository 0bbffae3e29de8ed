package model

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
)

// Recur returns the sequence of n values that starts with first and goes on
// with next(t, the value at t − 1), for t from 1. Scalar values give a vector,
// and vectors give a matrix with a row for each time.
//
// next is called while the model is built, once for each t. The operations that
// it makes are compiled into one loop, so a step costs a few nanoseconds.
// Compiling takes unknowns to be finite, so that 0 × x is 0 and x / x is 1. A
// recurrence that passes through [Map], [Call], [Family.LogDensity], an unknown
// [Node.Lookup], [Node.Cholesky] or [Node.SolveLower] is right, but slower.
func Recur(n int, first Node, next func(t int, previous Node) Node) Node {
	if n < 1 || next == nil {
		return mistaken([]Node{first.orMistake()}, "Recur: it needs a function, and a length of at least 1")
	}
	return fuse(func() Node {
		values := []Node{first.orMistake()}
		for t := 1; t < n && !values[t-1].broken; t++ {
			value := next(t, values[t-1]).orMistake()
			if !value.broken && value.shape != first.shape {
				const format = "Recur: the first value is %s, but step %d gives %s"
				return mistaken([]Node{first, value}, format, first.describe(), t, value.describe())
			}
			values = append(values, value)
		}
		return Stack(values...)
	})
}

// fuse calls build, and returns a node with the same value in which the operations that build made are compiled into
// one tape. Operations that cannot be compiled remain ordinary nodes, which the tape reads.
func fuse(build func() Node) Node {
	before := serials.Add(1)
	whole := build()
	if whole.broken || whole.op == graph.OpConst {
		return whole
	}
	t := newTracer(before)
	t.trace(whole)
	if slices.ContainsFunc(t.registers, math.IsNaN) {
		return whole // so that Build can find the operation that was given NaN
	}
	compiled := t.tape
	compiled.assemble(nil)
	return operation(graph.OpRecur, t.inputs, func(n *node) error {
		n.shape, n.continuous = whole.shape, whole.continuous
		simplifiedAway := func(v Node) bool { return !slices.Contains(n.variables, v) }
		n.nonsmooth = slices.DeleteFunc(slices.Clone(whole.nonsmooth), simplifiedAway)
		n.tape, n.forward, n.backward = &compiled, compiled.forward, compiled.backward
		n.steps = graph.RecurrenceWith(compiled.list)
		n.scratch = slices.Concat(t.registers, t.registers)
		return nil
	})
}
