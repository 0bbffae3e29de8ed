package vec

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// An operation is an elementwise kernel, with its definition on one element.
var operations = []struct {
	name       string
	apply      func(dst, x, y []float64)
	definition func(dst, x, y float64) float64
}{
	{"Add", Add, func(_, x, y float64) float64 { return x + y }},
	{"Sub", Sub, func(_, x, y float64) float64 { return x - y }},
	{"Mul", Mul, func(_, x, y float64) float64 { return x * y }},
	{"Div", Div, func(_, x, y float64) float64 { return x / y }},
	{"Max", Max, func(_, x, y float64) float64 { return map[bool]float64{true: x, false: y}[x > y] }},
	{"Fill", func(dst, _, _ []float64) { Fill(dst, math.Pi) }, func(_, _, _ float64) float64 { return math.Pi }},
	{"MulAdd", MulAdd, func(dst, x, y float64) float64 { return dst + float64(x*y) }},
	{
		"Affine",
		func(dst, x, _ []float64) { Affine(dst, x, math.Pi, -math.E) },
		func(_, x, _ float64) float64 { return float64(math.Pi*x) - math.E },
	},
}

func TestOperationsEqualTheirDefinitions(t *testing.T) {
	special := edges()
	for _, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			forEachSet(t, func(t *testing.T) {
				rapid.Check(t, func(t *rapid.T) {
					n := rapid.IntRange(0, 70).Draw(t, "length")
					m := newArena(rapid.Uint64().Draw(t, "seed"), false, n)
					operands := [][]float64{m.vector(n), m.vector(n), m.vector(n)}
					for range n / 4 {
						operands[m.random.IntN(3)][m.random.IntN(n)] = special[m.random.IntN(len(special))]
					}
					// Any of the three may be the same slice.
					dst, x, y := operands[0], operands[m.random.IntN(2)], operands[m.random.IntN(3)]
					before, want := slices.Clone(dst), make([]float64, n)
					for i := range want {
						want[i] = op.definition(dst[i], x[i], y[i])
					}
					memory := slices.Concat(m.buffers...)

					op.apply(dst, x, y)
					require.True(t, slices.EqualFunc(want, dst, same), "want %v, got %v", want, dst)
					copy(dst, before)
					requireClose(t, memory, slices.Concat(m.buffers...), 0, shape{length: n})
				})
			})
		})
	}
}

func TestUnequalLengthsPanic(t *testing.T) {
	short, long := make([]float64, 20), make([]float64, 21)
	for _, op := range operations {
		if op.name == "Fill" { // it has one slice
			continue
		}
		require.PanicsWithValue(t, badLength, func() { op.apply(short, long, short) }, op.name)
		if op.name != "Affine" {
			require.PanicsWithValue(t, badLength, func() { op.apply(long, long, short) }, op.name)
		}
	}
	for _, f := range functions {
		require.PanicsWithValue(t, badLength, func() { f.apply(short, long) }, f.name)
	}
}
