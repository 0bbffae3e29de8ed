package model

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
)

// RandomWalk is the prior of a series whose differences of some order are independent and Normal, with mean 0.
//
// The order is the number of starts. These are the priors of the first value, of the first difference and so on, and
// each is Normal or Flat. So with one start, x[t] ~ Normal(x[t−1], sd). With two, x[t] ~ Normal(2x[t−1] − x[t−2], sd),
// which gives a smooth trend.
//
// The sd is a scalar, or has an element for each difference: the length of the series less the order.
func RandomWalk[S Arg](sd S, starts ...Family) Family {
	steps, order := Const(sd), len(starts)
	return ofLength(graph.KindRandomWalk, func(length int) Family {
		refuse := Family{kind: graph.KindRandomWalk}.refuse
		switch {
		case order == 0:
			return refuse("RandomWalk needs a prior for its first value, such as Normal(0, 10) or Flat()")
		case length <= order:
			return refuse("a RandomWalk of order %d needs at least %d values, not %d", order, order+1, length)
		case !steps.broken && steps.rank > 0 && steps.shape != vector(length-order):
			return refuse("RandomWalk's sd is %s, but there are %d differences", steps.describe(), length-order)
		case slices.ContainsFunc(starts, func(f Family) bool { return !isStart(f) }):
			return refuse("each start of a RandomWalk must be Flat, or Normal with a scalar mean and sd")
		}
		d := &field{size: length}
		var means, sds []Node
		var differences [][]float64
		for k := range order + 1 {
			differences = append(differences, differenceWeights(k))
			if k < order && starts[k].kind == graph.KindNormal {
				d.addLags(k, k)
				means, sds = append(means, starts[k].params[0]), append(sds, starts[k].params[1])
			}
		}
		for t := order; t < length; t++ {
			d.addLags(t, order)
		}
		mean, sd := Concat(append(means, zero)...), Concat(append(sds, steps)...)
		return d.family(graph.KindRandomWalk, mean, sd, Const(slices.Concat(differences...)))
	})
}

func isStart(f Family) bool {
	return f.kind == graph.KindFlat || f.kind == graph.KindNormal && f.params[0].size <= 1 && f.params[1].size <= 1
}

// differenceWeights returns the coefficients of x[t], x[t−1] and so on in a difference of some order.
func differenceWeights(order int) []float64 {
	coefficients := []float64{1}
	for lag := range order {
		coefficients = append(coefficients, -coefficients[lag]*float64(order-lag)/float64(lag+1))
	}
	return coefficients
}

// addLags adds a row for x[t] and some values before it. The weights must have the coefficients for no lags, then
// those for one lag, and so on.
func (d *field) addLags(t, lags int) {
	columns, weights := make([]int, lags+1), make([]int, lags+1)
	for lag := range columns {
		columns[lag], weights[lag] = t-lag, lags*(lags+1)/2+lag
	}
	d.Add(columns, weights)
}

// Autoregression is the prior of a stationary series in which
//
//	x[t] ~ Normal(mean + Σₖ coefficients[k] (x[t−1−k] − mean), sd).
//
// The mean and the sd are scalars. The order is the number of coefficients, and a scalar gives order 1. The first
// values have the stationary distribution. Samplers reject coefficients that have no such distribution, which at
// order 1 are those outside (−1, 1).
func Autoregression[M, C, S Arg](mean M, coefficients C, sd S) Family {
	level, last, noise := Const(mean), Const(coefficients).Flatten(), Const(sd)
	return ofLength(graph.KindAutoregression, func(length int) Family {
		refuse, order := Family{kind: graph.KindAutoregression}.refuse, last.Len()
		switch {
		case level.broken || last.broken || noise.broken:
			return Normal(Concat(level, last), noise) // so that Build reports the mistake in them
		case level.size > 1 || noise.size > 1:
			return refuse("Autoregression's mean and sd must be scalars; add a trend to the series instead")
		case length <= order:
			return refuse("an Autoregression of order %d needs at least %d values, not %d", order, order+1, length)
		}
		weights, inflations := stepDown(last)
		if slices.ContainsFunc(Concat(inflations...).values, func(x float64) bool { return !(x < math.Inf(1)) }) {
			return refuse("Autoregression's coefficients %v are not those of a stationary series", last.values)
		}
		d := &field{size: length}
		for t := range length {
			d.addLags(t, min(t, order))
		}
		var sums []Node
		for _, row := range weights {
			sums = append(sums, row.Sum())
		}
		return d.family(graph.KindAutoregression,
			level.Sum().Mul(Concat(sums...)), noise.Sum().Mul(Concat(inflations...)), Concat(weights...))
	})
}

// stepDown finds the best prediction of a stationary autoregression from each number k of previous values, up to its
// order. It returns the weights (1, −φₖ₁, …, −φₖₖ) of that prediction's error, and the error's sd relative to that at
// the full order. This is the Durbin–Levinson recursion run backward: φₖ₋₁,ⱼ = (φₖⱼ + φₖₖ φₖ,ₖ₋ⱼ) / (1 − φₖₖ²).
func stepDown(coefficients Node) (weights, inflations []Node) {
	order := coefficients.size
	weights, inflations = slices.Repeat([]Node{one}, order+1), slices.Repeat([]Node{one}, order+1)
	for k, phi := order, coefficients; k > 0; k-- {
		partial := phi.At(k - 1)
		unexplained := partial.Complement().Mul(partial.Plus(1))
		weights[k], inflations[k-1] = Concat(one, phi.Neg()), inflations[k].Div(unexplained.Sqrt())
		if k > 1 {
			reversed := phi.pick(vector(k-1), func(j int) int { return k - 2 - j })
			phi = phi.Slice(0, k-1).Add(partial.Mul(reversed)).Div(unexplained)
		}
	}
	return weights, inflations
}
