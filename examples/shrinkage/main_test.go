package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/dist"
)

func TestEveryMethodMatchesTheClosedForm(t *testing.T) {
	for _, tau := range taus {
		want := expected(func(k float64) float64 { return 1 - 2/math.Pi*math.Atan(math.Sqrt((1-k)/k)/tau) })
		if tau == 1 {
			want = expected(dist.Beta{Shape1: 0.5, Shape2: 0.5}.CDF)
		}
		for _, method := range methods {
			got, err := observed(tau, method)
			require.NoError(t, err)
			for i, percentage := range want {
				// The effective sample size is at least a fifth of the draws.
				standardError := math.Sqrt(percentage * (100 - percentage) / (count / 5))
				assert.InDelta(t, percentage, got[i], 5*standardError, "%s at τ = %g, bin %d", method, tau, i)
			}
		}
	}
}
