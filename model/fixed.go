package model

// Fixed reports, for each element, whether the graph proves it to have one
// value whatever the variables are, as long as it is finite. Such elements are
// constants, products with a constant zero, a term less or divided by itself
// (as in a contrast with a reference level), and what is computed from these.
func (q Quantity) Fixed() []bool {
	p := prover{known: map[Node][]term{}, symbols: map[expression]int{}}
	fixed := make([]bool, q.Node.size)
	for i, t := range p.terms(q.Node) {
		fixed[i] = t.isConstant()
	}
	return fixed
}

// A term is what is known of one element: its value, or else a symbol that it
// shares with the elements that are computed in the same way.
type term struct {
	symbol int // 0 for a constant
	value  float64
}

func (t term) isConstant() bool { return t.symbol == 0 }
func (t term) isZero() bool     { return t == term{} }

type expression struct {
	op   Op
	a, b term
}

// A prover propagates constants, and numbers the other values as a compiler does.
type prover struct {
	known   map[Node][]term
	symbols map[expression]int
	count   int
}

func (p *prover) unknown() term {
	p.count++
	return term{symbol: p.count}
}

func (p *prover) terms(n Node) []term {
	terms, ok := p.known[n]
	if ok {
		return terms
	}
	var a, b []term
	if len(n.args) > 0 {
		a, b = p.terms(n.args[0]), p.terms(n.args[len(n.args)-1])
	}
	terms = make([]term, n.size)
	for i := range terms {
		switch n.op {
		case OpConst:
			terms[i] = term{value: n.values[i]}
		case OpVariable:
			terms[i] = p.unknown()
		case OpIndex:
			terms[i] = a[n.positions[i]]
		case OpLookup:
			if position := b[i].value; b[i].isConstant() && position >= 0 && position < float64(len(a)) {
				terms[i] = a[int(position)]
			} else {
				terms[i] = p.unknown()
			}
		case OpSum, OpMatVec:
			terms[i] = p.reduce(n, i, a)
		default:
			terms[i] = p.combine(expression{n.op, a[min(i, len(a)-1)], b[min(i, len(b)-1)]})
		}
	}
	p.known[n] = terms
	return terms
}

// reduce returns element i of a Sum or a MatVec.
func (p *prover) reduce(n Node, i int, operand []term) (sum term) {
	for j, t := range operand {
		weight := 1.0
		if n.op == OpMatVec {
			weight = n.columns.At(j, i)
		}
		if weight != 0 && !t.isConstant() {
			return p.unknown()
		}
		sum.value += weight * t.value
	}
	return sum
}

func (p *prover) combine(e expression) term {
	switch {
	case e.a.isConstant() && e.b.isConstant():
		return term{value: (&node{op: e.op}).element(0, []float64{e.a.value}, []float64{e.b.value})}
	case e.op == OpMul && (e.a.isZero() || e.b.isZero()), e.op == OpDiv && e.a.isZero(), e.op == OpSub && e.a == e.b:
		return term{}
	case e.op == OpDiv && e.a == e.b:
		return term{value: 1}
	}
	if _, ok := p.symbols[e]; !ok {
		p.symbols[e] = p.unknown().symbol
	}
	return term{symbol: p.symbols[e]}
}
