package sampler

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
)

// With a ~ Normal(0, 1) and y = (1, 2) ~ Normal(a, 1), a is Normal(1, √⅓).
func normalMean(t *testing.T, keep ...string) *Trace {
	trace, err := assign(t, func(m *model.Builder) []Override {
		a := m.Var("a", model.Normal(0, 1))
		m.Derive("twice", a.Times(2))
		m.Observe("y", []float64{1, 2}, model.Normal(a, 1))
		m.Observe("z", []float64{1}, model.Custom(logisticByHand{}, model.Const(0)))
		return nil
	}).Run(t.Context(), Config{Seed: *seed, Keep: keep})
	require.NoError(t, err)
	return trace
}

func TestPosteriorPredictions(t *testing.T) {
	trace := normalMean(t, "twice", "a")
	predictions, err := trace.Predict("y", 1)
	require.NoError(t, err)
	require.Len(t, predictions, 2)
	again, _ := trace.Predict("y", 1)
	assert.Equal(t, predictions, again)
	assert.NoError(t, prove.Mean(predictions[0], 1))
	for _, chain := range predictions[1] {
		for i, x := range chain {
			chain[i] = (x - 1) * (x - 1)
		}
	}
	assert.NoError(t, prove.Mean(predictions[1], 1+1.0/3))
}

func TestPointwiseLogLikelihood(t *testing.T) {
	trace := normalMean(t)
	logLikelihood, err := trace.LogLikelihood("y")
	require.NoError(t, err)
	for chain, draws := range column(t, trace, "a") {
		for i, a := range draws {
			require.InDelta(t, dist.Normal{Location: a, Scale: 1}.LogDensity(2), logLikelihood[1][chain][i], 1e-12)
		}
	}
}

func TestPredictionsSayWhatTheyLack(t *testing.T) {
	trace := normalMean(t, "twice")
	for name, want := range map[string]string{
		"y": "y depends on a, which the run did not keep",
		"a": `no observations called "a"`,
		"z": "z cannot be simulated",
	} {
		_, err := trace.Predict(name, 1)
		assert.ErrorContains(t, err, want)
	}
}

func TestAddedTermsHavePointwiseLogLikelihoods(t *testing.T) {
	y := []float64{1, 2, 4}
	trace, err := assign(t, func(m *model.Builder) []Override {
		a := m.Var("a", model.Normal(0, 1))
		m.AddLogDensity("normal", model.Normal(a, 2).LogDensity(model.Const(y)))
		m.AddLogDensity("laplace", model.Const(y).Sub(a).Abs().Neg())
		m.Impute("pairs", []float64{1, math.NaN()}, model.MultivariateNormal(a, model.Identity(2)))
		return nil
	}).Run(t.Context(), Config{Seed: *seed})
	require.NoError(t, err)
	for name, want := range map[string]func(y, a float64) float64{
		"normal":  func(y, a float64) float64 { return dist.Normal{Location: a, Scale: 2}.LogDensity(y) },
		"laplace": func(y, a float64) float64 { return -math.Abs(y - a) },
	} {
		got, err := trace.LogLikelihood(name)
		require.NoError(t, err)
		require.Len(t, got, len(y))
		for row := range y {
			for i, a := range column(t, trace, "a")[1] {
				require.InDelta(t, want(y[row], a), got[row][1][i], 1e-12, name)
			}
		}
		_, err = trace.Predict(name, 1)
		assert.ErrorContains(t, err, "is an added log density, so it cannot be simulated")
	}
	_, err = trace.LogLikelihood("pairs")
	assert.ErrorContains(t, err, "includes its imputed values")
	_, err = trace.StateProbabilities("normal")
	assert.ErrorContains(t, err, "normal has no hidden states")
}
