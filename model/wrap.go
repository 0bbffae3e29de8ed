package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// Truncated is f given that lower ≤ x ≤ upper. Either bound may be infinite, or unknown.
//
// The density is divided by the probability of that interval. An improper f has
// none, so Truncated(Flat(), 0, upper) has density 1 whatever upper is, where
// Uniform(0, upper) has 1/upper.
func Truncated[L, U Arg](f Family, lower L, upper U) Family {
	from, to := Const(lower), Const(upper)
	inner := f
	f = f.wrap(graph.KindTruncated, truncatedDensity, boundParams...).given(from, to)
	if f.broken() {
		return f
	}
	improper := slices.Contains([]Kind{graph.KindFlat, graph.KindFlatPositive, graph.KindLogFlat}, inner.kind)
	if !improper && inner.newDensity().logProbability == nil {
		return f.refuse("%s has no distribution function, so it cannot be truncated", inner.kind)
	}
	if f.domain == Integers {
		from, to = from.Neg().Floor().Neg(), to.Floor()
	}
	return f.within(f.lower.flat().Max(from.flat()), f.upper.flat().Min(to.flat()))
}

var boundParams = []parameter{{name: "lower bound", valid: extended}, {name: "upper bound", valid: extended}}

// Ordered is f, as the prior of a vector, given that its elements increase.
//
// The probability that they increase is left out of the density, as in Stan. That
// matters only if the elements have different parameters, and those are unknown.
func Ordered(f Family) Family {
	f = f.wrap(graph.KindOrdered, func(inner Family) density { return inner.newDensity() })
	if f.domain != Reals {
		return f.refuse("%s cannot be ordered, since it is not continuous", f.base)
	}
	f.domain = Increasing
	return f
}

// Weighted is the likelihood f with each observation's log density multiplied
// by its weight. A weight of 2 counts the observation twice.
func Weighted(f Family, weights []float64) Family {
	return f.wrap(graph.KindWeighted, weightedDensity, weightParam).given(weights)
}

// weightedDensity has the weight as its last operand.
func weightedDensity(f Family) density {
	inner := f.newEvaluator(nil, blockRows)
	last := len(inner.point)
	return density{
		logDensity: func(v []float64) float64 { return chainRule(v[last], inner.logDensity(v[:last])) },
		partials: func(d, v []float64, wanted []bool) {
			clear(d)
			if v[last] != 0 {
				inner.partials(d[:last], v[:last], wanted[:last])
				vec.Affine(d, d, v[last], 0)
			}
		},
		simulate: func(rng *rand.Rand, v []float64) { inner.simulate(rng, v[:last]) },
		whole:    weightedWhole(inner.whole),
		batch: func(b *block) {
			var grads [][]float64
			if slices.Contains(b.wanted, true) {
				grads = b.asGrads()[:last]
			}
			inner.args, inner.draws = b.args[:last], len(b.logDensity)
			inner.run(b.logDensity, b.full(last), grads)
			vec.Mul(b.logDensity, b.logDensity, b.full(last))
		},
	}
}

// wrap returns a family whose density is made from f. The rules describe more parameters, which must then be given.
func (f Family) wrap(kind Kind, newDensity func(inner Family) density, rules ...parameter) Family {
	inner := f
	f.mistake = f.ownMistake()
	if f.draw != scalar || f.domain == Increasing || f.kind == graph.KindWeighted {
		f = f.refuse("%s cannot be applied to %s", kind, f.kind)
	}
	f.kind, f.base, f.rules, f.expand = kind, f.kind, slices.Concat(f.rules, rules), nil
	f.newDensity = func() density { return newDensity(inner) }
	return f
}

// An intervalMass computes the probability of an interval under an inner density, which both truncation and
// censoring need. Its points are those of the inner density, followed by the two bounds. Most often every draw has the
// same parameters and interval, so it remembers its last results.
type intervalMass struct {
	inner    *densityEvaluator
	rules    []parameter
	discrete bool

	last         []float64 // the point of the remembered results
	logMass      float64
	slopes       []float64 // the derivatives of logMass with respect to each element of last
	slopesWanted []bool    // which of those have been computed
}

func newIntervalMass(f Family) *intervalMass {
	inner := f.newEvaluator(nil, 1)
	size := len(inner.point) + 2
	l := &intervalMass{
		inner: inner, rules: f.rules, discrete: f.domain == Integers,
		last:   slices.Repeat([]float64{math.NaN()}, size),
		slopes: make([]float64, size), slopesWanted: make([]bool, size),
	}
	if slices.Contains([]Kind{graph.KindTruncated, graph.KindMixture, kindZeroInflated, kindHurdle}, f.kind) {
		l.rules = nil // their quantiles do not move as those of their parts do
	}
	return l
}

// split returns the inner density's part of v, and the bounds that follow it.
func split(v []float64) (inner []float64, lower, upper float64) {
	return v[:len(v)-2], v[len(v)-2], v[len(v)-1]
}

