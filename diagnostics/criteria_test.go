package diagnostics_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/farrier/farrier/diagnostics"
)

func TestCheckLimits(t *testing.T) {
	check := func(c diagnostics.Criteria, rHat, bulk, tail float64) error {
		return c.Check(diagnostics.Summary{RHat: rHat, BulkESS: bulk, TailESS: tail})
	}
	var usual diagnostics.Criteria
	assert.NoError(t, check(usual, 1.009, 400, 400))
	assert.EqualError(t, check(usual, 1.052, 400, 400), "R-hat is 1.052, not below 1.01")
	assert.EqualError(t, check(usual, 1.01, 400, 400), "R-hat is 1.010, not below 1.01")
	assert.EqualError(t, check(usual, 1, 399.7, 400), "bulk ESS is 399, below 400")
	assert.EqualError(t, check(usual, 1, 400, 12), "tail ESS is 12, below 400")
	assert.Error(t, check(usual, math.NaN(), 400, 400))
	assert.Error(t, check(usual, 1, math.NaN(), 400))
	assert.Error(t, usual.Check(diagnostics.Summary{}))

	assert.NoError(t, check(diagnostics.Criteria{MaxRHat: 1.1, MinESS: 100}, 1.05, 100, 100))
	assert.Error(t, check(diagnostics.Criteria{MinESS: 100}, 1.05, 100, 100))
	assert.Error(t, check(diagnostics.Criteria{MinESS: math.NaN()}, 1, 400, 400))
}

func TestGoodRunsPass(t *testing.T) {
	for name, c := range map[string]struct {
		draw func(chain, i int, z float64) float64
		want diagnostics.Problem
	}{
		"normal":      {func(_, _ int, z float64) float64 { return z }, diagnostics.None},
		"heavy tails": {func(_, _ int, z float64) float64 { return math.Exp(50 * z) }, diagnostics.None},
		"binary":      {func(_, _ int, z float64) float64 { return indicator(z > 1) }, diagnostics.TiedTail},
		"event too rare to reach every chain": {
			func(chain, i int, _ float64) float64 { return indicator(chain > 0 && i%400 == 7) }, diagnostics.None,
		},
	} {
		s := diagnostics.Summarize(apply(ar1(4, 1000, 0), c.draw))
		assert.Equal(t, c.want, s.Problem, name)
		assert.NoError(t, diagnostics.Criteria{}.Check(s), name)
	}
}

func TestBadRunsFail(t *testing.T) {
	// last alters the last chain only.
	last := func(chain int, others, own float64) float64 {
		if chain == 3 {
			return own
		}
		return others
	}
	for name, c := range map[string]struct {
		draw   func(chain, i int, z float64) float64
		reason string
	}{
		"one chain stuck":   {func(c, _ int, z float64) float64 { return last(c, z, 0) }, "stuck"},
		"each chain stuck":  {func(c, _ int, _ float64) float64 { return float64(c) }, "stuck"},
		"stuck in pairs":    {func(c, _ int, _ float64) float64 { return float64(c % 2) }, "stuck"},
		"stuck indicator":   {func(c, _ int, z float64) float64 { return last(c, indicator(z > 1.9), 0) }, "stuck"},
		"one jump":          {func(_, i int, _ float64) float64 { return indicator(i < 500) }, "R-hat"},
		"one chain shifted": {func(c, _ int, z float64) float64 { return last(c, z, z+1) }, "R-hat"},
		"one chain wider":   {func(c, _ int, z float64) float64 { return last(c, z, 3*z) }, "R-hat"},
		"common drift":      {func(_, i int, z float64) float64 { return z + float64(i)/500 }, "R-hat"},
		"infinite draw":     {func(_, i int, z float64) float64 { return z / float64(i) }, "infinite"},
		"late to move":      {func(c, i int, z float64) float64 { return last(c, z, z*indicator(i > 500)) }, "R-hat"},
	} {
		s := diagnostics.Summarize(apply(ar1(4, 1000, 0), c.draw))
		assert.ErrorContains(t, diagnostics.Criteria{}.Check(s), c.reason, name)
	}
}

func TestChainsStuckApartHaveInfiniteRHat(t *testing.T) {
	chains := apply(ar1(4, 100, 0), func(c, _ int, _ float64) float64 { return float64(c) / 10 })
	assert.Equal(t, math.Inf(1), diagnostics.RHat(chains))
}

// Every half chain below holds 0 and 1 equally often, so B = 0 and R-hat is
// √((n−1)/n), although the folded draws are constant.
func TestEvenlySplitTwoValuesHaveRHat(t *testing.T) {
	s := diagnostics.Summarize(apply(ar1(4, 1000, 0), func(_, i int, _ float64) float64 { return float64(i / 2 % 2) }))
	assert.InDelta(t, math.Sqrt(499.0/500), s.RHat, 1e-12)
	assert.NoError(t, diagnostics.Criteria{}.Check(s))
}

func TestTiedUpperTailDoesNotExcuseTheLower(t *testing.T) {
	s := diagnostics.Summarize(apply(ar1(4, 1000, 0), func(_, i int, z float64) float64 {
		if i%500 < 30 { // each half chain makes one long visit to the lowest value
			return -1
		}
		return indicator(z > 0)
	}))
	assert.Equal(t, diagnostics.TiedTail, s.Problem)
	limit := s.BulkESS // the bulk passes, just
	assert.ErrorContains(t, diagnostics.Criteria{MinESS: limit}.Check(s), "lower-tail ESS")
}

func TestProblemsHaveDistinctReasons(t *testing.T) {
	reasons := map[string]bool{}
	for p := diagnostics.None; p <= diagnostics.TiedTail; p++ {
		assert.NotContains(t, p.String(), "Problem(")
		assert.NotContains(t, reasons, p.String())
		reasons[p.String()] = true
	}
}
