package model

import "slices"

// A Graph is a checked model. It is immutable, and safe for concurrent use.
type Graph struct {
	nodes      []vertex // operands come before the nodes that use them
	ids        map[Node]int
	variables  []variable // by ordinal
	factors    []*Factor
	quantities []Quantity
}

// A vertex is a node with its links resolved to places in Graph.nodes.
type vertex struct {
	Node
	first, last int       // its operands; the same when it has one
	selectors   [][]int32 // OpIndex: for each element of the operand, the elements that select it
}

// A variable holds what a change to one can reach.
type variable struct {
	id       int
	prior    *Factor
	children []*Factor
	factors  []*Factor // the prior and the children
	reach    []int     // the nodes computed from it, in order
	feeds    []int     // those of them that some factor is computed from
}

// A Factor is one term of the joint density: the prior of a variable, or the
// likelihood of an observation. Do not modify it.
type Factor struct {
	Name   string
	Kind   Kind
	Value  Node   // a variable, or the data as a constant
	Params []Node // in the order that the family's function takes them; HalfCauchy's are location, scale

	// Count is the number of observations that the factor stands for. It is
	// Value.Len() except after [Builder.ObserveLinear], where each of the
	// difference adds the density of a residual of zero.
	Count int

	distribution Distribution
	value        int
	params       []int
}

// A Quantity is something that results report: a variable, or what [Builder.Derive] named.
type Quantity struct {
	Name string
	Node Node
}

// Label returns the name of element i: "sigma" for a scalar, and "beta.3" for element 2 of a vector.
func (q Quantity) Label(i int) string { return q.Node.label(q.Name, i) }

// Build checks the declarations and returns their graph. The error lists every
// mistake, one to a line, each with the file and line that made it.
func (b *Builder) Build() (*Graph, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	g := &Graph{ids: map[Node]int{}, variables: make([]variable, len(b.variables))}
	for _, d := range b.declarations {
		if d.family != nil {
			g.addFactor(d)
		}
	}
	inDensity := len(g.nodes)
	for _, d := range b.declarations {
		if d.family == nil || d.value.op == OpVariable {
			g.add(d.value)
			g.quantities = append(g.quantities, Quantity{d.name, d.value})
		}
	}
	for id, n := range g.nodes {
		if n.op == OpVariable {
			g.variables[n.ordinal].id = id
			continue
		}
		for _, source := range n.variables {
			v := &g.variables[source.ordinal]
			v.reach = append(v.reach, id)
			if id < inDensity {
				v.feeds = v.reach
			}
		}
	}
	return g, nil
}

func (g *Graph) addFactor(d declaration) {
	f := &Factor{
		Name: d.name, Kind: d.family.kind, Value: d.value, Params: d.family.params, Count: d.count,
		distribution: d.family.distribution(),
	}
	for _, param := range f.Params {
		f.params = append(f.params, g.add(param))
		for _, parent := range param.variables {
			if v := &g.variables[parent.ordinal]; !slices.Contains(v.children, f) {
				v.children, v.factors = append(v.children, f), append(v.factors, f)
			}
		}
	}
	f.value = g.add(f.Value)
	if f.Value.op == OpVariable {
		v := &g.variables[f.Value.ordinal]
		v.prior, v.factors = f, append(v.factors, f)
	}
	g.factors = append(g.factors, f)
}

// add gives n and everything below it a place, and returns n's.
func (g *Graph) add(n Node) int {
	if id, ok := g.ids[n]; ok {
		return id
	}
	v := vertex{Node: n}
	if len(n.args) > 0 {
		v.first, v.last = g.add(n.args[0]), g.add(n.args[len(n.args)-1])
	}
	if n.op == OpIndex {
		v.selectors = make([][]int32, n.args[0].size)
		for i, position := range n.positions {
			v.selectors[position] = append(v.selectors[position], int32(i))
		}
	}
	g.ids[n] = len(g.nodes)
	g.nodes = append(g.nodes, v)
	return len(g.nodes) - 1
}

// Variables returns the unknowns in the order they were declared, which puts parents first.
func (g *Graph) Variables() []Node {
	variables := make([]Node, len(g.variables))
	for i, v := range g.variables {
		variables[i] = v.prior.Value
	}
	return variables
}

// Quantities returns the variables and derived quantities in the order they were declared.
func (g *Graph) Quantities() []Quantity { return slices.Clone(g.quantities) }

// Factors returns all the terms of the joint density in the order they were declared.
func (g *Graph) Factors() []*Factor { return slices.Clone(g.factors) }

// Prior returns the factor that declares the variable v.
func (g *Graph) Prior(v Node) *Factor { return g.variable(v).prior }

// Children returns the factors with a parameter that is computed from the variable v.
func (g *Graph) Children(v Node) []*Factor { return slices.Clone(g.variable(v).children) }

func (g *Graph) variable(v Node) *variable {
	if v.op != OpVariable || v.ordinal >= len(g.variables) || g.variables[v.ordinal].prior.Value != v {
		panic("model: the node is not a variable of this graph")
	}
	return &g.variables[v.ordinal]
}

func (g *Graph) id(n Node) int {
	id, ok := g.ids[n]
	if !ok {
		panic("model: the node is not part of this graph")
	}
	return id
}