// logMassAt returns the log probability of the interval at the end of v, or 0 if the inner density is improper.
func (l *intervalMass) logMassAt(v []float64) float64 {
	if l.inner.logProbability != nil && !slices.Equal(l.last[1:], v[1:]) {
		copy(l.last, v)
		clear(l.slopesWanted)
		l.logMass = l.inner.logProbability(split(v))
	}
	return l.logMass
}

// slopesAt returns the derivatives of logMassAt.
func (l *intervalMass) slopesAt(v []float64, wanted []bool) []float64 {
	l.logMassAt(v) // which forgets the slopes if v is a new point
	if l.inner.logProbability == nil || slices.Equal(l.slopesWanted[1:], wanted[1:]) {
		return l.slopes
	}
	copy(l.slopesWanted, wanted)
	point, lower, upper := split(l.last)
	atLower, atUpper := l.edgeDensity(point, lower), l.edgeDensity(point, upper)
	l.slopes[len(point)], l.slopes[len(point)+1] = -atLower, atUpper
	for k := 1; k < len(point); k++ {
		switch {
		case !wanted[k]:
			l.slopes[k] = 0
		case l.rules != nil && l.rules[k-1].quantileSlope != nil:
			// F is constant along a quantile x(θ), so ∂F/∂θ = −f(x) · dx/dθ.
			slope := l.rules[k-1].quantileSlope
			l.slopes[k] = chainRule(atLower, slope(lower, point[1:])) - chainRule(atUpper, slope(upper, point[1:]))
		default:
			logMass := func() float64 { return l.inner.logProbability(point, lower, upper) }
			l.slopes[k] = centralDifference(&point[k], logMass)
		}
	}
	return l.slopes
}

// edgeDensity returns the density at a bound, over the interval's probability.
func (l *intervalMass) edgeDensity(point []float64, bound float64) float64 {
	if l.discrete || !num.Finite(bound) {
		return 0
	}
	point[0] = bound
	if density := math.Exp(l.inner.logDensity(point) - l.logMass); num.Finite(density) {
		return density
	}
	return 0 // a pole at the edge of the support, where the CDF does not move
}

func truncatedDensity(f Family) density {
	mass := newIntervalMass(f)
	inner := mass.inner
	simulateBetween := func(rng *rand.Rand, v []float64, lower, upper float64) {
		point, from, to := split(v)
		inner.simulateBetween(rng, point, max(lower, from), min(upper, to))
	}
	result := density{
		logDensity: func(v []float64) float64 {
			point, lower, upper := split(v)
			switch {
			case lower <= upper && (v[0] < lower || v[0] > upper):
				return math.Inf(-1)
			case lower <= upper && num.Finite(mass.logMassAt(v)):
				return inner.logDensity(point) - mass.logMass
			}
			return math.NaN()
		},
		partials: func(d, v []float64, wanted []bool) {
			mass.innerPartials(d, v, wanted)
			vec.Sub(d, d, mass.slopesAt(v, wanted))
		},
		simulate:        func(rng *rand.Rand, v []float64) { simulateBetween(rng, v, math.Inf(-1), math.Inf(1)) },
		simulateBetween: simulateBetween,
	}
	if inner.logProbability != nil {
		result.logProbability = func(v []float64, lower, upper float64) float64 {
			point, from, to := split(v)
			if max(lower, from) > min(upper, to) {
				return math.Inf(-1)
			}
			return inner.logProbability(point, max(lower, from), min(upper, to)) - mass.logMassAt(v)
		}
	}
	return result
}

// innerPartials sets d to the partials of the inner density, in which the bounds play no part.
func (l *intervalMass) innerPartials(d, v []float64, wanted []bool) {
	size := len(v) - 2
	clear(d)
	l.inner.partials(d[:size], v[:size], wanted[:size])
}

// censored returns the likelihood of knowing only that a draw of f lies between the bounds.
func censored(f Family, lower, upper []float64) Family {
	if !f.broken() && f.newDensity().logProbability == nil {
		f = f.refuse("%s has no distribution function, so it cannot be censored", f.kind)
	}
	return f.wrap(graph.KindCensored, censoredDensity, boundParams...).given(lower, upper)
}

// censoredDensity takes equal bounds to mean that the draw itself was seen.
func censoredDensity(f Family) density {
	mass := newIntervalMass(f)
	return density{
		logDensity: func(v []float64) float64 {
			if point, lower, upper := split(v); lower == upper {
				return mass.inner.logDensity(point)
			}
			return mass.logMassAt(v)
		},
		partials: func(d, v []float64, wanted []bool) {
			if _, lower, upper := split(v); lower == upper {
				mass.innerPartials(d, v, wanted)
			} else {
				copy(d, mass.slopesAt(v, wanted))
			}
		},
		simulate: func(rng *rand.Rand, v []float64) { mass.inner.simulate(rng, v[:len(v)-2]) },
	}
}
