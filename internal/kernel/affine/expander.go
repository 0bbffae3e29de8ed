package affine

import (
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/model"
)

// An Expander finds the forms of nodes, and writes the program for their coefficients.
type Expander struct {
	*Program
	// Pivots has a coefficient for each unknown that was replaced. The magnitude of their product is the Jacobian
	// determinant of the final unknowns with respect to the variables.
	Pivots []Coefficient

	variables []model.Node
	unknowns  []unknown
	forms     map[model.Node][]Form
	budget    int
	reuses    map[model.Node]int // how often each series has taken a step again
}

// A Source is the element of a node that an unknown stands for.
type Source struct {
	Node    model.Node
	Element int
}

type unknown struct {
	Source
	definition *Form // if it has been replaced
	number     int32 // among those that have not
}

// NewExpander returns an expander that gives up once it has made some number of terms.
func NewExpander(variables []model.Node, budget int) *Expander {
	e := &Expander{Program: newProgram(), variables: variables, forms: map[model.Node][]Form{}, budget: budget}
	e.reuses = map[model.Node]int{}
	for _, v := range variables {
		for i := range v.Len() {
			e.forms[v] = append(e.forms[v], single(len(e.unknowns)))
			e.unknowns = append(e.unknowns, unknown{Source: Source{v, i}})
		}
	}
	return e
}

// Forms returns one for each element of a node, which [Is] must accept. Do not modify them.
func (e *Expander) Forms(n model.Node) []Form {
	if e.forms[n] == nil {
		e.forms[n] = e.expand(n)
	}
	return e.forms[n]
}

func (e *Expander) expand(n model.Node) []Form {
	forms := make([]Form, 0, n.Len())
	if !n.DependsOn(e.variables...) {
		for _, c := range e.Load(n) {
			forms = append(forms, Form{Offset: c})
		}
		return forms
	}
	var args [][]Form
	for _, arg := range n.Args() {
		args = append(args, e.Forms(arg))
	}
	switch n.Op() {
	case graph.OpIndex:
		for _, position := range n.Positions() {
			forms = append(forms, args[0][position])
		}
	case graph.OpConcat:
		for _, part := range args {
			forms = append(forms, part...)
		}
	case graph.OpSum:
		forms = append(forms, e.Sum(args[0]...))
	case graph.OpCumSum:
		var sum Form
		for i, step := range args[0] {
			sum = e.substitute(e.Sum(sum, step), Source{n, i})
			forms = append(forms, sum)
		}
	case graph.OpMatVec:
		return e.product(n, args[0])
	case graph.OpRecur:
		return e.recur(n, args)
	default:
		for i := range n.Len() {
			forms = append(forms, e.combine(n.Op(), kernel.At(args[0], i), kernel.At(args[1], i)))
		}
	}
	return forms
}

// combine applies an operation that [keepsAffine] accepts.
func (e *Expander) combine(op graph.Op, a, b Form) Form {
	switch {
	case op == graph.OpAdd:
		return e.Sum(a, b)
	case op == graph.OpSub:
		return e.Difference(a, b)
	case op == graph.OpDiv:
		return e.Scale(a, e.invert(b.Offset))
	case len(a.Terms) == 0:
		return e.Scale(b, a.Offset)
	}
	return e.Scale(a, b.Offset)
}

func (e *Expander) product(n model.Node, operand []Form) []Form {
	matrix, _ := graph.Columns(n)
	parts, column := make([][]Form, n.Len()), make([]float64, n.Len())
	for j := 0; j < len(operand) && !e.TooDense(); j++ {
		clear(column)
		matrix.Add(column, 1, j)
		for i, x := range column {
			if x != 0 && e.spend(1) {
				parts[i] = append(parts[i], e.Scale(operand[j], Constant(x)))
			}
		}
	}
	forms := make([]Form, n.Len())
	for i := range forms {
		forms[i] = e.Sum(parts[i]...)
	}
	return forms
}

func (e *Expander) recur(n model.Node, args [][]Form) []Form {
	p := graph.ProgramOf(n)
	registers, element := make([]Form, len(p.Constants)), map[int32]int{}
	for r, x := range p.Constants {
		registers[r].Offset = Constant(x)
	}
	for _, l := range p.Loads {
		registers[l.Register] = args[l.Operand][l.Element]
	}
	for i, r := range p.Outputs {
		element[r] = i
	}
	for _, in := range p.Instructions {
		a, b, c := registers[in.Operands[0]], registers[in.Operands[1]], registers[in.Operands[2]]
		var result Form
		if len(a.Terms)+len(b.Terms) == 0 {
			result.Offset = e.apply(in.Op, in.Value, [3]Coefficient{a.Offset, b.Offset, c.Offset})
		} else {
			result = e.combine(in.Op, a, b)
		}
		if i, ok := element[in.Register]; ok {
			result = e.substitute(result, Source{n, i})
		}
		registers[in.Register] = result
	}
	forms := make([]Form, n.Len())
	for i, r := range p.Outputs {
		forms[i] = registers[r]
	}
	return forms
}
