package model

import (
	"fmt"

	"github.com/farrier/farrier/internal/graph"
)

// A tracer writes nodes onto a tape. Like a compiler, it folds constants and eliminates common subexpressions. Recur
// and ODE run the tape, and Quantity.Fixed looks in it for constants.
type tracer struct {
	tape
	// since is a serial number. The tracer looks into the nodes made after it, and loads the elements of the others.
	// If it is 0 the tape will not be run, so a sum with an unknown term is loaded, and not written out term by term.
	since uint64
	// varying, if it is set, keeps the tracer from looking into nodes that depend on none of these variables.
	varying []Node

	inputs   []Node         // the nodes that the tape loads from
	operands map[Node]int32 // their positions in inputs

	// These give the register of whatever is already on the tape.
	places      map[place]int32
	constants   map[float64]int32
	expressions map[expression]int32
}

// A place is one element of a node.
type place struct {
	node    Node
	element int
}

// Every tape starts with the constants 0 and 1.
const zeroRegister, oneRegister = 0, 1

// trace makes the elements of n the tape's outputs.
func (t *tracer) trace(n Node) {
	for i := range n.size {
		t.outputs = append(t.outputs, t.element(n, i))
	}
}

func newTracer(since uint64) *tracer {
	t := &tracer{
		since: since, operands: map[Node]int32{},
		places: map[place]int32{}, constants: map[float64]int32{}, expressions: map[expression]int32{},
	}
	t.constant(0)
	t.constant(1)
	return t
}

// cached returns m[key], after calling create for it if it is not there yet.
func cached[K comparable, V any](m map[K]V, key K, create func() V) V {
	value, ok := m[key]
	if !ok {
		value = create()
		m[key] = value
	}
	return value
}

func (t *tracer) newRegister(value float64, isConstant bool) int32 {
	t.registers, t.isConstant = append(t.registers, value), append(t.isConstant, isConstant)
	return int32(len(t.registers) - 1)
}

func (t *tracer) constant(x float64) int32 {
	return cached(t.constants, x, func() int32 { return t.newRegister(x, true) })
}

// element returns the register of element i of n, where a scalar stands for every element.
func (t *tracer) element(n Node, i int) int32 {
	i = min(i, n.size-1)
	if n.op == graph.OpConst {
		return t.constant(n.values[i])
	}
	return cached(t.places, place{n, i}, func() int32 {
		if n.serial > t.since && (t.varying == nil || n.DependsOn(t.varying...)) {
			if r := t.open(n, i); r != opaque {
				return r
			}
		}
		operand := cached(t.operands, n, func() int32 {
			t.inputs = append(t.inputs, n)
			return int32(len(t.inputs) - 1)
		})
		r := t.newRegister(0, false)
		t.loads = append(t.loads, load{r, operand, int32(i)})
		return r
	})
}

// opaque stands for the register of an element that cannot be written in terms of its operands.
const opaque = -1

// open writes element i of n in terms of its operands, and returns its register.
func (t *tracer) open(n Node, i int) int32 {
	arg := func(k, i int) int32 { return t.element(n.args[k], i) }
	if _, ok := formulas[n.op]; ok {
		var operands [3]int32
		for k := range n.args {
			operands[k] = arg(k, i)
		}
		return t.apply(n.op, operands[0], operands[1], operands[2])
	}
	row, column := i/n.columns, i%n.columns
	switch n.op {
	case graph.OpVariable:
		if n.domain == Correlation && row == column {
			return oneRegister
		}
		if n.domain == Correlation && row < column {
			return t.element(n, column*n.columns+row)
		}
	case graph.OpIndex:
		return arg(0, n.positions[i])
	case graph.OpConcat:
		return arg(n.locate(i))
	case graph.OpLookup:
		if r := arg(1, i); t.isConstant[r] && isPosition(t.registers[r], n.args[0].size) {
			return arg(0, int(t.registers[r]))
		}
	case graph.OpCumSum:
		if i == 0 {
			return arg(0, 0)
		}
		return t.apply(graph.OpAdd, t.element(n, i-1), arg(0, i), 0)
	case graph.OpSum:
		return t.fold(graph.OpAdd, n.args[0].size, func(k int) int32 { return arg(0, k) })
	case graph.OpLogSumExp:
		return t.fold(opLogAddExp, n.args[0].size, func(k int) int32 { return arg(0, k) })
	case graph.OpMatVec:
		return t.fold(graph.OpAdd, n.args[0].size, func(k int) int32 {
			return t.apply(graph.OpMul, t.constant(n.weights.At(i, k)), arg(0, k), 0)
		})
	case graph.OpMatMul:
		inner, columns := n.args[1].rows(), n.args[1].columns
		return t.fold(graph.OpAdd, inner, func(k int) int32 {
			return t.apply(graph.OpMul, arg(0, i/columns*inner+k), arg(1, k*columns+i%columns), 0)
		})
	case graph.OpCholesky:
		if i == 0 {
			return t.apply(graph.OpSqrt, arg(0, 0), 0, 0)
		}
		if row < column {
			return zeroRegister
		}
	case graph.OpRecur:
		if r := n.tape.outputs[i]; n.tape.isConstant[r] {
			return t.constant(n.tape.registers[r])
		}
	}
	return opaque
}

