package model_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/model"
)

func TestUnivariateSupportsAndDraws(t *testing.T) {
	for k, c := range univariateCases {
		b := newSample(newSource(k), c, 3, 1)
		asPrior(b, b.plain)
		g, state := b.start(t)
		prior := g.Factors()[len(g.Factors())-1]
		draws, rng := make([]float64, 3), newSource(0).Rand
		state.Draw(draws, newSource(0).Rand, prior)
		for i, law := range b.laws {
			lower, upper := state.Support(prior, i)
			wantLower, wantUpper := law.Support()
			assert.Equal(t, []float64{wantLower, wantUpper, law.Rand(rng)}, []float64{lower, upper, draws[i]}, c.kind)
		}
		assert.Equal(t, b.discrete, prior.Domain == model.Integers, c.kind)
	}
}

// The density is integrated by the midpoint rule, on cells whose edges hold every
// jump. The draws then pass a Kolmogorov–Smirnov test at a level of about 1e-6.
func TestCompositeDensitiesSumToOneAndMatchTheirDraws(t *testing.T) {
	humps := model.Mixture([]int{1, 3}, model.Normal(-2, 0.5), model.Laplace(2, 0.7))
	inflated := model.Mixture([]float64{0.3, 0.7}, model.Poisson(0), model.Poisson(4))
	for name, family := range map[string]model.Family{
		"half Cauchy":       model.Truncated(model.HalfCauchy(2), -1, 3),
		"far tail":          model.Truncated(model.Normal(-30, 3), 5, inf),
		"truncated twice":   model.Truncated(model.Truncated(model.Gamma(2, 1), 1, inf), 0, 4),
		"mixture":           humps,
		"truncated mixture": model.Truncated(humps, -2, 2),
		"nested mixture":    model.Mixture([]int{1, 0, 2}, model.Truncated(humps, -2, 1), humps, model.Uniform(3, 5)),
		"cut-off component": model.Truncated(model.Mixture([]int{1, 1}, model.Truncated(humps, 1, 2), humps), -3, 0),
		"custom component": model.Mixture([]int{1, 1},
			model.Custom(smoothPareto{}, model.Const(2), model.Const(7)), humps),
		"zero-inflated":      inflated,
		"zero-truncated":     model.Truncated(model.Poisson(1.5), 1, inf),
		"fractional bounds":  model.Truncated(inflated, -0.5, 4.5),
		"inflated":           model.ZeroInflated(0.3, model.NegativeBinomial(3, 5)),
		"inflated and cut":   model.Truncated(model.ZeroInflated(0.3, model.DiscreteUniform(-3, 5)), -2, 2),
		"inflated apart":     model.ZeroInflated(0.3, model.DiscreteUniform(2, 5)),
		"hurdle":             model.Hurdle(0.1, model.Poisson(0.8)),
		"high hurdle":        model.Hurdle(0.5, model.Poisson(1e-9)),
		"hurdle, both signs": model.Hurdle(0.6, model.DiscreteUniform(-3, 1)),
		"hurdle and cut":     model.Truncated(model.Hurdle(0.4, model.Poisson(2)), 0, 3),
		"custom hurdle":      model.Hurdle(0.2, model.CustomDiscrete(simulatedGeometric{}, model.Const(0.6))),
		"one count":          model.Truncated(model.Binomial(9, 0.2), 3, 3),
		"categorical":        model.Categorical([]int{1, 0, 5, 2}),
		"categorical logit":  model.CategoricalLogit([]int{1, -1, 2}),
		"ordered logistic":   model.OrderedLogistic(0.5, []int{-1, 0, 2}),
		"mixture of choices": model.Mixture([]int{1, 1}, model.Categorical([]int{1, 2}), model.DiscreteUniform(-2, 3)),
	} {
		var m model.Builder
		x := m.Vec("x", 2000, family)
		g := build(t, &m)
		draws := make([]float64, x.Len())
		g.NewState().Draw(draws, newSource(0).Rand, g.Prior(x))
		slices.Sort(draws)
		step := 0.005
		if g.Prior(x).Domain == model.Integers {
			step = 1
		}
		grid := make([]float64, int(40/step))
		for i := range grid {
			grid[i] = -15 + float64(i)*step + math.Mod(step, 1)/2
		}
		total, distance := 0.0, 0.0
		for i, logDensity := range family.LogDensity(model.Const(grid)).Constant() {
			total += step * math.Exp(logDensity)
			below, _ := slices.BinarySearch(draws, grid[i]+step/2)
			distance = max(distance, math.Abs(total-float64(below)/float64(len(draws))))
		}
		assert.InDelta(t, 1, total, 1e-4, name)
		assert.Less(t, distance, 2.7/math.Sqrt(float64(len(draws))), name)
	}
}

