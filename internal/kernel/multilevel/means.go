package multilevel

import (
	"maps"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/model"
)

// A coefficient's prior mean may be linear in other coefficients, as in u ~ Normal(μ, sd). The kernel then works on the
// deviation u − μ, whose prior has the mean 0, and μ has a column of its own: the sum of those of u. The map from the
// deviations to the graph's variables is triangular with a unit diagonal, so its Jacobian is 1.

// maxDepth bounds the chain of means above a coefficient. A longer one is a time series, whose columns would be dense.
const maxDepth = 4

// hasUnknownMean reports whether a prior is Normal or MultivariateNormal with a mean that is not constant.
func hasUnknownMean(prior *model.Factor) bool {
	return (prior.Kind == graph.KindNormal || prior.Kind == graph.KindMultivariateNormal) &&
		!kernel.IsConstant(prior.Params[0])
}

// findMeans adds the variables behind the coefficients' means, and puts each before those that depend on it. It
// reports whether they are all free coefficients too, which appear only in the predictor and linearly in those means.
func (m *match) findMeans(free []model.Node) bool {
	for generation, depth := m.coefficients, 0; len(generation) > 0; depth++ {
		var parents []model.Node
		for _, v := range generation {
			if prior := m.graph.Prior(v); hasUnknownMean(prior) {
				own := prior.Params[0].Variables()
				if depth == maxDepth || !all(own, among(free)) || !all(own, m.hasGaussianPrior) ||
					kernel.LinearityIn(prior.Params[0], own) != kernel.FixedSlopes {
					return false
				}
				parents = append(parents, own...)
			}
		}
		generation = m.inOrder(parents)
		m.coefficients = m.inOrder(slices.Concat(m.coefficients, generation))
	}
	return all(m.coefficients, func(v model.Node) bool {
		return m.likelihood.OnlyInPredictor(v) && all(m.graph.Children(v), func(f *model.Factor) bool {
			return f == m.likelihood.Factor ||
				f.Role == model.Prior && slices.Contains(m.coefficients, f.Value) && !f.Params[1].DependsOn(v)
		})
	})
}

// inOrder returns some variables in the graph's order, in which parents come first, and each once.
func (m *match) inOrder(variables []model.Node) []model.Node {
	wanted := map[model.Node]bool{}
	for _, v := range variables {
		wanted[v] = true
	}
	return slices.DeleteFunc(m.graph.Variables(), func(v model.Node) bool { return !wanted[v] })
}

// entries returns the rows that an element of v reaches and its slope in each, until the next call. The deviations
// of the coefficients whose means it is in are held fixed, so it also reaches their rows.
func (r *reader) entries(v model.Node, element int) (rows []int32, slopes []float64) {
	if all(r.graph.Children(v), func(f *model.Factor) bool { return f.Role != model.Prior }) {
		return r.direct(v, element)
	}
	sums := map[int32]float64{}
	r.addEntries(sums, v, element, 1)
	rows = slices.Sorted(maps.Keys(sums))
	for _, row := range rows {
		slopes = append(slopes, sums[row])
	}
	return rows, slopes
}

// addEntries adds a multiple of an element's column to the sums for the rows, by the chain rule.
func (r *reader) addEntries(sums map[int32]float64, v model.Node, element int, multiple float64) {
	rows, slopes := r.direct(v, element)
	for k, row := range rows {
		sums[row] += multiple * slopes[k]
	}
	for _, f := range r.graph.Children(v) {
		if f.Role != model.Prior {
			continue
		}
		mean := f.Params[0]
		positions, slopes := r.zero.Slope(nil, nil, mean, v, element)
		for k, position := range positions {
			for i := int(position); i < f.Value.Len() && slopes[k] != 0; i += mean.Len() {
				r.addEntries(sums, f.Value, i, multiple*slopes[k])
			}
		}
	}
}

// addMeans adds a multiple of the state's prior means to the values of coefficient k, if those means are unknown.
func (c *stepper) addMeans(dst []float64, k int, multiple float64) {
	if c.deviates[k] {
		means := c.state.Values(c.graph.Prior(c.coefficients[k]).Params[0])
		for i := range dst {
			dst[i] += multiple * means[i%len(means)]
		}
	}
}

// load reads the coefficients from the graph's state.
func (c *stepper) load() {
	for k, v := range c.coefficients {
		copy(c.values[k], c.state.Values(v))
		c.addMeans(c.values[k], k, -1)
	}
}

// store writes the coefficients to the graph's state. Those with unknown means follow any change in an earlier one.
func (c *stepper) store() {
	changed := false
	for k, v := range c.coefficients {
		changed = changed || c.unstored[k]
		if c.unstored[k] || changed && c.deviates[k] {
			c.shifted = append(c.shifted[:0], c.values[k]...)
			c.addMeans(c.shifted, k, 1)
			c.state.Set(v, c.shifted...)
			c.unstored[k] = false
		}
	}
}
