package diagnostics_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/diagnostics"
)

// The lengths cover direct sums, and the FFT with and without padding.
func TestAutocorrelationFollowsItsDefinition(t *testing.T) {
	for _, n := range []int{2, 3, 7, 8, 9, 17, 100, 256, 499, 1000} {
		chain := ar1(1, n, 0.8)[0]
		got := diagnostics.Autocorrelation(chain, math.MaxInt)
		floats.AddConst(-stat.Mean(chain, nil), chain)
		want := make([]float64, n)
		for lag := range want {
			want[lag] = floats.Dot(chain[:n-lag], chain[lag:]) / floats.Dot(chain, chain)
		}
		assert.InDeltaSlice(t, want, got, 1e-12, "n = %d", n)
	}
}

func TestAutocorrelationOfAR1(t *testing.T) {
	got := diagnostics.Autocorrelation(ar1(1, 100_000, -0.5)[0], 3)
	assert.InDeltaSlice(t, []float64{1, -0.5, 0.25, -0.125}, got, 0.02)
}

func TestUndefinedAutocorrelation(t *testing.T) {
	assert.Empty(t, diagnostics.Autocorrelation(nil, 3))
	assert.Empty(t, diagnostics.Autocorrelation([]float64{1, 2}, -1))
	for _, chain := range [][]float64{{0.1, 0.1, 0.1}, {1, math.NaN(), 2}, {1, math.Inf(1), 2}} {
		got := diagnostics.Autocorrelation(chain, 1)
		assert.True(t, math.IsNaN(got[0]) && math.IsNaN(got[1]), "%v gives %v", chain, got)
	}
}
