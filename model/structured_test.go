package model_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/model"
)

// The map has a triangle with a tail, a pair and an island. One pair is listed in both orders.
var (
	mapFrom, mapTo = []int{0, 1, 2, 2, 4, 1}, []int{1, 2, 0, 3, 5, 0}
	processPoints  = []float64{0, 0.4, 1.1, 1.5, 2.6, 3, 4.2}
)

// structuredCases declare the cases of testdata/structured.py. Each parameter comes from the function p.
func structuredCases(m *model.Builder, p func(values ...float64) node) map[string]func() node {
	prior := func(f func() model.Family) func() node { return func() node { return m.Vec("x", 7, f()) } }
	process := func(k func() model.ProcessKernel) func() node {
		return prior(func() model.Family { return model.GaussianProcess(k(), processPoints) })
	}
	matern := func(smoothness float64) func() model.ProcessKernel {
		return func() model.ProcessKernel { return model.Matern(smoothness, p(0.7), p(1.3)) }
	}
	smooth := func() model.ProcessKernel { return model.SquaredExponential(p(0.7), p(0.6)) }
	bym2 := prior(func() model.Family { return model.BYM2(mapFrom, mapTo, p(0.7), p(0.6)) })
	return map[string]func() node{
		"walk 1": prior(func() model.Family { return model.RandomWalk(p(0.7), model.Normal(p(1), p(2))) }),
		"walk 2": prior(func() model.Family {
			return model.RandomWalk(p(0.7, 1.4, 2.1, 2.8, 3.5), model.Normal(1, 2), model.Normal(p(-0.5), 0.3))
		}),
		"flat walk 2": prior(func() model.Family {
			return model.RandomWalk(p(0.7), model.Flat(), model.Flat())
		}),
		"AR 1": prior(func() model.Family { return model.Autoregression(p(0.4), p(-0.8), p(0.7)) }),
		"AR 3": prior(func() model.Family {
			return model.Autoregression(p(0.4), p(0.9, -0.5, 0.3), p(0.7))
		}),
		"ICAR":                prior(func() model.Family { return model.ICAR(mapFrom, mapTo, p(0.7)) }),
		"sum to zero":         prior(func() model.Family { return model.SumToZero(p(0.7)) }),
		"BYM2":                bym2,
		"BYM2 spatial":        bym2,
		"squared exponential": process(smooth),
		"periodic":            process(func() model.ProcessKernel { return model.Periodic(p(2.3), p(0.7), p(0.6)) }),
		"Matern 0.5":          process(matern(0.5)),
		"Matern 1.5":          process(matern(1.5)),
		"Matern 2.5":          process(matern(2.5)),
		"basis": func() node {
			return m.Derive("x", m.BasisProcess("z", smooth(), processPoints, 5, 1.5))
		},
		"Matern basis": func() node {
			return m.Derive("x", m.BasisProcess("z", matern(1.5)(), processPoints, 5, 1.5))
		},
	}
}

type structuredReference struct {
	X, Mean, Covariance []float64
	LogDensity          float64
}

// forEachStructured builds each case with parameters that are variables, and gives a state that holds their values.
func forEachStructured(t *testing.T, check func(*testing.T, structuredReference, *model.Graph, *model.State, node)) {
	text, err := os.ReadFile("testdata/structured.json")
	require.NoError(t, err)
	var references map[string]structuredReference
	require.NoError(t, json.Unmarshal(text, &references))
	require.Len(t, references, len(structuredCases(nil, nil)))
	for name, want := range references {
		t.Run(name, func(t *testing.T) {
			var b bench
			x := structuredCases(&b.Builder, b.free)[name]()
			g := build(t, &b.Builder)
			state := g.NewState()
			for k, values := range b.values {
				state.Set(g.Variables()[k], values...)
			}
			if variables := g.Variables(); name == "BYM2 spatial" {
				x = variables[len(variables)-2]
			}
			check(t, want, g, state, x)
		})
	}
}

func TestStructuredPriorsHaveTheReferenceDensities(t *testing.T) {
	forEachStructured(t, func(t *testing.T, want structuredReference, g *model.Graph, state *model.State, x node) {
		if want.X != nil {
			state.Set(x, want.X...)
			assert.InEpsilon(t, want.LogDensity, state.FactorLogDensity(g.Prior(x)), 1e-9)
		}
		// The coordinates must invert, and have the right gradient.
		s := newSource(1)
		free := slices.DeleteFunc(g.Variables(), func(v node) bool { return g.Prior(v).Kind == "Flat" })
		position, u := scatter(t, s, g, state, free...)
		back := make([]float64, len(u))
		position.Forget()
		position.Read(back)
		requireNear(t, u, back, 1e-7)
		checkPositionGradient(t, s, position, u)
		for _, v := range g.Variables()[:len(g.Variables())-len(free)] {
			values, slopes := slices.Clone(state.Values(v)), make([]float64, v.Len())
			state.NewGradient(v).Eval(slopes)
			checkDerivatives(t, s, func(values []float64) float64 {
				state.Set(v, values...)
				return state.LogDensity()
			}, values, slopes, 0, v.Len())
			state.Set(v, values...)
		}
	})
}

