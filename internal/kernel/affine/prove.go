package affine

import (
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/model"
)

// Is proves that a node is affine in some variables, in a way that an [Expander] can follow.
func Is(n model.Node, variables []model.Node) bool {
	known := map[model.Node]bool{}
	var visit func(model.Node) bool
	visit = func(n model.Node) bool {
		if n.Op() == graph.OpVariable || !n.DependsOn(variables...) || known[n] {
			return true
		}
		args := n.Args()
		varies := make([]bool, len(args)+1)
		for k, arg := range args {
			varies[k] = arg.DependsOn(variables...)
		}
		_, stored := graph.Columns(n)
		switch n.Op() {
		case graph.OpIndex, graph.OpConcat, graph.OpSum, graph.OpCumSum:
			known[n] = true
		case graph.OpMatVec:
			known[n] = stored
		case graph.OpRecur:
			known[n] = programIsAffine(graph.ProgramOf(n), varies)
		default:
			known[n] = keepsAffine(n.Op(), varies[0], varies[1])
		}
		known[n] = known[n] && !slices.ContainsFunc(args, func(arg model.Node) bool { return !visit(arg) })
		return known[n]
	}
	return visit(n)
}

// keepsAffine reports whether an element-wise operation is affine in those of its first two operands that vary.
func keepsAffine(op graph.Op, first, second bool) bool {
	return op == graph.OpAdd || op == graph.OpSub ||
		op == graph.OpMul && first != second || op == graph.OpDiv && !second
}

func programIsAffine(p graph.Program, operandVaries []bool) bool {
	varies := make([]bool, len(p.Constants))
	for _, l := range p.Loads {
		varies[l.Register] = operandVaries[l.Operand]
	}
	for _, in := range p.Instructions {
		a, b, c := varies[in.Operands[0]], varies[in.Operands[1]], varies[in.Operands[2]]
		varies[in.Register] = a || b || c
		if varies[in.Register] && !keepsAffine(in.Op, a, b) {
			return false
		}
	}
	return true
}

// analytic lists operations that cannot be flat in one region without being so everywhere, as Max and Where can.
var analytic = []graph.Op{
	graph.OpAdd, graph.OpSub, graph.OpMul, graph.OpDiv, graph.OpSqrt, graph.OpExp, graph.OpLog, graph.OpPow,
	graph.OpInvLogit, graph.OpRegularize, graph.OpIndex, graph.OpConcat, graph.OpSum, graph.OpCumSum,
}

// canVanish reports whether an element of a node might be exactly zero with some probability.
func canVanish(n model.Node, known map[model.Node]bool) bool {
	result, ok := known[n]
	switch {
	case ok:
	case n.Op() == graph.OpConst:
		result = slices.Contains(n.Constant(), 0)
	case n.Op() == graph.OpVariable:
		result = model.Quantity{Node: n}.Discrete()
	case n.Op() != graph.OpExp:
		result = !slices.Contains(analytic, n.Op()) ||
			slices.ContainsFunc(n.Args(), func(arg model.Node) bool { return canVanish(arg, known) })
	}
	known[n] = result
	return result
}
