package horseshoe

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/vec"
)

// ErrSeparated is returned for a design whose likelihood never falls along some combination of the flat coefficients.
var ErrSeparated = errors.New("the coefficients with flat priors can fit some outcomes perfectly, as when all are alike, so the posterior is improper; give them proper priors")

// fitFlat maximises the likelihood over the flat coefficients alone, by Newton's method.
// The maximum is finite exactly when their posterior is proper.
func (d *Design) fitFlat() error {
	const maxSteps, maxHalvings, converged = 200, 60, 1e-3
	g, size, directions := newLogit(d), len(d.flat), d.data[d.width*d.rows:]
	predictor, trial, change, work := make([]float64, d.rows), make([]float64, d.rows), make([]float64, d.rows), make([]float64, d.rows)
	hessian, step := make([]float64, size*size), make([]float64, size)

	for i := range d.count { // start from least squares
		work[i], _ = g.empirical(i)
	}
	d.flatStart = make([]float64, size)
	vec.RowDots(d.flatStart, directions, d.rows, work)
	vec.Combine(predictor, directions, d.rows, d.flatStart)
	vec.Axpy(predictor, -1, d.response)

	for range maxSteps {
		height := g.logLikelihood(predictor)
		g.score(work)
		vec.RowDots(step, directions, d.rows, work)
		for k := range size {
			for i, x := range d.column(d.width + k) {
				work[i] = g.curvature(i) * x
			}
			vec.RowDots(hessian[k*size:][:k+1], directions, d.rows, work)
		}
		if linalg.Cholesky(hessian, size, size) < 1e-13 {
			break
		}
		linalg.SolveLower(hessian, size, step)
		linalg.SolveLowerTransposed(hessian, size, step)
		vec.Combine(change, directions, d.rows, step)
		if floats.Norm(change, math.Inf(1)) < converged {
			return nil
		}
		length := 1.0
		for range maxHalvings {
			if g.logLikelihood(floats.AddScaledTo(trial, predictor, length, change)) >= height-1e-12*math.Abs(height) {
				break
			}
			length /= 2
		}
		vec.Axpy(predictor, length, change)
		vec.Axpy(d.flatStart, length, step)
	}
	return ErrSeparated
}
