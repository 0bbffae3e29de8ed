//go:build conformance

package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/sampler"
)

// The references come from testdata/multilevel.py. Five default runs must each converge. They are then pooled, so that
// even a tail that holds a few draws in a thousand is checked.
func TestConformanceElectionAndRadonMatchTheirReferencesAtFiveSeeds(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("testdata", "multilevel.json"))
	require.NoError(t, err)
	var references map[string][]struct {
		Name        string
		Bound       *float64 // if there is one, the mean is the chance of exceeding it
		Mean, Error float64
	}
	require.NoError(t, json.Unmarshal(text, &references))
	require.Len(t, references, 2)
	for name, reference := range references {
		t.Run(name, func(t *testing.T) {
			plan, err := load(filepath.Join(posteriors, "hard", name))
			require.NoError(t, err)
			pooled := make([][][]float64, len(reference))
			for seed := range uint64(5) {
				trace, err := plan.Run(t.Context(), sampler.Config{Seed: 1 + seed})
				require.NoError(t, err)
				for k, want := range reference {
					draws, err := trace.Column(want.Name)
					require.NoError(t, err)
					for _, chain := range draws {
						pooled[k] = append(pooled[k], exceedances(chain[:1000], want.Bound))
					}
				}
			}
			for k, want := range reference {
				got := diagnostics.Summarize(pooled[k])
				assert.InDelta(t, want.Mean, got.Mean, 5*math.Hypot(got.MCSEMean, want.Error),
					"reference %d, of %s", k+1, want.Name)
			}
		})
	}
}

// exceedances returns 1 for each draw above the bound and 0 for the others, or the draws if there is no bound.
func exceedances(draws []float64, bound *float64) []float64 {
	if bound == nil {
		return draws
	}
	above := make([]float64, len(draws))
	for i, x := range draws {
		if x > *bound {
			above[i] = 1
		}
	}
	return above
}
