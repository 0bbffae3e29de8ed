package vec

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMarkAboveEqualsItsDefinition(t *testing.T) {
	special := edges()
	forEachSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			n := rapid.IntRange(0, 300).Draw(t, "length")
			m := newArena(rapid.Uint64().Draw(t, "seed"), true, n)
			x, floor := m.vector(n), m.value()
			for range n / 8 {
				x[m.random.IntN(n)] = special[m.random.IntN(len(special))]
			}
			marks, want := slices.Repeat([]uint64{math.MaxUint64}, (n+63)/64), make([]uint64, (n+63)/64)
			for i, value := range x {
				if value > floor {
					want[i/64] |= 1 << (i % 64)
				}
			}
			MarkAbove(marks, x, floor)
			require.Equal(t, want, marks)
		})
	})
}

// Each term is 1 + ¼·w·x², for an x of 0 or ±2 and a w of 1 or 3. That is a power of 2, so no product is rounded.
func TestMultiplyUpToStopsBeforeTheLimit(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			x := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 2, -2}), 0, 100).Draw(t, "x")
			x = append(slices.Repeat(x, 3), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1)}).Draw(t, "odd"))
			x = append(x, x...)
			var weights []float64
			if rapid.Bool().Draw(t, "weighted") {
				weights = rapid.SliceOfN(rapid.SampledFrom([]float64{1, 3}), len(x), len(x)).Draw(t, "weights")
			}
			limit, want, count := math.Ldexp(1, rapid.IntRange(-1, 200).Draw(t, "limit")), 0.5, 0
			for i, value := range x {
				square := value * value
				if weights != nil {
					square *= weights[i]
				}
				if !(want*(1+square/4) <= limit) {
					break
				}
				want, count = want*(1+square/4), count+1
			}
			product, taken := MultiplyUpTo(limit, 0.5, 0.25, x, weights)
			require.Equal(t, count, taken)
			require.InDelta(t, want, product, 0)
		})
	})
}
