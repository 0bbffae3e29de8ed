package model

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
)

// A Function is an operation of the user's own, for [Map] or [Call]. Chains call it concurrently.
type Function interface {
	// Eval fills dst with the function's values. It must not change args.
	Eval(dst, args []float64)
}

// A SmoothFunction is a [Function] with derivatives, which lets the default plan use NUTS.
type SmoothFunction interface {
	Function
	// Gradient sets dst[k] to the sum over i of weights[i] × ∂value[i]/∂args[k].
	Gradient(dst, args, weights []float64)
}

// Map applies f element by element. It is given one element of each of the args, and gives one value.
func Map(f Function, args ...Node) Node {
	return userOperation(opMap, f, stretchAll(args), func(n *node) error {
		// f is evaluated as if it were a log density, whose point is its arguments.
		n.evaluate(newFamily("Map", func() density {
			value, weight := []float64{0}, []float64{1}
			return density{
				logDensity: func(v []float64) float64 {
					f.Eval(value, v)
					return value[0]
				},
				partials: func(d, v []float64, _ []bool) { differentiate(f, d, v, weight, value) },
			}
		}, make([]parameter, len(args)-1)...))
		return n.broadcast()
	})
}

// Call returns the n values that f gives for all the elements of all the args, in order.
func Call(f Function, n int, args ...Node) Node {
	all := Concat(args...)
	return userOperation("Call", f, []Node{all}, func(result *node) error {
		if n < 1 {
			return fmt.Errorf("the function must give at least 1 value, not %d", n)
		}
		result.shape, result.scratch = vector(n), make([]float64, n+all.size)
		result.forward = func(e *frame) { f.Eval(e.value, e.args[0]) }
		result.backward = func(e *frame) {
			values, slopes := e.scratch[:n], e.scratch[n:]
			differentiate(f, slopes, e.args[0], e.adjoint, values)
			addScaled(e.grads[0], 1, slopes)
		}
		return nil
	})
}

const opMap Op = "Map"

func userOperation(op Op, f Function, args []Node, complete func(*node) error) Node {
	return operation(op, args, func(n *node) error {
		if isNil(f) || len(args) == 0 {
			return errors.New("it needs a function and at least one argument")
		}
		if _, smooth := f.(SmoothFunction); !smooth {
			n.nonsmooth = n.variables
		}
		return complete(n)
	})
}

// differentiate fills slopes as [SmoothFunction.Gradient] does. values is scratch space for the function's results.
func differentiate(f Function, slopes, point, weights, values []float64) {
	if smooth, ok := f.(SmoothFunction); ok {
		clear(slopes)
		smooth.Gradient(slopes, point, weights)
		return
	}
	for k := range point {
		slopes[k] = centralDifference(&point[k], func() (sum float64) {
			f.Eval(values, point)
			for i, weight := range weights {
				sum += chainRule(weight, values[i])
			}
			return sum
		})
	}
}

// centralDifference estimates the derivative of f with respect to *x, which it
// leaves as it was. The step shrinks until both ends are valid. NUTS stays
// exact with an estimated gradient, since its acceptance uses the true density.
func centralDifference(x *float64, f func() float64) (slope float64) {
	const relativeStep = 6e-6 // the cube root of the rounding error
	centre := *x
	step := relativeStep * max(math.Abs(centre), 1e-3)
	for range 4 {
		*x = centre + step
		above := f()
		*x = centre - step
		slope = (above - f()) / (2 * step)
		if num.Finite(slope) {
			break
		}
		step = min(step/100, relativeStep*math.Abs(centre))
	}
	*x = centre
	return slope
}

// A Distribution defines a [Custom] family. Chains call it concurrently.
type Distribution interface {
	// LogDensity may leave out a term that depends on neither x nor params,
	// except in a [Mixture]. Samplers reject a point where it is NaN.
	LogDensity(x float64, params []float64) float64
	// Support returns the bounds of x, which may be infinite. Outside them the
	// density is zero, and LogDensity is not called.
	Support(params []float64) (lower, upper float64)
}

// A Simulator is a [Distribution] that can also be drawn from.
type Simulator interface {
	Distribution
	Rand(rng *rand.Rand, params []float64) float64
}

// A Differentiable is a [Distribution] with derivatives, which lets the default plan use NUTS.
// Leave Gradient out if unknown parameters move the support of observations. The density then drops to zero where a
// bound passes an observation, and NUTS diverges there.
type Differentiable interface {
	Distribution
	// Gradient sets dst[0] to the derivative of LogDensity with respect to x,
	// and dst[1+k] to that with respect to params[k].
	Gradient(dst []float64, x float64, params []float64)
}

// Custom is a continuous family of the user's own. Its methods get one element
// of each of the params, in order.
func Custom(d Distribution, params ...Node) Family { return custom(d, Reals, params) }

// CustomDiscrete is [Custom] for a family of whole numbers. Its support includes its bounds.
func CustomDiscrete(d Distribution, params ...Node) Family { return custom(d, Integers, params) }

func custom(d Distribution, domain Domain, params []Node) Family {
	f := newFamily(graph.KindCustom, stateless(customDensity(d, domain)))
	f.domain = domain
	if isNil(d) {
		return f.refuse("it has no distribution")
	}
	var flat []Node
	for k, param := range params {
		f, flat = f.given(param), append(flat, param.orMistake().flat())
		f.rules = append(f.rules, parameter{name: fmt.Sprintf("parameter %d", k+1)})
	}
	if len(params) == 0 {
		lower, upper := d.Support(nil)
		f.lower, f.upper = Const(lower), Const(upper)
	} else {
		f.lower, f.upper = Map(supportBound{d, 0}, flat...), Map(supportBound{d, 1}, flat...)
	}
	_, f.simulable = d.(Simulator)
	if _, smooth := d.(Differentiable); !smooth {
		f.nonsmooth, f.nonsmoothValue = f.lower.variables, true
	}
	return f
}

// A supportBound is the lower (0) or upper (1) bound of a distribution, as a function of its parameters.
type supportBound struct {
	d    Distribution
	side int
}

func (b supportBound) Eval(dst, params []float64) {
	lower, upper := b.d.Support(params)
	dst[0] = [2]float64{lower, upper}[b.side]
}

func customDensity(custom Distribution, domain Domain) density {
	// This enforces the support. Nothing else would stop a parameter from moving a bound past the data.
	logDensity := func(v []float64) float64 {
		switch lower, upper := custom.Support(v[1:]); {
		case math.IsNaN(v[0]) || !(lower <= upper):
			return math.NaN()
		case v[0] < lower || v[0] > upper || domain == Integers && !isInteger(v[0]):
			return math.Inf(-1)
		}
		return custom.LogDensity(v[0], v[1:])
	}
	return density{
		logDensity: logDensity,
		partials: func(d, v []float64, wanted []bool) {
			clear(d)
			if smooth, ok := custom.(Differentiable); ok {
				smooth.Gradient(d, v[0], v[1:])
				return
			}
			for k := range v {
				if wanted[k] {
					d[k] = centralDifference(&v[k], func() float64 { return logDensity(v) })
				}
			}
		},
		simulate: func(rng *rand.Rand, v []float64) { v[0] = custom.(Simulator).Rand(rng, v[1:]) },
	}
}
