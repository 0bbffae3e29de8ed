package horseshoe

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var seed = flag.Uint64("seed", 1, "the seed of the statistical tests, which should pass with nearly any")

func newRand() *rand.Rand { return rand.New(rand.NewPCG(*seed, 2)) }

// A model is a problem with the usual priors: φ ~ C⁺(0, globalScale·σ), p(σ) ∝ 1/σ,
// c² ~ InverseGamma(2, 8) and shape ~ Gamma(2, 0.1).
type model struct {
	Problem
	globalScale       float64
	regularised, plus bool
}

// withIntercept is the problem of shrunk columns and a flat intercept.
func withIntercept(family Family, columns [][]float64, y []float64) Problem {
	ones := slices.Repeat([]float64{1}, len(y))
	all := append(slices.Clone(columns), ones)
	return Problem{
		Family: family, Response: y, Count: len(y), Weights: slices.Repeat([]float64{1}, len(columns)), Flat: 1,
		Column: func(dst []float64, j int) { copy(dst, all[j]) },
	}
}

func logHalfCauchy(logX float64) float64 { return -math.Log(math.Cosh(logX)) }
func logSlabPrior(logC float64) float64  { return -4*logC - 8*math.Exp(-2*logC) }
func logShapePrior(logR float64) float64 { return 2*logR - 0.1*math.Exp(logR) }

// usualPriors leaves LogPrior to the caller.
func usualPriors(p *Point, regularised, plus bool) Globals {
	return Globals{
		FreeNoise: true, FreeScale: true, Regularised: regularised, Plus: plus,
		LogSlabPrior:  func(by float64) float64 { return logSlabPrior(math.Log(p.Slab) + by) },
		LogShapePrior: func(by float64) float64 { return logShapePrior(math.Log(p.Shape) + by) },
	}
}

func (m model) start(t testing.TB) (*Chain, *Point) {
	design, err := NewDesign(m.Problem)
	require.NoError(t, err)
	p := &Point{
		Noise: 1, Scale: m.globalScale, Slab: 2, Shape: 10,
		Locals: slices.Repeat([]float64{1}, len(m.Weights)), Mixers: make([]float64, len(m.Weights)),
		Coefficients: make([]float64, len(m.Weights)+m.Flat),
	}
	globals := usualPriors(p, m.regularised, m.plus)
	globals.LogPrior = func(noise, scale float64) float64 {
		return logHalfCauchy(math.Log(p.Scale/(p.Noise*m.globalScale)) + scale - noise)
	}
	c := design.NewChain(newRand(), globals)
	c.Disperse(p)
	return c, p
}

// record warms a chain up, and returns the draws of each statistic.
func record(t testing.TB, c *Chain, p *Point, warmup, count int, statistics func(*Point) []float64) [][]float64 {
	for done := 1; done <= warmup; done++ {
		require.NoError(t, c.Step(p))
		c.Adapt(p, done, warmup)
	}
	draws := make([][]float64, len(statistics(p)))
	for range count {
		require.NoError(t, c.Step(p))
		for k, value := range statistics(p) {
			draws[k] = append(draws[k], value)
		}
	}
	return draws
}
