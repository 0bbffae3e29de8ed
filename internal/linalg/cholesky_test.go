package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func normals(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

func normalMatrix(random *rand.Rand, rows, columns int) *mat.Dense {
	return mat.NewDense(rows, columns, normals(random, rows*columns))
}

// positiveDefinite returns a well-conditioned matrix with entries of order one.
func positiveDefinite(random *rand.Rand, n int) *mat.SymDense {
	var a mat.SymDense
	a.SymOuterK(1/float64(n), normalMatrix(random, n, 2*n+10))
	return &a
}

// outside fills the places that must be left alone. As a signalling NaN it spoils
// any result it enters, and any arithmetic changes its bits.
const outside = 0x7ff0_0000_0000_0bad

// lowerTriangle lays out the lower triangle of a in the shortest slice that holds it.
func lowerTriangle(a mat.Matrix, stride int) []float64 {
	n, _ := a.Dims()
	l := slices.Repeat([]float64{math.Float64frombits(outside)}, (n-1)*stride+n)
	for i := range n {
		for j := range i + 1 {
			l[i*stride+j] = a.At(i, j)
		}
	}
	return slices.Clip(l)
}

func checkCholeskyAndSolves(t require.TestingT, random *rand.Rand, n, stride int) {
	a := positiveDefinite(random, n)
	var (
		reference mat.Cholesky
		want      mat.TriDense
	)
	require.True(t, reference.Factorize(a))
	reference.LTo(&want)
	wantRatio := 1.0
	for i := range n {
		wantRatio = min(wantRatio, want.At(i, i)*want.At(i, i)/a.At(i, i))
	}

	l := lowerTriangle(a, stride)
	require.InEpsilon(t, wantRatio, Cholesky(l, stride, n), 1e-12)
	for at, got := range l {
		if i, j := at/stride, at%stride; j > i && math.Float64bits(got) != outside {
			require.Failf(t, "wrote outside the triangle", "at (%d, %d)", i, j)
		} else if j <= i && !(math.Abs(got-want.At(i, j)) < 1e-12) {
			require.Failf(t, "factors differ", "at (%d, %d): want %v, got %v", i, j, want.At(i, j), got)
		}
	}

	checkSolve := func(solve func([]float64, int, []float64), m mat.Matrix) {
		solution := normals(random, n)
		x := mat.NewVecDense(n, nil)
		x.MulVec(m, mat.NewVecDense(n, solution))
		solve(l, stride, x.RawVector().Data)
		require.InDeltaSlice(t, solution, x.RawVector().Data, 1e-11)
	}
	checkSolve(SolveLower, &want)
	checkSolve(SolveLowerTransposed, want.T())
}

func TestCholeskyAndSolvesMatchGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 90).Draw(t, "n")
		stride := n + rapid.IntRange(0, 9).Draw(t, "gap")
		checkCholeskyAndSolves(t, newRandom(rapid.Uint64().Draw(t, "seed")), n, stride)
	})
	checkCholeskyAndSolves(t, newRandom(1), 549, 549)
}

func TestCholeskyIgnoresTheScaleOfEachVariable(t *testing.T) {
	const n = 21
	random := newRandom(2)
	a := positiveDefinite(random, n)
	plain, scaled := lowerTriangle(a, n), lowerTriangle(a, n)
	var exponents [n]int
	for i := range n {
		exponents[i] = random.IntN(901) - 450
		for j := range i + 1 {
			scaled[i*n+j] = math.Ldexp(a.At(i, j), exponents[i]+exponents[j])
		}
	}
	require.Equal(t, Cholesky(plain, n, n), Cholesky(scaled, n, n))
	for i := range n {
		for j := range i + 1 {
			require.Equal(t, math.Ldexp(plain[i*n+j], exponents[i]), scaled[i*n+j])
		}
	}
}

func TestCholeskyPivotRatio(t *testing.T) {
	const correlation = 1 - 0x1p-20
	require.InEpsilon(t, 1-correlation*correlation, Cholesky([]float64{4, 0, 6 * correlation, 9}, 2, 2), 1e-9)
	require.Equal(t, 1.0, Cholesky(nil, 0, 0))
	require.Zero(t, Cholesky([]float64{1, 0, 1, 1}, 2, 2), "singular")
	require.Zero(t, Cholesky([]float64{0}, 1, 1))
	require.Zero(t, Cholesky([]float64{-1}, 1, 1))
}

func TestCholeskyRejectsABadEntryAnywhere(t *testing.T) {
	const n = 19
	good := lowerTriangle(positiveDefinite(newRandom(3), n), n)
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1e3, -1e300} {
		for i := range n {
			for j := range i + 1 {
				a := slices.Clone(good)
				a[i*n+j] = bad
				require.Zero(t, Cholesky(a, n, n), "%v at (%d, %d)", bad, i, j)
			}
		}
	}
}

func TestCholeskyAndSolvesDoNotAllocate(t *testing.T) {
	const n = 45
	a := lowerTriangle(positiveDefinite(newRandom(4), n), n)
	require.Zero(t, testing.AllocsPerRun(5, func() {
		var (
			l [n * n]float64
			x [n]float64
		)
		copy(l[:], a)
		Cholesky(l[:], n, n)
		SolveLower(l[:], n, x[:])
		SolveLowerTransposed(l[:], n, x[:])
	}))
}

func TestBadSquaresPanic(t *testing.T) {
	a := make([]float64, 9)
	require.Panics(t, func() { Cholesky(a[:8], 3, 3) })
	require.Panics(t, func() { Cholesky(a, 2, 3) })
	require.Panics(t, func() { Cholesky(a, 3, -1) })
	require.Panics(t, func() { SolveLower(a[:8], 3, make([]float64, 3)) })
	require.Panics(t, func() { SolveLowerTransposed(a[:8], 3, make([]float64, 3)) })
}