func TestDrawsOfVectorsHaveTheRightMoments(t *testing.T) {
	first := func(x []float64) float64 { return x[0] }
	product := func(x []float64) float64 { return x[0] * x[1] }
	scale := [][]float64{{2, -1}, {-1, 3}}
	normal := model.MultivariateNormal([]int{1, 2}, scale)
	for name, c := range map[string]struct {
		family        model.Family
		rows, columns int
		statistic     func([]float64) float64
		want          float64
	}{
		"Dirichlet":   {model.Dirichlet([]int{1, 2, 3}), 1, 3, product, 1.0 * 2 / (6 * 7)},
		"Multinomial": {model.Multinomial(5, []int{1, 3}), 1, 2, product, 5 * 4 * 0.25 * 0.75},
		"normal":      {normal, 1, 2, product, 1*2 - 1},
		"mixture": {model.Mixture([]int{1, 3}, normal, model.MultivariateNormal(5, model.Identity(2))),
			1, 2, first, 4},
		"LKJ":     {model.LKJ(3, 2), 3, 3, func(x []float64) float64 { return x[5] * x[5] }, 1.0 / (2*2 + 3 - 1)},
		"Wishart": {model.Wishart(5, scale), 2, 2, first, 5 * 2},
		"inverse": {model.InverseWishart(13, scale), 2, 2, first, 2.0 / (13 - 2 - 1)},
		"ordered": {model.Ordered(model.Uniform(0, 1)), 0, 3, first, 0.25},
		// Given X < Y, the first is the smaller of two exponentials.
		"ordered unlike": {model.Ordered(model.Exponential([]int{1, 3})), 0, 2, first, 0.25},
	} {
		var m model.Builder
		x := vectors(&m, "x", c.rows, c.columns, c.family)
		g := build(t, &m)
		state, rng, draw, statistics := g.NewState(), newSource(0).Rand, make([]float64, x.Len()), make([]float64, 3000)
		for i := range statistics {
			state.Draw(draw, rng, g.Prior(x))
			statistics[i] = c.statistic(draw)
		}
		mean, sd := stat.MeanStdDev(statistics, nil)
		assert.InDelta(t, c.want, mean, 5*stat.StdErr(sd, float64(len(statistics))), name)
	}
}

func TestOrderedBoundsEachElementByItsNeighbours(t *testing.T) {
	var b bench
	x := b.holding(b.Vec("x", 3, model.Ordered(model.Exponential(1))), 1, 2, 4)
	g, state := b.start(t)
	for i, want := range [][]float64{{0, 2}, {1, 4}, {2, inf}} {
		lower, upper := state.Support(g.Prior(x), i)
		assert.Equal(t, want, []float64{lower, upper})
	}
	assert.Equal(t, -inf, state.Conditional(x, 1, 4))
	assert.Equal(t, -8.0, state.Conditional(x, 1, 3))
}

func TestCustomKeepsToItsSupport(t *testing.T) {
	var b bench
	least := b.free(1)
	b.Observe("y", []float64{2, 3}, model.Custom(pareto{}, least, model.Const(2)))
	_, state := b.start(t)
	assert.True(t, num.Finite(state.Conditional(least, 0, 2)))
	assert.Equal(t, -inf, state.Conditional(least, 0, 2.5), "the minimum cannot pass the data")

	counts := model.CustomDiscrete(geometric{}, model.Const(0.5))
	requireNear(t, []float64{-inf, -inf, -math.Ln2},
		counts.LogDensity(model.Const([]float64{-1, 0.5, 0})).Constant(), 1e-15)
}

