package model

import (
	"maps"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
)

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
	sums := s.graph.soleSums(ids)
	g.layOut(ids, sums)
	for _, id := range ids {
		if s.graph.nodes[id].backward != nil {
			g.nodes = append(g.nodes, g.newStep(id, sums))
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

// soleSums finds those of the nodes that are used only as a term of one sum of their own size, and returns the id of
// that sum for each. Their adjoints equal the sum's, so all the terms of a linear predictor can share one vector. Only
// operations whose backward functions leave the adjoint as it is may do so.
func (g *Graph) soleSums(ids []int) map[int]int {
	uses, sums := map[int]int{}, map[int]int{}
	for _, f := range g.factors {
		for _, operand := range f.operands {
			uses[operand]++
		}
	}
	for _, id := range ids {
		n := &g.nodes[id]
		for k, operand := range n.operands {
			uses[operand]++
			added := n.op == graph.OpAdd || n.op == graph.OpSub && k == 0
			if added && g.nodes[operand].size == n.size && slices.Contains(keepAdjoint, g.nodes[operand].op) {
				sums[operand] = id
			}
		}
	}
	maps.DeleteFunc(sums, func(term, _ int) bool { return uses[term] > 1 })
	return sums
}

// keepAdjoint lists operations whose backward functions do not overwrite the adjoint.
var keepAdjoint = []Op{graph.OpAdd, graph.OpSub, graph.OpMul, graph.OpExp, graph.OpIndex, graph.OpMatVec}

// layOut gives each of the nodes its adjoint, which is a part of the buffer or that of its sole sum.
func (g *Gradient) layOut(ids []int, sums map[int]int) {
	nodes, size := g.state.graph.nodes, 0
	for _, id := range ids {
		if _, shared := sums[id]; !shared {
			size += nodes[id].size
		}
	}
	g.buffer = make([]float64, size)
	rest := g.buffer
	for _, id := range slices.Backward(ids) {
		if sum, shared := sums[id]; shared {
			g.adjoints[id] = g.adjoints[sum]
		} else {
			g.adjoints[id], rest = rest[:nodes[id].size], rest[nodes[id].size:]
		}
	}
}

func (g *Gradient) newStep(id int, sums map[int]int) nodeStep {
	nodes, c := g.state.graph.nodes, &g.state.cells[id]
	n := &nodes[id]
	step := nodeStep{frame: c.frame, cell: c, forward: n.forward, backward: n.backward}
	step.adjoint, step.grads = g.adjoints[id], gather(g.adjoints, n.operands)
	for k, operand := range n.operands {
		if _, shared := sums[operand]; shared {
			step.grads[k] = nil
		}
		isStep := g.adjoints[operand] != nil && nodes[operand].backward != nil
		if !isStep && nodes[operand].forward != nil {
			step.others = append(step.others, operand)
		}
	}
	return step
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
