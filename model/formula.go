package model

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/interval"
	"github.com/farrier/farrier/internal/num"
)

// A formula defines an element-wise operation on up to three operands.
type formula struct {
	value func(a, b, c float64) float64
	// partials returns the derivatives, and is also given the value y. It is nil for a step function, and for the
	// inverse transforms, which are never differentiated.
	partials func(a, b, c, y float64) (da, db, dc float64)
	op       Op
}

const (
	opLogAddExp Op = "LogAddExp"

	// These take a value and its two bounds; see package interval.
	opConstrain   Op = "constrain"
	opUnconstrain Op = "unconstrain"
	opLogJacobian Op = "logJacobian"

	opAsinh Op = "asinh"
)

var formulas = named(map[Op]*formula{
	graph.OpAdd: binary(
		func(a, b float64) float64 { return a + b },
		func(_, _, _ float64) (_, _ float64) { return 1, 1 }),
	graph.OpSub: binary(
		func(a, b float64) float64 { return a - b },
		func(_, _, _ float64) (_, _ float64) { return 1, -1 }),
	graph.OpMul: binary(
		func(a, b float64) float64 { return a * b },
		func(a, b, _ float64) (_, _ float64) { return b, a }),
	graph.OpDiv: binary(
		func(a, b float64) float64 { return a / b },
		func(_, b, y float64) (_, _ float64) { return 1 / b, -y / b }),
	graph.OpPow: binary(math.Pow, func(a, b, y float64) (_, _ float64) {
		return chainRule(b, math.Pow(a, b-1)), chainRule(y, math.Log(a))
	}),
	graph.OpRegularize: binary(
		func(a, b float64) float64 { return a * (b / math.Hypot(a, b)) },
		func(a, b, _ float64) (_, _ float64) {
			length := math.Hypot(a, b)
			cosine, sine := a/length, b/length
			return sine * sine * sine, cosine * cosine * cosine
		}),
	opLogAddExp: binary(num.LogAddExp, func(a, b, _ float64) (_, _ float64) {
		if a == b { // both may be −∞
			return 0.5, 0.5
		}
		return shares(a - b)
	}),
	"Min": binary(math.Min, func(a, _, y float64) (_, _ float64) { return indicator(a == y), indicator(a != y) }),
	"Max": binary(math.Max, func(a, _, y float64) (_, _ float64) { return indicator(a == y), indicator(a != y) }),

	graph.OpSqrt:     unary(math.Sqrt, func(_, y float64) float64 { return 0.5 / y }),
	"Abs":            unary(math.Abs, func(a, _ float64) float64 { return sign(a) }),
	graph.OpExp:      unary(math.Exp, func(_, y float64) float64 { return y }),
	"Expm1":          unary(math.Expm1, func(a, _ float64) float64 { return math.Exp(a) }),
	graph.OpLog:      unary(math.Log, func(a, _ float64) float64 { return 1 / a }),
	"Log1p":          unary(math.Log1p, func(a, _ float64) float64 { return 1 / (1 + a) }),
	"Log1pExp":       unary(log1pExp, func(a, _ float64) float64 { return invLogit(a) }),
	"Logit":          unary(logit, func(a, _ float64) float64 { return 1 / (a * (1 - a)) }),
	graph.OpInvLogit: unary(invLogit, func(a, y float64) float64 { return y * invLogit(-a) }),
	"NormalCDF":      unary(dist.Normal{Scale: 1}.CDF, func(a, _ float64) float64 { return normalPDF(a) }),
	"LogGamma":       unary(logGamma, func(a, _ float64) float64 { return digamma(a) }),
	"Sin":            unary(math.Sin, func(a, _ float64) float64 { return math.Cos(a) }),
	"Cos":            unary(math.Cos, func(a, _ float64) float64 { return -math.Sin(a) }),
	"Atan":           unary(math.Atan, func(a, _ float64) float64 { return 1 / (1 + a*a) }),
	"Tanh":           unary(math.Tanh, func(_, y float64) float64 { return 1 - y*y }),

	// A comparison with NaN is NaN, so that an invalid point stays invalid.
	graph.OpFloor: {value: func(a, _, _ float64) float64 { return math.Floor(a) }},
	"Less":        {value: func(a, b, _ float64) float64 { return unlessNaN(indicator(a < b), a, b) }},
	"Equal":       {value: func(a, b, _ float64) float64 { return unlessNaN(indicator(a == b), a, b) }},
	graph.OpWhere: {
		value: func(condition, then, otherwise float64) float64 {
			if condition == 0 {
				return otherwise
			}
			return unlessNaN(then, condition, 0)
		},
		partials: func(condition, _, _, _ float64) (_, _, _ float64) {
			return 0, indicator(condition != 0), indicator(condition == 0)
		},
	},

	opConstrain: bounded(func(s interval.Interval, u float64) float64 {
		if x := s.Constrain(u); s.Contains(x) {
			return x
		}
		return math.NaN()
	}, interval.Interval.ConstrainPartials),
	opAsinh:       {value: func(a, _, _ float64) float64 { return math.Asinh(a) }},
	opLogJacobian: bounded(interval.Interval.LogJacobian, interval.Interval.LogJacobianPartials),
	opUnconstrain: {value: func(x, lower, upper float64) float64 {
		return interval.Interval{Lower: lower, Upper: upper}.Unconstrain(x)
	}},
})

