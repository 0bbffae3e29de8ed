package regress

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/sampler"
)

// Fit regresses y on the columns of x, with an intercept. Constant columns are
// left out, and listed in the result.
//
// The error is nil only if the chains converged. A run that does not converge
// (see [sampler.ErrNotConverged]), fails or is cancelled returns the result so
// far together with the error. If sampling never began, the result is nil.
func Fit(ctx context.Context, x mat.Matrix, y []float64, options Options) (*Result, error) {
	rows, columns := dims(x)
	stream, err := NewStream(columns, options)
	if err != nil {
		return nil, err
	}
	if rows != len(y) {
		return nil, fmt.Errorf("x has %d rows, but y has %d values", rows, len(y))
	}
	row := make([]float64, columns)
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return nil, context.Cause(ctx)
		}
		if err := stream.Add(mat.Row(row, i, x), y[i]); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return stream.Fit(ctx)
}

// dims is x.Dims, with a nil matrix taken to be empty.
func dims(x mat.Matrix) (rows, columns int) {
	if x == nil || x == (*mat.Dense)(nil) {
		return 0, 0
	}
	return x.Dims()
}

// Fit is the function [Fit] for the rows so far. More may be added afterwards, and fitted again.
func (s *Stream) Fit(ctx context.Context) (*Result, error) {
	d, err := s.design()
	if err != nil {
		return nil, err
	}
	r := &Result{Observations: d.observations, Coefficients: d.predictors, ConstantColumns: d.constant}
	if r.TauScale, err = s.options.tauScale(d.observations, d.penalized); err != nil {
		return nil, err
	}
	graph, err := d.graph(s.options.Tau, r.TauScale)
	if err != nil {
		return nil, err
	}
	if r.Plan, err = sampler.Assign(graph); err != nil {
		return nil, err
	}
	config := s.options.Sampler
	config.Keep = []string{"intercept", "sigma", "tau", "beta", "kappa"}
	if r.Trace, err = r.Plan.Run(ctx, config); r.Trace == nil {
		return nil, err
	}
	if len(r.Trace.Summary().Parameters) == 0 { // the draws could not be read back
		return nil, errors.Join(err, r.Trace.Close())
	}
	r.summarize()
	if errors.Is(err, sampler.ErrExactFit) {
		err = ErrExactFit
	}
	return r, err
}
