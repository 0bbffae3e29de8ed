package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/model"
)

// spaceCases declare x, given an unknown location and an unknown positive scale.
var spaceCases = map[string]func(m *model.Builder, at, scale node) node{
	"reals":         func(m *model.Builder, _, _ node) node { return m.Vec("x", 2, model.Normal(1, 2)) },
	"flat":          func(m *model.Builder, _, _ node) node { return m.Var("x", model.Flat()) },
	"log flat":      func(m *model.Builder, _, _ node) node { return m.Var("x", model.LogFlat()) },
	"positive":      func(m *model.Builder, _, s node) node { return m.Mat("x", 2, 2, model.Gamma(s, 2)) },
	"unit":          func(m *model.Builder, _, s node) node { return m.Vec("x", 5, model.Beta(s, 2)) },
	"unknown lower": func(m *model.Builder, at, s node) node { return m.Vec("x", 2, model.HalfCauchyFrom(at, s)) },
	"unknown upper": func(m *model.Builder, at, s node) node {
		return m.Var("x", model.Truncated(model.Normal(0, s), -inf, at))
	},
	"unknown bounds": func(m *model.Builder, at, s node) node { return m.Vec("x", 2, model.Uniform(at, at.Add(s))) },
	"bounds by element": func(m *model.Builder, at, _ node) node {
		return m.Mat("x", 2, 2,
			model.Truncated(model.Normal(at, 1), []float64{-inf, 0, -inf, 1}, [][]float64{{inf, inf}, {0, 2}}))
	},
	"bounds of two shapes": func(m *model.Builder, at, _ node) node {
		return m.Vec("x", 2, model.Truncated(model.Uniform([][]float64{{-9, -8}}, 9), at.Repeat(2), inf))
	},
	"custom": func(m *model.Builder, _, s node) node {
		return m.Vec("x", 2, model.Custom(smoothPareto{}, s, s.Plus(1)))
	},
	"mixture": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 2, model.Mixture([]int{1, 2}, model.LogNormal(at, 1), model.Exponential(s)))
	},
	"ordered":     func(m *model.Builder, at, s node) node { return m.Vec("x", 4, model.Ordered(model.Normal(at, s))) },
	"ordered one": func(m *model.Builder, _, s node) node { return m.Vec("x", 1, model.Ordered(model.Exponential(s))) },
	"ordered within": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 3,
			model.Ordered(model.Uniform(at.Add(model.Const([][]float64{{0, 0.1, 0}})), at.Add(s).Plus(1))))
	},
	"simplex":   func(m *model.Builder, _, s node) node { return m.Vec("x", 4, model.Dirichlet(s.Repeat(4))) },
	"simplices": func(m *model.Builder, _, s node) node { return m.Mat("x", 3, 2, model.Dirichlet(s.Repeat(2))) },
	"LKJ 2":     func(m *model.Builder, _, s node) node { return m.Mat("x", 2, 2, model.LKJ(2, s)) },
	"LKJ 4":     func(m *model.Builder, _, s node) node { return m.Mat("x", 4, 4, model.LKJ(4, s)) },
	"Wishart": func(m *model.Builder, _, s node) node {
		return m.Mat("x", 2, 2, model.Wishart(s.Plus(1), model.Identity(2)))
	},
	"inverse Wishart": func(m *model.Builder, _, s node) node {
		return m.Mat("x", 4, 4, model.InverseWishart(6, model.Identity(4).Plus(0.5).Mul(s)))
	},
	"hidden Markov": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 7, model.HiddenMarkov(7, []int{1, 0}, [][]float64{{0.6, 0.4}, {0.1, 0.9}},
			model.LogNormal(at, 1), model.Exponential(s)))
	},

	"centred Normal": func(m *model.Builder, at, s node) node { return m.Vec("x", 7, model.Normal(at, s)) },
	"centred matrix": func(m *model.Builder, at, s node) node {
		return m.Mat("x", 2, 2, model.Normal(at.Repeat(4), s))
	},
	"centred scalar": func(m *model.Builder, at, _ node) node { return m.Var("x", model.Normal(at.Repeat(1), 2)) },
	"centred LogNormal": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 2, model.LogNormal(at, s.Times(0.3)))
	},
	"centred StudentT": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 2, model.StudentT(s.Plus(1), at, s))
	},
	"centred Cauchy":    func(m *model.Builder, at, s node) node { return m.Vec("x", 2, model.Cauchy(at, s)) },
	"centred Laplace":   func(m *model.Builder, _, s node) node { return m.Vec("x", 2, model.Laplace(0, s)) },
	"centred Logistic":  func(m *model.Builder, at, _ node) node { return m.Vec("x", 2, model.Logistic(at, 2)) },
	"centred Horseshoe": func(m *model.Builder, _, s node) node { return m.Vec("x", 2, model.Horseshoe(0.5, s)) },
	"centred twice": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 2, model.Normal(m.Vec("middle", 2, model.Normal(at, s)), s))
	},
	"centred vector": func(m *model.Builder, at, _ node) node {
		return m.Vec("x", 2, model.MultivariateNormal(at, [][]float64{{2, 1}, {1, 3}}))
	},
	"centred vector of one": func(m *model.Builder, at, s node) node {
		return m.Vec("x", 1, model.MultivariateNormal(at, s.Reshape(1, 1)))
	},
	"centred rows": func(m *model.Builder, at, s node) node {
		covariance := model.Covariance(model.Concat(s, model.Const(1), s.Sqrt()), m.Mat("omega", 3, 3, model.LKJ(3, 2)))
		return m.Mat("x", 2, 3,
			model.MultivariateNormal(at.Mul(model.Const([][]float64{{1, 2, 3}, {0, -1, 1}})), covariance))
	},
}

