package model_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/model"
)

// lengths reach a single draw, the plain loop, one block, and a second block of one draw.
var lengths = []int{1, 3, 7, 257}

// A sample is some draws of a univariate family, whose parameters are variables.
type sample struct {
	bench
	source
	family   model.Family
	discrete bool
	x        []float64
	laws     []dist.Univariate // by draw
}

// newSample gives each parameter an element for each draw with the probability vectors.
// Short samples increase. Long ones repeat every 11 draws.
func newSample(s source, c univariateCase, n int, vectors float64) *sample {
	shared := make([]float64, len(c.spans))
	for k, r := range c.spans {
		shared[k] = r.draw(s)
		if s.Float64() < vectors {
			shared[k] = nan
		}
	}
	rows := make([][]float64, min(n, 11)) // the draw, then its parameters
	for i := range rows {
		p := slices.Clone(shared)
		for k, r := range c.spans {
			if math.IsNaN(p[k]) {
				p[k] = r.draw(s)
			}
		}
		rows[i] = append([]float64{c.want(p).Quantile(s.between(0.1, 0.9))}, p...)
	}
	slices.SortFunc(rows, slices.Compare)
	b, columns := &sample{source: s}, make([][]float64, len(shared))
	for i := range n {
		row := rows[i%len(rows)]
		b.x, b.laws = append(b.x, row[0]), append(b.laws, c.want(row[1:]))
		for k := range columns {
			if i == 0 || math.IsNaN(shared[k]) {
				columns[k] = append(columns[k], row[1+k])
			}
		}
	}
	params := make([]node, len(columns))
	for k, column := range columns {
		params[k] = constant(column)
		if !c.spans[k].whole {
			params[k] = b.free(column...)
		}
	}
	b.free(0) // so that there is always a variable
	b.family, b.discrete = c.family(params), dist.IsDiscrete(b.laws[0])
	return b
}

func constant(values []float64) node {
	if len(values) == 1 {
		return model.Const(values[0])
	}
	return model.Const(values)
}

// probability returns P(lower ≤ X ≤ upper) for draw i.
func (b *sample) probability(i int, lower, upper float64) float64 {
	if b.discrete {
		lower = math.Ceil(lower) - 1
	}
	return b.laws[i].CDF(upper) - b.laws[i].CDF(lower)
}

func (b *sample) plain(i int) float64 { return b.laws[i].LogDensity(b.x[i]) }

// A wrapper changes a sample's family, and returns the log density of each draw.
type wrapper func(b *sample) func(i int) float64

func unwrapped(b *sample) func(int) float64 { return b.plain }

func truncate(b *sample) func(int) float64 {
	lower, upper := -inf, inf
	from, to := model.Const(lower), model.Const(upper)
	bound := b.free
	if b.discrete {
		bound = func(x ...float64) node { return constant(x) }
	}
	sides := 1 + b.IntN(3)
	if sides&1 > 0 {
		lower = slices.Min(b.x) - b.between(0.01, 0.1)
		from = bound(lower)
	}
	if sides&2 > 0 {
		upper = slices.Max(b.x) + b.between(0.01, 0.1)
		to = bound(slices.Repeat([]float64{upper}, oneOf(b.source, 1, len(b.x)))...)
	}
	b.family = model.Truncated(b.family, from, to)
	return func(i int) float64 { return b.plain(i) - math.Log(b.probability(i, lower, upper)) }
}

// addComponent returns the other component, and the probability that draw i is of the first.
func (b *sample) addComponent() (other dist.Univariate, share func(i int) float64) {
	centre, rows := b.between(0, 1), oneOf(b.source, 1, len(b.x))
	w := b.uniforms(2*rows, 0.5, 2)
	weights, second := b.free(w...), model.Normal(b.free(centre), 2)
	other = dist.Normal{Location: centre, Scale: 2}
	if b.discrete {
		other, second = dist.PoissonLog{LogMean: centre}, model.PoissonLog(b.free(centre))
	}
	if rows > 1 {
		weights = weights.Reshape(rows, 2)
	}
	b.family = model.Mixture(weights, b.family, second)
	return other, func(i int) float64 { return w[i%rows*2] / (w[i%rows*2] + w[i%rows*2+1]) }
}

func mix(b *sample) func(int) float64 {
	other, share := b.addComponent()
	return func(i int) float64 {
		return math.Log(share(i)*math.Exp(b.plain(i)) + (1-share(i))*math.Exp(other.LogDensity(b.x[i])))
	}
}

