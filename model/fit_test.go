package model_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// These tests fit models by the default plan, and compare the draws with exact posteriors.

func fit(t *testing.T, m *model.Builder) *sampler.Trace {
	t.Helper()
	plan, err := sampler.Assign(build(t, m))
	require.NoError(t, err)
	trace, err := plan.Run(t.Context(), sampler.Config{Seed: *seed})
	require.NoError(t, err)
	return trace
}

// checkMean compares the mean of a function of a quantity's draws with its exact value.
func checkMean(t *testing.T, trace *sampler.Trace, name string, of func(float64) float64, want float64) {
	t.Helper()
	chains, err := trace.Column(name)
	require.NoError(t, err)
	for _, chain := range chains {
		for i, x := range chain {
			chain[i] = of(x)
		}
	}
	assert.NoError(t, prove.Mean(chains, want), name)
}

func checkMoments(t *testing.T, trace *sampler.Trace, name string, mean, variance float64) {
	t.Helper()
	checkMean(t, trace, name, func(x float64) float64 { return x }, mean)
	checkMean(t, trace, name, func(x float64) float64 { return (x - mean) * (x - mean) }, variance)
}

// A posteriorSum holds weighted sums over the points of a grid.
type posteriorSum struct {
	total float64
	sums  []float64
}

func (p *posteriorSum) add(weight float64, values ...float64) {
	if p.sums == nil {
		p.sums = make([]float64, len(values))
	}
	p.total += weight
	floats.AddScaled(p.sums, weight, values)
}

func (p *posteriorSum) mean(k int) float64 { return p.sums[k] / p.total }

// variance is that of value k, if the next value is its square.
func (p *posteriorSum) variance(k int) float64 { return p.mean(k+1) - p.mean(k)*p.mean(k) }

func midpoints(from, to float64, n int) []float64 {
	half := (to - from) / float64(2*n)
	return floats.Span(make([]float64, n), from+half, to-half)
}

func TestCountsWithZerosMatchQuadrature(t *testing.T) {
	y := []float64{0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 5}
	for _, hurdle := range []bool{false, true} {
		var exact posteriorSum
		for _, p := range midpoints(0, 1, 100) {
			for _, mean := range midpoints(0, 10, 200) {
				atZero, scale := p+(1-p)*math.Exp(-mean), 1-p
				if hurdle {
					atZero, scale = p, (1-p)/(1-math.Exp(-mean))
				}
				prior := p * (1 - p) * mean * math.Exp(-mean)
				exact.add(prior*math.Pow(atZero*scale*math.Exp(-mean), 6)*math.Pow(mean, floats.Sum(y)),
					p, p*p, mean, mean*mean)
			}
		}
		var m model.Builder
		p, counts := m.Var("p", model.Beta(2, 2)), model.Poisson(m.Var("mean", model.Gamma(2, 1)))
		family := model.ZeroInflated(p, counts)
		if hurdle {
			family = model.Hurdle(p, counts)
		}
		m.Observe("y", y, family)
		trace := fit(t, &m)
		checkMoments(t, trace, "p", exact.mean(0), exact.variance(0))
		checkMoments(t, trace, "mean", exact.mean(2), exact.variance(2))
	}
}

// The two parts are conjugate: p is Beta(1 + 3, 1 + 4), and the rate is Gamma(6 + 4, 1 + 8).
func TestAContinuousHurdleMatchesItsConjugatePosterior(t *testing.T) {
	var m model.Builder
	family := model.Hurdle(m.Var("p", model.Beta(1, 1)), model.Exponential(m.Var("rate", model.Gamma(6, 1))))
	m.Impute("y", []float64{0, 0.5, 0, nan, 1.5, 2, 0, 4}, family)
	trace := fit(t, &m)
	checkMoments(t, trace, "p", 4.0/9, 4.0*5/(9*9*10))
	checkMoments(t, trace, "rate", 10.0/9, 10.0/81)
	checkMean(t, trace, "y_missing.1", func(x float64) float64 { return indicator(x == 0) }, 4.0/9)
	checkMean(t, trace, "y_missing.1", math.Abs, 5.0/9*9/(10-1))
}

// Given n Normal rows of mean 0 with the scatter matrix S, an InverseWishart(ν, Ψ) covariance is
// InverseWishart(ν + n, Ψ + S). The units of its rows differ by a factor of 10,000.
func TestAnInverseWishartMatchesItsConjugatePosterior(t *testing.T) {
	const size, rows, df = 3, 12, 7
	s, units := newSource(0), []float64{0.01, 1, 100}
	y, scale := mat.NewDense(rows, size, nil), mat.NewDense(size, size, nil)
	for i := range rows {
		common := s.NormFloat64()
		for j, unit := range units {
			y.Set(i, j, unit*(common+s.NormFloat64()))
			scale.Set(j, j, unit*unit)
		}
	}
	var m model.Builder
	m.ObserveMatrix("y", y, model.MultivariateNormal(0, m.Mat("Sigma", size, size, model.InverseWishart(df, scale))))
	trace := fit(t, &m)

	var posterior mat.Dense
	posterior.Mul(y.T(), y)
	posterior.Add(&posterior, scale)
	for i := range size {
		diagonal := dist.InverseGamma{Shape: (df + rows - size + 1) / 2.0, Scale: posterior.At(i, i) / 2}
		tail := diagonal.Quantile(0.9)
		inTail := func(x float64) float64 { return indicator(x > tail) }
		checkMean(t, trace, fmt.Sprintf("Sigma.%d.%[1]d", i+1), inTail, 0.1)
		for j := range size {
			checkMean(t, trace, fmt.Sprintf("Sigma.%d.%d", i+1, j+1), func(x float64) float64 { return x },
				posterior.At(i, j)/(df+rows-size-1))
		}
	}
}

