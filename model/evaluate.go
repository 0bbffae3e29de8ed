package model

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// In this file a and b are the values of a node's first and last operands.

// at returns element i of values, where a scalar stands for every element.
func at(values []float64, i int) float64 { return values[min(i, len(values)-1)] }

// evaluate computes all of a node's elements.
func (n *node) evaluate(dst, a, b []float64) {
	switch n.op {
	case OpSum:
		dst[0] = 0
		for _, x := range a {
			dst[0] += x
		}
	case OpMatVec:
		clear(dst)
		for j, weight := range a {
			vec.Axpy(dst, weight, n.columns.RawRowView(j))
		}
	case OpAdd, OpMul, OpDiv:
		arithmetic(n.op, dst, a, b)
	default:
		for i := range dst {
			dst[i] = n.element(i, a, b)
		}
	}
}

// arithmetic is element for a whole node, with the commonest operations in loops of their own.
func arithmetic(op Op, dst, a, b []float64) {
	strideA, strideB := min(1, len(a)-1), min(1, len(b)-1)
	switch op {
	case OpAdd:
		for i := range dst {
			dst[i] = a[i*strideA] + b[i*strideB]
		}
	case OpMul:
		for i := range dst {
			dst[i] = a[i*strideA] * b[i*strideB]
		}
	case OpDiv:
		for i := range dst {
			dst[i] = a[i*strideA] / b[i*strideB]
		}
	}
}

// element computes element i of a node that is not a Sum or a MatVec.
func (n *node) element(i int, a, b []float64) float64 {
	switch n.op {
	case OpIndex:
		return a[n.positions[i]]
	case OpLookup:
		if position := b[i]; position >= 0 && position < float64(len(a)) {
			return a[int(position)]
		}
		return math.NaN()
	case OpAdd:
		return at(a, i) + at(b, i)
	case OpSub:
		return at(a, i) - at(b, i)
	case OpMul:
		return at(a, i) * at(b, i)
	case OpDiv:
		return at(a, i) / at(b, i)
	case OpSqrt:
		return math.Sqrt(a[i])
	case OpExp:
		return math.Exp(a[i])
	case OpLog:
		return math.Log(a[i])
	}
	panic("model: " + n.op.String() + " has no separate elements")
}

// slope is the chain rule for element: da and db are the operands' derivatives.
func (n *node) slope(i int, a, b, da, db []float64) float64 {
	switch n.op {
	case OpIndex, OpAdd, OpSub:
		return n.element(i, da, db)
	case OpLookup:
		return n.element(i, da, b)
	case OpMul:
		return chain(at(da, i), at(b, i)) + chain(at(db, i), at(a, i))
	case OpDiv:
		return chain(at(da, i)-chain(at(db, i), at(a, i)/at(b, i)), 1/at(b, i))
	case OpSqrt:
		return chain(da[i], 0.5/math.Sqrt(a[i]))
	case OpExp:
		return chain(da[i], math.Exp(a[i]))
	case OpLog:
		return chain(da[i], 1/a[i])
	}
	panic("model: " + n.op.String() + " has no separate elements")
}

// chain multiplies an operand's derivative by a partial derivative. An operand
// that does not move adds nothing, even where the partial is infinite or NaN.
func chain(derivative, partial float64) float64 {
	if derivative == 0 {
		return 0
	}
	return derivative * partial
}

// isReduction reports whether each element of the node is a sum over its whole operand.
func (n *node) isReduction() bool { return n.op == OpSum || n.op == OpMatVec }

// accumulate adds to dst what a reduction gains when its operand's element j grows by change.
func (n *node) accumulate(dst []float64, j int, change float64) {
	if n.op == OpSum {
		dst[0] += change
		return
	}
	vec.Axpy(dst, change, n.columns.RawRowView(j))
}
