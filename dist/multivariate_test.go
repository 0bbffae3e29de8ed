package dist

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/num"
)

type multivariate interface {
	LogDensity(x []float64) float64
	Rand(rng *rand.Rand, dst []float64)
	Validate() error
}

// checkMarginal holds a function of the draws against its known distribution.
func checkMarginal(t *testing.T, d multivariate, length int, want Univariate, of func(x []float64) float64) {
	t.Helper()
	require.NoError(t, d.Validate())
	var points []float64
	for _, p := range []float64{0.02, 0.2, 0.5, 0.8, 0.98} {
		points = append(points, want.Quantile(p))
	}
	x := make([]float64, length)
	checkShares(t, 20_000**effort, points, want.CDF, func(rng *rand.Rand) float64 {
		d.Rand(rng, x)
		if !num.Finite(d.LogDensity(x)) {
			t.Fatalf("%s drew %v, of log density %v", describe(d), x, d.LogDensity(x))
		}
		return of(x)
	})
}

func TestDirichlet(t *testing.T) {
	d := Dirichlet{[]float64{2, 0.5, 3}}
	want := logGamma(5.5) - logGamma(0.5) - math.Ln2 + math.Log(0.2/math.Sqrt(0.3)*0.25)
	near(t, want, d.LogDensity([]float64{0.2, 0.3, 0.5}), 1e-14, 0)
	near(t, math.Ln2, Dirichlet{[]float64{1, 1, 1}}.LogDensity([]float64{0, 1, 0}), 1e-14, 0)
	near(t, 0, Dirichlet{[]float64{4}}.LogDensity([]float64{1}), 0, 1e-14)
	for _, b := range []Beta{{1e12, 3e12}, {0.001, 0.002}, {20, 0.5}} {
		near(t, b.LogDensity(0.25),
			Dirichlet{[]float64{b.Shape1, b.Shape2}}.LogDensity([]float64{0.25, 0.75}), 1e-13, 0, b)
	}
	checkMarginal(t, d, 3, Beta{0.5, 5}, func(x []float64) float64 { return x[1] })
	checkMarginal(t, d, 3, Beta{2, 3}, func(x []float64) float64 { return x[0] / (x[0] + x[2]) })
}

// A sum that is off by a permitted 1e-8 must not move the density by the total
// concentration times that.
func TestDirichletForgivesRoundingOfTheSum(t *testing.T) {
	d := Dirichlet{[]float64{1e6, 3e6}}
	near(t, d.LogDensity([]float64{0.25, 0.75}), d.LogDensity([]float64{0.25, 0.75 + 5e-9}), 0, 1e-7)
}

func TestDirichletDrawsWithTinyConcentrations(t *testing.T) {
	rng, x := newRand(), make([]float64, 3)
	for _, unit := range []float64{0.001, 1e-320} {
		var first average
		for range 10_000 {
			Dirichlet{[]float64{unit, unit, 2 * unit}}.Rand(rng, x)
			near(t, 1, totalWeight(x), 1e-15, 0, x)
			first.add(x[0])
		}
		first.check(t, 0.25, unit)
	}
}

func TestMultinomial(t *testing.T) {
	d := Multinomial{6, []float64{2, 0, 3, 5}}
	near(t, math.Log(60*0.2*0.09*0.125), d.LogDensity([]float64{1, 0, 2, 3}), 1e-14, 0)
	assert.Zero(t, Multinomial{0, []float64{1, 0}}.LogDensity([]float64{0, 0}))
	near(t, Binomial{1e9, 0.25}.LogDensity(250_010_000),
		Multinomial{1e9, []float64{1, 3}}.LogDensity([]float64{250_010_000, 749_990_000}), 1e-12, 0)
	checkMarginal(t, d, 4, Binomial{6, 0.3}, func(x []float64) float64 { return x[2] })
	checkMarginal(t, Multinomial{1e9, []float64{2, 3, 5, 0}}, 4, Binomial{1e9, 0.7}, func(x []float64) float64 {
		return x[0] + x[2]
	})
	checkMarginal(t, Multinomial{1e15, []float64{1, 1e-15}}, 2, Poisson{1}, func(x []float64) float64 { return x[1] })
}