func truncateMixture(b *sample) func(int) float64 {
	other, share := b.addComponent()
	upper := slices.Max(b.x) + 0.05
	b.family = model.Truncated(b.family, -inf, upper)
	return func(i int) float64 {
		density := share(i)*math.Exp(b.plain(i)) + (1-share(i))*math.Exp(other.LogDensity(b.x[i]))
		return math.Log(density / (share(i)*b.laws[i].CDF(upper) + (1-share(i))*other.CDF(upper)))
	}
}

func weigh(inner wrapper) wrapper {
	return func(b *sample) func(int) float64 {
		want, weights := inner(b), b.uniforms(len(b.x), 0, 3)
		weights[len(weights)/2] *= float64(b.IntN(2))
		b.family = model.Weighted(b.family, weights)
		return func(i int) float64 { return weights[i] * want(i) }
	}
}

func order(b *sample) func(int) float64 {
	b.family = model.Ordered(b.family)
	return b.plain
}

// A use declares a sample's draws, and returns the log density that they should have.
type use func(b *sample, each func(int) float64) float64

func sumOver(n int, each func(int) float64) (sum float64) {
	for i := range n {
		sum += each(i)
	}
	return sum
}

func asPrior(b *sample, each func(int) float64) float64 {
	b.holding(b.Vec("x", len(b.x), b.family), b.x...)
	return sumOver(len(b.x), each)
}

func asData(b *sample, each func(int) float64) float64 {
	b.Observe("x", b.x, b.family)
	return sumOver(len(b.x), each)
}

func asNode(b *sample, each func(int) float64) float64 {
	x, weights := model.Const(b.x), b.uniforms(len(b.x), -1, 1)
	if !b.discrete {
		x = b.free(b.x...).Flatten()
	}
	b.AddLogDensity("x", b.family.LogDensity(x).Mul(model.Const(weights)))
	return sumOver(len(b.x), func(i int) float64 { return weights[i] * each(i) })
}

func asCensored(b *sample, each func(int) float64) float64 {
	lower, upper, first := slices.Clone(b.x), slices.Clone(b.x), b.IntN(4)
	for i := range b.x {
		switch (first + i) % 4 {
		case 0:
			lower[i] = -inf
		case 1:
			upper[i] = inf
		case 2:
			upper[i]++
		}
	}
	b.ObserveCensored("x", lower, upper, b.family)
	return sumOver(len(b.x), func(i int) float64 {
		if lower[i] == upper[i] {
			return each(i)
		}
		return math.Log(b.probability(i, lower[i], upper[i]))
	})
}

var arrangements = []struct {
	name    string
	kind    model.Kind // of the last factor, unless it is the family's own
	wrap    wrapper
	use     use
	longest int
}{
	{"prior", "", unwrapped, asPrior, 257},
	{"data", "", unwrapped, asData, 257},
	{"node", graph.KindLogDensity, unwrapped, asNode, 257},
	{"truncated", graph.KindTruncated, truncate, asPrior, 257},
	{"truncated node", graph.KindLogDensity, truncate, asNode, 7},
	{"censored", graph.KindCensored, unwrapped, asCensored, 7},
	{"mixture", graph.KindMixture, mix, asPrior, 257},
	{"mixture node", graph.KindLogDensity, mix, asNode, 7},
	{"truncated mixture", graph.KindTruncated, truncateMixture, asPrior, 3},
	{"weighted", graph.KindWeighted, weigh(unwrapped), asData, 257},
	{"weighted mixture node", graph.KindLogDensity, weigh(mix), asNode, 7},
	{"zero-inflated", "ZeroInflated", addZeros(false), asData, 7},
	{"hurdle", "Hurdle", addZeros(true), asData, 257},
	{"weighted hurdle", graph.KindWeighted, weigh(addZeros(true)), asData, 7},
	{"ordered", graph.KindOrdered, order, asPrior, 7},
}

