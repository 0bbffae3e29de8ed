package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

var validName = regexp.MustCompile(`^\pL[\pL\pN_]*$`)

// check returns every mistake in the declarations, in their order.
func (b *Builder) check() error {
	var mistakes []error
	seen, lines := map[Node]bool{}, map[string]int{}
	for _, d := range b.declarations {
		report := func(format string, a ...any) { mistakes = append(mistakes, d.source.errorf(format, a...)) }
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
			case n.op == graph.OpVariable && !b.has(n):
				report("%s uses %s, a variable of another Builder", d.name, n.name)
			case !n.broken && n.takesNaN():
				report("%s: a constant operand of %v is NaN", d.name, n.op)
			}
		}
		if !validName.MatchString(d.name) || strings.HasSuffix(d.name, "__") {
			report("%q is not a name: use a letter, then letters, digits and underscores, not ending in __", d.name)
		}
		if line, taken := lines[d.name]; taken {
			report("%s is already declared at line %d", d.name, line)
		}
		lines[d.name] = d.source.line
		visit(d.value)
		if d.family == nil {
			if err := (parameter{name: d.name}).check(d.value); err != nil {
				report("%v", err)
			}
			continue
		}
		for _, param := range d.family.params {
			visit(param)
		}
		for _, problem := range d.problems() {
			report("%s: %v", d.name, problem)
		}
	}
	if len(b.variables) == 0 {
		mistakes = append(mistakes, callerLine().errorf("the model has no variables"))
	}
	return errors.Join(slices.CompactFunc(mistakes, func(a, b error) bool { return a.Error() == b.Error() })...)
}

// takesNaN reports whether a constant operand has a NaN. The branches of Where may, since it need not take them.
func (n Node) takesNaN() bool {
	args := n.args
	if n.op == graph.OpWhere {
		args = args[:1]
	}
	return slices.ContainsFunc(args, func(arg Node) bool { return slices.ContainsFunc(arg.values, math.IsNaN) })
}

// problems checks that a declaration can have its family.
func (d declaration) problems() []error {
	f := *d.family
	switch {
	case (f.domain == Correlation || f.domain == PositiveDefinite) && d.role == Prior && !f.broken() &&
		!d.value.broken && d.value.shape != f.draw:
		f = f.refuse("%s is the prior of %s, not of %s", f.kind, f.draw.describe(), d.value.describe())
	case f.domain == Semicontinuous && d.role == Prior && !f.simulable:
		f = f.refuse("%s can be the prior of a variable only if it can be simulated", f.kind)
	case f.kind == graph.KindWeighted && d.role == Prior:
		f = f.refuse("Weighted can only be the likelihood of data that are not missing")
	}
	for _, param := range f.params {
		if k := slices.IndexFunc(param.variables, func(v Node) bool { return v.domain == Semicontinuous }); k >= 0 {
			f = f.refuse("it depends on %s, which no kernel can move between 0 and other values; "+
				"write that as the product of a Bernoulli variable and a continuous one", param.variables[k].name)
		}
	}
	if _, problems := f.check(d.value, false); problems != nil || f.broken() {
		return problems
	}
	if err := f.checkData(d.value.values); err != nil {
		return []error{err}
	}
	return nil
}

// check is layOut, and also checks the parameters and the bounds as far as constants decide.
func (f Family) check(value Node, broadcast bool) (shape, []error) {
	if f.domain == Increasing && (broadcast || value.op != graph.OpVariable || value.rank != 1) {
		f = f.refuse("Ordered can only be the prior of a vector")
	}
	draws, problems := f.layOut(value, broadcast)
	if f.mistake != nil {
		return draws, problems
	}
	for k, param := range f.params {
		if err := f.rules[k].check(param); err != nil {
			problems = append(problems, fmt.Errorf("%s's %w", f.kind, err))
		}
	}
	if problems != nil || f.broken() {
		return draws, problems
	}
	for i := range max(f.lower.size, f.upper.size) {
		if lower, upper := f.knownBounds(i); !(lower < upper || lower == upper && f.domain == Integers) {
			err := fmt.Errorf("%s's lower bound %v is not below its upper bound %v", f.kind, lower, upper)
			return draws, []error{err}
		}
	}
	return draws, nil
}