func TestMultivariateNormal(t *testing.T) {
	// The covariance is (4 2; 2 10), of determinant 36 and inverse (10 −2; −2 4)/36.
	d := MultivariateNormal{[]float64{1, -1}, []float64{2, 0, 1, 3}}
	near(t, -math.Log(12*math.Pi)-(10*4-4*2*3+4*9)/72.0, d.LogDensity([]float64{3, 2}), 1e-15, 0)
	checkMarginal(t, d, 2, Normal{-1, math.Sqrt(10)}, func(x []float64) float64 { return x[1] })
	checkMarginal(t, d, 2, Normal{2, math.Sqrt(10)}, func(x []float64) float64 { return x[0] - x[1] })

	// A factor of ones makes a random walk, whose steps are standard normal.
	for _, k := range []int{64, 65} {
		walk := MultivariateNormal{make([]float64, k), make([]float64, k*k)}
		x, rng := make([]float64, k), newRand()
		for i := range k {
			num.Fill(walk.Cholesky[i*k:][:i+1], 1)
			x[i] = 2 * float64(i+1)
		}
		near(t, float64(k)*Normal{0, 1}.LogDensity(2), walk.LogDensity(x), 1e-14, 0, k)
		if k == 64 {
			assert.Zero(t, testing.AllocsPerRun(5, func() { walk.Rand(rng, x); walk.LogDensity(x) }))
		}
	}
}

func identity(k int) []float64 {
	x := make([]float64, k*k)
	for i := range k {
		x[i*k+i] = 1
	}
	return x
}

func TestLKJNormalisers(t *testing.T) {
	// The volumes of the sets of correlation matrices (Lewandowski, Kurowicka and Joe 2009).
	volumes := map[int]float64{
		1: 1, 2: 2, 3: math.Pi * math.Pi / 2, 4: 32 * math.Pi * math.Pi / 27, 5: 3 * math.Pow(math.Pi, 6) / 128,
	}
	for k, volume := range volumes {
		near(t, -math.Log(volume), LKJ{k, 1}.LogDensity(identity(k)), 1e-14, 0, k)
	}
	for _, shape := range []float64{0.3, 2, 1e9} {
		const r = 0x1p-16
		want := Beta{shape, shape}.LogDensity((1+r)/2) - math.Ln2
		near(t, want, LKJ{2, shape}.LogDensity([]float64{1, r, r, 1}), 1e-13, 0, shape)
		near(t, want, LKJCholesky{2, shape}.LogDensity([]float64{1, 0, r, math.Sqrt(1 - r*r)}), 1e-13, 0, shape)
	}
	// A ratio of two densities has mean 1 under the second.
	var ratio average
	rng, x := newRand(), make([]float64, 16)
	for range 20_000 * *effort {
		LKJ{4, 1}.Rand(rng, x)
		ratio.add(math.Exp(LKJ{4, 1.7}.LogDensity(x) - LKJ{4, 1}.LogDensity(x)))
	}
	ratio.check(t, 1)
}

// The map from the entries below the diagonal of L to those of L Lᵀ is triangular,
// and the derivative of entry (i, j) by its own is Lⱼⱼ.
func TestLKJCholeskyIsLKJTimesTheJacobian(t *testing.T) {
	for _, k := range []int{3, 5, 17} {
		factor, rng := make([]float64, k*k), newRand()
		LKJCholesky{k, 2.5}.Rand(rng, factor)
		var product mat.Dense
		product.Mul(mat.NewDense(k, k, factor), mat.NewDense(k, k, factor).T())
		want := LKJ{k, 2.5}.LogDensity(product.RawMatrix().Data)
		for j := range k {
			want += float64(k-1-j) * math.Log(factor[j*k+j])
		}
		near(t, want, LKJCholesky{k, 2.5}.LogDensity(factor), 1e-12, 1e-12, k)
	}
}

// Every correlation is Beta(b, b) on (−1, 1), with b = Shape − 1 + Size/2.
func TestLKJDraws(t *testing.T) {
	for _, d := range []LKJ{{2, 0.9}, {4, 1}, {4, 30}} {
		b, k := d.Shape-1+float64(d.Size)/2, d.Size
		for _, entry := range []int{1, k*k - 2} {
			checkMarginal(t, d, k*k, Beta{b, b}, func(x []float64) float64 { return (1 + x[entry]) / 2 })
		}
	}
	checkMarginal(t, LKJCholesky{3, 0.001}, 9, Beta{0.501, 0.501}, func(x []float64) float64 { return (1 + x[6]) / 2 })
}

