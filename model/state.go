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

// LogDensity returns the log of the joint density of the variables and the
// data. It is NaN where a parameter is outside its range.
func (s *State) LogDensity() float64 {
	sum := 0.0
	for _, f := range s.graph.factors {
		sum += s.FactorLogDensity(f)
	}
	return sum
}

// FactorLogDensity returns one factor's term of [State.LogDensity].
func (s *State) FactorLogDensity(f *Factor) float64 {
	s.freshen(f)
	x := s.cells[f.value].values
	if f.Kind == KindNormal {
		return normalLogDensity(x, s.cells[f.params[0]].values, s.cells[f.params[1]].values, f.Count)
	}
	sum := 0.0
	for i := range x {
		sum += f.distribution.LogDensity(x[i], s.paramsAt(f, i))
	}
	return sum
}

// normalLogDensity is −Σ zᵢ²/2 − Σ log sdᵢ − count log √(2π), with zᵢ = (xᵢ − meanᵢ) / sdᵢ.
// Normal factors are the long ones, so it spares most of the logarithms.
func normalLogDensity(x, mean, sd []float64, count int) float64 {
	squares := 0.0
	for i := range x {
		z := (x[i] - at(mean, i)) / at(sd, i)
		squares += z * z
	}
	logScales, product := 0.0, 1.0
	for _, scale := range sd {
		if !(scale > 0 && finite(scale)) {
			return math.NaN()
		}
		next := product * scale
		if next < 1e-150 || next > 1e150 {
			logScales, next = logScales+math.Log(product), scale
		}
		product = next
	}
	logScales += math.Log(product)
	if len(sd) == 1 {
		logScales *= float64(count)
	}
	return -squares/2 - logScales - float64(count)*math.Log(2*math.Pi)/2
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
