package dist

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

// Package model compares larger matrices with SciPy.
func TestWishartOfOneRowIsAGamma(t *testing.T) {
	for _, x := range []float64{1e-8, 0.7, 300} {
		near(t, Gamma{1.25, 1.0 / 18}.LogDensity(x), Wishart{2.5, []float64{3}}.LogDensity([]float64{x}), 1e-13, 0)
		near(t, InverseGamma{1.25, 4.5}.LogDensity(x),
			InverseWishart{2.5, []float64{3}}.LogDensity([]float64{x}), 1e-13, 0)
	}
}

// For a Wishart W with the scale S and any vector a, aᵀWa / aᵀSa is chi-squared with ν degrees of freedom, and
// aᵀS⁻¹a / aᵀW⁻¹a with ν − K + 1 (Muirhead 1982, "Aspects of multivariate statistical theory", section 3.2).
func TestWishartDraws(t *testing.T) {
	const df = 4.5
	factor := []float64{2, 0, 0, -1, 0.5, 0, 0.3, 1, 3}
	var scale mat.Dense
	scale.Mul(mat.NewDense(3, 3, factor), mat.NewDense(3, 3, factor).T())
	for _, direction := range [][]float64{{1, 0, 0}, {1, 2, -0.5}} {
		a := mat.NewVecDense(3, direction)
		form := func(x []float64) float64 { return mat.Inner(a, mat.NewDense(3, 3, x), a) }
		inverseForm := func(x []float64) float64 {
			var solved mat.VecDense
			require.NoError(t, solved.SolveVec(mat.NewDense(3, 3, x), a))
			return mat.Dot(a, &solved)
		}
		s, inverseS := form(scale.RawMatrix().Data), inverseForm(scale.RawMatrix().Data)
		checkMarginal(t, Wishart{df, factor}, 9, Gamma{df / 2, 0.5 / s}, form)
		checkMarginal(t, Wishart{df, factor}, 9, InverseGamma{(df - 2) / 2, inverseS / 2}, inverseForm)
		checkMarginal(t, InverseWishart{df, factor}, 9, InverseGamma{(df - 2) / 2, s / 2}, form)
		checkMarginal(t, InverseWishart{df, factor}, 9, Gamma{df / 2, 0.5 / inverseS}, inverseForm)
	}
}

func TestAWishartWithManyDFIsNearItsMean(t *testing.T) {
	const k = 20 // too large for the buffers on the stack
	x := make([]float64, k*k)
	Wishart{1e8, identity(k)}.Rand(newRand(), x)
	for i, want := range identity(k) {
		near(t, want, x[i]/1e8, 0, 6*math.Sqrt(2/1e8))
	}
	require.Greater(t, Wishart{1e8, identity(k)}.LogDensity(x), math.Inf(-1))
}
