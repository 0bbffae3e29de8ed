package linalg

import (
	"fmt"
	"slices"
	"testing"
)

func measure(b *testing.B, name string, flops int, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
	})
}

// BenchmarkSquare's times include copying the input.
func BenchmarkSquare(b *testing.B) {
	for _, n := range []int{20, 64, 200, 1000} {
		a, y := lowerTriangle(positiveDefinite(newRandom(1), n), n), normals(newRandom(2), n)
		l, x := slices.Clone(a), slices.Clone(y)
		Cholesky(l, n, n)
		measure(b, fmt.Sprint("Cholesky/", n), n*n*n/3, func() { copy(l, a); Cholesky(l, n, n) })
		measure(b, fmt.Sprint("SolveLower/", n), n*n, func() { copy(x, y); SolveLower(l, n, x) })
		measure(b, fmt.Sprint("SolveLowerTransposed/", n), n*n, func() { copy(x, y); SolveLowerTransposed(l, n, x) })
	}
}

// BenchmarkTriangle's times are for 1000 rows.
func BenchmarkTriangle(b *testing.B) {
	const rows = 1000
	for _, columns := range []int{3, 20, 202} {
		a, triangle := normalMatrix(newRandom(1), rows, columns), NewTriangle(columns)
		measure(b, fmt.Sprint(columns), 2*rows*columns*columns, func() {
			for i := range rows {
				triangle.AddRow(a.RawRowView(i))
			}
		})
	}
}
