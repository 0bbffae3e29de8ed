package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Op identifies the operation of a [Node]. The set is closed, so that a kernel
// can prove what it needs about a graph.
type Op int

// The operations. Those from OpAdd on act element by element.
const (
	OpConst Op = iota
	OpVariable
	OpIndex
	OpLookup
	OpSum
	OpMatVec
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpSqrt
	OpExp
	OpLog
)

// String returns the name of the function that makes the operation.
func (op Op) String() string {
	return [...]string{
		"Const", "Var", "Index", "Lookup", "Sum", "MatVec", "Add", "Sub", "Mul", "Div", "Sqrt", "Exp", "Log",
	}[op]
}

// Add returns n + other.
func (n Node) Add(other Node) Node { return elementwise(OpAdd, n, other) }

// Sub returns n − other.
func (n Node) Sub(other Node) Node { return elementwise(OpSub, n, other) }

// Mul returns n × other, element by element.
func (n Node) Mul(other Node) Node { return elementwise(OpMul, n, other) }

// Div returns n / other, element by element.
func (n Node) Div(other Node) Node { return elementwise(OpDiv, n, other) }

// Neg returns −n.
func (n Node) Neg() Node { return n.Mul(Const(-1)) }

// Square returns n².
func (n Node) Square() Node { return n.Mul(n) }

// Inv returns 1 / n.
func (n Node) Inv() Node { return Const(1).Div(n) }

// Sqrt returns √n.
func (n Node) Sqrt() Node { return elementwise(OpSqrt, n) }

// Exp returns eⁿ.
func (n Node) Exp() Node { return elementwise(OpExp, n) }

// Log returns the natural logarithm of n.
func (n Node) Log() Node { return elementwise(OpLog, n) }

func elementwise(op Op, args ...Node) Node {
	return operation(op, args, func(n *node) error {
		n.size = 1
		for _, arg := range args {
			if !arg.vector {
				continue
			}
			if n.vector && arg.size != n.size {
				return fmt.Errorf("the vectors have lengths %d and %d", n.size, arg.size)
			}
			n.size, n.vector = arg.size, true
		}
		return nil
	})
}

// Sum returns the sum of n's elements.
func (n Node) Sum() Node {
	return operation(OpSum, []Node{n}, func(sum *node) error {
		sum.size = 1
		return nil
	})
}

// At returns element i of n, counting from 0.
func (n Node) At(i int) Node { return n.index([]int{i}, false) }

// Index returns the vector of n's elements at the positions, counting from 0.
// Positions may repeat, so effect.Index(group) gives each row its group's effect.
func (n Node) Index(positions []int) Node { return n.index(slices.Clone(positions), true) }

func (n Node) index(positions []int, vector bool) Node {
	return operation(OpIndex, []Node{n}, func(selection *node) error {
		if len(positions) == 0 {
			return errors.New("there are no positions")
		}
		for _, i := range positions {
			if i < 0 || i >= n.size {
				return fmt.Errorf("position %d is outside 0 to %d", i, n.size-1)
			}
		}
		selection.size, selection.vector, selection.positions = len(positions), vector, positions
		return nil
	})
}

// Lookup is [Node.Index] for positions that are themselves unknown. They are
// rounded down. A position outside n gives NaN, which samplers reject.
func (n Node) Lookup(positions Node) Node {
	return operation(OpLookup, []Node{n, positions}, func(selection *node) error {
		for _, position := range positions.values {
			if !(position >= 0 && position < float64(n.size)) {
				return fmt.Errorf("position %v is outside 0 to %d", position, n.size-1)
			}
		}
		selection.size, selection.vector = positions.size, positions.vector
		return nil
	})
}

// MatVec returns the product of a copy of the matrix x and the vector v.
func MatVec(x mat.Matrix, v Node) Node {
	return operation(OpMatVec, []Node{v}, func(product *node) error {
		if dense, ok := x.(*mat.Dense); x == nil || ok && dense == nil {
			return errors.New("the matrix is nil")
		}
		rows, columns := x.Dims()
		if rows == 0 || columns != v.size {
			return fmt.Errorf("the matrix is %d × %d and the vector has length %d", rows, columns, v.size)
		}
		product.size, product.vector, product.columns = rows, true, mat.DenseCopyOf(x.T())
		for k, value := range product.columns.RawMatrix().Data {
			if !finite(value) {
				return fmt.Errorf("the matrix has %v at row %d, column %d (from 0)", value, k%rows, k/rows)
			}
		}
		return nil
	})
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
