package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/model"
)

// addZeros is a wrapper that also turns some of the sample's draws into zeros.
func addZeros(hurdle bool) wrapper {
	return func(b *sample) func(int) float64 {
		p := b.uniforms(oneOf(b.source, 1, len(b.x)), 0.1, 0.9)
		for i := b.IntN(3); i < len(b.x); i += 3 {
			b.x[i] = 0
		}
		if hurdle {
			b.family = model.Hurdle(b.free(p...), b.family)
		} else {
			b.family = model.ZeroInflated(b.free(p...), b.family)
		}
		return func(i int) float64 {
			p, own := p[i%len(p)], 0.0
			if b.discrete {
				own = b.probability(i, 0, 0)
			}
			switch {
			case b.x[i] == 0 && hurdle:
				return math.Log(p)
			case b.x[i] == 0:
				return math.Log(p + (1-p)*own)
			case hurdle:
				return math.Log((1-p)/(1-own)) + b.plain(i)
			}
			return math.Log(1-p) + b.plain(i)
		}
	}
}

// simulatedGeometric has draws, but no distribution function.
type simulatedGeometric struct{ geometric }

func (simulatedGeometric) Rand(rng *rand.Rand, p []float64) float64 {
	return math.Floor(rng.ExpFloat64() / -math.Log1p(-p[0]))
}

// The draws pass a Kolmogorov–Smirnov test at a level of about 1e-6, and censoring gives the same probabilities.
func TestSemicontinuousFamiliesMatchTheirDistributionFunctions(t *testing.T) {
	const p = 0.3
	law := dist.Normal{Location: 1, Scale: 2}
	whole := func(x float64) float64 { return p*indicator(x >= 0) + (1-p)*law.CDF(x) }
	hurdle := model.Hurdle(p, model.Normal(1, 2))
	for name, c := range map[string]struct {
		family model.Family
		cdf    func(float64) float64
	}{
		"whole": {hurdle, whole},
		"truncated": {model.Truncated(hurdle, -1.5, 3),
			func(x float64) float64 { return (whole(x) - whole(-1.5)) / (whole(3) - whole(-1.5)) }},
	} {
		points := []float64{-1, -1e-9, 0, 0.5, 2}
		var m model.Builder
		x := m.Vec("x", 4000, c.family)
		m.ObserveCensored("y", slices.Repeat([]float64{-inf}, len(points)), points, c.family)
		g := build(t, &m)
		state, draws := g.NewState(), make([]float64, x.Len())
		state.Draw(draws, newSource(0).Rand, g.Prior(x))
		slices.Sort(draws)
		for i, logProbability := range state.LogLikelihoods(nil, g.Factors()[1]) {
			want := c.cdf(points[i])
			assert.InDelta(t, want, math.Exp(logProbability), 1e-12, name)
			below, _ := slices.BinarySearch(draws, math.Nextafter(points[i], inf))
			assert.InDelta(t, want, float64(below)/float64(len(draws)), 2.7/math.Sqrt(float64(len(draws))), name)
		}
		_, err := g.Space(x)
		assert.ErrorContains(t, err, "x can be exactly 0")
	}
}

func TestTruncatedZerosHaveGradients(t *testing.T) {
	var b bench
	family := model.Hurdle(b.free(0.3), model.Gamma(b.free(2), b.free(0.5)))
	b.Observe("y", []float64{0, 1, 2.5}, model.Truncated(family, -1, b.free(4)))
	g, state := b.start(t)
	checkGradient(t, newSource(0), g, state)
}

func TestZerosAtTheEndsOfTheirRanges(t *testing.T) {
	poisson := dist.Poisson{Mean: 2}
	for _, n := range []int{1, 10} {
		for k, c := range []struct{ p, mean, atZero, atThree float64 }{
			{0, 2, poisson.LogDensity(0), poisson.LogDensity(3)},
			{1, 2, 0, -inf},
			{0.5, 0, 0, -inf},
			{1.5, 2, nan, nan},
			{0.5, -1, nan, nan},
		} {
			var b bench
			family := model.ZeroInflated(b.free(c.p), model.Poisson(b.free(c.mean)))
			b.Observe("y", slices.Repeat([]float64{0, 3}, n), family)
			g, state := b.start(t)
			got := state.LogLikelihoods(nil, g.Factors()[2])
			requireNear(t, slices.Repeat([]float64{c.atZero, c.atThree}, n), got, 1e-14, fmt.Sprint("case ", k))
		}
	}
	unreachable := model.Hurdle(0.5, model.PoissonLog(-800)).LogDensity(model.Const(1))
	require.True(t, math.IsNaN(unreachable.Constant()[0]), "an underflow must not give an infinite density")
}

func TestMistakesWithZeros(t *testing.T) {
	amount := model.Hurdle(0.5, model.Exponential(1))
	refuses(t, map[string]func(m *model.Builder, a, v node){
		"Hurdle's p is 1.5; it must be from 0 to 1": func(m *model.Builder, _, _ node) {
			m.Var("x", model.Hurdle(1.5, model.Poisson(1)))
		},
		"ZeroInflated's p has length 2, not 3": func(m *model.Builder, _, v node) {
			m.Vec("x", 3, model.ZeroInflated(v.InvLogit(), model.Poisson(1)))
		},
		"Hurdle cannot be applied to Flat": func(m *model.Builder, _, _ node) {
			m.Var("x", model.Hurdle(0.5, model.Flat()))
		},
		"Hurdle cannot be applied to Hurdle": func(m *model.Builder, _, _ node) {
			m.Var("x", model.Hurdle(0.5, amount))
		},
		"Hurdle cannot be applied to Dirichlet": func(m *model.Builder, _, v node) {
			m.Vec("x", 2, model.Hurdle(0.5, model.Dirichlet(v)))
		},
		"it has no distribution": func(m *model.Builder, a, _ node) {
			m.Var("x", model.Hurdle(a, model.Family{}))
		},
		"is -1, outside Hurdle's range [0, +Inf]": func(m *model.Builder, _, _ node) {
			m.Observe("x", []float64{-1}, amount)
		},
		"components must draw values of one sort": func(m *model.Builder, _, v node) {
			m.Observe("x", []float64{0}, model.Mixture(v, amount, model.Exponential(1)))
		},
		"y: it depends on x, which no kernel can move between 0": func(m *model.Builder, _, _ node) {
			m.Observe("y", []float64{1}, model.Normal(m.Var("x", amount).Plus(1), 1))
		},
		"only if it can be simulated": func(m *model.Builder, a, _ node) {
			m.Var("x", model.Hurdle(0.5, model.Custom(pareto{}, a, a)))
		},
	})
}