// If X is InverseWishart(n, W) and W is Wishart(ν, V), then given X, W is Wishart(ν + n, (V⁻¹ + X⁻¹)⁻¹).
func TestAWishartMatchesItsConjugatePosterior(t *testing.T) {
	const df = 3 + 4
	var m model.Builder
	w := m.Mat("W", 2, 2, model.Wishart(3, model.Identity(2)))
	m.Observe("X", []float64{2, -1, -1, 1}, model.InverseWishart(4, w))
	trace := fit(t, &m)
	scale := [2][2]float64{{0.6, -0.2}, {-0.2, 0.4}}
	for i, row := range scale {
		for j, v := range row {
			checkMoments(t, trace, fmt.Sprintf("W.%d.%d", i+1, j+1), df*v, df*(v*v+scale[i][i]*scale[j][j]))
		}
	}
}

// Given the path of states, the priors are conjugate. So the posterior is a sum over the paths, and so is the
// likelihood of the series without any one count.
func TestAHiddenMarkovFitMatchesTheSumOverItsPaths(t *testing.T) {
	y, shapes, rate := []float64{1, 0, 2, 6, 8, 3, 7, 1}, [2]float64{6, 24}, 4.0
	sumOverPaths := func(without int) (exact posteriorSum) {
		for path := range 1 << len(y) {
			moves, a, b := [2][2]float64{{3, 2}, {2, 3}}, shapes, [2]float64{rate, rate}
			var inSecond []float64
			for i, count := range y {
				k := path >> i & 1
				inSecond = append(inSecond, float64(k))
				if i > 0 {
					moves[path>>(i-1)&1][k]++
				}
				if i != without {
					a[k], b[k] = a[k]+count, b[k]+1
				}
			}
			logWeight := 0.0
			for k, row := range moves {
				logWeight += logGamma(row[0]) + logGamma(row[1]) - logGamma(row[0]+row[1]) +
					logGamma(a[k]) - a[k]*math.Log(b[k])
			}
			stay, all := moves[0][0], moves[0][0]+moves[0][1]
			exact.add(math.Exp(logWeight), append(inSecond,
				stay/all, stay*(stay+1)/(all*(all+1)), a[1]/b[1], a[1]*(a[1]+1)/(b[1]*b[1]))...)
		}
		return exact
	}
	exact, n := sumOverPaths(-1), len(y)

	var m model.Builder
	transitions := m.Mat("moves", 2, 2, model.Dirichlet([][]float64{{3, 2}, {2, 3}}))
	means := m.Vec("means", 2, model.Gamma(shapes[:], rate))
	m.Observe("y", y, model.HiddenMarkov(n, []float64{0.5, 0.5}, transitions,
		model.Poisson(means.At(0)), model.Poisson(means.At(1))))
	trace := fit(t, &m)
	checkMoments(t, trace, "moves.1.1", exact.mean(n), exact.variance(n))
	checkMoments(t, trace, "means.2", exact.mean(n+2), exact.variance(n+2))

	states, err := trace.StateProbabilities("y")
	require.NoError(t, err)
	logLikelihoods, err := trace.LogLikelihood("y")
	require.NoError(t, err)
	require.Len(t, logLikelihoods, n)
	assert.NoError(t, prove.Mean(states[2*2+1], exact.mean(2)))
	assert.NoError(t, prove.Mean(states[2*5], 1-exact.mean(5)))
	for i, count := range y {
		want := math.Log(exact.total/sumOverPaths(i).total) - logGamma(count+1)
		var smoother diagnostics.Smoother
		assert.InDelta(t, want, smoother.LOO(logLikelihoods[i]).ELPD, 0.08, "time %d", i)
	}
}

// The effects of a two-way table are jointly Normal, with a precision and a mean that the normal equations give.
func TestBroadcastEffectsMatchTheirNormalPosterior(t *testing.T) {
	const rows, columns = 4, 3
	y, sds := newSource(0).uniforms(rows*columns, -3, 3), []float64{0.5, 1, 2}
	design, scaled := mat.NewDense(len(y), rows+columns, nil), mat.NewVecDense(len(y), nil)
	for i := range y {
		sd := sds[i%columns]
		design.Set(i, i/columns, 1/sd)
		design.Set(i, rows+i%columns, -1/sd)
		scaled.SetVec(i, y[i]/sd)
	}
	var covariance, mean mat.Dense
	covariance.Mul(design.T(), design)
	covariance.Apply(func(i, j int, x float64) float64 { return x + indicator(i == j) }, &covariance)
	require.NoError(t, covariance.Inverse(mat.DenseCopyOf(&covariance)))
	mean.Product(&covariance, design.T(), scaled)

	var m model.Builder
	ability, difficulty := m.Vec("a", rows, model.Normal(0, 1)), m.Vec("d", columns, model.Normal(0, 1))
	m.ObserveMatrix("y", mat.NewDense(rows, columns, y),
		model.Normal(ability.AsColumn().Sub(difficulty.T()), model.Const(sds).T()))
	trace := fit(t, &m)
	for k, name := range []string{"a.1", "a.2", "a.3", "a.4", "d.1", "d.2", "d.3"} {
		checkMoments(t, trace, name, mean.At(k, 0), covariance.At(k, k))
	}
}
