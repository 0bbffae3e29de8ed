package multilevel

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/slice"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/model"
)

// A global is a positive scalar τ behind the scales of several terms, as in set_scale ~ HalfCauchy(τ).
//
// Given those scales, τ can hardly move. But most of them may be too small for the data to notice. So this move
// multiplies τ, the small scales and their coefficients all by one number. Which count as small is drawn at random
// first, and the chance of that choice is part of the density, so the move is an ordinary one on a larger space.
type global struct {
	variable  model.Node
	items     []item
	followers []model.Node    // the variables of the items
	priors    []*model.Factor // all that depend on τ or a follower
}

// An item is some coefficients with one sd, which follow τ or stay as a whole.
type item struct {
	coefficients int     // the variable's place among the followers
	elements     []int32 // in that variable
	scale        int     // the place among the followers of their own scale, or −1 if τ is a factor of their sd
	element      int
	squares      float64 // the sum of the squares of their columns
}

// findGlobals looks among the kernel's scales and the horseshoe's.
func (p *problem) findGlobals(r *reader) {
	const leastTerms = 2
	for _, v := range slices.Concat(p.scales, p.shared) {
		if v.Len() > 1 || !kernel.NonNegative(p.graph, v) || p.isNoise(v) || !p.isScale(v) {
			continue
		}
		g := &global{variable: v}
		for _, t := range p.terms {
			p.addTerm(g, t)
		}
		inOneBlock := func(m scaleMove) bool { return m.variable == v && m.block >= 0 }
		if len(g.items) < leastTerms || slices.ContainsFunc(p.moves, inOneBlock) {
			continue
		}
		p.addShrunk(g, r)
		for _, moved := range append([]model.Node{v}, g.followers...) {
			for _, f := range append(p.graph.Children(moved), p.graph.Prior(moved)) {
				if f != p.likelihood.Factor && !slices.Contains(g.priors, f) {
					g.priors = append(g.priors, f)
				}
			}
		}
		p.globals = append(p.globals, g)
	}
}

// follower returns the place of a variable among the followers, after adding it if need be.
func (g *global) follower(v model.Node) int {
	if !slices.Contains(g.followers, v) {
		g.followers = append(g.followers, v)
	}
	return slices.Index(g.followers, v)
}

// addTerm adds an item for a term if τ is behind its sd.
func (p *problem) addTerm(g *global, t *term) {
	if t.prior.Kind != graph.KindNormal || !kernel.IsZero(t.prior.Params[0]) {
		return
	}
	it := item{elements: t.levels, scale: -1}
	if !t.prior.Params[1].DependsOn(g.variable) {
		if len(t.scales) != 1 {
			return
		}
		own := p.coordinates[t.scales[0]]
		if !slices.Contains(p.graph.Prior(own.variable).Parents(), g.variable) {
			return
		}
		it.scale, it.element = g.follower(own.variable), own.element
		if slices.ContainsFunc(g.items, func(o item) bool { return o.scale == it.scale && o.element == it.element }) {
			it.scale = -1
		}
	}
	it.coefficients, it.squares = g.follower(t.prior.Value), float64(p.rows.Count)
	if values := t.columns[0].values; values != nil {
		it.squares = vec.Dot(values, values)
	}
	g.items = append(g.items, it)
}

// addShrunk adds an item for each of the horseshoe's coefficients, which would otherwise hold τ in place.
func (p *problem) addShrunk(g *global, r *reader) {
	for _, v := range p.coefficients {
		if !p.isShrunk(v) || !p.graph.Prior(v).Params[1].DependsOn(g.variable) || p.hasScales(v) {
			continue
		}
		for j := range v.Len() {
			_, slopes := r.entries(v, j)
			g.items = append(g.items, item{g.follower(v), []int32{int32(j)}, -1, 0, vec.Dot(slopes, slopes)})
		}
	}
}

// A globalMove is one chain's instance of a global.
type globalMove struct {
	*global
	sampler slice.Quantile

	small          []bool      // by item
	starts, values [][]float64 // by follower
	signals        []float64   // by item
}

func newGlobalMove(g *global) *globalMove {
	m := &globalMove{global: g, small: make([]bool, len(g.items)), signals: make([]float64, len(g.items))}
	for _, v := range g.followers {
		m.starts, m.values = append(m.starts, make([]float64, v.Len())), append(m.values, make([]float64, v.Len()))
	}
	return m
}

// measure sets each item's signal: the expected sum of squares that it adds to η, times a row's information.
// An item is chosen as small with the probability 1/(1 + signal).
func (m *globalMove) measure(c *stepper, information float64) {
	variable, sds := -1, []float64(nil)
	for k, it := range m.items {
		if it.coefficients != variable {
			variable, sds = it.coefficients, c.state.Values(c.graph.Prior(m.followers[it.coefficients]).Params[1])
		}
		sd := kernel.At(sds, int(it.elements[0]))
		m.signals[k] = sd * sd * it.squares * information
	}
}

// multiply sets the small items in the state to their starting values times a ratio, and returns how many numbers
// they have.
func (m *globalMove) multiply(state *model.State, ratio float64) (count int) {
	for k, it := range m.items {
		if !m.small[k] {
			continue
		}
		count += len(it.elements)
		for _, i := range it.elements {
			m.values[it.coefficients][i] = ratio * m.starts[it.coefficients][i]
		}
		if it.scale >= 0 {
			count++
			m.values[it.scale][it.element] = ratio * m.starts[it.scale][it.element]
		}
	}
	for k, v := range m.followers {
		state.Set(v, m.values[k]...)
	}
	return count
}

// step needs the state to have the chain's coefficients, and leaves the new ones in the state alone.
func (m *globalMove) step(c *stepper) error {
	state, sigma := c.state, c.sigma(c.state)
	information := 1 / (sigma * sigma)
	if !c.likelihood.Family.Robust {
		information *= vec.Sum(c.precisions) / float64(c.rows.Count)
	}
	m.measure(c, information)
	for k, signal := range m.signals {
		m.small[k] = c.rng.Float64()*(1+signal) < 1
	}
	for k, v := range m.followers {
		copy(m.starts[k], state.Values(v))
		copy(m.values[k], m.starts[k])
	}
	// η is linear in the ratio, and the graph gives its slope.
	slope := c.other
	m.multiply(state, 2)
	c.readPredictor(slope, state)
	vec.Sub(slope, slope, c.eta)

	tau := state.Value(m.variable, 0)
	start := math.Log(tau)
	logDensity := func(u float64) float64 {
		ratio := math.Exp(u - start)
		state.Set(m.variable, ratio*tau)
		sum := (u - start) * float64(1+m.multiply(state, ratio))
		for _, f := range m.priors {
			sum += state.FactorLogDensity(f)
		}
		m.measure(c, information)
		copy(c.trialEta, c.eta)
		vec.Axpy(c.trialEta, ratio-1, slope)
		return sum + m.logChoice() + c.at(state, c.trialEta)
	}
	if _, _, err := m.sampler.Step(c.rng, start, logDensity(start), logDensity); err != nil {
		return kernel.CannotSample(m.variable, 0, err)
	}
	c.eta, c.trialEta = c.trialEta, c.eta
	return nil
}

// logChoice returns the log probability of choosing just the small items, given their signals.
func (m *globalMove) logChoice() float64 {
	logs := num.NewLogSum()
	for k, signal := range m.signals {
		if m.small[k] {
			logs.Add(1 + signal)
		} else {
			logs.Add(1 + 1/signal)
		}
	}
	return -logs.Value()
}