func TestUnivariateDensitiesAndGradients(t *testing.T) {
	for k, c := range univariateCases {
		s := newSource(k)
		for _, a := range arrangements {
			for _, n := range lengths {
				for _, vectors := range []float64{0, 0.5, 1} {
					if n > a.longest || n == 1 && vectors > 0 || n > 7 && vectors == 0.5 {
						continue
					}
					b := newSample(s, c, n, vectors)
					if b.discrete && a.kind == graph.KindOrdered {
						continue
					}
					t.Run(fmt.Sprintf("%s/%s/%d/%v", c.kind, a.name, n, vectors), func(t *testing.T) {
						want := a.use(b, a.wrap(b))
						g, state := b.start(t)
						factors := g.Factors()
						require.Equal(t, cmp.Or(a.kind, c.kind), factors[len(factors)-1].Kind)
						require.InDelta(t, want, state.LogDensity(), 1e-9*float64(n))
						checkGradient(t, s, g, state)
					})
				}
			}
		}
	}
}

func TestOneDrawMeetsManyParameters(t *testing.T) {
	s := newSource(0)
	for _, n := range lengths[1:] {
		var b bench
		means := s.uniforms(n, -1, 1)
		b.AddLogDensity("term", model.StudentT(b.free(3), b.free(means...), b.free(2)).LogDensity(b.free(0.4)).Sin())
		g, state := b.start(t)
		want := sumOver(n, func(i int) float64 {
			return math.Sin(dist.StudentT{DF: 3, Location: means[i], Scale: 2}.LogDensity(0.4))
		})
		require.InDelta(t, want, state.LogDensity(), 1e-10)
		checkGradient(t, s, g, state)
	}
}

func TestOtherDensitiesAndGradients(t *testing.T) {
	for k, c := range otherCases {
		s := newSource(k)
		for _, n := range []int{1, 7, 40} {
			for _, rows := range []int{0, n} {
				if n > 1 && c.square {
					continue
				}
				t.Run(fmt.Sprintf("%s/%d/%d/factor", c.name, n, rows), func(t *testing.T) {
					c.check(t, s, n, rows, false)
				})
				t.Run(fmt.Sprintf("%s/%d/%d/node", c.name, n, rows), func(t *testing.T) {
					c.check(t, s, n, rows, true)
				})
			}
		}
	}
}

// check takes gradients in a Space, which keeps each variable in its domain.
func (c otherCase) check(t *testing.T, s source, n, rows int, throughNode bool) {
	var m model.Builder
	family, params := c.declare(&m, rows)
	width, prior := max(1, c.width), family
	if throughNode && c.draws == nil {
		prior = c.within(params)
	}
	var x node
	switch {
	case c.draws != nil:
		var data []float64
		for range n {
			data = append(data, oneOf(s, c.draws...)...)
		}
		x = model.Const(data)
		if c.width > 0 {
			x = x.Reshape(n, width)
		}
		if !throughNode {
			m.Observe("x", data, family)
		}
	case c.square:
		x = m.Mat("x", 4, 4, prior)
	case c.width > 0:
		x = m.Mat("x", n, width, prior)
	default:
		x = m.Vec("x", n, prior)
	}
	if throughNode {
		m.AddLogDensity("term", family.LogDensity(x).Times(0.7))
	}
	for k, param := range append(params, x) {
		m.Derive(fmt.Sprint("kept", k), param)
	}
	g := build(t, &m)
	state, factor := g.NewState(), g.Factors()[len(g.Factors())-1]
	position, u := scatter(t, s, g, state, g.Variables()...)
	want := sumOver(n, func(i int) float64 {
		p := make([][]float64, len(params))
		for k, param := range params {
			p[k] = state.Values(param)
			if rows > 1 && len(p[k])%rows == 0 {
				p[k] = p[k][i*len(p[k])/rows:][:len(p[k])/rows]
			}
		}
		return c.want(state.Values(x)[i*width:][:width], p)
	})
	if throughNode {
		want *= 0.7
	} else {
		require.Equal(t, c.kind, factor.Kind)
	}
	requireNear(t, []float64{want}, []float64{state.FactorLogDensity(factor)}, 1e-10)
	checkPositionGradient(t, s, position, u)
}

func TestEveryKindHasACase(t *testing.T) {
	var covered []string
	for _, c := range univariateCases {
		covered = append(covered, string(c.kind))
	}
	for _, c := range otherCases {
		covered = append(covered, string(c.kind))
	}
	for _, a := range arrangements {
		covered = append(covered, string(a.kind))
	}
	covered = append(covered, "RandomWalk", "Autoregression", "ICAR", "SumToZero") // in structuredCases
	for _, kind := range declared(t, "Kind") {
		assert.True(t, slices.Contains(covered, kind), "%s has no test case", kind)
	}
}
