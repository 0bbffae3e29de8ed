package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/regress"
)

func TestTheGraphRecoversTheTruthAsRegressDoes(t *testing.T) {
	x, y := simulate()
	plan, err := horseshoe(x, y)
	require.NoError(t, err)
	require.Len(t, plan.Updates(), 1)
	assert.Equal(t, "horseshoe", plan.Updates()[0].Kernel)
	trace, err := plan.Run(t.Context(), config)
	require.NoError(t, err)
	fit, err := regress.Fit(t.Context(), x, y, regress.Options{})
	require.NoError(t, err)

	truth := map[string]float64{"intercept": 10, "sigma": 0.5, "beta.1": 3, "beta.50": -2, "beta.200": 1}
	for _, got := range trace.Summary().Parameters {
		if got.Name != "tau" {
			assert.InDelta(t, truth[got.Name], got.Mean, 0.25, got.Name) // five standard errors of least squares
		}
		other, ok := fit.Summary.Lookup(got.Name)
		require.True(t, ok, got.Name)
		assert.InDelta(t, other.Mean, got.Mean, 5*math.Hypot(got.MCSEMean, other.MCSEMean), got.Name)
	}
}
