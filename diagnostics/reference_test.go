package diagnostics_test

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/diagnostics"
)

// A reference is a JSON number, null for NaN, or "inf" or "-inf".
type reference float64

func (r *reference) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(strings.Replace(strings.Trim(string(text), `"`), "null", "nan", 1), 64)
	*r = reference(v)
	return err
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, into))
}

// checkStatistics compares each function, and each field of the summary, with
// the value that posterior gives under its own name for it.
func checkStatistics(t *testing.T, chains [][]float64, want map[string]reference) {
	t.Helper()
	s := diagnostics.Summarize(chains)
	for name, values := range map[string][]float64{
		"mean":      {s.Mean},
		"sd":        {s.SD},
		"q5":        {s.Q5, diagnostics.Quantile(chains, 0.05)},
		"q50":       {s.Q50, diagnostics.Quantile(chains, 0.5)},
		"q95":       {s.Q95, diagnostics.Quantile(chains, 0.95)},
		"rhat":      {s.RHat, diagnostics.RHat(chains)},
		"ess_bulk":  {s.BulkESS, diagnostics.BulkESS(chains)},
		"ess_tail":  {s.TailESS, diagnostics.TailESS(chains)},
		"mcse_mean": {s.MCSEMean, diagnostics.MCSEMean(chains)},
		"mcse_sd":   {diagnostics.MCSESD(chains)},
		"mcse_q5":   {diagnostics.MCSEQuantile(chains, 0.05)},
		"mcse_q95":  {diagnostics.MCSEQuantile(chains, 0.95)},
	} {
		require.Contains(t, want, name)
		for _, got := range values {
			assertClose(t, float64(want[name]), got, name)
		}
	}
}

// assertClose requires nine digits of agreement, or the same NaN, infinity or zero.
func assertClose(t *testing.T, want, got float64, name string) {
	t.Helper()
	switch {
	case math.IsNaN(want):
		assert.True(t, math.IsNaN(got), "%s is %v, not NaN", name, got)
	case math.IsInf(want, 0) || want == 0:
		assert.Equal(t, want, got, name)
	default:
		assert.InEpsilon(t, want, got, 1e-9, name)
	}
}

func TestAgreesWithPosterior(t *testing.T) {
	var table struct {
		Cases map[string]struct {
			Chains [][]reference
			Want   map[string]reference
		}
	}
	readJSON(t, "testdata/posterior.json", &table)
	require.NotEmpty(t, table.Cases)
	for name, c := range table.Cases {
		chains := make([][]float64, len(c.Chains))
		for i, chain := range c.Chains {
			for _, v := range chain {
				chains[i] = append(chains[i], float64(v))
			}
		}
		t.Run(name, func(t *testing.T) { checkStatistics(t, chains, c.Want) })
	}
}
