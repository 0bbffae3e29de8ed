package vec

import (
	"fmt"
	"slices"
	"testing"
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func measure(b *testing.B, name string, flops int, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
	})
}

func BenchmarkVectors(b *testing.B) {
	for _, n := range []int{64, 1000} {
		x, y := ones(n), ones(n)
		measure(b, fmt.Sprint("Dot/", n), 2*n, func() { Dot(x, y) })
		measure(b, fmt.Sprint("Axpy/", n), 2*n, func() { Axpy(x, 0.5, y) })
	}
}

// BenchmarkElementwise compares each form on short slices and on a long one.
func BenchmarkElementwise(b *testing.B) {
	defer activate(active)
	for _, n := range []int{1, 3, 7, 10, 1000} {
		dst, x, y := make([]float64, n), make([]float64, n), ones(n)
		for i := range x {
			x[i] = 0.3 + float64(i*37%100)/25
		}
		for _, c := range []struct {
			name string
			call func()
		}{
			{"Sum", func() { dst[0] = Sum(x) }},
			{"Add", func() { Add(dst, x, y) }},
			{"Exp", func() { Exp(dst, x) }},
			{"Log", func() { Log(dst, x) }},
			{"Log1p", func() { Log1p(dst, x) }},
			{"Softplus", func() { Softplus(dst, y, x) }},
		} {
			for set := range min(bestInstructionSet(), avx2) + 1 {
				activate(set)
				b.Run(fmt.Sprint(c.name, "/", n, "/", active), func(b *testing.B) {
					for b.Loop() {
						c.call()
					}
				})
			}
		}
	}
}

// BenchmarkSweep runs AxpyDot over the columns of a matrix, each call waiting for
// the result of the one before, as in a Gibbs sweep.
func BenchmarkSweep(b *testing.B) {
	for _, size := range [][2]int{{64, 400}, {200, 2000}, {200, 100_000}, {1000, 20_000}} {
		n, columns := size[0], size[1]
		a, residual := ones(n*columns), ones(n)
		measure(b, fmt.Sprint(n, "x", columns), 4*n*(columns-1), func() {
			dot := 0.0
			for j := 1; j < columns; j++ {
				dot = AxpyDot(residual, 1-dot*1e-4, a[(j-1)*n:][:n], a[j*n:][:n])
			}
		})
	}
}

func BenchmarkBlocks(b *testing.B) {
	for _, n := range []int{8, 16, 32, 64} {
		a, x, y := ones(n*n), ones(n), ones(n)
		measure(b, fmt.Sprint("Combine/", n), 2*n*n, func() { Combine(y, a, n, x) })
		measure(b, fmt.Sprint("RowDots/", n), 2*n*n, func() { RowDots(y, a, n, x) })
		measure(b, fmt.Sprint("RankOne/", n), 2*n*n, func() { RankOne(a, n, x, x) })
	}
}

func BenchmarkCross(b *testing.B) {
	for _, n := range []int{64, 200, 1000} {
		a, dst := ones(n*n), ones(n*n)
		measure(b, fmt.Sprint(n), 2*n*n*n, func() { Cross(dst, n, a, n, n, a, n, n, n) })
	}
}

func BenchmarkDraws(b *testing.B) {
	s, dst := seededStream(1), make([]float64, 256)
	for _, d := range distributions {
		b.Run(d.name, func(b *testing.B) {
			for b.Loop() {
				d.fill(&s, dst)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(dst)), "ns/draw")
		})
	}
}
