package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/sampler"
)

// KFold scores a model by fitting it once for each fold of the rows, to all the
// others. Ten folds is usual. It is for when PSIS-LOO is unreliable.
//
// The folds are balanced on the response, and depend only on it and on the
// sampler's seed, so that two models get the same ones. A level that only the
// held-out rows have is predicted with no effect of its own.
//
// A weighted row is left out whole, unless the data are a table of counts: the
// weights average over 1.1, and most rows have the same predictors as another.
// Then its copies are dealt to the folds, and its score is the sum of theirs.
//
// The sampler's Progress hears of each fit in turn. If one does not converge,
// the score comes with an error that wraps [sampler.ErrNotConverged].
func KFold(ctx context.Context, data Data, options Options, folds int) (*Score, error) {
	if err := checkFittable(ctx, data, options); err != nil {
		return nil, err
	}
	rows, all := data.counted(), data.units()
	if err := checkFolds(folds, len(all.rows)); err != nil {
		return nil, err
	}
	pointwise, doubted := make([]float64, len(rows)), map[int]bool{}
	for fold, indices := range deal(data, all.rows, folds, options.Sampler.Seed) {
		held := all.pick(indices)
		p, converged, err := refit(ctx, data, options, held, len(all.rows))
		if err != nil {
			return nil, fmt.Errorf("without fold %d: %w", fold+1, err)
		}
		elpd := make([]float64, len(held.rows))
		if err := p.eachRow(ctx, data, held.rows, options.Sampler.Threads, func(k int, etas []float64) {
			elpd[k] = diagnostics.LogMeanExp([][]float64{p.logLikelihood(data.Y[held.rows[k]], held.weights[k], etas)})
		}); err != nil {
			return nil, err
		}
		for k, i := range held.rows {
			place, _ := slices.BinarySearch(rows, i)
			if pointwise[place] += elpd[k]; !converged {
				doubted[i] = true
			}
		}
	}

	unreliable := len(doubted)
	hash := newResponseHash()
	for _, i := range rows {
		hash.add(data.Y[i], data.weight(i))
	}
	score := hash.score(fmt.Sprintf("%d-fold", folds), cmp.Or(options.Family, Gaussian), pointwise, unreliable)
	if unreliable > 0 {
		return &score, fmt.Errorf("in the folds of %d of %d rows, %w", unreliable, len(rows), sampler.ErrNotConverged)
	}
	return &score, nil
}

// checkFittable reports what would stop a fit to all the rows before it began to sample.
func checkFittable(ctx context.Context, data Data, options Options) error {
	stream, err := streamOf(ctx, data, options)
	if err == nil {
		_, err = stream.design()
	}
	return err
}

// weightsWithout returns the rows' weights once some units are left out.
//
// Where the predictors can pass through every row of a continuous response, the
// posterior of σ turns on how far the weights' sum exceeds the number of rows, and
// from 1 on does not exist (see checkRepeats). There they keep their average.
func weightsWithout(data Data, options Options, held units) []float64 {
	weights := make([]float64, len(data.Y))
	for i := range weights {
		weights[i] = data.weight(i)
	}
	rows := len(data.counted())
	average := floats.Sum(weights) / float64(rows)
	for k, i := range held.rows {
		weights[i] -= held.weights[k]
	}

	_, terms := dims(data.X)
	for _, levels := range options.Levels {
		terms += len(levels) - 1
	}
	if left := rows - len(held.rows); !held.copies && !options.Family.discrete() && left <= terms+1 {
		floats.Scale(average*float64(left)/floats.Sum(weights), weights)
	}
	return weights
}

// refit fits the data without some units, and returns a predictor that accepts any
// level, with the draws for scoring the given number of rows.
func refit(ctx context.Context, data Data, options Options, held units, scored int) (p *Predictor, converged bool, err error) {
	data.Weights = weightsWithout(data, options, held)
	c := options.Sampler // of which only the run's length, threads and progress carry over
	options.Sampler = sampler.Config{
		Seed: c.Seed, Chains: c.Chains, Threads: c.Threads, Warmup: c.Warmup, Draws: c.Draws, ESS: c.ESS, Thin: c.Thin, MaxThin: c.MaxThin,
		Progress: c.Progress,
	}
	fit, err := FitData(ctx, data, options)
	if fit != nil {
		defer func() { err = errors.Join(err, fit.Close()) }()
	}
	if err != nil && (fit == nil || !errors.Is(err, sampler.ErrNotConverged)) {
		return nil, false, err
	}
	converged = err == nil
	for _, column := range fit.coding.Columns {
		for level := range column.Seen {
			column.Seen[level] = true
		}
	}
	p, err = fit.scorer(scored)
	return p, converged, err
}
