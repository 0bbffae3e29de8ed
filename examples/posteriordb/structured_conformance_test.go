//go:build conformance

package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/sampler"
)

// A moments is a reference mean and sd, with the Monte Carlo error of the mean.
type moments struct{ mean, sd, mcse float64 }

// The local level's references are from a Kalman filter and quadrature in NumPy. The others are from NumPyro's NUTS.
var structuredReferences = map[string]struct {
	seeds uint64
	want  map[string]moments
}{
	"local_level": {5, map[string]moments{
		"sigma_level": {0.181411, 0.020098, 0}, "sigma_obs": {1.037571, 0.025543, 0},
		"level.1000": {0.427071, 0.418163, 0},
	}},
	"stochastic_volatility": {5, map[string]moments{
		"mu": {-1.24004, 0.18122, 0.0032}, "phi": {0.95113, 0.01971, 0.00065}, "sigma": {0.23188, 0.04341, 0.00136},
		"h.1": {-1.42597, 0.47717, 0.00601}, "h.1000": {-2.2589, 0.52787, 0.00719},
	}},
	"traffic_accident_nyc-bym2_offset_only": {1, map[string]moments{
		"beta0": {-6.61253, 0.02305, 0.00057}, "sigma": {1.18655, 0.0334, 0.00226}, "rho": {0.54695, 0.03831, 0.00304},
		"phi.1": {-1.7311, 0.66186, 0.01268}, "phi.1921": {-0.97019, 0.48746, 0.01322},
	}},
}

func TestConformanceStructuredModelsConvergeToTheirReferences(t *testing.T) {
	for name, reference := range structuredReferences {
		t.Run(name, func(t *testing.T) {
			plan, err := load(filepath.Join(posteriors, "hard", name))
			require.NoError(t, err)
			for seed := range reference.seeds {
				trace, err := plan.Run(t.Context(), sampler.Config{Seed: seed + 1})
				require.NoError(t, err)
				for element, want := range reference.want {
					draws, err := trace.Column(element)
					require.NoError(t, err)
					got := diagnostics.Summarize(draws)
					assert.InDelta(t, want.mean, got.Mean, 5*math.Hypot(got.MCSEMean, want.mcse), element)
					assert.InDelta(t, want.sd, got.SD, 5*math.Hypot(diagnostics.MCSESD(draws), want.mcse), element)
				}
			}
		})
	}
}