// freeValues leaves out the elements that the others determine.
func freeValues(g *model.Graph, state *model.State, variables []node) (values []float64) {
	for _, v := range variables {
		_, columns := v.Dims()
		for i, x := range state.Values(v) {
			prior := g.Prior(v)
			if prior.Domain == model.Simplex && i%prior.Width == 0 ||
				prior.Domain == model.Correlation && i%columns >= i/columns ||
				prior.Domain == model.PositiveDefinite && i%columns > i/columns {
				continue
			}
			values = append(values, x)
		}
	}
	return values
}

func TestSpaces(t *testing.T) {
	for name, declare := range spaceCases {
		var m model.Builder
		at, scale := m.Var("at", model.Normal(0, 1)), m.Var("scale", model.Gamma(2, 1))
		x := declare(&m, at, scale)
		m.Observe("y", make([]float64, x.Len()), model.StudentT(4, x, 1))
		g := build(t, &m)
		subsets := map[string][]node{"all": g.Variables(), "alone": {x}, "with its scale": {x, scale}}
		if strings.HasPrefix(name, "centred") {
			subsets["its parents"] = []node{at, scale}
		}
		for subset, variables := range subsets {
			t.Run(name+"/"+subset, func(t *testing.T) {
				space, err := g.Space(variables...)
				require.NoError(t, err)
				require.Equal(t, strings.HasPrefix(name, "centred") && slices.Contains(variables, x), space.Tunable())
				checkSpace(t, newSource(0), g, variables)
			})
		}
		t.Run(name+"/allocation", func(t *testing.T) { checkNoAllocation(t, newSource(0), g, g.NewState()) })
	}
}

func checkSpace(t *testing.T, s source, g *model.Graph, variables []node) {
	state := g.NewState()
	scatter(t, s, g, state, g.Variables()...)
	position, u := scatter(t, s, g, state, variables...)
	n, read := len(u), make([]float64, len(u))
	var constants []float64
	for range 4 {
		u = s.uniforms(n, -1, 1)
		before := valuesOf(state, g.Variables())
		checkPositionGradient(t, s, position, u)
		require.Equal(t, before, valuesOf(state, g.Variables()), "only Write changes the state")

		jacobian := mat.NewDense(n, n, nil)
		for j := range n {
			const h = 1e-5
			column := make([]float64, n)
			for _, step := range []float64{h, -h} {
				moved := slices.Clone(u)
				moved[j] += step
				position.Write(moved)
				floats.AddScaled(column, 0.5/step, freeValues(g, state, variables))
			}
			jacobian.SetCol(j, column)
		}
		position.Write(u)
		logDeterminant, _ := mat.LogDet(jacobian)
		constants = append(constants, state.LogDensity()+logDeterminant-position.LogDensity(u))

		require.False(t, position.Read(read))
		position.Forget()
		require.True(t, position.Read(read))
		requireNear(t, u, read, 1e-8, "Read")

		position.TuneAtRandom(s.Rand)
		require.True(t, position.Read(read))
	}
	require.InDelta(t, slices.Min(constants), slices.Max(constants), 1e-5, "%v", constants)
}