func TestStructuredPriorsSimulateTheReferenceMoments(t *testing.T) {
	const draws = 20_000
	forEachStructured(t, func(t *testing.T, want structuredReference, g *model.Graph, state *model.State, x node) {
		rng, values := newSource(2).Rand, make([]float64, 7)
		if want.Covariance == nil {
			state.Draw(values, rng, g.Prior(x))
			assert.True(t, math.IsNaN(values[0]), "an improper prior cannot be simulated")
			return
		}
		products, factors := make([]float64, 49), g.Factors()
		for range draws {
			for _, f := range factors {
				if f.Kind != "Flat" {
					state.Draw(values[:f.Value.Len()], rng, f)
					state.Set(f.Value, values[:f.Value.Len()]...)
				}
			}
			vec.Sub(values, state.Values(x), want.Mean)
			for i, x := range values {
				vec.Axpy(products[7*i:][:7], x, values)
			}
		}
		for k, c := range want.Covariance {
			standardError := math.Sqrt((c*c + want.Covariance[k/7*8]*want.Covariance[k%7*8]) / draws)
			assert.InDelta(t, c, products[k]/draws, 5*standardError, "row %d, column %d", k/7, k%7)
		}
	})
}

func TestEachRowOfAMatrixIsOneField(t *testing.T) {
	var m model.Builder
	x, row := m.Mat("x", 2, 7, model.ICAR(mapFrom, mapTo, 2)), m.Vec("row", 7, model.ICAR(mapFrom, mapTo, 2))
	g := build(t, &m)
	state := g.NewState()
	_, u := scatter(t, newSource(3), g, state, x)
	assert.Len(t, u, 2*5)
	assert.InDelta(t, vec.Dot(u, u), vec.Dot(state.Values(x), state.Values(x)), 1e-12, "the map keeps lengths")
	sum := 0.0
	for values := range slices.Chunk(state.Values(x), 7) {
		state.Set(row, values...)
		sum += state.FactorLogDensity(g.Prior(row))
	}
	assert.InDelta(t, sum, state.FactorLogDensity(g.Prior(x)), 1e-12)
	state.Set(row, 1, 0, 0, 0, -1, 0, 0)
	assert.Equal(t, math.Inf(-1), state.FactorLogDensity(g.Prior(row)), "each part must sum to zero")
}

func TestStructuredPriorsNameTheirMistakes(t *testing.T) {
	flat, three, line := model.Flat(), []float64{1, 2, 3}, []float64{0, 1, 2, 3, 4, 5, 6}
	for want, prior := range map[string]model.Family{
		"needs a prior for its first value":        model.RandomWalk(1),
		"of order 7 needs at least 8 values":       model.RandomWalk(1, slices.Repeat([]model.Family{flat}, 7)...),
		"length 3, but there are 6 differences":    model.RandomWalk(three, flat),
		"must be Flat, or Normal":                  model.RandomWalk(1, model.Cauchy(0, 1)),
		"RandomWalk's sd is -1":                    model.RandomWalk(-1, flat),
		"[0.7 0.5] are not those of a stationary":  model.Autoregression(0, []float64{0.7, 0.5}, 1),
		"[1] are not those of a stationary":        model.Autoregression(0, 1, 1),
		"mean and sd must be scalars":              model.Autoregression(line, 0.5, 1),
		"a Node is used before it is declared":     model.Autoregression(0, node{}, 1),
		"are 6 and 7, outside 0 to 6":              model.ICAR([]int{6}, []int{7}, 1),
		"is not its own neighbour":                 model.ICAR([]int{2}, []int{2}, 1),
		"have lengths 2 and 1":                     model.BYM2([]int{0, 1}, []int{2}, 1, 0.5),
		"share must be at least 0 and below 1":     model.BYM2(mapFrom, mapTo, 1, 1),
		"ICAR's sd is a vector of length 7":        model.ICAR(mapFrom, mapTo, line),
		"SumToZero's sd is a vector of length 7":   model.SumToZero(line),
		"can only be the prior of a vector":        model.Truncated(model.SumToZero(1), 0, 1),
		"it must be 0.5, 1.5 or 2.5":               model.GaussianProcess(model.Matern(2, 1, 1), line),
		"a kernel's length is 0":                   model.GaussianProcess(model.SquaredExponential(1, 0), line),
		"a kernel's sd is a vector":                model.GaussianProcess(model.SquaredExponential(three, 1), line),
		"must come from SquaredExponential":        model.GaussianProcess(model.ProcessKernel{}, line),
		"must be constant and finite":              model.GaussianProcess(model.Matern(0.5, 1, 1), math.NaN()),
		"a Periodic kernel needs points on a line": model.GaussianProcess(model.Periodic(1, 1, 1), [][]float64{three}),
	} {
		var m model.Builder
		m.Vec("x", 7, prior)
		_, err := m.Build()
		assert.ErrorContains(t, err, want)
	}
	var m model.Builder
	m.Var("scalar", model.SumToZero(1))
	m.Observe("y", three, model.RandomWalk(1, flat))
	m.BasisProcess("narrow", model.Matern(0.5, 1, 1), line, 5, 1)
	m.BasisProcess("cyclic", model.Periodic(1, 1, 1), line, 5, 2)
	_, err := m.Build()
	for _, want := range []string{"SumToZero can only", "RandomWalk can only", "a widening above 1", "no basis"} {
		assert.ErrorContains(t, err, want)
	}
}
