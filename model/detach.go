package model

// Detach returns a graph of just some factors, in which each of the given nodes is replaced by a new variable without
// a prior. A kernel can so evaluate and differentiate a likelihood as a function of its linear predictor.
//
// The new graph has all the variables of g, and then the new ones, which Detach also returns.
func (g *Graph) Detach(factors []*Factor, nodes []Node) (detached *Graph, variables []Node) {
	r := rewriter{Builder: Builder{variables: g.Variables()}, replaced: map[Node]Node{}}
	for _, n := range nodes {
		r.replaced[n] = r.leaf("", n.shape)
	}
	for _, f := range factors {
		r.addFactor(f.Value, r.family(f), f.Count)
	}
	for _, v := range r.variables {
		r.declarations = append(r.declarations, declaration{value: v})
	}
	detached = r.graph()
	return detached, detached.Variables()[len(g.variables):]
}