func named(formulas map[Op]*formula) map[Op]*formula {
	for op, f := range formulas {
		f.op = op
	}
	return formulas
}

func unary(value func(a float64) float64, derivative func(a, y float64) float64) *formula {
	return &formula{
		value:    func(a, _, _ float64) float64 { return value(a) },
		partials: func(a, _, _, y float64) (_, _, _ float64) { return derivative(a, y), 0, 0 },
	}
}

func binary(value func(a, b float64) float64, partials func(a, b, y float64) (da, db float64)) *formula {
	return &formula{
		value: func(a, b, _ float64) float64 { return value(a, b) },
		partials: func(a, b, _, y float64) (da, db, _ float64) {
			da, db = partials(a, b, y)
			return da, db, 0
		},
	}
}

// bounded returns a formula whose operands are a number and the two bounds of an interval.
func bounded(
	value func(interval.Interval, float64) float64, partials func(interval.Interval, float64) (_, _, _ float64),
) *formula {
	return &formula{
		value: func(u, lower, upper float64) float64 { return value(interval.Interval{Lower: lower, Upper: upper}, u) },
		partials: func(u, lower, upper, _ float64) (_, _, _ float64) {
			return partials(interval.Interval{Lower: lower, Upper: upper}, u)
		},
	}
}

// operands returns a formula's three operands. Missing ones repeat the last.
func (f *frame) operands() (a, b, c []float64) {
	last := len(f.args) - 1
	return f.args[0], f.args[min(1, last)], f.args[last]
}

func (e *formula) element(f *frame, i int) float64 {
	a, b, c := f.operands()
	return e.value(at(a, i), at(b, i), at(c, i))
}

// scalarForward is the forward function of a node with one element.
func (e *formula) scalarForward(f *frame) {
	a, b, c := f.operands()
	f.value[0] = e.value(a[0], b[0], c[0])
}

func (e *formula) backward(f *frame) {
	a, b, c := f.operands()
	for i, weight := range f.adjoint {
		if weight == 0 || e.partials == nil { // as in chainRule
			continue
		}
		var partials [3]float64
		partials[0], partials[1], partials[2] = e.partials(at(a, i), at(b, i), at(c, i), f.value[i])
		for k, grad := range f.grads {
			addAt(grad, i, weight*partials[k])
		}
	}
}

// indicator is 1 for true and 0 for false.
func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func sign(x float64) float64 { return indicator(x > 0) - indicator(x < 0) }

func unlessNaN(result, a, b float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) {
		return math.NaN()
	}
	return result
}

// shares returns the probability p with the given log odds, and 1 − p, each to full precision.
func shares(logOdds float64) (p, complement float64) {
	odds := math.Exp(-math.Abs(logOdds))
	larger := 1 / (1 + odds)
	if logOdds < 0 {
		return odds * larger, larger
	}
	return larger, odds * larger
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func normalPDF(z float64) float64 { return math.Exp(-z*z/2 - num.LogSqrt2Pi) }

func invLogit(x float64) float64 {
	p, _ := shares(x)
	return p
}

func log1pExp(x float64) float64 { return num.LogAddExp(x, 0) }

func logGamma(x float64) float64 {
	if !(x > 0) {
		return math.NaN()
	}
	y, _ := math.Lgamma(x)
	return y
}

func digamma(x float64) float64 {
	if !(x > 0) {
		return math.NaN()
	}
	return mathext.Digamma(x)
}

// digammaDifference returns ψ(x + step) − ψ(x). For large x it uses ψ(x) ≈ log x − 1/(2x), which does not cancel.
func digammaDifference(x, step float64) float64 {
	if x > 1e4 {
		return math.Log1p(step/x) + step/(2*x*(x+step))
	}
	return digamma(x+step) - digamma(x)
}
