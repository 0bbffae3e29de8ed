package field_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/kernel/field"
	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// twoPairs has counts in two separate pairs of areas. Each pair is (d, −d)/2, where d ~ Normal(0, sd).
func twoPairs() kerneltest.Proof {
	y, grid := []float64{9, 0, 1, 3}, kerneltest.Grid(-6, 6, 100)
	return kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			x := m.Vec("x", 4, model.ICAR([]int{0, 2}, []int{1, 3}, m.Var("sd", model.Uniform(0.2, 3))))
			m.Observe("y", y, model.PoissonLog(x.Plus(0.5)))
			return nil
		},
		Y: y, Plan: "field(sd, x)", Joint: 1500,
		Means: kerneltest.Quadrature([]string{"sd", "x.1", "x.2", "x.3", "x.4"},
			[][]float64{kerneltest.Grid(0.2, 3, 50), grid, grid}, func(x, values []float64) float64 {
				copy(values, []float64{x[0], x[0] * x[1] / 2, -x[0] * x[1] / 2, x[0] * x[2] / 2, -x[0] * x[2] / 2})
				logDensity := -(x[1]*x[1] + x[2]*x[2]) / 2
				for i, count := range y {
					logDensity += count*values[1+i] - math.Exp(0.5+values[1+i])
				}
				return logDensity
			}),
	}
}

func TestAMapInTwoPartsMatchesQuadrature(t *testing.T) {
	proof := twoPairs()
	proof.HoldsWithoutAllocating(t)
	proof.Catches(t, kerneltest.Tamper(field.CountConstrainedDimension))
}

// The two constraints are not orthogonal given the data, and one has an offset once it is written in the series. The
// series x has the prior mean (i + 1)/10, and the covariances of a Brownian bridge.
func TestTwoSumsToZeroMatchTheirNormalConditional(t *testing.T) {
	const n, size, watched = 40, 5, 20
	y, group, gaps := make([]float64, n), make([]int, n), mat.NewVecDense(n, nil)
	total, withWatched := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	bridge := func(i, k int) float64 { return float64(min(i, k)+1) - float64((i+1)*(k+1))/n }
	for i := range y {
		y[i], group[i] = math.Sin(float64(i)), i/size
		gaps.SetVec(i, y[i]-float64(i+1)/10)
		withWatched.SetVec(i, bridge(i, watched))
		for k := range y {
			total.Set(i, k, bridge(i, k)-float64(size)/n)
			if i/size == k/size {
				total.Set(i, k, total.At(i, k)+1)
			}
		}
		total.Set(i, i, total.At(i, i)+1)
	}
	require.NoError(t, gaps.SolveVec(total, gaps))

	plan := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		x := m.Vec("a", n, model.SumToZero(1)).Plus(0.1).CumSum()
		m.Derive("watched", x.At(watched))
		m.Observe("y", y, model.Normal(x.Add(m.Vec("b", n/size, model.SumToZero(1)).Index(group)), 1))
		return nil
	})
	require.Equal(t, "field(a, b)", kerneltest.Outline(plan))
	trace, err := plan.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed, MaxThin: 2})
	require.NoError(t, err)
	require.NoError(t, prove.Mean(kerneltest.Column(t, trace, "watched"), (watched+1.0)/10+mat.Dot(withWatched, gaps)))
}

func TestNUTSCanMoveAMapInstead(t *testing.T) {
	proof := twoPairs()
	declare := proof.Declare
	proof.Declare = func(m *model.Builder, y []float64) []sampler.Override {
		declare(m, y)
		g, err := m.Build()
		require.NoError(t, err)
		return []sampler.Override{sampler.Use(sampler.NUTS{}, g.Variables()[1])}
	}
	require.Equal(t, "nuts(x) slice(sd)", kerneltest.Outline(proof.Assign(t, proof.Y)))
	require.NoError(t, proof.CheckMeans(t))
}

// The Laplacian of a square grid has the eigenvalues μⱼ + μₖ, where μⱼ = 2 − 2 cos(πj/side), and products of cosines
// as eigenvectors. Along each of those the data are independent, and a flat intercept takes up the constant one.
// The grid is large enough for the kernel to use the normal equations.
func TestBYM2OnAGridMatchesItsEigenvectors(t *testing.T) {
	const side, n, noise = 16, 16 * 16, 0.5
	cosine := func(j, i int) float64 {
		return math.Cos(math.Pi*float64(j)*(float64(i)+0.5)/side) * math.Sqrt(float64(min(j, 1)+1)/side)
	}
	y, variances, eigenvalues, along := noisyWalk(n), make([]float64, n), make([]float64, n), make([]float64, n)
	for k := 1; k < n; k++ {
		eigenvalues[k] = 4 - 2*math.Cos(math.Pi*float64(k/side)/side) - 2*math.Cos(math.Pi*float64(k%side)/side)
		for i := range n {
			element := cosine(k/side, i/side) * cosine(k%side, i%side)
			along[k] += element * y[i]
			variances[i] += element * element / eigenvalues[k]
		}
	}
	var from, to []int
	typical := 1.0
	for i := range n {
		typical *= math.Pow(variances[i], 1./n)
		if i%side > 0 {
			from, to = append(from, i), append(to, i-1)
		}
		if i >= side {
			from, to = append(from, i), append(to, i-side)
		}
	}
	proof := kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			x := m.Vec("x", n, model.BYM2(from, to, m.Var("sd", model.HalfNormal(1)), m.Var("share", model.Beta(2, 2))))
			m.Observe("y", y, model.Normal(m.Var("intercept", model.Flat()).Add(x), noise))
			return nil
		},
		Y: y,
		Means: kerneltest.Quadrature([]string{"sd", "share"},
			[][]float64{kerneltest.Grid(0, 3, 100), kerneltest.Grid(0, 1, 100)}, func(x, values []float64) float64 {
				copy(values, x)
				logDensity := -x[0]*x[0]/2 + math.Log(x[1]*(1-x[1]))
				for k := 1; k < n; k++ {
					variance := x[0]*x[0]*(x[1]/(typical*eigenvalues[k])+1-x[1]) + noise*noise
					logDensity += kerneltest.LogNormal(along[k], 0, math.Sqrt(variance))
				}
				return logDensity + n/2
			}),
	}
	require.Equal(t, "field(sd, share, x_spatial, x, intercept)", kerneltest.Outline(proof.Assign(t, y)))
	require.NoError(t, proof.CheckMeans(t))
}
