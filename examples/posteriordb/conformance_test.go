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

func TestConformanceEveryPosteriorMatchesItsReference(t *testing.T) {
	references, err := filepath.Glob(filepath.Join("..", "..", "..", "shared", "posteriordb", "*", "reference.json"))
	require.NoError(t, err)
	require.Len(t, references, 12, "the hard posteriors have tests of their own")
	for _, path := range references {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var reference struct{ Parameters map[string]map[string]float64 }
			require.NoError(t, json.Unmarshal(text, &reference))
			require.NotEmpty(t, reference.Parameters)

			plan, err := load(folder)
			require.NoError(t, err)
			trace, err := plan.Run(t.Context(), sampler.Config{Seed: 1})
			require.NoError(t, err)
			for parameter, want := range reference.Parameters {
				draws, err := trace.Column(strings.NewReplacer("[", ".", "]", "").Replace(parameter))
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