func TestLinksBecomeTheirOwnFamilies(t *testing.T) {
	var b bench
	eta := b.free(-800)
	b.Observe("a", []float64{1}, model.Bernoulli(eta.InvLogit()))
	b.Observe("b", []float64{1}, model.Binomial(1, eta.InvLogit()))
	b.Observe("c", []float64{1}, model.Poisson(eta.Exp()))
	b.Observe("d", []float64{1}, model.NegativeBinomial(eta.Exp(), 2))
	_, state := b.start(t)
	assert.InDelta(t, -4*800, state.LogDensity(), 1e-9, "the probabilities underflow, but not their logarithms")
}

func TestImproperFamilies(t *testing.T) {
	for _, c := range []struct {
		family              model.Family
		atMinusTwo, atThree float64
	}{
		{model.Flat(), 0, 0},
		{model.FlatPositive(), math.Inf(-1), 0},
		{model.LogFlat(), math.Inf(-1), -math.Log(3)},
	} {
		var m model.Builder
		v := m.Var("v", c.family)
		g := build(t, &m)
		state := g.NewState()
		assert.Equal(t, c.atMinusTwo, state.Conditional(v, 0, -2))
		assert.InDelta(t, c.atThree, state.Conditional(v, 0, 3), 1e-15)
		draw := []float64{0}
		state.Draw(draw, nil, g.Prior(v))
		assert.True(t, math.IsNaN(draw[0]))
	}
}

func TestNormalWithExtremeScales(t *testing.T) {
	scales := []float64{1e-200, 1e-200, 1e-100, 3, 1e250, 1e250, 1e100, 1e-149, 1e-149}
	var m model.Builder
	sd := m.Vec("sd", len(scales), model.Flat())
	m.Observe("y", scales, model.Normal(0, sd))
	state, want := build(t, &m).NewState(), 0.0
	for _, scale := range scales {
		want += dist.Normal{Scale: scale}.LogDensity(scale)
	}
	state.Set(sd, scales...)
	assert.InDelta(t, want, state.LogDensity(), 1e-10)

	state.SetElement(sd, 0, -1)
	state.SetElement(sd, 1, -1)
	assert.True(t, math.IsNaN(state.LogDensity()), "two negative scales must not cancel")
}

func TestObserveLinearIsTheLikelihoodOfTheRows(t *testing.T) {
	const p = 3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2, p + 2, 40} {
		// Rows of zeros add nothing to AᵀA, and let QR take a short matrix.
		a := mat.NewDense(max(n, p+2), p+2, nil)
		want := 0.0
		for i := range n {
			x, y := []float64{rng.NormFloat64(), 5 + rng.NormFloat64(), 3 * rng.NormFloat64()}, rng.NormFloat64()
			a.SetRow(i, []float64{1, x[0], x[1], x[2], y})
			want += dist.Normal{Location: 0.7 + x[0] - 2*x[1] + 0.5*x[2], Scale: 1.8}.LogDensity(y)
		}
		var qr mat.QR
		var r mat.Dense
		qr.Factorize(a)
		qr.RTo(&r)

		var m model.Builder
		intercept, beta := m.Var("intercept", model.Flat()), m.Vec("beta", p, model.Flat())
		sigma := m.Var("sigma", model.FlatPositive())
		m.ObserveLinear("y", n, mat.DenseCopyOf(r.Slice(0, p+2, 0, p+2)), intercept, beta, sigma)
		g := build(t, &m)
		state := g.NewState()
		state.Set(intercept, 0.7)
		state.Set(beta, 1, -2, 0.5)
		state.Set(sigma, 1)
		assert.InDelta(t, want, state.Conditional(sigma, 0, 1.8), 1e-9, "%d rows", n)
		state.Set(sigma, 1.8)
		assert.InDelta(t, want, state.LogDensity(), 1e-9, "%d rows", n)
		checkGradient(t, newSource(n), g, state)
		position, u := scatter(t, newSource(n), g, state, sigma)
		before := state.LogDensity() + u[0] - position.LogDensity(u)
		position.Write([]float64{1})
		assert.InDelta(t, before, state.LogDensity()+1-position.LogDensity([]float64{1}), 1e-8,
			"a Space keeps the count")
	}
}
