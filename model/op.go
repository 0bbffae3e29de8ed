package model

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// An Op names the operation that gives a [Node] its value. It is a string: the name of the function or method that
// made the node, such as "Const", "Var", "Mul" or "MatVec". Every selection by constant positions, such as At, Slice
// and T, is "Index". The set of operations is closed, so that a kernel can prove what it needs about a graph.
type Op = graph.Op

// A frame holds the numbers that one operation works on in one state.
type frame struct {
	args  [][]float64 // the operands' elements
	value []float64

	// These are set only in a gradient.
	adjoint []float64   // the derivatives of the log density with respect to value
	grads   [][]float64 // the adjoints of the operands

	scratch []float64
	density *densityEvaluator // for a node that has a family
	ode     *odeSystem        // for an ODE
}

func (n *node) newFrame(args [][]float64) frame {
	f := frame{args: args, value: n.values, scratch: slices.Clone(n.scratch)}
	if n.op != graph.OpConst {
		f.value = make([]float64, n.size)
	}
	if n.family != nil {
		f.density = n.family.newEvaluator(args, n.size)
	}
	if n.ode != nil {
		f.ode = n.ode.newSystem()
	}
	return f
}

// eachElement is the forward function of an operation that has no faster one than its element function.
func (n *node) eachElement(f *frame) {
	for i := range f.value {
		f.value[i] = n.element(f, i)
	}
}

// operation makes a node. complete checks the operands' shapes, and sets the node's shape and its functions; it is not
// called if an operand is broken. An operation on constants alone is computed at once, and gives a constant.
func operation(op Op, args []Node, complete func(*node) error) Node {
	n := &node{op: op, serial: serials.Add(1)}
	var constants [][]float64
	for _, arg := range args {
		arg = arg.orMistake()
		n.addArg(arg)
		constants = append(constants, arg.values)
	}
	if n.broken {
		return Node{n}
	}
	if err := complete(n); err != nil {
		return mistaken(n.args, "%v: %v", op, err)
	}
	if len(n.variables) > 0 {
		return Node{n}
	}
	f := n.newFrame(constants)
	n.forward(&f)
	return constant(f.value, n.shape)
}

// addArg gives a node an operand, and what it inherits from that.
func (n *node) addArg(arg Node) {
	n.args = append(n.args, arg)
	n.broken, n.continuous = n.broken || arg.broken, n.continuous || arg.continuous
	n.variables, n.nonsmooth = union(n.variables, arg.variables), union(n.nonsmooth, arg.nonsmooth)
}

// union merges two lists of variables that are in the order of their creation. It changes neither.
func union(a, b []Node) []Node {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	merged := make([]Node, 0, len(a)+len(b))
	for _, v := range b {
		k, found := slices.BinarySearchFunc(a, v, byCreation)
		merged, a = append(merged, a[:k]...), a[k:]
		if !found {
			merged = append(merged, v)
		}
	}
	return append(merged, a...)
}

func byCreation(a, b Node) int { return cmp.Compare(a.serial, b.serial) }

// at returns element i of values, where a scalar stands for every element.
func at(values []float64, i int) float64 { return values[min(i, len(values)-1)] }

// row returns row i of values, which has the given width. One row stands for every row, and nil gives nil.
func row(values []float64, width, i int) []float64 {
	if len(values) <= width {
		return values
	}
	return values[i*width:][:width]
}

// addAt adds x to element i of a gradient, unless that is nil. The gradient of a scalar collects every element's part.
func addAt(grad []float64, i int, x float64) {
	if grad != nil {
		grad[min(i, len(grad)-1)] += x
	}
}

// chainRule multiplies a derivative by a partial derivative. A derivative of zero gives zero even if the partial is
// infinite or NaN, so that a value which does not affect the density cannot spoil the gradient.
func chainRule(derivative, partial float64) float64 {
	if derivative == 0 {
		return 0
	}
	return derivative * partial
}

// isNil reports whether an interface holds nothing, or a nil pointer or function.
func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// addScaled adds scale × x to a gradient, unless that is nil. The gradient of a scalar takes the sum.
func addScaled(grad []float64, scale float64, x []float64) {
	switch len(grad) {
	case 0:
	case 1:
		grad[0] += scale * vec.Sum(x)
	default:
		vec.Axpy(grad, scale, x)
	}
}

// addChainRule adds chainRule(adjoint[i], partials[i]) to a gradient, unless that is nil. It uses vector instructions
// unless a partial is not finite.
func addChainRule(grad, adjoint, partials []float64) {
	switch {
	case grad == nil:
		return
	case len(partials) == 1 && num.Finite(partials[0]):
		addScaled(grad, partials[0], adjoint)
		return
	case len(partials) == 1:
	case len(grad) == 1:
		if sum := vec.Dot(adjoint, partials); !math.IsNaN(sum) {
			grad[0] += sum
			return
		}
	case num.Finite(vec.Sum(partials)):
		vec.MulAdd(grad, adjoint, partials)
		return
	}
	for i, weight := range adjoint {
		addAt(grad, i, chainRule(weight, at(partials, i)))
	}
}
