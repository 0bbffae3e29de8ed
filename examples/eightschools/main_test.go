package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/sampler"
)

// exactMeans integrates over mu and log tau on a grid. Given those, each
// estimate is Normal(mu, √(tau² + its error²)), and theta's mean is known.
func exactMeans() map[string]float64 {
	means, mass := map[string]float64{}, 0.0
	for mu := -25.0; mu < 30; mu += 0.5 {
		for logTau := -12.0; logTau < 7; logTau += 0.2 {
			tau := math.Exp(logTau)
			values := map[string]float64{"mu": mu, "tau": tau}
			weight := math.Exp(-mu*mu/50) * tau / (25 + tau*tau)
			for j, y := range estimates {
				variance := tau*tau + standardErrors[j]*standardErrors[j]
				weight *= math.Exp(-(y-mu)*(y-mu)/(2*variance)) / math.Sqrt(variance)
				values[fmt.Sprint("theta.", j+1)] = mu + (y-mu)*tau*tau/variance
			}
			mass += weight
			for name, value := range values {
				means[name] += weight * value
			}
		}
	}
	for name := range means {
		means[name] /= mass
	}
	return means
}

func TestThePosteriorMatchesQuadrature(t *testing.T) {
	plan, err := schools()
	require.NoError(t, err)
	trace, err := plan.Run(t.Context(), sampler.Config{Seed: 1, ESS: 4000})
	require.NoError(t, err)
	for name, want := range exactMeans() {
		got, ok := trace.Summary().Lookup(name)
		require.True(t, ok, name)
		assert.InDelta(t, want, got.Mean, 5*got.MCSEMean, name)
	}
}