func TestReadSeesWhatOtherKernelsChange(t *testing.T) {
	var b bench
	upper, apart := b.free(2), b.free(0)
	x := b.holding(b.Var("x", model.Uniform(0, upper)), 1)
	g, state := b.start(t)
	space, err := g.Space(x)
	require.NoError(t, err)
	position, u := space.NewPosition(state), []float64{9}
	require.True(t, position.Read(u))
	assert.Zero(t, u[0])
	state.Set(apart, 5)
	assert.False(t, position.Read(u))
	state.Set(upper, 4)
	require.True(t, position.Read(u))
	assert.InDelta(t, math.Log(1.0/3), u[0], 1e-15)
}

func TestCentringRejectsANegativeScale(t *testing.T) {
	for _, prior := range []func(scale node) model.Family{
		func(scale node) model.Family { return model.Normal(0, scale) },
		func(scale node) model.Family { return model.MultivariateNormalCholesky(0, model.Diag(scale.Repeat(5))) },
	} {
		var m model.Builder
		m.Vec("x", 5, prior(m.Var("scale", model.Normal(0, 1))))
		g := build(t, &m)
		position, u := scatter(t, newSource(0), g, g.NewState(), g.Variables()...)
		for _, u[0] = range []float64{-1, 0, 1} {
			assert.Equal(t, u[0] > 0, num.Finite(position.LogDensity(u)), "at %v", u[0])
		}
	}
}

func TestSpaceRefusesWhatItCannotMove(t *testing.T) {
	var m, other model.Builder
	x, k := m.Var("x", model.Flat()), m.Var("k", model.Poisson(1))
	g := build(t, &m)
	_, err := g.Space(x, k)
	assert.EqualError(t, err, "k is discrete")
	for _, v := range []node{{}, x.Exp(), other.Var("x", model.Flat())} {
		_, err = g.Space(v)
		assert.ErrorContains(t, err, "not a variable of this graph")
	}
	rest, _ := g.WithoutPredictive()
	_, err = rest.Space(k)
	assert.EqualError(t, err, "k is predictive, and not part of the density")
}

// With y ~ Normal(x, sd), the information is 1/sd² and the shift is y/sd². The
// tuned coordinates of x are then standard normal, whatever its prior's parameters are.
func TestTunerFindsTheInformationOfNormalData(t *testing.T) {
	y, sd := []float64{1, -2, 0.5}, []float64{0.5, 2, 0.25}
	for name, prior := range map[string]func(at, scale node) model.Family{
		"single": model.Normal[node, node],
		"joint": func(at, scale node) model.Family {
			return model.MultivariateNormal(at, model.Identity(3).Plus(0.5).Mul(scale))
		},
	} {
		var b bench
		at, scale := b.free(0.3), b.free(1.5)
		x := b.holding(b.Vec("x", 3, prior(at, scale)), y...)
		b.Observe("y", y, model.Normal(x, sd))
		g, state := b.start(t)
		space, err := g.Space(x)
		require.NoError(t, err)
		s, position, u := newSource(0), space.NewPosition(state), make([]float64, 3)
		for range 20 {
			state.Set(x, floats.AddScaledTo(u, y, s.between(-1, 1), sd)...)
			position.Read(u)
			position.Probe(s.Rand, u)
		}
		position.Tune()
		information, shift := position.Tuning()
		requireNear(t, []float64{4, 0.25, 16}, information, 1e-9, name)
		requireNear(t, []float64{4, -0.5, 8}, shift, 1e-9, name)

		state.Set(scale, 0.01)
		require.True(t, position.Read(u))
		gradient := make([]float64, 3)
		position.Gradient(gradient, []float64{1, -2, 0.5})
		requireNear(t, []float64{-1, 2, -0.5}, gradient, 1e-8, name)
	}
}

func TestTunerLeavesAVariableWithoutDataNonCentred(t *testing.T) {
	var m model.Builder
	m.Vec("x", 2, model.Normal(0, m.Var("scale", model.Exponential(1))))
	g, s := build(t, &m), newSource(0)
	position, u := scatter(t, s, g, g.NewState(), g.Variables()...)
	position.Probe(s.Rand, u)
	position.Tune()
	information, shift := position.Tuning()
	assert.Equal(t, []float64{0, 0, 0, 0}, slices.Concat(information, shift))
}
