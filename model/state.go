package model

import (
	"math"
	"math/rand/v2"
)

// A State holds a value for every variable of a graph, and computes the other
// nodes when they are needed. Once each method has been used it allocates no more.
//
// A State is not safe for concurrent use. Its methods panic on a node from
// another graph.
type State struct {
	graph  *Graph
	cells  []cell // by node id
	params []float64
	merged elements
}

// A cell is one node's part of a state.
type cell struct {
	values []float64
	stale  bool

	// The rest serves changes to a single element.
	reached    elements
	previous   []float64 // the reached elements as they were before the change
	slopes     []float64 // zero outside the reached elements
	increments int       // changes added to a reduction since it was last computed whole
}

// NewState returns a state in which every variable is zero.
func (g *Graph) NewState() *State {
	s := &State{graph: g, cells: make([]cell, len(g.nodes))}
	for id, n := range g.nodes {
		c := &s.cells[id]
		if c.values = n.values; n.op != OpConst {
			c.values, c.stale = make([]float64, n.size), n.op != OpVariable
		}
	}
	return s
}

// Values returns the node's elements. Do not modify them. They are valid until the state next changes.
func (s *State) Values(n Node) []float64 { return s.fresh(s.graph.id(n)) }

// Value returns element i of the node. A scalar gives its value for any i.
func (s *State) Value(n Node, i int) float64 { return at(s.Values(n), i) }

// Set copies values, of which there must be v.Len(), into the variable v.
func (s *State) Set(v Node, values ...float64) {
	if len(values) != v.size {
		panic("model: Set needs one value for each element")
	}
	variable := s.graph.variable(v)
	copy(s.cells[variable.id].values, values)
	s.expire(variable.reach)
}

func (s *State) expire(ids []int) {
	for _, id := range ids {
		s.cells[id].stale = true
	}
}

func (s *State) fresh(id int) []float64 {
	c := &s.cells[id]
	if c.stale {
		n := &s.graph.nodes[id]
		n.evaluate(c.values, s.fresh(n.first), s.fresh(n.last))
		c.stale, c.increments = false, 0
	}
	return c.values
}

// Support returns the bounds of element i of the factor's value, given its parameters.
func (s *State) Support(f *Factor, i int) (lower, upper float64) {
	s.freshen(f)
	return f.distribution.Support(s.paramsAt(f, i))
}

// Draw simulates element i of the factor's value, given its parameters, and
// leaves the state as it is. It returns NaN for a family that cannot be drawn
// from, such as an improper one.
func (s *State) Draw(rng *rand.Rand, f *Factor, i int) float64 {
	simulator, ok := f.distribution.(Simulator)
	if !ok {
		return math.NaN()
	}
	s.freshen(f)
	return simulator.Rand(rng, s.paramsAt(f, i))
}

func (s *State) freshen(f *Factor) {
	for _, id := range f.params {
		s.fresh(id)
	}
}

func (s *State) paramsAt(f *Factor, i int) []float64 {
	s.params = s.params[:0]
	for _, id := range f.params {
		s.params = append(s.params, at(s.cells[id].values, i))
	}
	return s.params
}
