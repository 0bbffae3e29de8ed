package model

import (
	"fmt"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/graph"
)

// A Node is a scalar, a vector or a matrix in a model: a constant, a variable,
// or an operation on other nodes. Nodes are immutable and comparable.
//
// A matrix's elements run row by row. Each element of a vector counts as a row.
type Node struct{ *node }

// Arg is what a parameter may be: a number, a vector or matrix of numbers, or a [Node].
type Arg interface {
	int | float64 | []int | []float64 | [][]float64 | *mat.Dense | Node
}

type node struct {
	op Op
	shape
	args   []Node
	serial uint64 // orders the nodes by their time of creation

	// forward computes the frame's value from its operands.
	forward func(f *frame)
	// backward is one step of reverse-mode differentiation, and follows forward. It adds adjoint · ∂value/∂operand to
	// each operand's entry of grads, skipping the entries that are nil. It may overwrite the adjoint, unless its
	// operation is in keepAdjoint.
	backward func(f *frame)
	// element, if set, returns one element of the value alone.
	element func(f *frame, i int) float64
	// accumulate is set if the value is a weighted sum over the whole operand. It adds to dst what the value gains
	// when the operand's element j grows by change.
	accumulate func(dst []float64, j int, change float64)
	scratch    []float64 // what a frame's scratch space starts as

	variables  []Node // the variables that the node depends on, in the order of their creation
	nonsmooth  []Node // those of them in which it has jumps, or no known derivative
	continuous bool   // it can vary by arbitrarily small amounts

	// Each of these fields belongs to the operation named beside it.
	values    []float64  // OpConst
	positions []int      // OpIndex: the selected elements; OpConcat: where each part starts
	weights   multiplier // OpMatVec
	product              // OpMatVec: what kernels see of it
	tape      *tape      // OpRecur
	steps                // OpRecur: what kernels see of it
	family    *Family    // OpLogDensity and Map
	name      string     // OpVariable
	ordinal   int        // OpVariable: its place among the builder's variables
	domain    Domain     // OpVariable

	ode *odeProblem // ODE, which also has a tape

	// Making a node never fails. A mistake is kept in the node, and Build reports it.
	mistake error // set on the node where the mistake was made
	broken  bool  // this node or one below it has a mistake, so its shape means nothing
}

type product = graph.Product

var serials atomic.Uint64

// A shape is that of a scalar (rank 0), a vector (1) or a matrix (2).
type shape struct{ rank, size, columns int }

var scalar = shape{0, 1, 1}

func vector(size int) shape          { return shape{1, size, 1} }
func matrix(rows, columns int) shape { return shape{2, rows * columns, columns} }

func (s shape) rows() int    { return s.size / max(1, s.columns) }
func (s shape) square() bool { return s.rank == 2 && s.rows() == s.columns }

// withRows returns the shape of some rows of s.
func (s shape) withRows(rows int) shape { return shape{max(1, s.rank), rows * s.columns, s.columns} }

// row returns the shape of one row of s.
func (s shape) row() shape {
	if s.rank == 2 {
		return vector(s.columns)
	}
	return scalar
}

// stacked returns the shape whose rows have the shape s, flattened if it is a matrix.
func (s shape) stacked(rows int) shape { return shape{min(2, s.rank+1), rows * s.size, s.size} }

func (s shape) describe() string {
	switch s.rank {
	case 0:
		return "a scalar"
	case 1:
		return fmt.Sprintf("a vector of length %d", s.size)
	}
	return fmt.Sprintf("a %d × %d matrix", s.rows(), s.columns)
}

// Op returns the operation that gives the node its value.
func (n Node) Op() Op { return n.orMistake().op }

// Args returns the operands of the node's operation.
func (n Node) Args() []Node { return slices.Clone(n.orMistake().args) }

// Len returns the number of elements, which is 1 for a scalar.
// A node with a mistake in it, which [Builder.Build] will report, may have length 0.
func (n Node) Len() int { return max(0, n.orMistake().size) }

// Dims returns the numbers of rows and columns. A vector has one column.
func (n Node) Dims() (rows, columns int) {
	n = n.orMistake()
	return max(0, n.rows()), max(0, n.columns)
}

// Name returns a variable's name, and "" for any other node.
func (n Node) Name() string { return n.orMistake().name }

// Constant returns the values of a constant node, and nil for any other.
// Operations on constants alone are themselves constants.
func (n Node) Constant() []float64 { return slices.Clone(n.orMistake().values) }

// Positions returns the elements of its operand that an "Index" node selects.
func (n Node) Positions() []int { return slices.Clone(n.orMistake().positions) }

// Variables returns the variables that the node's value is computed from, in the order they were declared.
func (n Node) Variables() []Node { return slices.Clone(n.orMistake().variables) }

// DependsOn reports whether the node's value is computed from any of the variables.
func (n Node) DependsOn(variables ...Node) bool {
	own := n.orMistake().variables
	return slices.ContainsFunc(variables, func(v Node) bool { return slices.Contains(own, v) })
}

// Const returns a number, or a copy of a slice or matrix, as a node. A node is returned as it is.
func Const[A Arg](value A) Node { return asNode(value) }

// asNode is Const for a value that is known to be an Arg.
func asNode(value any) Node {
	switch v := value.(type) {
	case int:
		return asNode(float64(v))
	case float64:
		return constant([]float64{v}, scalar)
	case []int:
		values := make([]float64, len(v))
		for i, x := range v {
			values[i] = float64(x)
		}
		return constant(values, vector(len(v)))
	case []float64:
		return constant(slices.Clone(v), vector(len(v)))
	case [][]float64:
		return constantRows(v)
	case *mat.Dense:
		if v == nil || v.IsEmpty() {
			return constantRows(nil)
		}
		return constant(mat.DenseCopyOf(v).RawMatrix().Data, matrix(v.Dims()))
	}
	return value.(Node).orMistake()
}

func constantRows(rows [][]float64) Node {
	if len(rows) == 0 {
		return mistaken(nil, "a constant matrix is empty")
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return mistaken(nil, "row %d of a constant matrix has length %d, not %d", i, len(row), len(rows[0]))
		}
	}
	return constant(slices.Concat(rows...), matrix(len(rows), len(rows[0])))
}

func constant(values []float64, s shape) Node {
	if len(values) == 0 {
		return mistaken(nil, "a constant vector is empty")
	}
	return Node{&node{op: graph.OpConst, shape: s, values: values}}
}

// orMistake replaces the zero Node by one that Build will report.
func (n Node) orMistake() Node {
	if n.node == nil {
		return mistaken(nil, "a Node is used before it is declared")
	}
	return n
}

// mistaken returns a node that records a mistake at the user's call. It keeps
// its operands so that Build finds their mistakes too.
func mistaken(args []Node, format string, a ...any) Node {
	return Node{&node{args: args, broken: true, mistake: callerLine().errorf(format, a...)}}
}

// refuse returns a node that records a mistake in the use of n. If n is broken, its own mistake is the cause.
func (n Node) refuse(format string, a ...any) Node {
	if n.broken {
		return n
	}
	return mistaken([]Node{n}, format, a...)
}
