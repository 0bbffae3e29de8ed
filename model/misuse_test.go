package model_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
)

// A fumbler calls the package with arguments that are often wrong.
type fumbler struct {
	source
	m        model.Builder
	nodes    []node
	declared int
}

func (f *fumbler) count() int { return oneOf(f.source, -1, 0, 1, 1, 2, 2, 2, 2, 3, 4, 4) }

func (f *fumbler) number() float64 {
	if f.IntN(8) == 0 {
		return oneOf(f.source, nan, inf, -inf, -1, 1e300)
	}
	return oneOf(f.source, 0, 0.5, 1, 1, 2)
}

func (f *fumbler) data() []float64 {
	values := make([]float64, max(0, f.count()))
	for i := range values {
		values[i] = f.number()
	}
	return values
}

func (f *fumbler) gaps() []float64 { return append(f.data(), nan) }

func (f *fumbler) dense() *mat.Dense {
	rows, columns := f.count(), f.count()
	if rows < 1 || columns < 1 {
		return oneOf(f.source, nil, &mat.Dense{})
	}
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return f.number() }, m)
	return m
}

func (f *fumbler) several() (nodes []node) {
	for range f.count() {
		nodes = append(nodes, f.node())
	}
	return nodes
}

func (f *fumbler) node() node {
	function := oneOf[model.Function](f.source, nil, (*sineProduct)(nil), sineProduct{}, smoothSineProduct{})
	if f.IntN(3) > 0 {
		return oneOf(f.source, f.nodes...)
	}
	return oneOf(f.source, f.method, f.method, f.method, f.method,
		func() node { return oneOf(f.source, node{}, new(model.Builder).Var("foreign", model.Flat())) },
		func() node { return model.Const(f.number()) },
		func() node { return model.Const(f.data()) },
		func() node {
			return oneOf(f.source, model.Const(f.dense()), model.Const([][]float64{f.data(), f.data()}))
		},
		func() node { return oneOf(f.source, model.Concat, model.Stack)(f.several()...) },
		func() node { return oneOf(f.source, model.Outer, model.Covariance)(f.node(), f.node()) },
		func() node { return oneOf(f.source, model.Diag(f.node()), model.Identity(f.count())) },
		func() node { return model.Where(f.node(), f.node(), f.node()) },
		func() node { return model.MatVec(f.dense(), f.node()) },
		func() node {
			return oneOf(f.source, model.Map(function, f.several()...), model.Call(function, f.count(), f.several()...))
		},
		func() node {
			return model.Recur(f.count(), f.node(), func(_ int, x node) node { return x.Add(f.node()) })
		},
		func() node { return f.family().LogDensity(f.node()) },
	)()
}

// method calls any method of a node.
func (f *fumbler) method() node {
	receiver := reflect.ValueOf(f.node())
	method := receiver.Method(f.IntN(receiver.NumMethod()))
	var args []reflect.Value
	for in := range method.Type().Ins() {
		var arg any
		switch in {
		case reflect.TypeFor[int]():
			arg = f.count()
		case reflect.TypeFor[float64]():
			arg = f.number()
		case reflect.TypeFor[[]int]():
			arg = []int{f.count(), f.count()}[:f.IntN(3)]
		default:
			arg = f.node()
		}
		args = append(args, reflect.ValueOf(arg))
	}
	if result, ok := method.Call(args)[0].Interface().(node); ok {
		return result
	}
	return f.node()
}

