package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// check returns every mistake in the declarations, in their order.
func (b *Builder) check() error {
	var mistakes []error
	seen := map[Node]bool{}
	for _, d := range b.declarations {
		var visit func(Node)
		visit = func(n Node) {
			if seen[n] {
				return
			}
			seen[n] = true
			for _, arg := range n.args {
				visit(arg)
			}
			switch {
			case n.mistake != nil:
				mistakes = append(mistakes, n.mistake)
			case n.op == OpVariable && (n.ordinal >= len(b.variables) || b.variables[n.ordinal] != n):
				mistakes = append(mistakes, d.site.errorf("%s uses %s, a variable of another Builder", d.name, n.name))
			case slices.ContainsFunc(n.args, hasNaN):
				mistakes = append(mistakes, d.site.errorf("%s: a constant operand of %v is NaN", d.name, n.op))
			}
		}
		mistakes = append(mistakes, d.mistakes...)
		visit(d.value)
		if d.family == nil {
			if err := (parameter{name: d.name}).check(d.value); err != nil {
				mistakes = append(mistakes, d.site.errorf("%v", err))
			}
			continue
		}
		for _, param := range d.family.params {
			visit(param)
		}
		for _, problem := range d.familyProblems() {
			mistakes = append(mistakes, d.site.errorf("%s: %v", d.name, problem))
		}
	}
	if len(b.variables) == 0 {
		mistakes = append(mistakes, callerSite().errorf("the model has no variables"))
	}
	return errors.Join(slices.CompactFunc(mistakes, func(a, b error) bool { return a.Error() == b.Error() })...)
}

func hasNaN(n Node) bool { return slices.ContainsFunc(n.values, math.IsNaN) }

// familyProblems checks a family's parameters, and its data, as far as constants decide.
func (d declaration) familyProblems() (problems []error) {
	f := d.family
	if f.distribution() == nil {
		return []error{errors.New("it has no distribution")}
	}
	sized := !d.value.broken
	for k, param := range f.params {
		rule := parameter{name: fmt.Sprintf("parameter %d", k+1)}
		if f.kind != KindCustom {
			rule = definitions[f.kind].params[k]
		}
		sized = sized && !param.broken
		if !param.broken && !d.value.broken && param.vector && param.size != d.value.size {
			problems = append(problems, fmt.Errorf("%s's %s has length %d, not %d", f.kind, rule.name, param.size, d.value.size))
		}
		if err := rule.check(param); err != nil {
			problems = append(problems, fmt.Errorf("%s's %w", f.kind, err))
		}
	}
	if sized && problems == nil {
		if err := d.checkSupport(); err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

func (p parameter) check(n Node) error {
	for i, x := range n.values {
		if finite(x) && (x > 0 || !p.positive) {
			continue
		}
		want, where := "finite", ""
		if p.positive {
			want = "positive and finite"
		}
		if n.vector {
			where = fmt.Sprintf(" at position %d", i)
		}
		return fmt.Errorf("%s is %v%s; it must be %s", p.name, x, where, want)
	}
	return nil
}

// checkSupport finds an empty support, and data that cannot have come from the family.
func (d declaration) checkSupport() error {
	f := d.family
	// A custom family's bounds may depend on any parameter. Elsewhere only
	// locations move them, so any valid value can stand for the rest.
	known := true
	params := make([]float64, len(f.params))
	for k, param := range f.params {
		params[k] = 1
		if param.op != OpConst && (f.kind == KindCustom || !definitions[f.kind].params[k].positive) {
			known = false
		}
	}
	for i := range d.value.size {
		lower, upper := math.Inf(-1), math.Inf(1)
		if known {
			for k, param := range f.params {
				if param.op == OpConst {
					params[k] = at(param.values, i)
				}
			}
			lower, upper = f.distribution().Support(params)
			if f.kind == KindUniform {
				lower, upper = params[0], params[1]
			}
		}
		if !(lower < upper) {
			return fmt.Errorf("%s's lower bound %v is not below its upper bound %v", f.kind, lower, upper)
		}
		if d.value.op != OpConst {
			continue
		}
		if x := d.value.values[i]; !finite(x) {
			return fmt.Errorf("the observation at position %d is %v", i, x)
		} else if x < lower || x > upper {
			return fmt.Errorf("the observation at position %d is %v, outside %s's range [%v, %v]", i, x, f.kind, lower, upper)
		}
	}
	return nil
}

func (f Family) distribution() Distribution {
	if f.kind == KindCustom {
		return f.custom
	}
	return definitions[f.kind].distribution
}