func TestOffTheSupport(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		d      multivariate
		points [][]float64
	}{
		{Dirichlet{[]float64{0.5, 2, 1}}, [][]float64{{0.5, 0.5, 2e-8}, {-0.1, 0.6, 0.5}, {0, 0, 1}, {inf, 0, 0}}},
		{Multinomial{3, []float64{1, 1, 0}}, [][]float64{{1, 1, 0}, {1.5, 1.5, 0}, {4, -1, 0}, {1, 1, 1}, {inf, 0, 0}}},
		{MultivariateNormal{[]float64{0, 0}, identity(2)}, [][]float64{{inf, 0}, {1e300, -inf}}},
		{LKJ{2, 2}, [][]float64{{1, 0.5, 0.4, 1}, {1, 0, 0, 1 + 2e-8}, {1, 1, 1, 1}, {1, inf, inf, 1}}},
		{LKJ{3, 1}, [][]float64{{1, 0.9, 0.9, 0.9, 1, -0.9, 0.9, -0.9, 1}}},
		{Wishart{3, identity(2)}, [][]float64{{1, 0.5, 0.4, 1}, {1, 2, 2, 1}, {0, 0, 0, 1}, {inf, 0, 0, 1}}},
		{InverseWishart{3, identity(2)}, [][]float64{{1, 1, 1, 1}, {-1, 0, 0, -1}, {1, inf, inf, 1}}},
		{LKJCholesky{2, 2},
			[][]float64{{1, 0, 0.6, -0.8}, {0.8, 0.6, 0, 1}, {1, 0, 0.6, 0.8 + 2e-8}, {1, 0, 1, 0}, {1, 0, inf, 1}}},
	} {
		for _, x := range c.points {
			assert.Equal(t, -inf, c.d.LogDensity(x), "%s at %v", describe(c.d), x)
		}
		x := c.points[0]
		assert.True(t, math.IsNaN(c.d.LogDensity(append([]float64{math.NaN()}, x[1:]...))), describe(c.d))
		checkAllUndefined(t, c.d, len(x)-1)
		checkAllUndefined(t, c.d, len(x)+1)
		rng := newRand()
		assert.Zero(t, testing.AllocsPerRun(5, func() { c.d.Rand(rng, x); c.d.LogDensity(x) }), describe(c.d))
	}
}

func checkAllUndefined(t *testing.T, d multivariate, length int) {
	x := make([]float64, length)
	assert.True(t, math.IsNaN(d.LogDensity(x)), describe(d))
	d.Rand(newRand(), x)
	for _, v := range x {
		assert.True(t, math.IsNaN(v), describe(d))
	}
}

func TestInvalidMultivariateParameters(t *testing.T) {
	origin := []float64{0, 0}
	for message, d := range map[string]multivariate{
		"Dirichlet: Concentration must not be empty":   Dirichlet{},
		"Dirichlet: Concentration[1] must be positive": Dirichlet{[]float64{1, 0}},
		"Dirichlet: the sum of Concentration must be":  Dirichlet{[]float64{1e308, 1e308}},
		"Multinomial: Trials must be a whole number":   Multinomial{1.5, []float64{1, 1}},
		"Multinomial: Weights[0] must be":              Multinomial{1, []float64{-1, 2}},
		"MultivariateNormal: Mean must not be empty":   MultivariateNormal{},
		"MultivariateNormal: Mean[0] must be finite":   MultivariateNormal{[]float64{math.NaN(), 0}, identity(2)},
		"the length of Cholesky must be 2×2, got 9":    MultivariateNormal{origin, identity(3)},
		"Cholesky[0, 1] must be 0 above the diagonal":  MultivariateNormal{origin, []float64{1, 0.5, 0.5, 1}},
		"Cholesky[1, 0] must be finite":                MultivariateNormal{origin, []float64{1, 0, math.Inf(1), 1}},
		"Cholesky[1, 1] must be positive":              MultivariateNormal{origin, []float64{1, 0, 0, 0}},
		"Wishart: the length of Cholesky must be a":    Wishart{3, origin},
		"Wishart: DF must be finite and above 1":       Wishart{1, identity(2)},
		"InverseWishart: Cholesky[0, 1] must be 0":     InverseWishart{3, []float64{1, 0.5, 0.5, 1}},
		"LKJ: Size must be positive":                   LKJ{-2, 1},
		"LKJ: Shape must be positive":                  LKJ{2, 0},
		"LKJCholesky: Size must be positive":           LKJCholesky{0, 1},
		"LKJCholesky: Shape must be positive":          LKJCholesky{2, math.NaN()},
	} {
		require.ErrorContains(t, d.Validate(), message)
		for _, length := range []int{0, 2, 4} {
			checkAllUndefined(t, d, length)
		}
	}
}
