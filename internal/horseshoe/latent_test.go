package horseshoe

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/internal/vec"
)

// simulated returns standard normal columns, and a response in which the first has the coefficient 1.
func simulated(family Family, rows, shrunk int, intercept float64) (columns [][]float64, y []float64) {
	rng := newRand()
	for range shrunk {
		columns = append(columns, byRow(rows, func(int) float64 { return rng.NormFloat64() }))
	}
	return columns, byRow(rows, func(i int) float64 {
		switch predictor := intercept + columns[0][i]; family {
		case Binomial:
			return float64(oneIf(rng.Float64()*(1+math.Exp(-predictor)) < 1))
		case NegativeBinomial:
			return dist.NegativeBinomial{Mean: math.Exp(predictor), Dispersion: 4}.Rand(rng)
		default:
			return predictor + dist.StudentT{DF: 3, Scale: 1}.Rand(rng)
		}
	})
}

func TestVariantStepsDoNotAllocate(t *testing.T) {
	for _, c := range []struct {
		family       Family
		rows, shrunk int
		intercept    float64
	}{{Gaussian, 20, 80, 0}, {StudentT, 20, 80, 0}, {Binomial, 20, 80, 0}, {Binomial, 20, 800, 0}, {Binomial, 100, 5, 0}, {NegativeBinomial, 40, 70, 9}} {
		columns, y := simulated(c.family, c.rows, c.shrunk, c.intercept)
		chain, p := model{Problem: withIntercept(c.family, columns, y), globalScale: 0.3, regularised: true, plus: true}.start(t)
		record(t, chain, p, 60, 20, lineStatistics)
		assert.Zero(t, testing.AllocsPerRun(20, func() {
			if err := chain.Step(p); err != nil {
				t.Fatal(err)
			}
		}), "%+v", c)
	}
}

// The working design must hold the weighted inner products of the source, with the flat column projected out.
func TestReweighKeepsTheWeightedInnerProducts(t *testing.T) {
	for name, c := range map[string]struct {
		rows      int
		duplicate bool
	}{"as it is": {12, false}, "Cholesky": {300, false}, "Householder": {300, true}} {
		columns, y := simulated(StudentT, c.rows, 4, 1)
		if c.duplicate {
			columns[2] = columns[1]
		}
		chain, p := model{Problem: withIntercept(StudentT, columns, y), globalScale: 1}.start(t)
		chain.load(p)
		l := chain.latent
		l.likelihood.drawWeights(chain)
		weights := slices.Clone(l.weights[:c.rows])
		chain.reweigh()
		for j := range 4 {
			for k := range 5 {
				x, z, working := l.column(j)[:c.rows], l.residual[:c.rows], chain.residual
				if k < 4 {
					z, working = l.column(k)[:c.rows], chain.column(k)
				}
				want := stat.Covariance(x, z, weights) * (floats.Sum(weights) - 1) / stat.Mean(weights, nil)
				assert.InDelta(t, want, vec.Dot(chain.column(j), working), 1e-12, name)
			}
		}
	}
}

func TestHardDataAreFitted(t *testing.T) {
	for name, c := range map[string]struct {
		family    Family
		rows      int
		intercept float64
	}{
		"rare events":       {Binomial, 1500, -5},
		"counts of 10¹¹":    {NegativeBinomial, 100, 25},
		"counts, mostly 0":  {NegativeBinomial, 400, -3},
		"a distant centre ": {StudentT, 100, 1e6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			columns, y := simulated(c.family, c.rows, 4, c.intercept)
			columns[3] = columns[0] // the two must share the coefficient evenly
			chain, p := model{Problem: withIntercept(c.family, columns, y), globalScale: 0.1, regularised: true}.start(t)
			draws := record(t, chain, p, 100, 400, func(p *Point) []float64 {
				return []float64{p.Coefficients[0] + p.Coefficients[3], p.Coefficients[4], p.Coefficients[0] - p.Coefficients[3]}
			})
			for k, truth := range []float64{1, c.intercept} {
				mean, sd := stat.MeanStdDev(draws[k], nil)
				assert.Less(t, sd, 0.5)
				assert.InDelta(t, truth, mean, 5*sd)
			}
			assert.NoError(t, prove.Mean(draws[2:], 0))
		})
	}
}

