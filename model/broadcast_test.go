package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/model"
)

func TestRowsAndColumnsAreBroadcast(t *testing.T) {
	for name, c := range map[string]struct {
		apply func(grid, row, column node) node
		want  []float64
	}{
		"row":     {func(g, r, _ node) node { return g.Add(r) }, []float64{11, 22, 33, 14, 25, 36}},
		"column":  {func(g, _, c node) node { return c.Mul(g) }, []float64{2, 4, 6, -4, -5, -6}},
		"both":    {func(_, r, c node) node { return r.Sub(c) }, []float64{8, 18, 28, 11, 21, 31}},
		"square":  {func(_, _, c node) node { return c.Div(c.T()) }, []float64{1, -2, -0.5, 1}},
		"element": {func(g, _, c node) node { return g.Sub(c.Slice(0, 1)) }, []float64{-1, 0, 1, 2, 3, 4}},
		"where": {func(_, r, c node) node { return model.Where(c.Less(model.Const(0)), r, 7) },
			[]float64{7, 7, 7, 10, 20, 30}},
		"map": {func(_, r, c node) node { return model.Map(smoothSineProduct{}, model.Const(math.Pi/2), r, c) },
			[]float64{20, 40, 60, -10, -20, -30}},
	} {
		t.Run(name, func(t *testing.T) {
			var b bench
			grid := b.free(1, 2, 3, 4, 5, 6).Reshape(2, 3)
			row, column := b.free(10, 20, 30).T(), b.free(2, -1).AsColumn()
			checkOperation(t, newSource(0), &b, func() node { return c.apply(grid, row, column) }, c.want, true)
		})
	}
}

func TestRowsAreNormalisedApart(t *testing.T) {
	for name, c := range map[string]struct {
		apply func(node) node
		want  []float64
	}{
		"RowSoftmax":   {node.RowSoftmax, []float64{0.125, 0.25, 0.625, 0.25, 0.75, 0}},
		"RowLogSumExp": {node.RowLogSumExp, []float64{math.Log(8), 900 + math.Log(4)}},
	} {
		t.Run(name, func(t *testing.T) {
			var b bench
			logits := b.free(0, math.Log(2), math.Log(5), 900, 900+math.Log(3), -900).Reshape(2, 3)
			checkOperation(t, newSource(0), &b, func() node { return c.apply(logits) }, c.want, true)
		})
	}
	masked := model.Const([][]float64{{-inf, -inf, 3}, {0, -inf, 0}}).RowSoftmax()
	requireNear(t, []float64{0, 0, 1, 0.5, 0, 0.5}, masked.Constant(), 1e-15)
}

func TestAChangeToOneRowOfASoftmaxReachesNoOther(t *testing.T) {
	var m model.Builder
	logits := m.Mat("logits", 4, 3, model.Normal(0, 1))
	m.Observe("y", []float64{0, 1, 2, 0}, model.Categorical(logits.RowSoftmax()))
	g := build(t, &m)
	assert.Equal(t, []int32{2}, g.NewState().Reached(nil, g.Children(logits)[0], logits, 7))
}

func TestFamiliesBroadcastTheirParameters(t *testing.T) {
	means, sds, x := []float64{-1, 0, 2}, []float64{0.5, 3}, []float64{1, 2, 3, 4, 5, 6}
	want := make([]float64, len(x))
	for i := range want {
		want[i] = dist.Logistic{Location: means[i%3], Scale: sds[i/3]}.LogDensity(x[i])
	}
	for name, declare := range map[string]func(b *bench, f model.Family){
		"prior": func(b *bench, f model.Family) { b.holding(b.Mat("x", 2, 3, f), x...) },
		"data":  func(b *bench, f model.Family) { b.ObserveMatrix("x", mat.NewDense(2, 3, x), f) },
		"node":  func(b *bench, f model.Family) { b.AddLogDensity("x", f.LogDensity(b.free(x...).Reshape(2, 3))) },
	} {
		var b bench
		declare(&b, model.Logistic(b.free(means...).T(), b.free(sds...).AsColumn()))
		g, state := b.start(t)
		got := make([]float64, len(x))
		state.LogDensities(got, g.Factors()[len(g.Factors())-1])
		requireNear(t, want, got, 1e-14, name)
		checkGradient(t, newSource(0), g, state)
	}

	table := model.Exponential(model.Const([]int{1, 2}).T()).LogDensity(model.Const([]int{3, 5}).AsColumn())
	requireNear(t, []float64{-3, math.Ln2 - 6, -5, math.Ln2 - 10}, table.Constant(), 1e-14)
}

func TestBoundsAreBroadcastWithTheirParameters(t *testing.T) {
	var m model.Builder
	x := m.Mat("x", 2, 2, model.Uniform(model.Const([]int{1, 2}).T(), model.Const([]int{5, 6}).AsColumn()))
	g := build(t, &m)
	for i, want := range [][2]float64{{1, 5}, {2, 5}, {1, 6}, {2, 6}} {
		lower, upper := g.NewState().Support(g.Prior(x), i)
		assert.Equal(t, want, [2]float64{lower, upper})
	}
}

// refuses wants Build to report just one mistake in each model, which has a real a and a vector v of two reals.
func refuses(t *testing.T, cases map[string]func(m *model.Builder, a, v node)) {
	t.Helper()
	for want, declare := range cases {
		var m model.Builder
		declare(&m, m.Var("a", model.Flat()), m.Vec("v", 2, model.Flat()))
		_, err := m.Build()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n", want)
	}
}

func TestMistakesInBroadcasting(t *testing.T) {
	refuses(t, map[string]func(m *model.Builder, a, v node){
		"a 2 × 2 matrix and a vector of length 2; make the vector a row with T": func(m *model.Builder, _, v node) {
			m.Derive("x", v.Repeat(2).Add(v))
		},
		"Mul: the operands are a 2 × 3 matrix and a 1 × 2 matrix": func(m *model.Builder, _, v node) {
			m.Derive("x", v.Repeat(3).T().Mul(v.T()))
		},
		"AsColumn: the operand is a 1 × 2 matrix": func(m *model.Builder, _, v node) {
			m.Derive("x", v.T().AsColumn())
		},
		"a vector of length 2 has no rows": func(m *model.Builder, _, v node) {
			m.Derive("x", v.RowSoftmax())
		},
		"used before it is declared": func(m *model.Builder, _, _ node) {
			m.Derive("x", node{}.RowSoftmax())
		},
		"Normal's mean is a 1 × 2 matrix, not a 2 × 3 matrix": func(m *model.Builder, _, v node) {
			m.Mat("x", 2, 3, model.Normal(v.T(), 1))
		},
		"the bounds of Truncated cannot come from a broadcast row": func(m *model.Builder, _, v node) {
			m.Mat("x", 2, 2, model.Truncated(model.Normal(0, 1), v.T(), inf))
		},
	})
}
