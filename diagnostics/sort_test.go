package diagnostics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortAgreesWithStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	kinds := []func() float64{
		rng.NormFloat64,
		func() float64 { return 1e6 + rng.NormFloat64() },
		func() float64 { return 1 + 1e-14*rng.NormFloat64() }, // shares keys once mixed with others
		func() float64 { return -1 + 1e-6*rng.NormFloat64() },
		func() float64 { return math.Round(rng.NormFloat64()) }, // ties, and zeros of both signs
		func() float64 { return math.Sinh(500 * rng.NormFloat64()) },
		func() float64 { return 5e-324 * math.Round(rng.NormFloat64()) },
	}
	var s sorter
	for range 500 {
		mixture := [2]func() float64{kinds[rng.IntN(len(kinds))], kinds[rng.IntN(len(kinds))]}
		values := make([]float64, 1+rng.IntN(500))
		for i := range values {
			values[i] = mixture[rng.IntN(2)]()
		}
		var sorted []float64
		restored := make([]float64, len(values))
		for _, d := range s.sort(nil, values) {
			sorted = append(sorted, d.value)
			restored[d.index] = d.value
		}
		require.Equal(t, slices.Sorted(slices.Values(values)), sorted)
		require.Equal(t, values, restored)
	}
}