// layOut divides a value and the parameters into draws, and returns the shape with an element for each draw. With
// broadcast, a value that is a single draw may be paired with many sets of parameters.
func (f Family) layOut(value Node, broadcast bool) (result shape, problems []error) {
	if err := f.ownMistake(); err != nil {
		return scalar, []error{err}
	}
	if value.broken || f.draw.rank > 0 && f.broken() { // the size of a draw is not known
		return scalar, nil
	}
	result = scalar
	var grid shape // of the first operand that is a matrix of draws, which the others must share
	rules := f.operandRules()
	for k, operand := range append([]Node{value}, f.params...) {
		rule, draws := rules[k], operand.shape
		report := func(format string, a ...any) {
			problems = append(problems, fmt.Errorf("%s's %s %s", f.kind, rule.name, fmt.Sprintf(format, a...)))
		}
		switch {
		case operand.broken, operand.rank == 0 && rule.shape.rank == 0, operand.shape == rule.shape:
			continue // all draws share it
		case rule.shape.rank > 0 && (operand.rank != 2 || operand.columns != rule.shape.size):
			report("is %s, but one draw needs %s", operand.describe(), rule.shape.describe())
			continue
		case rule.shape.rank > 0:
			draws = vector(operand.rows())
		case operand.rank == 2:
			grid = cmp.Or(grid, draws)
		}
		switch {
		case result.rank == 0 && (k == 0 || broadcast):
			result = draws
		case draws.rank == 2 && draws != grid:
			report("is %s, not %s", draws.describe(), grid.describe())
		case draws.size != result.size && rule.shape.rank > 0:
			report("has %d rows, not %d", draws.size, result.size)
		case draws.size != result.size:
			report("has length %d, not %d", draws.size, result.size)
		}
	}
	return result, problems
}

// operandRules describes the value and then the parameters.
func (f Family) operandRules() []parameter {
	return append([]parameter{{name: "value", shape: f.draw}}, f.rules...)
}

func (p parameter) check(n Node) error {
	valid := p.valid
	if valid.holds == nil {
		valid.name, valid.holds = "finite", num.Finite
	}
	i := slices.IndexFunc(n.values, func(x float64) bool { return !valid.holds(x) })
	if i < 0 {
		return p.checkRows(n)
	}
	where := ""
	if n.rank > 0 {
		where = fmt.Sprintf(" at position %d", i)
	}
	return fmt.Errorf("%s is %v%s; it must be %s", p.name, n.values[i], where, valid.name)
}

// checkRows checks each draw's part of a constant as a whole.
func (p parameter) checkRows(n Node) error {
	for row := range slices.Chunk(n.values, p.width()) {
		if p.valid.together != nil && !p.valid.together(row) {
			return fmt.Errorf("%s %v %s", p.name, row, p.valid.otherwise)
		}
	}
	return nil
}

// knownBounds returns the bounds of element i, with an infinity for one that is unknown.
func (f Family) knownBounds(i int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if f.lower.op == graph.OpConst {
		lower = at(f.lower.values, i)
	}
	if f.upper.op == graph.OpConst {
		upper = at(f.upper.values, i)
	}
	return lower, upper
}

// checkData finds data that cannot have come from the family.
func (f Family) checkData(data []float64) error {
	for i, x := range data {
		if err := f.checkObservation(x, i); err != nil {
			return fmt.Errorf("the observation at position %d %w", i, err)
		}
	}
	sums := one
	switch {
	case f.kind == graph.KindMultinomial && f.params[0].op == graph.OpConst:
		sums = f.params[0]
	case f.domain == PositiveDefinite:
		return f.checkCovariances(data)
	case f.domain != Simplex:
		return nil
	}
	for i := range len(data) / f.draw.size {
		if sum, want := vec.Sum(row(data, f.draw.size, i)), at(sums.values, i); math.Abs(sum-want) > 1e-8 {
			return fmt.Errorf("observation %d sums to %v, but %s needs %v", i, sum, f.kind, want)
		}
	}
	return nil
}

func (f Family) checkCovariances(data []float64) error {
	factor := make([]float64, f.draw.size)
	for i := range len(data) / f.draw.size {
		if !linalg.FactorSymmetric(factor, row(data, f.draw.size, i), f.draw.columns) {
			return fmt.Errorf("observation %d is not symmetric and positive definite, as %s needs", i, f.kind)
		}
	}
	return nil
}

// checkObservation says what is wrong with x as observation i, in words that follow "the observation".
func (f Family) checkObservation(x float64, i int) error {
	lower, upper := f.knownBounds(i)
	if f.kind == graph.KindCensored {
		if to := f.params[len(f.params)-1].values[i]; to != x {
			if to < lower || x > upper {
				return fmt.Errorf("lies from %v to %v, outside %s's range [%v, %v]", x, to, f.base, lower, upper)
			}
			return nil
		}
	}
	categorical := []Kind{graph.KindCategorical, graph.KindCategoricalLogit, graph.KindOrderedLogistic}
	switch {
	case math.IsNaN(x):
		return errors.New("is NaN; if it is missing, use Impute")
	case !num.Finite(x):
		return fmt.Errorf("is %v", x)
	case x == upper+1 && slices.Contains(categorical, f.kind):
		return fmt.Errorf("is %v, outside %s's range [0, %v]; categories count from 0", x, f.kind, upper)
	case x < lower || x > upper:
		return fmt.Errorf("is %v, outside %s's range [%v, %v]", x, f.kind, lower, upper)
	case f.domain == Integers && !isInteger(x):
		return fmt.Errorf("is %v, but %s gives whole numbers", x, f.kind)
	}
	return nil
}
