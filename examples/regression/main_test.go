package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFitRecoversTheTruth(t *testing.T) {
	fit, err := learn()
	require.NoError(t, err)
	truth := map[string]float64{"x1": 3, "x50": -2, "x200": 1}
	for _, c := range fit.Coefficients {
		// Least squares on the true predictors alone has a standard error of noise/√rows = 0.05.
		assert.InDelta(t, truth[c.Name], c.Mean, 0.25, c.Name)
	}
	for _, c := range fit.Ranked()[:len(truth)] {
		assert.Contains(t, truth, c.Name)
	}
	assert.InDelta(t, 10, fit.Intercept.Mean, 0.25)
	assert.InDelta(t, noise, fit.Sigma.Mean, 0.2)
}
