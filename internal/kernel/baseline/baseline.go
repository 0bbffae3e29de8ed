// Package baseline is the kernel for the cutpoints of an ordinal regression and the baseline of a survival one.
//
// Both are a vector h, which trades off against the intercept. Given the rest of the linear predictor, each element of
// h meets only the rows of two classes, or two sums over the rows. The kernel slice-samples h along lines, at every
// scale from one element to all of them, as multigrid Monte Carlo does (Goodman and Sokal 1989). It then
// stretches the coefficients and h together, since strong effects go with a wide spread of h.
package baseline

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/linear"
	"github.com/farrier/farrier/model"
)

// maxLength bounds the length of h, since the kernel keeps a square matrix of that size.
const maxLength = 500

// A match is the proof that the kernel applies to a likelihood, with what every chain shares.
type match struct {
	linear.Likelihood
	newRows func() rows

	own       []model.Node // the variables of which the cutpoints or the baseline are an affine function
	intercept []model.Node // the predictor's, if it has one that the kernel may move
	sign      float64      // h is the likelihood's vector plus sign × the intercept

	// The kernel's point is the values of own and of the intercept. Row j of moves is a change to the point
	// that adds 1 to element j of h, and leaves the others alone.
	moves   *mat.Dense
	lines   []line
	priors  []*model.Factor // the other factors that the point is in
	normal  bool            // each is a Flat or Normal prior, whose parameters are free of the point
	spread  *spread         // nil unless an own variable has an unknown scale
	stretch *stretch        // nil if the predictor cannot be stretched
}

// NewUpdates returns an update for each likelihood whose cutpoints or baseline are an affine function of free
// variables. An update also moves variables that it does not list, and so leaves to other kernels:
// the intercept, the coefficients and their scales, apart from those that are fixed.
func NewUpdates(g *model.Graph, free, fixed []model.Node) (updates []kernel.Update) {
	for _, f := range g.Factors() {
		m := prove(g, f, free, fixed)
		if m == nil {
			continue
		}
		taken := slices.Clone(m.own)
		if m.spread != nil {
			taken = append(taken, m.spread.scale)
		}
		free = slices.DeleteFunc(slices.Clone(free), func(v model.Node) bool { return slices.Contains(taken, v) })
		updates = append(updates, kernel.Update{
			Kernel: "baseline", Variables: taken, Warmup: 200, Memory: 8 * 6 * int64(f.Value.Len()),
			Reason:     fmt.Sprintf("each %s of %s meets only some of its rows", m.Family.Vector, f.Name),
			NewStepper: func(state *model.State, rng *rand.Rand) kernel.Stepper { return newStepper(m, state, rng) },
		})
	}
	return updates
}

// prove returns nil if the kernel does not apply.
func prove(g *model.Graph, f *model.Factor, free, fixed []model.Node) *match {
	l, err := linear.Of(f)
	if err != nil {
		return nil
	}
	m := &match{Likelihood: l, own: l.Vector.Variables()}
	unfit := func(v model.Node) bool { return !slices.Contains(free, v) || !continuous(g, v) }
	if len(m.own) == 0 || slices.ContainsFunc(m.own, unfit) || l.Predictor.DependsOn(m.own...) ||
		kernel.TotalLen(m.own) > maxLength || kernel.LinearityIn(l.Vector, m.own) != kernel.FixedSlopes {
		return nil
	}
	zero := g.NewState()
	for _, v := range l.Predictor.Variables() {
		if !slices.Contains(fixed, v) && continuous(g, v) && isIntercept(zero, l.Predictor, v) {
			m.intercept = []model.Node{v}
			break
		}
	}
	var spacings []float64
	if l.Family.Survival {
		m.sign = 1
		m.newRows, spacings = survivalRows(l)
	} else {
		m.sign = -1
		m.newRows, spacings = ordinalRows(l)
	}
	if !m.findLines(zero, spacings) {
		return nil
	}
	m.priors = factorsOf(g, m.variables(), f)
	m.normal = !slices.ContainsFunc(m.priors, func(prior *model.Factor) bool {
		return prior.Role != model.Prior || prior.Kind != graph.KindNormal && prior.Kind != graph.KindFlat ||
			slices.ContainsFunc(prior.Parents(), func(v model.Node) bool { return slices.Contains(m.variables(), v) })
	})
	m.spread = newSpread(g, m, free)
	m.stretch = newStretch(g, m, zero, fixed)
	return m
}

// variables returns those of the kernel's point, in its order.
func (m *match) variables() []model.Node { return slices.Concat(m.own, m.intercept) }

// continuous reports whether a variable can move along any line.
func continuous(g *model.Graph, v model.Node) bool {
	return g.Prior(v).Domain == model.Reals || g.Prior(v).Domain == model.Increasing
}

// isIntercept reports whether v is a scalar that is added to every element of the predictor.
func isIntercept(zero *model.State, predictor, v model.Node) bool {
	if v.Len() > 1 || kernel.LinearityIn(predictor, []model.Node{v}) != kernel.FixedSlopes {
		return false
	}
	_, slopes := zero.Slope(nil, nil, predictor, v, 0)
	return len(slopes) == predictor.Len() && slices.Min(slopes) == 1 && slices.Max(slopes) == 1
}

// factorsOf returns the factors that involve some variables, apart from one.
func factorsOf(g *model.Graph, variables []model.Node, but *model.Factor) []*model.Factor {
	return slices.DeleteFunc(kernel.FactorsOf(g, variables), func(f *model.Factor) bool { return f == but })
}
