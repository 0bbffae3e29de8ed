package model

import (
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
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

// A Gradient differentiates a state's log density with respect to some
// variables, by one pass backward through the graph.
type Gradient struct {
	state    *State
	factors  []factorStep
	nodes    []nodeStep  // in the order of evaluation
	adjoints [][]float64 // by node id: the derivatives of the log density with respect to the node's elements
	buffer   []float64   // holds all the adjoints
	results  [][]float64 // the adjoints of the variables
}

type factorStep struct {
	*Factor
	grads [][]float64 // by operand
}

type nodeStep struct {
	frame             // the state's, with the adjoints set
	cell              *cell
	others            []int // the computed operands that are not themselves steps
	forward, backward func(*frame)
}

// NewGradient prepares to differentiate with respect to the variables.
func (s *State) NewGradient(variables ...Node) *Gradient {
	g := &Gradient{state: s, adjoints: make([][]float64, len(s.cells))}
	var ids []int
	for _, v := range variables {
		ids = append(ids, s.graph.variable(v).inDensity...)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	g.buffer = slices.Concat(gather(s.values, ids)...)
	rest := g.buffer
	for _, id := range ids {
		n, f := s.graph.nodes[id], s.cells[id].frame
		g.adjoints[id], rest = rest[:n.size], rest[n.size:]
		if n.backward != nil {
			f.adjoint, f.grads = g.adjoints[id], gather(g.adjoints, n.operands)
			others := slices.DeleteFunc(slices.Clone(n.operands), func(id int) bool {
				operand := &s.graph.nodes[id]
				return operand.forward == nil || g.adjoints[id] != nil && operand.backward != nil
			})
			g.nodes = append(g.nodes, nodeStep{f, &s.cells[id], others, n.forward, n.backward})
		}
	}
	for _, v := range variables {
		g.results = append(g.results, g.adjoints[s.graph.id(v)])
	}
	for _, f := range s.graph.factors {
		if slices.ContainsFunc(f.operands, func(id int) bool { return g.adjoints[id] != nil }) {
			g.factors = append(g.factors, factorStep{f, gather(g.adjoints, f.operands)})
		}
	}
	return g
}

// gather returns the entries of byID that have the given ids.
func gather(byID [][]float64, ids []int) (entries [][]float64) {
	for _, id := range ids {
		entries = append(entries, byID[id])
	}
	return entries
}

// forward computes the nodes that depend on the variables. Taking them in order costs less than finding those that are
// stale.
func (g *Gradient) forward() {
	for k := range g.nodes {
		step := &g.nodes[k]
		g.state.refresh(step.others)
		step.forward(&step.frame)
		step.cell.settle()
	}
}

// Eval fills dst with the derivatives for the variables' elements, in order, at
// the state's values. It returns the log density of the factors that involve
// the variables. If that is not finite, dst means nothing. Eval does not allocate.
func (g *Gradient) Eval(dst []float64) (logDensity float64) {
	s := g.state
	// backward reads what forward left in the scratch space, such as a tape's registers. That can be out of date even
	// where the values are not, so every node is computed again.
	g.forward()
	clear(g.buffer)
	for _, f := range g.factors {
		logDensity += s.density(f.Factor).total(f.Factor, f.grads)
	}
	if !num.Finite(logDensity) {
		return logDensity
	}
	for k := len(g.nodes) - 1; k >= 0; k-- {
		g.nodes[k].backward(&g.nodes[k].frame)
	}
	for _, result := range g.results {
		dst = dst[copy(dst, result):]
	}
	return logDensity
}
