package model

import (
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/persist"
)

// A State holds a value for every variable of a graph. Each chain has its own. The values of the other nodes are
// computed when they are needed, and kept until a variable that they depend on changes. A method allocates only the
// first time that it is used.
//
// A State is not safe for concurrent use. Its methods panic on a node or factor
// from another graph.
type State struct {
	graph     *Graph
	values    [][]float64         // by node id: the value in each cell
	cells     []cell              // by node id
	densities []*densityEvaluator // by factor; each is made on first use
	tangent   frame               // scratch space for Slope
}

// A cell is one node's part of a state.
type cell struct {
	frame
	stale    bool // the value must be computed again before it is read
	adjusted bool // the value was given or changed in place, so computing it afresh may change its last bits

	// The remaining fields serve changes to a single element; see element.go.
	reached    elementSet // the elements that the change can affect
	previous   []float64  // the reached elements as they were before the change
	slopes     []float64  // for Slope; zero outside the reached elements
	increments int        // the number of changes added to a sum since it was last computed whole
}

// settle records that the value has just been computed whole.
func (c *cell) settle() { c.stale, c.adjusted, c.increments = false, false, 0 }

// NewState returns a state in which every variable is zero.
func (g *Graph) NewState() *State {
	s := &State{graph: g, cells: make([]cell, len(g.nodes)), densities: make([]*densityEvaluator, len(g.all))}
	for id, n := range g.nodes {
		s.cells[id] = cell{frame: n.newFrame(gather(s.values, n.operands)), stale: n.forward != nil}
		s.cells[id].reached.size = n.size
		s.values = append(s.values, s.cells[id].value)
	}
	return s
}

// Values returns the node's elements. Do not modify them. They are valid until the state next changes.
func (s *State) Values(n Node) []float64 { return s.current(s.graph.id(n)) }

// Value returns element i of the node. A scalar gives its value for any i.
func (s *State) Value(n Node, i int) float64 { return at(s.Values(n), i) }

// Set copies values, of which there must be v.Len(), into the variable v.
func (s *State) Set(v Node, values ...float64) {
	if len(values) != v.size {
		panic("model: Set needs one value for each element")
	}
	variable := s.graph.variable(v)
	copy(s.values[variable.id], values)
	s.expire(variable.descendants)
}

// SetComputed gives the state the values of a node that is computed from variables, when the caller has them already.
// A kernel that keeps a linear predictor up to date can so spare the log density a pass over a large matrix. The values
// must be those that the state would compute, but for rounding. They hold until one of the node's variables is set.
func (s *State) SetComputed(n Node, values []float64) {
	c := &s.cells[s.graph.id(n)]
	if n.forward == nil || len(values) != n.size {
		panic("model: SetComputed needs a computed node, and one value for each element")
	}
	if c.stale {
		copy(c.value, values)
		c.stale, c.adjusted, c.increments = false, true, 0
	}
}

func (s *State) expire(ids []int) {
	for _, id := range ids {
		s.cells[id].stale = true
	}
}

// current returns a node's values, computing them first if they are stale.
func (s *State) current(id int) []float64 {
	c := &s.cells[id]
	if c.stale {
		n := &s.graph.nodes[id]
		s.refresh(n.operands)
		n.forward(&c.frame)
		c.settle()
	}
	return c.value
}

func (s *State) refresh(ids []int) {
	for _, id := range ids {
		if s.cells[id].stale {
			s.current(id)
		}
	}
}

// density returns a factor's evaluator, with its operands up to date.
func (s *State) density(f *Factor) *densityEvaluator {
	if f.index >= len(s.densities) || s.graph.all[f.index] != f {
		panic("model: the factor is not part of this graph")
	}
	if s.densities[f.index] == nil {
		s.densities[f.index] = f.family.newEvaluator(gather(s.values, f.operands), f.draws)
	}
	s.refresh(f.operands)
	return s.densities[f.index]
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
func (s *State) FactorLogDensity(f *Factor) float64 { return s.density(f).total(f, nil) }

// LogDensities fills dst with the log density of each of the factor's draws.
func (s *State) LogDensities(dst []float64, f *Factor) { s.density(f).run(dst, nil, nil) }

// Support returns the bounds of element i of the factor's value, given its
// parameters and, in an increasing vector, its neighbours.
func (s *State) Support(f *Factor, i int) (lower, upper float64) {
	lower, upper = at(s.current(f.lower), i), at(s.current(f.upper), i)
	if x := s.values[f.operands[0]]; f.Domain == Increasing {
		if i > 0 {
			lower = max(lower, x[i-1])
		}
		if i+1 < len(x) {
			upper = min(upper, x[i+1])
		}
	}
	return lower, upper
}

// Persist saves or restores the state through a sampler.Archive. It includes any computed node that would not come
// out the same to its last bit, such as a sum that was updated by differences. The others are computed again.
func (s *State) Persist(a *persist.Archive) {
	for id := range s.cells {
		n, c := &s.graph.nodes[id], &s.cells[id]
		if n.op == graph.OpConst {
			continue
		}
		a.Bool(&c.stale, &c.adjusted)
		switch {
		case c.stale:
		case c.adjusted || n.forward == nil:
			a.Int(&c.increments)
			a.Floats(c.value)
		case a.Restoring():
			c.stale = true
			s.current(id)
		}
	}
	s.persistFailures(a)
}

// StateSize returns roughly the bytes that a [State] of the graph takes.
func (g *Graph) StateSize() (bytes int64) {
	for _, n := range g.nodes {
		if n.op != graph.OpConst {
			bytes += 8 * int64(n.size+len(n.scratch))
		}
	}
	return bytes
}