func (f *fumbler) family() model.Family {
	p := func() node { return f.node() }
	return oneOf(f.source,
		func() model.Family {
			return oneOf(f.source, model.Family{}, model.Flat(), model.LogFlat(), model.Normal(0, 1))
		},
		func() model.Family { return model.Normal(p(), p()) },
		func() model.Family { return model.Uniform(p(), p()) },
		func() model.Family { return oneOf(f.source, univariateCases...).family([]node{p(), p(), p()}) },
		func() model.Family { return oneOf(f.source, univariateCases...).family([]node{p(), p(), p()}) },
		func() model.Family {
			return oneOf(f.source, model.Categorical[node], model.CategoricalLogit[node], model.Dirichlet[node])(p())
		},
		func() model.Family {
			return oneOf(f.source, model.OrderedLogistic[node, node],
				model.Multinomial[node, node], model.Horseshoe[node, node],
				model.MultivariateNormal[node, node], model.MultivariateNormalCholesky[node, node])(p(), p())
		},
		func() model.Family { return model.LKJ(f.count(), p()) },
		func() model.Family {
			d := oneOf[model.Distribution](f.source, nil, pareto{}, smoothPareto{})
			return oneOf(f.source, model.Custom, model.CustomDiscrete)(d, p(), p())
		},
		func() model.Family { return model.Truncated(f.family(), p(), p()) },
		func() model.Family { return oneOf(f.source, model.Wishart[node, node], model.InverseWishart)(p(), p()) },
		func() model.Family { return oneOf(f.source, model.ZeroInflated[node], model.Hurdle)(p(), f.family()) },
		func() model.Family {
			initial := oneOf(f.source, p(), model.Const([]int{1, 0}), model.Const([]float64{0.5, 0.5}))
			transitions := oneOf(f.source, p(), model.Identity(2), initial.Repeat(2))
			states := []model.Family{f.family(), oneOf(f.source, f.family(), model.Normal(0, 1))}
			return model.HiddenMarkov(f.count(), initial, transitions, states[:oneOf(f.source, 0, 1, 2, 2, 2)]...)
		},
		func() model.Family { return model.Ordered(f.family()) },
		func() model.Family { return model.Weighted(f.family(), f.data()) },
		func() model.Family {
			return model.Mixture(p(), []model.Family{f.family(), f.family()}[:oneOf(f.source, 0, 1, 2, 2)]...)
		},
	)()
}

func (f *fumbler) declare() {
	f.declared++
	m, name := &f.m, fmt.Sprint("n", f.declared)
	keep := func(n node) { f.nodes = append(f.nodes, n) }
	oneOf(f.source,
		func() { keep(m.Var(name, f.family())) },
		func() { keep(m.Vec(name, f.count(), f.family())) },
		func() { keep(m.Vec(name, f.count(), f.family())) },
		func() { keep(m.Mat(name, f.count(), f.count(), f.family())) },
		func() { keep(m.Derive(name, f.method())) },
		func() { keep(m.Impute(name, f.gaps(), f.family())) },
		func() { m.AddLogDensity(name, f.family().LogDensity(f.node())) },
		func() { m.Observe(name, f.data(), f.family()) },
		func() {
			m.ObserveCensored(name, []float64{f.number(), 1},
				[]float64{f.number(), 2}[:1+min(1, f.IntN(9))], f.family())
		},
		func() { m.ObserveLinear(name, f.count(), f.dense(), f.node(), f.node(), f.node()) },
	)()
}

// exercise uses a graph in every way, with values that may be far out of range.
func (f *fumbler) exercise(t *testing.T, g *model.Graph) {
	state := g.NewState()
	for _, v := range g.Variables() {
		for i := range v.Len() {
			state.SetElement(v, i, f.number())
			state.Conditional(v, i, f.number())
			state.Support(g.Prior(v), i)
		}
		_ = g.CheckSmooth(v, nil)
	}
	for _, q := range g.Quantities() {
		require.Len(t, q.Fixed(), len(state.Values(q.Node)))
	}
	variables := continuousVariables(g)
	state.NewGradient(variables...).Eval(valuesOf(state, variables))
	position, u := scatter(t, f.source, g, state, variables...)
	position.Probe(f.Rand, u)
	position.Tune()
	position.Gradient(make([]float64, len(u)), u)
	if values, err := g.Simulate(f.Rand); err == nil {
		_, _ = g.WithData(values) // a draw may have overflowed
	}
	rest, _ := g.WithoutPredictive()
	rest.NewState().LogDensity()
	require.NotEmpty(t, g.DOT())
}

func TestMisuseGivesErrorsAndNeverPanics(t *testing.T) {
	const count = 8000
	// Mistakes made through reflection are reported in package reflect.
	located, built := regexp.MustCompile(`^(\w+_test|value)\.go:\d+: \S`), 0
	for k := range count {
		f := &fumbler{source: newSource(k)}
		prior := model.Gamma(2, 2)
		f.nodes = []node{f.m.Var("s", prior), f.m.Vec("v", 2, prior), f.m.Vec("w", 4, prior)}
		f.nodes = append(f.nodes, f.nodes[0], f.nodes[0],
			f.nodes[1].Reshape(2, 1), f.nodes[2].Reshape(2, 2), model.Const(1))
		require.NotPanics(t, func() {
			for range 1 + f.IntN(2) {
				f.declare()
			}
			g, err := f.m.Build()
			if err == nil {
				built++
				f.exercise(t, g)
				return
			}
			for line := range strings.Lines(err.Error()) {
				require.True(t, located.MatchString(line), line)
			}
		}, "trial %d", k)
	}
	assert.Greater(t, built, count/20)
	assert.Less(t, built, count/2)
}
