package affine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/kernel/affine"
	"github.com/farrier/farrier/model"
)

const n = 24

// An expression is a function of the unknowns z, w and mu, and of a scalar a that is held fixed.
type expression func(z, w, mu, a model.Node) model.Node

// declare returns an expression, the unknowns, and a state with random values.
func declare(t *testing.T, f expression) (model.Node, []model.Node, *model.State) {
	var m model.Builder
	unknowns := []model.Node{m.Vec("z", n, model.Flat()), m.Vec("w", n, model.Flat()), m.Var("mu", model.Flat())}
	node := m.Derive("node", f(unknowns[0], unknowns[1], unknowns[2], m.Var("a", model.Flat())))
	g, err := m.Build()
	require.NoError(t, err)
	rng, state := rand.New(rand.NewPCG(1, 2)), g.NewState()
	for _, v := range g.Variables() {
		values := make([]float64, v.Len())
		for i := range values {
			values[i] = 0.3 + rng.Float64()/2
		}
		state.Set(v, values...)
	}
	return node, unknowns, state
}

func TestFormsAreShortAndGiveTheGraphsValues(t *testing.T) {
	for name, c := range map[string]struct {
		expression
		longest int
	}{
		"arithmetic": {func(z, w, mu, a model.Node) model.Node {
			return z.Mul(a).Sub(w.Div(a.Exp())).Add(mu).Add(a)
		}, 3},
		"product": {func(z, _, _, a model.Node) model.Node {
			return model.MatVec(mat.NewDense(2, 3, []float64{1, 0, 2, 0, -1, 3}), z.Slice(1, 4).Mul(a))
		}, 2},
		"sum":        {func(z, _, mu, _ model.Node) model.Node { return model.Concat(z.Slice(0, 3).Sum(), mu) }, 3},
		"drift":      {func(z, _, mu, a model.Node) model.Node { return z.Mul(a).Add(mu).CumSum() }, 3},
		"double sum": {func(z, _, _, a model.Node) model.Node { return z.Mul(a).CumSum().Div(a.Sqrt()).CumSum() }, 3},
		"autoregression": {func(z, _, mu, a model.Node) model.Node {
			return model.Recur(n, mu, func(t int, previous model.Node) model.Node {
				return mu.Add(a.Mul(previous.Sub(mu))).Add(z.At(t).Mul(a.Times(float64(t)).Sqrt()))
			})
		}, 3},
		"steps that can vanish": {func(z, _, _, a model.Node) model.Node {
			return z.Mul(a.Less(model.Const(0))).CumSum()
		}, n},
		"level and slope": {func(z, w, mu, a model.Node) model.Node {
			return model.Recur(n, model.Concat(mu, w.At(0)), func(t int, previous model.Node) model.Node {
				level, slope := previous.At(0), previous.At(1)
				return model.Concat(level.Add(slope).Add(z.At(t).Mul(a)), slope.Mul(a).Add(w.At(t).Mul(a.Sqrt())))
			})
		}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			node, unknowns, state := declare(t, c.expression)
			require.True(t, affine.Is(node, unknowns))
			e := affine.NewExpander(unknowns, 1e5)
			variables := slices.Concat(e.Forms(unknowns[0]), e.Forms(unknowns[1]), e.Forms(unknowns[2]))
			sources, matrices := e.Finish(e.Forms(node), variables)
			require.False(t, e.TooDense())
			require.Len(t, sources, 2*n+1)

			registers, x := make([]float64, e.Registers()), make([]float64, len(sources))
			e.Run(registers, state)
			for j, source := range sources {
				x[j] = state.Value(source.Node, source.Element)
			}
			values := slices.Concat(state.Values(unknowns[0]), state.Values(unknowns[1]), state.Values(unknowns[2]))
			for k, want := range [][]float64{state.Values(node), values} {
				got := make([]float64, len(want))
				matrices[k].Evaluate(got, registers, x)
				assert.InDeltaSlice(t, want, got, 1e-10)
				for r := range got {
					assert.LessOrEqual(t, int(matrices[k].Start[r+1]-matrices[k].Start[r]), c.longest)
				}
			}

			// The pivots undo the determinant of the variables with respect to the unknowns.
			m, jacobian := matrices[1], mat.NewDense(len(x), len(x), nil)
			for r := range x {
				for k := m.Start[r]; k < m.Start[r+1]; k++ {
					jacobian.Set(r, int(m.Column[k]), m.Slopes[k].In(registers))
				}
			}
			logDet, _ := mat.LogDet(jacobian)
			for _, pivot := range e.Pivots {
				logDet += math.Log(math.Abs(pivot.In(registers)))
			}
			assert.InDelta(t, 0, logDet, 1e-9)
		})
	}
}

func TestWhatIsNotAffineIsRefused(t *testing.T) {
	for name, f := range map[string]expression{
		"product":  func(z, w, _, _ model.Node) model.Node { return z.Mul(w) },
		"divisor":  func(z, _, _, a model.Node) model.Node { return a.Div(z) },
		"function": func(z, _, mu, _ model.Node) model.Node { return z.CumSum().Add(mu.Exp()) },
		"recurrence": func(z, _, mu, _ model.Node) model.Node {
			return model.Recur(n, mu, func(t int, previous model.Node) model.Node { return previous.Mul(z.At(t)) })
		},
	} {
		node, unknowns, _ := declare(t, f)
		assert.False(t, affine.Is(node, unknowns), name)
	}
}
