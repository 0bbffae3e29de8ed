//go:build conformance

package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/sampler"
)

var posteriors = filepath.Join("..", "..", "..", "shared", "posteriordb")

// readReference returns each parameter's statistics, under the name that a trace gives it.
func readReference(t *testing.T, folder string) map[string]map[string]float64 {
	text, err := os.ReadFile(filepath.Join(folder, "reference.json"))
	require.NoError(t, err)
	var stored struct{ Parameters map[string]map[string]float64 }
	require.NoError(t, json.Unmarshal(text, &stored))
	require.NotEmpty(t, stored.Parameters)
	reference := map[string]map[string]float64{}
	for name, statistics := range stored.Parameters {
		reference[strings.NewReplacer("[", ".", "]", "").Replace(name)] = statistics
	}
	return reference
}

func TestConformanceEveryPosteriorMatchesItsReference(t *testing.T) {
	references, err := filepath.Glob(filepath.Join(posteriors, "*", "reference.json"))
	require.NoError(t, err)
	require.Len(t, references, 12, "the hard posteriors have tests of their own")
	for _, path := range references {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			reference := readReference(t, folder)
			plan, err := load(folder)
			require.NoError(t, err)
			trace, err := plan.Run(t.Context(), sampler.Config{Seed: 1})
			require.NoError(t, err)
			for parameter, want := range reference {
				draws, err := trace.Column(parameter)
				require.NoError(t, err)
				got := diagnostics.Summarize(draws)
				for statistic, estimate := range map[string]struct{ value, mcse float64 }{
					"mean": {got.Mean, got.MCSEMean},
					"sd":   {got.SD, diagnostics.MCSESD(draws)},
					"q5":   {got.Q5, diagnostics.MCSEQuantile(draws, 0.05)},
					"q50":  {got.Q50, diagnostics.MCSEQuantile(draws, 0.5)},
					"q95":  {got.Q95, diagnostics.MCSEQuantile(draws, 0.95)},
				} {
					require.Contains(t, want, statistic)
					tolerance := 5 * math.Hypot(estimate.mcse, want["mcse_"+statistic])
					assert.LessOrEqual(t, math.Abs(estimate.value-want[statistic]), tolerance,
						"the %s of %s", statistic, parameter)
				}
			}
		})
	}
}