// Huge counts are in effect gamma variates. With the flat intercept integrated
// out and a column of zeros, r has the posterior of a gamma's shape at any scale.
func TestHugeCountsLoseNoDigits(t *testing.T) {
	rng := newRand()
	variates := byRow(50, func(int) float64 { return dist.Gamma{Shape: 4, Rate: 4}.Rand(rng) })
	n, sumOfLogs := float64(len(variates)), floats.Sum(byRow(len(variates), func(i int) float64 { return math.Log(variates[i]) }))
	var want, total float64
	for _, logShape := range grid(-1, 4, 0.01) { // the density is Γ(nr) Πxʳ / (Γ(r)ⁿ (Σx)ⁿʳ)
		r := math.Exp(logShape)
		all, _ := math.Lgamma(n * r)
		each, _ := math.Lgamma(r)
		weight := math.Exp(logShapePrior(logShape) + all - n*each + r*sumOfLogs - n*r*math.Log(floats.Sum(variates)))
		want, total = want+weight*logShape, total+weight
	}
	for _, level := range []float64{1e7, 1e15} {
		y := byRow(len(variates), func(i int) float64 { return math.Round(level * variates[i]) })
		chain, p := model{Problem: withIntercept(NegativeBinomial, [][]float64{make([]float64, len(y))}, y), globalScale: 1}.start(t)
		draws := record(t, chain, p, 100, 1000, func(p *Point) []float64 { return []float64{math.Log(p.Shape)} })
		assert.NoError(t, prove.Mean(draws, want/total), level)
	}
}

func TestBadProblemsAreRefused(t *testing.T) {
	x := []float64{-2, -1, 1, 2}
	for want, spoil := range map[string]func(*Problem){
		"the response of row 2 is 0.5, but must be a count": func(p *Problem) { p.Response[1] = 0.5 },
		"row 3 has 2 successes in 1 trials":                 func(p *Problem) { p.Response[2] = 2 },
		"the number of trials of row 1 is -1":               func(p *Problem) { p.Trials = []float64{-1, 1, 1, 1} },
		"the offset of row 4 is NaN":                        func(p *Problem) { p.Offset = []float64{0, 0, 0, math.NaN()} },
		"the weight of row 1 is 0, but must be positive":    func(p *Problem) { p.RowWeights = []float64{0, 1, 1, 1} },
		"the offset has 1 values for 4 rows":                func(p *Problem) { p.Offset = []float64{0} },
		"only the binomial family has trials":               func(p *Problem) { p.Family, p.Trials = StudentT, x },
		"only in the Gaussian family":                       func(p *Problem) { p.Count++ },
		"4e+15 trials in all":                               func(p *Problem) { p.Trials = []float64{1e15, 1e15, 1e15, 1e15} },
		"there is no family 9":                              func(p *Problem) { p.Family = 9 },
		"weights must add up to more than":                  func(p *Problem) { p.Family, p.RowWeights = StudentT, []float64{0.1, 0.1, 0.1, 0.1} },
	} {
		p := withIntercept(Binomial, [][]float64{x}, []float64{0, 0, 1, 1})
		spoil(&p)
		_, err := NewDesign(p)
		assert.ErrorContains(t, err, want)
	}
}

func TestFlatCoefficientsThatSeparateAreRefused(t *testing.T) {
	noise := []float64{1, 3, -1, 2, 0, 1}
	for _, c := range []struct {
		family    Family
		flat, y   []float64
		separated bool
	}{
		{Binomial, []float64{1, 2, 3, 4, 5, 6}, []float64{0, 0, 0, 0, 0, 0}, true},
		{Binomial, []float64{1, 2, 3, 4, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, true},
		{Binomial, []float64{1, 2, 3, 3, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, true},
		{Binomial, []float64{1, 2, 3.001, 3, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, false},
		{NegativeBinomial, []float64{0, 0, 0, 0, 1, 1}, []float64{3, 0, 1, 8, 0, 0}, true},
		{NegativeBinomial, []float64{0, 0, 0, 0, 1, 1}, []float64{3e9, 0, 1, 8, 0, 1}, false},
	} {
		p := withIntercept(c.family, [][]float64{noise, c.flat}, c.y)
		p.Weights, p.Flat = p.Weights[:1], 2
		if _, err := NewDesign(p); c.separated {
			require.ErrorIs(t, err, ErrSeparated, "%+v", c)
		} else {
			require.NoError(t, err, "%+v", c)
		}
	}
}

func TestSeparationWithNoSlabAndAFlatInterceptIsNamed(t *testing.T) {
	columns, y := simulated(Binomial, 20, 80, 0)
	chain, p := model{Problem: withIntercept(Binomial, columns, y), globalScale: 1}.start(t)
	var err error
	for done := 1; done <= 50_000 && err == nil; done++ {
		if err = chain.Step(p); err == nil && done <= 100 {
			chain.Adapt(p, done, 100)
		}
	}
	assert.ErrorIs(t, err, errUnbounded)
}

func TestLogRisingIsASumOfLogs(t *testing.T) {
	for _, x := range []float64{1e-3, 2, 9999, 10_001, 1e15} {
		want := 0.0
		for k := range 40 {
			want += math.Log1p(float64(k) / x)
		}
		assert.InDelta(t, want, logRising(x, 40), 1e-10)
	}
}

func TestLogSaturationIsASumOfLogs(t *testing.T) {
	locals := byRow(150, func(j int) float64 { return float64(j * j) })
	for _, saturation := range []float64{1e-9, 1, 1e3, 1e200} {
		want := floats.Sum(byRow(len(locals), func(j int) float64 { return math.Log1p(saturation * locals[j] * locals[j]) }))
		assert.InEpsilon(t, want, logSaturation(locals, saturation), 1e-12)
	}
}
