package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func triangleOf(a *mat.Dense) *Triangle {
	rows, columns := a.Dims()
	triangle := NewTriangle(columns)
	for i := range rows {
		triangle.AddRow(a.RawRowView(i))
	}
	return triangle
}

// factorOf returns R, after checking its shape.
func factorOf(t require.TestingT, triangle *Triangle) *mat.Dense {
	n := triangle.columns
	r := mat.NewDense(n, n, nil)
	for i := range n {
		row := triangle.Row(i)
		require.Equal(t, make([]float64, i), row[:i])
		require.GreaterOrEqual(t, row[i], 0.0)
		r.SetRow(i, row)
	}
	return r
}

// requireSameGram checks RᵀR = AᵀA, each entry relative to its two columns' lengths.
func requireSameGram(t require.TestingT, a, r *mat.Dense) {
	var want, got mat.Dense
	want.Mul(a.T(), a)
	got.Mul(r.T(), r)
	_, n := a.Dims()
	for i := range n {
		for j := range n {
			if !(math.Abs(want.At(i, j)-got.At(i, j)) <= 1e-13*math.Sqrt(want.At(i, i)*want.At(j, j))) {
				require.Failf(t, "products differ", "at (%d, %d): want %v, got %v", i, j, want.At(i, j), got.At(i, j))
			}
		}
	}
}

func scaleColumns(a *mat.Dense, scales []float64) *mat.Dense {
	var scaled mat.Dense
	scaled.Apply(func(_, j int, v float64) float64 { return v * scales[j] }, a)
	return &scaled
}

// awkwardMatrix has zero, constant, repeated and sparse columns among normal ones.
func awkwardMatrix(random *rand.Rand, rows, columns int) *mat.Dense {
	a := normalMatrix(random, rows, columns)
	for j := range columns {
		column := make([]float64, rows)
		switch random.IntN(8) {
		case 0:
		case 1:
			floats.AddConst(1, column)
		case 2:
			mat.Col(column, random.IntN(j+1), a)
		case 3:
			column[random.IntN(rows)] = -1
		default:
			continue
		}
		a.SetCol(j, column)
	}
	return a
}

func TestTriangleMatchesGonum(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {10, 3}, {127, 16}, {128, 17}, {129, 33}, {700, 202}} {
		rows, columns := size[0], size[1]
		a := normalMatrix(newRandom(1), rows, columns)
		var (
			qr   mat.QR
			want mat.Dense
		)
		qr.Factorize(a)
		qr.RTo(&want)
		got := factorOf(t, triangleOf(a))
		for i := range columns {
			row := want.RawRowView(i)
			floats.Scale(math.Copysign(1, row[i]), row)
			require.InDeltaSlice(t, row, got.RawRowView(i), 1e-11, "size %v, row %d", size, i)
		}
	}
}

func TestTriangleOfAnyShapeRankAndScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 400).Draw(t, "rows"), rapid.IntRange(1, 50).Draw(t, "columns")
		random := newRandom(rapid.Uint64().Draw(t, "seed"))
		a := awkwardMatrix(random, rows, columns)
		scales, inverses := make([]float64, columns), make([]float64, columns)
		for j := range scales {
			scales[j] = []float64{1, 1, 1e150, 1e-150, 1e160, 1e-160, 1e290, 1e-290}[random.IntN(8)]
			inverses[j] = 1 / scales[j]
		}
		triangle := triangleOf(scaleColumns(a, scales))
		requireSameGram(t, a, scaleColumns(factorOf(t, triangle), inverses))
	})
}

// With equal columns, each one's remainder is rounding error of the one before,
// and soon subnormal. The last column must come through that unharmed.
func TestTriangleSurvivesVanishingRemainders(t *testing.T) {
	const rows, columns = 300, 80
	a := mat.NewDense(rows, columns, slices.Repeat([]float64{0.1}, rows*columns))
	a.SetCol(columns-1, normals(newRandom(2), rows))
	requireSameGram(t, a, factorOf(t, triangleOf(a)))
}

// The second column is 1 ± 2⁻⁴⁰, so its distance from the first is 2⁻⁴⁰·√rows.
// AᵀA in floating point holds nothing of that.
func TestTriangleKeepsWhatNormalEquationsLose(t *testing.T) {
	const rows = 10_000
	triangle := NewTriangle(2)
	for range rows / 2 {
		triangle.AddRow([]float64{1, 1 + 0x1p-40})
		triangle.AddRow([]float64{1, 1 - 0x1p-40})
	}
	require.InEpsilon(t, 0x1p-40*math.Sqrt(rows), triangle.Row(1)[1], 1e-3)
}

func TestTriangleStaysAccurateOverALongStream(t *testing.T) {
	const rows = 2_000_000
	triangle := NewTriangle(2)
	for i := range rows {
		triangle.AddRow([]float64{1, float64(i)})
	}
	n := float64(rows)
	require.InEpsilonSlice(t, []float64{math.Sqrt(n), math.Sqrt(n) * (n - 1) / 2}, triangle.Row(0), 1e-12)
	require.InEpsilon(t, math.Sqrt(n*(n*n-1)/12), triangle.Row(1)[1], 1e-12)
}

func TestTriangleCanBeReadMidStream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 400).Draw(t, "rows"), rapid.IntRange(1, 140).Draw(t, "columns")
		random := newRandom(rapid.Uint64().Draw(t, "seed"))
		a := awkwardMatrix(random, rows, columns)
		triangle := NewTriangle(columns)
		for i := range rows {
			triangle.AddRow(a.RawRowView(i))
			if random.IntN(50) == 0 {
				triangle.Row(0)
			}
		}
		requireSameGram(t, a, factorOf(t, triangle))
	})
}

func TestTriangleResetForgetsEvenNaN(t *testing.T) {
	triangle := NewTriangle(2)
	for range panelRows + 5 {
		triangle.AddRow([]float64{math.NaN(), math.Inf(1)})
	}
	triangle.Reset()
	require.Equal(t, []float64{0, 0}, triangle.Row(0))
	triangle.AddRow([]float64{-2, 3})
	require.Equal(t, []float64{2, -3}, triangle.Row(0))
}

func TestTriangleShowsNonFiniteInput(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for j := range 3 {
			for _, a := range []*mat.Dense{normalMatrix(newRandom(3), 200, 3), mat.NewDense(200, 3, nil)} {
				a.Set(7, j, bad)
				diagonal := triangleOf(a).Row(j)[j]
				require.True(t, math.IsNaN(diagonal) || math.IsInf(diagonal, 0), "%v in column %d", bad, j)
			}
		}
	}
}

func TestTriangleDoesNotAllocate(t *testing.T) {
	triangle := NewTriangle(20)
	require.Zero(t, testing.AllocsPerRun(5, func() {
		row := [20]float64{1, 2, 3}
		for range 200 {
			triangle.AddRow(row[:])
		}
		triangle.Row(0)
		triangle.Reset()
	}))
}

func TestTriangleMisusePanics(t *testing.T) {
	triangle := NewTriangle(2)
	require.Panics(t, func() { triangle.AddRow([]float64{1}) })
	require.Panics(t, func() { triangle.Row(2) })
}
