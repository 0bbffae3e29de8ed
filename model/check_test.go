package model_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
)

func TestBuildReportsEveryMistakeAtItsLine(t *testing.T) {
	var m, other model.Builder
	var undeclared model.Node
	foreign := other.Var("foreign", model.Flat())
	a, v, w := m.Var("a", model.Flat()), m.Vec("v", 2, model.Flat()), m.Vec("w", 3, model.Flat())
	one, nan, square := model.Const(1), math.NaN(), mat.NewDense(3, 3, nil)

	var want []string
	// says expects a message about the line above its call.
	says := func(message string) {
		_, _, line, _ := runtime.Caller(1)
		want = append(want, fmt.Sprintf("check_test.go:%d: %s", line-1, message))
	}
	m.Var("a", model.Flat())
	says("a is already declared at line")
	m.Var("two words", model.Flat())
	says(`"two words" is not a name`)
	m.Var("lp__", model.Flat())
	says(`"lp__" is not a name`)
	m.Derive("follows_quietly", m.Vec("empty", -1, model.Normal(v, 1)).Add(w).At(7))
	says("empty has length -1")
	m.Var("beta", model.Beta(-1, 1))
	says("beta: Beta's shape1 is -1; it must be positive and finite")
	m.Var("gamma", model.Gamma(nan, 1))
	says("gamma: Gamma's shape is NaN")
	m.Vec("zero_sd", 2, model.Normal(0, []int{1, 0}))
	says("zero_sd: Normal's sd is 0 at position 1")
	m.Var("folded", model.Normal(model.Const(0).Log(), 1))
	says("folded: Normal's mean is -Inf; it must be finite")
	m.Var("backward", model.Uniform(2, 1))
	says("backward: Uniform's lower bound 2 is not below its upper bound 1")
	m.Var("no_family", model.Family{})
	says("no_family: it has no distribution")
	m.Var("no_custom", model.Custom(nil, a))
	says("no_custom: it has no distribution")
	m.Vec("short", 3, model.Normal(v, 1))
	says("short: Normal's mean has length 2, not 3")
	m.Var("no_values", model.Normal([]float64{}, 1))
	says("a constant vector is empty")
	m.Var("early", model.Normal(undeclared, 1))
	says("a Node is used before it is declared")
	m.Derive("early_square", undeclared.Square())
	says("a Node is used before it is declared")
	m.Var("borrows", model.Normal(foreign, 1))
	says("borrows uses foreign, a variable of another Builder")
	sum := v.Add(w)
	says("Add: the vectors have lengths 2 and 3")
	m.Derive("used", sum)
	m.Derive("used_again", sum.Exp())
	m.Derive("past_end", v.At(2))
	says("Index: position 2 is outside 0 to 1")
	m.Derive("no_positions", v.Index(nil))
	says("Index: there are no positions")
	m.Derive("lookup", v.Lookup(model.Const(2)))
	says("Lookup: position 2 is outside 0 to 1")
	m.Derive("nan_operand", a.Mul(model.Const(nan)))
	says("nan_operand: a constant operand of Mul is NaN")
	m.Derive("nan", model.Const(nan))
	says("nan is NaN; it must be finite")
	m.Derive("nil_matrix", model.MatVec((*mat.Dense)(nil), v))
	says("MatVec: the matrix is nil")
	m.Derive("misfit", model.MatVec(square, v))
	says("MatVec: the matrix is 3 × 3 and the vector has length 2")
	m.Derive("hole", model.MatVec(mat.NewDense(3, 2, []float64{0, 0, 0, 0, 0, nan}), v))
	says("MatVec: the matrix has NaN at row 2, column 1")
	m.Observe("no_data", nil, model.Normal(a, 1))
	says("no_data has no observations")
	m.Observe("missing", []float64{1, nan}, model.Normal(a, 1))
	says("missing: the observation at position 1 is NaN")
	m.Observe("negative", []float64{1, -2}, model.Exponential(a))
	says("negative: the observation at position 1 is -2, outside Exponential's range")
	m.ObserveLinear("no_rows", 0, square, a, a, one)
	says("no_rows: there are no observations")
	m.ObserveLinear("no_factor", 5, nil, a, a, one)
	says("no_factor: the factor needs the columns [1 X y]")
	m.ObserveLinear("vector_sd", 5, square, a, a, v)
	says("vector_sd: the intercept and sd must be scalars")
	m.ObserveLinear("too_many", 5, square, a, v, one)
	says("MatVec: the matrix is 3 × 1 and the vector has length 2")

	g, err := m.Build()
	require.Error(t, err)
	assert.Nil(t, g)
	got := strings.Split(err.Error(), "\n")
	require.Len(t, got, len(want), err.Error())
	for i := range want {
		assert.Contains(t, got[i], want[i])
	}
	assert.Zero(t, undeclared.Len())
}

func TestBuildNeedsAVariable(t *testing.T) {
	var m model.Builder
	_, err := m.Build()
	assert.ErrorContains(t, err, "check_test.go")
	assert.ErrorContains(t, err, "the model has no variables")
}

func TestGraphKeepsItsOwnCopies(t *testing.T) {
	var m model.Builder
	y, x, positions := []float64{1, 2}, mat.NewDense(2, 2, []float64{1, 2, 3, 4}), []int{1, 0}
	v := m.Vec("v", 2, model.Flat())
	m.Observe("y", y, model.Normal(model.MatVec(x, v).Index(positions), 1))
	g := build(t, &m)
	y[0], positions[0] = 100, 0
	x.Zero()
	m.Var("later", model.Normal(v.At(0), 1))

	state := g.NewState()
	state.Set(v, 1, -1) // both means are −1
	assert.InDelta(t, -(4+9)/2.0-math.Log(2*math.Pi), state.LogDensity(), 1e-12)
	assert.Equal(t, []model.Node{v}, g.Variables())
	assert.Len(t, g.Children(v), 1)
}

func build(t require.TestingT, m *model.Builder) *model.Graph {
	g, err := m.Build()
	require.NoError(t, err)
	return g
}
