package diagnostics

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndicatorAgreesWithSeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const halves = 4
	var packed indicator
	var plain series
	for _, length := range []int{3, 63, 64, 65, 127, 128, 500} {
		var ones []draw
		values := plain.reset(halves * length)
		for i := range values {
			values[i] = float64(rng.IntN(2))
			if values[i] == 1 {
				ones = append(ones, draw{index: i})
			}
		}
		packed.set(ones, halves, length)
		plain.split(halves, length)
		plain.covariance.reset(plain.values, length)
		require.InDelta(t, plain.within, packed.within, 1e-12)
		require.InDelta(t, plain.between, packed.between, 1e-12)
		for lag := range length {
			require.InDelta(t, plain.covariance.at(lag), packed.autocovariance(lag), 1e-12, "lag %d of %d", lag, length)
		}
	}
}
