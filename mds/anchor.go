package mds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/parallel"
)

// An anchor is the best least-squares map, which scales the priors of a Bayesian
// fit and starts its chains. It is in the units of the stored dissimilarities.
type anchor struct {
	*Map
	unweighted *problem
	observed   []observation
	spare      float64   // pairs beyond those that any map of these dimensions can fit
	noise      float64   // an estimate of σ
	rivals     []columns // where other starts ended that fit about as well
}

// An observation is the dissimilarity of the objects i < j.
type observation struct {
	i, j  int
	delta float64
}

func newAnchor(ctx context.Context, d *Dissimilarities, o SampleOptions) (*anchor, error) {
	a := &anchor{}
	for j, row := range d.delta.rows {
		for i, delta := range row {
			if delta != absent {
				a.observed = append(a.observed, observation{i, j, delta})
			}
		}
	}
	free := d.Len()*o.Dims - o.Dims*(o.Dims+1)/2
	if a.spare = float64(len(a.observed) - free); a.spare < 1 {
		return nil, fmt.Errorf("mds: a Bayesian fit of %d objects in %d dimensions needs more than %d dissimilarities to measure their noise, and there are %d",
			d.Len(), o.Dims, free, len(a.observed))
	}
	var err error
	a.Map, err = Fit(ctx, d, Options{Dims: o.Dims, Starts: o.Starts, Seed: o.Sampler.Seed, Threads: o.Sampler.Threads, Tolerance: 1e-10})
	if err != nil {
		return nil, err
	}
	a.unweighted = a.problem
	a.noise = floats.Norm(a.residuals(a.x), 2) / math.Sqrt(a.spare)
	if o.Horseshoe {
		if err := a.resist(ctx); err != nil {
			return nil, err
		}
	}
	if a.exact() {
		return nil, errors.New("mds: a map fits the dissimilarities exactly, or most of them, so there is no noise for a Bayesian fit to measure; use least squares")
	}
	a.findRivals(ctx)
	return a, ctx.Err()
}

// exact reports whether the noise is too small to tell from the error of the fit.
func (a *anchor) exact() bool {
	return a.noise < 1e-7*math.Sqrt(a.unweighted.total/float64(len(a.observed)))
}

// residuals returns δ − d for each observation.
func (a *anchor) residuals(x columns) []float64 {
	residuals := make([]float64, len(a.observed))
	for k, o := range a.observed {
		residuals[k] = o.delta - x.distance(o.i, o.j)
	}
	return residuals
}

// resist refits under Cauchy errors, by iteratively reweighted least squares, so
// that wrong dissimilarities lose their pull.
func (a *anchor) resist(ctx context.Context) (err error) {
	const (
		rounds      = 30
		searchEvery = 10     // rounds, since wrong values may have chosen the wrong local minimum
		width       = 2.385  // in sds, which is 95% efficient under Normal errors
		medianError = 0.6745 // of a standard Normal
	)
	weights := make([][]float64, a.x.n)
	for j := range weights {
		weights[j] = make([]float64, j)
	}
	for round := 1; round <= rounds; round++ {
		sizes := a.residuals(a.x)
		for k, r := range sizes {
			sizes[k] = math.Abs(r)
		}
		// A map can bring as many residuals to zero as it has free coordinates,
		// so the median is of the rest, and at least that of them all.
		sorted := slices.Sorted(slices.Values(sizes))
		if a.noise = sorted[len(sorted)-1-int(a.spare)/2] / medianError; a.exact() {
			return nil
		}
		for k, o := range a.observed {
			z := sizes[k] / (width * a.noise)
			weights[o.j][o.i] = 1 / (1 + z*z)
		}
		o := a.unweighted.Options
		o.Weights, o.Start, o.Tolerance = Custom(weights), a.Coordinates, 1e-9
		if round%searchEvery != 0 {
			o.Starts = 1
		}
		if a.Map, err = Fit(ctx, a.unweighted.data, o); err != nil {
			return err
		}
	}
	return nil
}

// findRivals keeps the local minima whose likelihood is at least a twentieth of the best.
func (a *anchor) findRivals(ctx context.Context) {
	p := a.problem
	ends := make([]outcome, min(p.Starts, 100))
	parallel.Each(len(ends), p.Threads, func(k int) { ends[k] = p.descend(ctx, p.start(k, a.x), p.newObjective(1)) })
	for _, end := range ends {
		// With σ integrated out, the likelihood is stress-1 to the power −spare.
		if a.spare*math.Log(end.stress1()/a.Stress1) < math.Log(20) {
			a.rivals = append(a.rivals, end.x)
		}
	}
}
