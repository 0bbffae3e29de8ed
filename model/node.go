package model

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Node is a scalar or a vector in a model: a constant, a variable, or an
// operation on other nodes. Nodes are immutable and comparable.
type Node struct{ *node }

// Arg is what a parameter may be: a number, a slice of numbers, or a [Node].
type Arg interface {
	int | float64 | []int | []float64 | Node
}

type node struct {
	op        Op
	args      []Node
	size      int
	vector    bool
	variables []Node // those that the node depends on

	values    []float64  // OpConst
	positions []int      // OpIndex
	columns   *mat.Dense // OpMatVec: the transpose, so that a column is contiguous

	name    string // OpVariable
	ordinal int    // OpVariable: its place among the builder's variables

	broken  bool  // the node or one below it is mistaken, so its size means nothing
	mistake error // set on the node where the mistake was made
}

// Op returns the operation that gives the node its value.
func (n Node) Op() Op { return n.op }

// Args returns the operands of the node's operation.
func (n Node) Args() []Node { return slices.Clone(n.args) }

// Len returns the number of elements, which is 1 for a scalar.
// A node with a mistake in it, which [Builder.Build] will report, may have length 0.
func (n Node) Len() int { return max(0, n.orMistake().size) }

// Name returns a variable's name, and "" for any other node.
func (n Node) Name() string { return n.name }

// Constant returns the values of a constant node, and nil for any other.
// Operations on constants alone are themselves constants.
func (n Node) Constant() []float64 { return slices.Clone(n.values) }

// Positions returns the positions that an [OpIndex] node selects.
func (n Node) Positions() []int { return slices.Clone(n.positions) }

// Variables returns the variables that the node's value is computed from.
func (n Node) Variables() []Node { return slices.Clone(n.variables) }

// DependsOn reports whether the node's value is computed from any of the variables.
func (n Node) DependsOn(variables ...Node) bool {
	for _, v := range variables {
		if slices.Contains(n.variables, v) {
			return true
		}
	}
	return false
}

// Const returns a number or a copy of a slice as a node. A node is returned as it is.
func Const[A Arg](value A) Node {
	switch v := any(value).(type) {
	case int:
		return constant([]float64{float64(v)}, false)
	case float64:
		return constant([]float64{v}, false)
	case []int:
		values := make([]float64, len(v))
		for i, x := range v {
			values[i] = float64(x)
		}
		return constant(values, true)
	case []float64:
		return constant(slices.Clone(v), true)
	}
	return any(value).(Node).orMistake()
}

func constant(values []float64, vector bool) Node {
	if len(values) == 0 {
		return mistaken(nil, "a constant vector is empty")
	}
	return Node{&node{op: OpConst, size: len(values), vector: vector, values: values}}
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
	return Node{&node{args: args, broken: true, mistake: callerSite().errorf(format, a...)}}
}

// operation checks the operands and completes the node that shape describes,
// folding it if all are constants. shape is not called on broken operands.
func operation(op Op, args []Node, shape func(*node) error) Node {
	n := &node{op: op, args: args}
	for i := range args {
		args[i] = args[i].orMistake()
		n.broken = n.broken || args[i].broken
		for _, v := range args[i].variables {
			if !slices.Contains(n.variables, v) {
				n.variables = append(n.variables, v)
			}
		}
	}
	if n.broken {
		return Node{n}
	}
	if err := shape(n); err != nil {
		return mistaken(args, "%v: %v", op, err)
	}
	if len(n.variables) > 0 {
		return Node{n}
	}
	values := make([]float64, n.size)
	n.evaluate(values, args[0].values, args[len(args)-1].values)
	return constant(values, n.vector)
}

// label returns the name of element i of a node called name, counting from 1
// as Stan CSV files do.
func (n Node) label(name string, i int) string {
	if !n.vector {
		return name
	}
	return fmt.Sprintf("%s.%d", name, i+1)
}
