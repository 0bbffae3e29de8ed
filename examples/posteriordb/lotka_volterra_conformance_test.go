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

// The runs are compared one at a time and then pooled, which would show tails that are a little thin at every seed.
func TestConformanceLotkaVolterraMatchesItsReferenceAtFiveSeeds(t *testing.T) {
	folder := filepath.Join(posteriors, "hard", "hudson_lynx_hare-lotka_volterra")
	reference := readReference(t, folder)
	require.Len(t, reference, 8)
	plan, err := load(folder)
	require.NoError(t, err)

	compare := func(name string, draws [][]float64) {
		want, got := reference[name], diagnostics.Summarize(draws)
		// The reference gives the error of its mean alone. Its other errors are taken to be in proportion to ours.
		inflation := math.Hypot(1, want["mcse_mean"]/got.MCSEMean)
		for statistic, estimate := range map[string]struct{ value, mcse float64 }{
			"mean": {got.Mean, got.MCSEMean},
			"sd":   {got.SD, diagnostics.MCSESD(draws)},
			"q5":   {got.Q5, diagnostics.MCSEQuantile(draws, 0.05)},
			"q95":  {got.Q95, diagnostics.MCSEQuantile(draws, 0.95)},
		} {
			assert.InDelta(t, want[statistic], estimate.value, 5*inflation*estimate.mcse,
				"the %s of %s in %d chains", statistic, name, len(draws))
		}
	}
	pooled := map[string][][]float64{}
	for seed := range uint64(5) {
		trace, err := plan.Run(t.Context(), sampler.Config{Seed: 1 + seed})
		require.NoError(t, err)
		for name := range reference {
			draws, err := trace.Column(name)
			require.NoError(t, err)
			compare(name, draws)
			for _, chain := range draws {
				pooled[name] = append(pooled[name], chain[:1000])
			}
		}
	}
	for name, draws := range pooled {
		compare(name, draws)
	}
}
