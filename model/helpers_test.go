package model_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/model"
)

var seed = flag.Uint64("seed", 1, "seed of the randomised tests")

var inf, nan = math.Inf(1), math.NaN()

// A source makes the random choices of a test.
type source struct{ *rand.Rand }

func newSource(stream int) source { return source{rand.New(rand.NewPCG(*seed, uint64(stream)))} }

func (s source) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

func (s source) uniforms(n int, low, high float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = s.between(low, high)
	}
	return values
}

func oneOf[T any](s source, choices ...T) T { return choices[s.IntN(len(choices))] }

// trials runs a property several times, each with its own source, until it fails.
func trials(t *testing.T, count int, property func(t *testing.T, s source)) {
	for k := 0; k < count && t.Run(strconv.Itoa(k), func(t *testing.T) { property(t, newSource(k)) }); {
		k++
	}
}

func build(t *testing.T, m *model.Builder) *model.Graph {
	t.Helper()
	g, err := m.Build()
	require.NoError(t, err)
	return g
}

// near allows an error relative to 1 + |want|. What is not finite must be the same.
func near(want, got, tolerance float64) bool {
	if !num.Finite(want) {
		return want == got || math.IsNaN(want) && math.IsNaN(got)
	}
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

func requireNear(t *testing.T, want, got []float64, tolerance float64, about ...any) {
	t.Helper()
	require.Len(t, got, len(want), about)
	for i := range want {
		if !near(want[i], got[i], tolerance) {
			t.Fatalf("%v: element %d is %v, not %v", about, i, got[i], want[i])
		}
	}
}

// A bench is a builder that remembers a value for each variable.
type bench struct {
	model.Builder
	values [][]float64
}

func (b *bench) holding(v model.Node, values ...float64) model.Node {
	b.values = append(b.values, values)
	return v
}

func (b *bench) name() string { return fmt.Sprint("v", len(b.values)) }

// free declares a variable with a flat prior: a scalar for one value, and otherwise a vector.
func (b *bench) free(values ...float64) model.Node {
	if len(values) == 1 {
		return b.holding(b.Var(b.name(), model.Flat()), values...)
	}
	return b.holding(b.Vec(b.name(), len(values), model.Flat()), values...)
}

func (b *bench) start(t *testing.T) (*model.Graph, *model.State) {
	t.Helper()
	g := build(t, &b.Builder)
	state := g.NewState()
	for k, v := range g.Variables() {
		state.Set(v, b.values[k]...)
	}
	return g, state
}

func continuousVariables(g *model.Graph) []model.Node {
	return slices.DeleteFunc(g.Variables(), func(v model.Node) bool {
		return g.Prior(v).Domain == model.Integers || g.Prior(v).Domain == model.Semicontinuous
	})
}

func valuesOf(state *model.State, variables []model.Node) (values []float64) {
	for _, v := range variables {
		values = append(values, state.Values(v)...)
	}
	return values
}

func setAll(state *model.State, variables []model.Node, values []float64) {
	for _, v := range variables {
		state.Set(v, values[:v.Len()]...)
		values = values[v.Len():]
	}
}

// checkDerivatives compares a gradient with central differences of f, in the
// elements [from, to): one at a time if they are few, and else in a random direction.
func checkDerivatives(t *testing.T, s source, f func([]float64) float64, x, gradient []float64, from, to int) {
	t.Helper()
	check := func(first int, direction ...float64) {
		t.Helper()
		moved := func(step float64) float64 {
			point := slices.Clone(x)
			floats.AddScaled(point[first:first+len(direction)], step, direction)
			return f(point)
		}
		got, want := floats.Dot(direction, gradient[first:first+len(direction)]), nan
		for _, h := range []float64{1e-5, 3e-7, 1e-8} { // a shorter step avoids a nearby kink
			above, below := moved(h), moved(-h)
			want = (above - below) / (2 * h)
			if num.Finite(want) && near(want, got, 2e-6+2e-15*math.Abs(above)/h) {
				return
			}
		}
		t.Fatalf("the derivative in the %d elements from %d is %v, but differences give %v",
			len(direction), first, got, want)
	}
	if to-from > 9 {
		check(from, s.uniforms(to-from, -1, 1)...)
		return
	}
	for i := from; i < to; i++ {
		check(i, 1)
	}
}

// checkGradient checks the gradient in each continuous variable, together and alone.
func checkGradient(t *testing.T, s source, g *model.Graph, state *model.State) {
	t.Helper()
	variables := continuousVariables(g)
	x := valuesOf(state, variables)
	gradient := make([]float64, len(x))
	logDensity := state.NewGradient(variables...).Eval(gradient)
	require.True(t, num.Finite(logDensity), "the log density is %v", logDensity)
	from := 0
	for _, v := range variables {
		checkDerivatives(t, s, func(x []float64) float64 {
			setAll(state, variables, x)
			return state.LogDensity()
		}, x, gradient, from, from+v.Len())
		setAll(state, variables, x)
		alone := make([]float64, v.Len())
		state.NewGradient(v).Eval(alone)
		requireNear(t, gradient[from:from+v.Len()], alone, 1e-9, v.Name(), "alone")
		from += v.Len()
	}
}

// scatter moves some variables of a state to random coordinates.
func scatter(
	t *testing.T, s source, g *model.Graph, state *model.State, variables ...node,
) (*model.Position, []float64) {
	t.Helper()
	space, err := g.Space(variables...)
	require.NoError(t, err)
	position, u := space.NewPosition(state), s.uniforms(space.Len(), -1, 1)
	position.Read(make([]float64, len(u)))
	position.Write(u)
	return position, u
}

func checkPositionGradient(t *testing.T, s source, position *model.Position, u []float64) {
	t.Helper()
	gradient := make([]float64, len(u))
	logDensity := position.Gradient(gradient, u)
	require.True(t, num.Finite(logDensity), "the log density is %v", logDensity)
	require.InDelta(t, position.LogDensity(u), logDensity, 1e-9*(1+math.Abs(logDensity)))
	size := 1 + len(u)/40*len(u)/4 // one at a time, unless they are many
	for from := 0; from < len(u); from += size {
		checkDerivatives(t, s, position.LogDensity, u, gradient, from, min(from+size, len(u)))
	}
}

// declared returns the values of the constants of a type, in this package and in package graph.
func declared(t *testing.T, typeName string) (values []string) {
	own, err := filepath.Glob("*.go")
	require.NoError(t, err)
	shared, err := filepath.Glob("../internal/graph/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, shared)
	for _, path := range slices.Concat(own, shared) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(spec.Type) == typeName && spec.Values != nil {
				values = append(values, strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	require.NotEmpty(t, values)
	return values
}

// sineProduct is sin(x₀ + i) times the other arguments, for each value i.
type sineProduct struct{}

func (sineProduct) Eval(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sin(x[0]+float64(i)) * floats.Prod(x[1:])
	}
}

type smoothSineProduct struct{ sineProduct }

func (smoothSineProduct) Gradient(dst, x, weights []float64) {
	for i, weight := range weights {
		sin, cos := math.Sincos(x[0] + float64(i))
		dst[0] += weight * cos * floats.Prod(x[1:])
		for k := 1; k < len(x); k++ {
			dst[k] += weight * sin * floats.Prod(x[1:k]) * floats.Prod(x[k+1:])
		}
	}
}

// pareto has the parameters minimum and shape. It leaves its support to Support.
type pareto struct{}

func (pareto) LogDensity(x float64, p []float64) float64 {
	return math.Log(p[1]/x) + p[1]*math.Log(p[0]/x)
}
func (pareto) Support(p []float64) (lower, upper float64) { return p[0], inf }

type smoothPareto struct{ pareto }

func (smoothPareto) Gradient(dst []float64, x float64, p []float64) {
	dst[0], dst[1], dst[2] = -(p[1]+1)/x, p[1]/p[0], 1/p[1]+math.Log(p[0]/x)
}

func (smoothPareto) Rand(rng *rand.Rand, p []float64) float64 {
	return p[0] * math.Exp(rng.ExpFloat64()/p[1])
}

// geometric counts the failures before a success, whose probability is its parameter.
type geometric struct{}

func (geometric) LogDensity(x float64, p []float64) float64 {
	return x*math.Log1p(-p[0]) + math.Log(p[0])
}
func (geometric) Support([]float64) (lower, upper float64) { return 0, inf }