// fold joins count operands with a binary operation.
func (t *tracer) fold(op Op, count int, operand func(k int) int32) int32 {
	result := operand(0)
	for k := 1; k < count; k++ {
		if t.since == 0 && !t.isConstant[result] {
			return opaque
		}
		result = t.apply(op, result, operand(k), 0)
	}
	return result
}

// apply simplifies a formula on registers, taking the unknown ones to be finite.
func (t *tracer) apply(op Op, a, b, c int32) int32 {
	const zero, one = zeroRegister, oneRegister
	e := expression{formulas[op], a, b, c}
	switch {
	case t.isConstant[a] && t.isConstant[b] && t.isConstant[c]:
		return t.constant(e.value(t.registers[a], t.registers[b], t.registers[c]))
	case op == graph.OpMul && (a == zero || b == zero), op == graph.OpDiv && a == zero, op == graph.OpSub && a == b:
		return zero
	case op == graph.OpDiv && a == b:
		return one
	case op == graph.OpAdd && b == zero, op == graph.OpMul && b == one:
		return a
	case op == graph.OpWhere && a == zero:
		return c
	case op == graph.OpAdd && a == zero, op == graph.OpMul && a == one, op == graph.OpWhere && t.isConstant[a]:
		return b
	}
	return cached(t.expressions, e, func() int32 {
		r := t.newRegister(0, false)
		t.instructions = append(t.instructions, instruction{e, r})
		return r
	})
}

// A Quantity is something that results report: a variable, or what [Builder.Derive] named.
type Quantity struct {
	Name string
	Node Node
}

// Label returns the name of element i: "sigma" for a scalar, "beta.3" for
// element 2 of a vector, and "Omega.1.2" for element 1 of a matrix.
func (q Quantity) Label(i int) string {
	switch q.Node.rank {
	case 0:
		return q.Name
	case 1:
		return fmt.Sprintf("%s.%d", q.Name, i+1)
	}
	return fmt.Sprintf("%s.%d.%d", q.Name, i/q.Node.columns+1, i%q.Node.columns+1)
}

// Discrete reports whether the quantity takes separate values, as a label or a comparison does.
func (q Quantity) Discrete() bool { return !q.Node.continuous }

// Fixed reports, for each element, whether the graph proves it to have one
// value whatever the variables are, as long as it is finite. Such elements are
// constants, the diagonal of a correlation matrix, products with a constant
// zero, a term less or divided by itself (as in a contrast with a reference
// level), and what is computed from these.
func (q Quantity) Fixed() []bool {
	fixed := make([]bool, q.Node.size)
	if q.Node.op == graph.OpVariable && q.Node.domain != Correlation {
		return fixed
	}
	// A fresh tracer takes over now and then, so that memory does not grow with the length. It has to trace again
	// what the elements share, so it is kept until it has done as much other work.
	for i := 0; i < len(fixed); {
		t := newTracer(0)
		for first, shared := i, 0; i < len(fixed) && len(t.places) < 2*shared+1024; i++ {
			register := t.element(q.Node, i)
			fixed[i] = t.isConstant[register]
			if i == first {
				shared = len(t.places)
			}
		}
	}
	return fixed
}
