package regress_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/sampler"
)

// Every second row is treated, so a sample of every second row would never see the treatment.
func TestSelectionOfManyRowsSeesAPeriodicPredictor(t *testing.T) {
	x, y := simulate(70, 40_000, 2, 1, 1)
	for i := range y {
		x.Set(i, 1, float64(i%2))
		y[i] += 3 * x.At(i, 1)
	}
	data := regress.Data{X: x, Y: y}
	s := mustSelect(t, briefFit(t, data, regress.Options{}, 20), data, regress.SelectOptions{Folds: 2})
	require.Equal(t, []string{"x2", "x1"}, s.Selected())
	assert.InDelta(t, 3, s.Path[2].Effects[0].Value, 0.05)
	assert.Contains(t, s.String(), "20000 of the 40000 rows")
}

// Each cell of a 2 × 2 design has 100 trials, of which about 25 succeed without x1 and 75 with it.
func TestATableOfCountsIsValidatedByItsCopies(t *testing.T) {
	data := regress.Data{
		X:       mat.NewDense(8, 2, []float64{0, 0, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1}),
		Y:       []float64{0, 1, 0, 1, 0, 1, 0, 1},
		Weights: []float64{75.3, 24.7, 75, 25, 25, 75, 25, 75},
	}
	options := regress.Options{Family: regress.Binomial}
	// Each of the two or three parameters costs about 1.
	want := 400*(0.25*math.Log(0.25)+0.75*math.Log(0.75)) - 2.5

	fit := briefFit(t, data, options, 200)
	for _, folds := range []int{0, 5} {
		s := mustSelect(t, fit, data, regress.SelectOptions{Folds: folds})
		assert.Equal(t, []string{"x1"}, s.Selected())
		assert.InDelta(t, want, s.Full.Value, 5)
	}

	options.Sampler = sampler.Config{Chains: 2, Draws: 200, Thin: 1}
	score, err := regress.KFold(t.Context(), data, options, 5)
	require.NotNil(t, score, err)
	assert.Len(t, score.Pointwise, 8)
	assert.InDelta(t, want, score.ELPD.Value, 5)
}

// The weights average 1, but those of a fold's training rows would add up to more than the rows.
func TestWideWeightedDataCanBeRefitted(t *testing.T) {
	x, y := simulate(71, 20, 30, 1, 3)
	data := regress.Data{X: x, Y: y}
	for i := range y {
		data.Weights = append(data.Weights, 0.7)
		if i == 0 {
			data.Weights[i] = 6.7
		}
	}
	require.InDelta(t, 20, floats.Sum(data.Weights), 1e-9)
	score, err := regress.KFold(t.Context(), data, regress.Options{Sampler: sampler.Config{Chains: 2, Draws: 50, Thin: 1}}, 4)
	require.NotNil(t, score, err)
	assert.Less(t, score.ELPD.Value, 0.0)
}

func TestRepeatsInWideDataSayWhatToDo(t *testing.T) {
	x, y := simulate(72, 12, 20, 1, 3)
	weights := []float64{0, 0, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2}
	_, err := regress.FitData(t.Context(), regress.Data{X: x, Y: y, Weights: weights}, regress.Options{})
	assert.ErrorContains(t, err, "scale the weights to add up to 10")

	x.SetRow(7, x.RawRowView(2))
	y[7] = y[2]
	_, err = regress.Fit(t.Context(), x, y, regress.Options{})
	assert.ErrorContains(t, err, "keep one copy of each repeated row")

	// With 10 columns there are rows to spare, but only because of the repeat.
	_, err = regress.Fit(t.Context(), x.Slice(0, 12, 0, 10), y, regress.Options{})
	assert.ErrorContains(t, err, "repeated row")
}

// With a large τ the predictors all but interpolate the noise, so PSIS-LOO flatters that fit.
func TestAnUnreliableScoreNeverLooksReliable(t *testing.T) {
	x, y := simulate(73, 30, 60, 1)
	data := regress.Data{X: x, Y: y}
	loose := mustAssess(t, briefFit(t, data, regress.Options{Tau: 1}, 100), data)
	tight := mustAssess(t, briefFit(t, data, regress.Options{Tau: 1e-6}, 100), data)
	assert.Contains(t, loose.String(), "by PSIS-LOO (unreliable at")
	assert.Contains(t, loose.String(), "by WAIC (unreliable at")
	assert.NotContains(t, loose.String(), "±")

	ranking, err := regress.Compare(tight.LOO, loose.LOO)
	require.NoError(t, err)
	assert.True(t, math.IsNaN(ranking[1].Difference.SE))

	s := regress.Selection{Path: []regress.Submodel{{Name: "intercept"}}, Method: "psis-loo", Rows: 30, Unreliable: 20}
	assert.Regexp(t, "^Unreliable", s.String())
}

func TestADipFromANearTieIsExplained(t *testing.T) {
	at := func(name string, difference, stability float64) regress.Submodel {
		return regress.Submodel{Name: name, Difference: diagnostics.Estimate{Value: difference, SE: 5}, Stability: stability}
	}
	s := regress.Selection{Path: []regress.Submodel{at("intercept", -26, 1), at("age", -41, 0.86), at("site", 1, 1)}, Size: 2, Best: 2, Rows: 30}
	assert.Contains(t, s.String(), "The dip at size 1 is no mark against age")
	s.Path[1].Difference.Value = -28
	assert.NotContains(t, s.String(), "dip")
}

// Weights that balance the classes average over 1 too, but a copy left in would be memorised.
func TestWeightedDistinctRowsAreLeftOutWhole(t *testing.T) {
	x, _ := simulate(74, 40, 5, 1)
	data := regress.Data{X: x}
	for i := range 40 {
		y := float64(i % 4 / 3)
		data.Y, data.Weights = append(data.Y, y), append(data.Weights, 1+2*y)
	}
	s := mustSelect(t, briefFit(t, data, regress.Options{Family: regress.Binomial}, 100), data, regress.SelectOptions{Folds: 2})
	assert.Equal(t, 40, s.Rows)
}
