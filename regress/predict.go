package regress

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/vec"
)

// A Prediction is the posterior of the response at one row of predictors.
type Prediction struct {
	Mean       float64
	Credible   Interval // for the mean response
	Predictive Interval // for a new observation, noise included
}

// An Interval leaves equal probabilities below and above it.
type Interval struct{ Lower, Upper float64 }

// blockValues bounds the numbers that Predict holds for the rows of one pass over the draws.
const blockValues = 1 << 22

// Predict returns a prediction for each row of x, with intervals that hold the
// given probability, such as 0.9. x has the columns of the fitted data, constant
// ones included. Nothing is simulated: a row's prediction is always the same,
// whatever the other rows.
func (r *Result) Predict(x mat.Matrix, probability float64) ([]Prediction, error) {
	rows, columns := dims(x)
	draws := r.Trace.Chains() * r.Trace.Draws()
	switch fitted := len(r.Coefficients) + len(r.ConstantColumns); {
	case columns != fitted:
		return nil, fmt.Errorf("x has %d columns, but the fitted data had %d", columns, fitted)
	case !(probability > 0 && probability < 1):
		return nil, fmt.Errorf("the intervals' probability is %v; it must be between 0 and 1", probability)
	case draws == 0:
		return nil, errors.New("the fit has no draws: it was closed, or stopped during warm-up")
	}
	predictions := make([]Prediction, 0, rows)
	for height := max(1, blockValues/(draws+columns)); len(predictions) < rows; {
		block, err := r.predictors(x, len(predictions), min(rows, len(predictions)+height))
		if err != nil {
			return nil, err
		}
		means, sigmas, err := r.meanDraws(block)
		if err != nil {
			return nil, err
		}
		for _, row := range means {
			predictions = append(predictions, predict(row, sigmas, (1-probability)/2))
		}
	}
	return predictions, nil
}

// predictors returns the columns that have coefficients, for a range of rows.
func (r *Result) predictors(x mat.Matrix, from, to int) ([][]float64, error) {
	var rows [][]float64
	for i := from; i < to; i++ {
		row := make([]float64, len(r.Coefficients))
		for j := range row {
			c := &r.Coefficients[j]
			if row[j] = x.At(i, c.Column); !(math.Abs(row[j]) <= maxValue) {
				return nil, fmt.Errorf("row %d: predictor %q is %v: %w", i+1, c.Name, row[j], errValue)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// meanDraws returns the draws of intercept + xβ for each row x, and those of σ.
func (r *Result) meanDraws(rows [][]float64) (means [][]float64, sigmas []float64, err error) {
	length := r.Trace.Draws()
	sigmas = make([]float64, r.Trace.Chains()*length)
	for range rows {
		means = append(means, make([]float64, len(sigmas)))
	}
	draw := make([]float64, betaAt+len(r.Coefficients))
	for s := range sigmas {
		if _, err := r.Trace.Draw(draw, s/length, s%length); err != nil {
			return nil, nil, err
		}
		sigmas[s] = draw[sigmaAt]
		for i, row := range rows {
			means[i][s] = draw[interceptAt] + vec.Dot(row, draw[betaAt:])
		}
	}
	return means, sigmas, nil
}

// predict summarises one row, leaving the probability tail beyond each end of an interval.
func predict(means, sigmas []float64, tail float64) Prediction {
	pooled := [][]float64{means}
	p := Prediction{
		Mean:     floats.Sum(means) / float64(len(means)),
		Credible: Interval{diagnostics.Quantile(pooled, tail), diagnostics.Quantile(pooled, 1-tail)},
	}
	p.Predictive.Lower = mixtureQuantile(means, sigmas, tail)
	floats.Scale(-1, means)
	p.Predictive.Upper = -mixtureQuantile(means, sigmas, tail)
	return p
}

// mixtureQuantile returns the p quantile of an equal mixture of normal
// distributions. It lies between the least and the greatest of their own p
// quantiles, and Newton's method finds it, bisecting whenever it would leave them.
func mixtureQuantile(means, sds []float64, p float64) float64 {
	z, n := dist.Normal{Scale: 1}.Quantile(p), float64(len(means))
	x, lower, upper := 0.0, math.Inf(1), math.Inf(-1)
	for s, mean := range means {
		quantile := mean + z*sds[s]
		x, lower, upper = x+quantile/n, min(lower, quantile), max(upper, quantile)
	}
	for range 100 {
		cdf, density := 0.0, 0.0
		for s, mean := range means {
			u := (x - mean) / (sds[s] * math.Sqrt2)
			cdf += math.Erfc(-u) / (2 * n)
			density += math.Exp(-u*u) / (sds[s] * math.Sqrt2 * math.SqrtPi * n)
		}
		if cdf < p {
			lower = x
		} else {
			upper = x
		}
		next := x - (cdf-p)/density
		if math.Abs(cdf-p) <= 1e-10*p || next == x {
			break
		}
		if x = next; !(x > lower && x < upper) {
			x = (lower + upper) / 2
		}
	}
	return x
}
