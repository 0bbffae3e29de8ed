package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// Sum returns the sum of n's elements.
func (n Node) Sum() Node {
	return operation(graph.OpSum, []Node{n}, func(sum *node) error {
		sum.shape = scalar
		sum.forward = func(f *frame) { f.value[0] = vec.Sum(f.args[0]) }
		sum.backward = func(f *frame) { vec.Affine(f.grads[0], f.grads[0], 1, f.adjoint[0]) }
		sum.accumulate = func(dst []float64, _ int, change float64) { dst[0] += change }
		return nil
	})
}

// Mean returns the mean of n's elements.
func (n Node) Mean() Node { return n.Sum().Times(1 / float64(n.Len())) }

// Dot returns the sum of n × other.
func (n Node) Dot(other Node) Node { return n.Mul(other).Sum() }

// RowSums returns the vector of the sums of a matrix's rows.
func (n Node) RowSums() Node { return n.foldColumns(Node.Add) }

// RowLogSumExp returns the vector of log Σ exp over each row of a matrix, without overflow.
func (n Node) RowLogSumExp() Node {
	n = n.orMistake()
	if n.rank != 2 {
		return n.refuse("%s has no rows to normalise; use LogSumExp or Softmax", n.describe())
	}
	return n.foldColumns(Node.LogAddExp)
}

// RowSoftmax returns exp(n), with each row of the matrix scaled so that it sums to 1.
func (n Node) RowSoftmax() Node { return n.Sub(n.RowLogSumExp().AsColumn()).Exp() }

// foldColumns joins a matrix's columns with an element-wise operation, so a change to one row reaches no other.
func (n Node) foldColumns(join func(a, b Node) Node) Node {
	n = n.orMistake()
	result := n.Column(0)
	for j := 1; j < n.columns; j++ {
		result = join(result, n.Column(j))
	}
	return result
}

// CumSum returns the running sums of a vector's elements.
func (n Node) CumSum() Node {
	return operation(graph.OpCumSum, []Node{n}, func(sums *node) error {
		if n.rank == 2 {
			return fmt.Errorf("the operand is %s, not a vector", n.describe())
		}
		sums.shape = n.shape
		sums.forward = func(f *frame) { floats.CumSum(f.value, f.args[0]) }
		sums.backward = func(f *frame) {
			sum := 0.0
			for i, weight := range slices.Backward(f.adjoint) {
				sum += weight
				f.grads[0][i] += sum
			}
		}
		return nil
	})
}

// LogSumExp returns log Σ exp over n's elements, without overflow.
func (n Node) LogSumExp() Node {
	return operation(graph.OpLogSumExp, []Node{n}, func(sum *node) error {
		sum.shape = scalar
		sum.forward = func(f *frame) { f.value[0] = logSumExp(f.args[0]) }
		sum.backward = func(f *frame) {
			for i, x := range f.args[0] {
				f.grads[0][i] += chainRule(f.adjoint[0], math.Exp(x-f.value[0]))
			}
		}
		return nil
	})
}

// Softmax returns exp(n), scaled so that all its elements sum to 1. For each row apart, use [Node.RowSoftmax].
func (n Node) Softmax() Node { return n.Sub(n.LogSumExp()).Exp() }

func logSumExp(x []float64) float64 {
	largest, sum := slices.Max(x), 0.0
	if !num.Finite(largest) {
		return largest
	}
	for _, term := range x {
		sum += math.Exp(term - largest)
	}
	return largest + math.Log(sum)
}
