package kernel

import (
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/model"
)

// This file proves facts about a graph's structure: that a node is linear in some variables, that it is
// a product of powers, and that the elements of a variable are free of each other.

// A Linearity says how simple a function of some variables is. Greater is simpler.
type Linearity int

// The linearities.
const (
	Nonlinear   Linearity = iota
	Affine                // with slopes that depend on other variables
	FixedSlopes           // affine, with constant slopes
)

// LinearityIn proves how simply a node depends on some variables, while all the others are held fixed.
func LinearityIn(n model.Node, variables []model.Node) Linearity {
	known := map[model.Node]Linearity{}
	var visit func(model.Node) Linearity
	// scaled is for an operation that is linear in n, with slopes that the other operand sets.
	scaled := func(n, by model.Node) Linearity {
		switch {
		case by.DependsOn(variables...):
			return Nonlinear
		case IsConstant(by):
			return visit(n)
		}
		return min(Affine, visit(n))
	}
	visit = func(n model.Node) Linearity {
		if n.Op() == graph.OpVariable || !n.DependsOn(variables...) {
			return FixedSlopes
		}
		result, ok := known[n]
		if ok {
			return result
		}
		switch args := n.Args(); n.Op() {
		case graph.OpAdd, graph.OpSub, graph.OpConcat:
			result = FixedSlopes
			for _, part := range args {
				result = min(result, visit(part))
			}
		case graph.OpIndex, graph.OpSum, graph.OpCumSum, graph.OpMatVec:
			result = visit(args[0])
		case graph.OpMul, graph.OpMatMul:
			result = max(scaled(args[0], args[1]), scaled(args[1], args[0]))
		case graph.OpDiv, graph.OpLookup:
			result = scaled(args[0], args[1])
		case graph.OpWhere:
			result = min(scaled(args[1], args[0]), scaled(args[2], args[0]))
		}
		known[n] = result
		return result
	}
	return visit(n)
}

// A Power is a node raised to an exponent.
type Power struct {
	Base     model.Node
	Exponent float64
}

// A Product is the magnitude of a node, written as the product of |Base|^Exponent over some powers.
// Kernels use it to find the parts of a scale such as σ·τ·λ, however the model's author arranged them.
type Product []Power

// Factorise takes a node apart through its multiplications, divisions and square roots.
func Factorise(n model.Node) Product {
	known := map[model.Node]Product{}
	var visit func(model.Node) Product
	visit = func(n model.Node) Product {
		result, ok := known[n]
		if ok {
			return result
		}
		switch args := n.Args(); n.Op() {
		case graph.OpMul:
			result = visit(args[0]).Times(visit(args[1]), 1)
		case graph.OpDiv:
			result = visit(args[0]).Times(visit(args[1]), -1)
		case graph.OpSqrt:
			result = Product{}.Times(visit(args[0]), 0.5)
		default:
			result = Product{{n, 1}}
		}
		known[n] = result
		return result
	}
	return visit(n)
}

// Times returns p × other^exponent, with each base once.
func (p Product) Times(other Product, exponent float64) Product {
	p = slices.Clone(p)
	for _, factor := range other {
		i := slices.IndexFunc(p, func(f Power) bool { return f.Base == factor.Base })
		if i < 0 {
			i = len(p)
			p = append(p, Power{Base: factor.Base})
		}
		p[i].Exponent += factor.Exponent * exponent
	}
	return slices.DeleteFunc(p, func(f Power) bool { return f.Exponent == 0 })
}

// Split separates the powers whose bases satisfy a condition from the rest.
func (p Product) Split(condition func(base model.Node) bool) (those, rest Product) {
	for _, factor := range p {
		if condition(factor.Base) {
			those = append(those, factor)
		} else {
			rest = append(rest, factor)
		}
	}
	return those, rest
}

// Involving separates the powers that depend on the variable v from the rest.
func (p Product) Involving(v model.Node) (those, rest Product) {
	return p.Split(func(base model.Node) bool { return base.DependsOn(v) })
}

// Value returns element i of the product.
func (p Product) Value(state *model.State, i int) float64 {
	value := 1.0
	for _, factor := range p {
		value *= math.Pow(math.Abs(state.Value(factor.Base, i)), factor.Exponent)
	}
	return value
}

// Constrained reports whether the elements of a continuous variable in the domain can move only together.
func Constrained(domain model.Domain) bool {
	return domain == model.Simplex || domain == model.Correlation || domain == model.PositiveDefinite ||
		domain == model.ZeroSum
}

// CheckElementwise proves that one element of v can change while the others are held fixed.
func CheckElementwise(g *model.Graph, v model.Node) error {
	prior := g.Prior(v)
	counts := prior.Domain == model.Integers && prior.Width > 1 // they have a fixed sum
	if prior.Domain == model.Semicontinuous {
		return fmt.Errorf("%s can be exactly 0 under its %s prior, so it can only be simulated", v.Name(), prior.Kind)
	}
	if counts || Constrained(prior.Domain) {
		return fmt.Errorf("the elements of %s cannot move alone under its %s prior", v.Name(), prior.Kind)
	}
	return nil
}

// Separable reports whether v's elements are independent of each other, given all the other variables.
func Separable(g *model.Graph, v model.Node) bool {
	if v.Len() == 1 {
		return true
	}
	if prior := g.Prior(v); prior.Width > 1 || prior.Domain == model.Increasing {
		return false
	}
	state := g.NewState()
	couples := func(child *model.Factor) bool { return Owners(state, child, v, 1) == nil }
	return !slices.ContainsFunc(g.Children(v), couples)
}

// Owners divides the variable v into groups of width consecutive elements. For each draw that a factor
// describes, it returns the one group that the draw depends on, or −1 if it depends on none.
// It returns nil if some draw depends on two groups.
func Owners(state *model.State, f *model.Factor, v model.Node, width int) []int32 {
	owner := slices.Repeat([]int32{-1}, f.Value.Len()/f.Width)
	var draws []int32
	for i := range v.Len() {
		group := int32(i / width)
		draws = state.Reached(draws[:0], f, v, i)
		for _, draw := range draws {
			if owner[draw] >= 0 && owner[draw] != group {
				return nil
			}
			owner[draw] = group
		}
	}
	return owner
}

// FactorsOf returns the factors whose values or parameters depend on any of the variables.
func FactorsOf(g *model.Graph, variables []model.Node) []*model.Factor {
	depends := func(n model.Node) bool { return n.DependsOn(variables...) }
	return slices.DeleteFunc(slices.Clone(g.Factors()), func(f *model.Factor) bool {
		return !depends(f.Value) && !slices.ContainsFunc(f.Params, depends)
	})
}
