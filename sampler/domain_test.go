package sampler

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
)

// A slice step would never move a covariance off its diagonal, nor reach a value of exactly 0.
func TestSliceRefusesDomainsThatItCannotExplore(t *testing.T) {
	var m model.Builder
	covariance := m.Mat("covariance", 2, 2, model.Wishart(3, model.Identity(2)))
	amount := m.Var("amount", model.Hurdle(0.5, model.Exponential(1)))
	g, err := m.Build()
	require.NoError(t, err)
	_, err = Assign(g, Use(Slice{}, covariance))
	assert.ErrorContains(t, err, "the elements of covariance cannot move alone")
	_, err = Assign(g, Use(Slice{}, amount))
	assert.ErrorContains(t, err, "amount can be exactly 0")
}

// The data say nothing, but have no gradient, so only the domain sends the covariance to NUTS.
func TestACovarianceMovesAsAWholeWithoutAGradient(t *testing.T) {
	trace, err := assign(t, func(m *model.Builder) []Override {
		covariance := m.Mat("covariance", 2, 2, model.Wishart(5, [][]float64{{1, 0.5}, {0.5, 1}}))
		m.Observe("y", []float64{0}, model.Normal(covariance.Sum().Less(model.Const(0)), 1))
		return nil
	}).Run(t.Context(), Config{Seed: *seed})
	require.NoError(t, err)
	assert.NoError(t, prove.Mean(column(t, trace, "covariance.1.2"), 5*0.5))
}
