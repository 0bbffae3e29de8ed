package model

import (
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// A Builder collects a model's declarations. The zero value is ready to use.
//
// A name is a letter followed by letters, digits and underscores. Results call
// the elements of a vector "name.1", "name.2" and so on, as Stan CSV files do.
type Builder struct {
	variables    []Node
	declarations []declaration
}

// A declaration is a variable, an observation or a derived quantity.
type declaration struct {
	name     string
	site     site
	value    Node
	family   *Family // nil for a derived quantity
	count    int     // see Factor.Count
	mistakes []error
}

// Var declares an unknown scalar with its prior.
func (b *Builder) Var(name string, prior Family) Node { return b.variable(name, 1, false, prior) }

// Vec declares a vector of n unknowns with their prior.
func (b *Builder) Vec(name string, n int, prior Family) Node { return b.variable(name, n, true, prior) }

func (b *Builder) variable(name string, size int, vector bool, prior Family) Node {
	v := Node{&node{op: OpVariable, size: size, vector: vector, name: name, ordinal: len(b.variables)}}
	v.variables = []Node{v}
	if size < 1 {
		v.broken, v.mistake = true, callerSite().errorf("%s has length %d; a vector needs at least 1", name, size)
	}
	b.variables = append(b.variables, v)
	b.declare(name, v, &prior)
	return v
}

// Observe declares a copy of data as drawn from the likelihood.
func (b *Builder) Observe(name string, data []float64, likelihood Family) {
	if len(data) == 0 {
		b.declare(name, mistaken(nil, "%s has no observations", name), &likelihood)
		return
	}
	b.declare(name, Const(data), &likelihood)
}

// ObserveLinear declares n observations y ~ Normal(intercept + X coefficients, sd)
// by their sufficient statistics, so that sampling costs nothing per row.
//
// factor is any matrix R with RᵀR = AᵀA, where A has the columns [1 X y]:
// usually the triangle of A's QR decomposition. intercept and sd are scalars.
func (b *Builder) ObserveLinear(name string, n int, factor *mat.Dense, intercept, coefficients, sd Node) {
	args := []Node{intercept.orMistake(), coefficients.orMistake(), sd.orMistake()}
	refuse := func(problem string) {
		b.declare(name, mistaken(args, "%s: %s", name, problem), nil)
	}
	switch {
	case n < 1:
		refuse("there are no observations")
	case factor == nil || factor.RawMatrix().Cols < 3:
		refuse("the factor needs the columns [1 X y], so at least 3")
	case args[0].vector || args[2].vector:
		refuse("the intercept and sd must be scalars")
	default:
		// ‖y − a − Xb‖² = ‖R (−a, −b, 1)‖², so R's rows act as observations.
		rows, columns := factor.Dims()
		ones, y := mat.Col(nil, 0, factor), mat.Col(nil, columns-1, factor)
		mean := args[0].Mul(Const(ones)).Add(MatVec(factor.Slice(0, rows, 1, columns-1), args[1]))
		b.Observe(name, y, Normal(mean, args[2]))
		b.declarations[len(b.declarations)-1].count = n
	}
}

// Derive names a function of the variables so that results report it, and returns it.
func (b *Builder) Derive(name string, value Node) Node {
	value = value.orMistake()
	b.declare(name, value, nil)
	return value
}

var validName = regexp.MustCompile(`^\pL[\pL\pN_]*$`)

func (b *Builder) declare(name string, value Node, family *Family) {
	d := declaration{name: name, site: callerSite(), value: value, family: family, count: value.size}
	if !validName.MatchString(name) || strings.HasSuffix(name, "__") {
		d.mistakes = append(d.mistakes, d.site.errorf(
			"%q is not a name: use a letter, then letters, digits and underscores, not ending in __", name))
	}
	if i := slices.IndexFunc(b.declarations, func(d declaration) bool { return d.name == name }); i >= 0 {
		d.mistakes = append(d.mistakes, d.site.errorf(
			"%s is already declared at line %d", name, b.declarations[i].site.line))
	}
	b.declarations = append(b.declarations, d)
}
