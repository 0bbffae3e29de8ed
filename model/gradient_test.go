package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/model"
)

func TestSumsWhoseTermsAreSharedOrOverwriteTheirAdjoints(t *testing.T) {
	trials(t, 100, func(t *testing.T, s source) {
		var b bench
		n := oneOf(s, 1, 3, 9, 40)
		x, c := b.free(s.uniforms(n, 0.5, 2)...), b.free(s.between(0.5, 2))
		terms := []node{x, c, x.Mul(c), x.Exp(), x.Log(), x.Sqrt(), c.Div(x), x.Div(c), x.Square()}
		for range 6 {
			left, right := oneOf(s, terms...), oneOf(s, terms...)
			terms = append(terms, oneOf(s, left.Add(right), left.Sub(right)))
		}
		mean := x.Add(terms[len(terms)-1]).Add(terms[len(terms)-2])
		b.Observe("y", s.uniforms(n, -1, 1), model.Normal(mean, 10))
		b.AddLogDensity("again", oneOf(s, terms...))
		g, state := b.start(t)
		checkGradient(t, s, g, state)
	})
}

func TestUnusedElementsDoNotSpoilAVectorsGradient(t *testing.T) {
	for name, c := range map[string]struct {
		of         func(node) node
		derivative float64 // at 4
	}{
		"Log": {node.Log, 0.25}, "Sqrt": {node.Sqrt, 0.25}, "Inv": {node.Inv, -0.0625}, "Exp": {node.Exp, math.Exp(4)},
		"overflow": {func(x node) node { return model.Const(1e300).Div(x).Times(1e-300) }, -0.0625},
	} {
		for _, unused := range []float64{0, -1, 1e-310, 1e-20, 1e300} {
			var b bench
			x := b.free(4, unused, 4, 4, 4, 4, 4, 4, 4)
			b.AddLogDensity("first", c.of(x).At(0))
			_, state := b.start(t)
			want, got := make([]float64, x.Len()), make([]float64, x.Len())
			want[0] = c.derivative
			state.NewGradient(x).Eval(got)
			requireNear(t, want, got, 1e-14, name, unused)
		}
	}
}

func TestTapeFusesProductsOnlyWhereItMay(t *testing.T) {
	const a, k, first = 0.7, -0.4, 1.3
	for name, c := range map[string]struct {
		next func(x, a, k node) node
		want func(x float64) float64
	}{
		"added":      {func(x, a, k node) node { return a.Mul(x).Add(k) }, func(x float64) float64 { return a*x + k }},
		"subtracted": {func(x, a, k node) node { return k.Sub(a.Mul(x)) }, func(x float64) float64 { return k - a*x }},
		"reduced":    {func(x, a, k node) node { return a.Mul(x).Sub(k) }, func(x float64) float64 { return a*x - k }},
		"two products": {
			func(x, a, k node) node { return a.Mul(x).Add(k.Mul(x.Square())) },
			func(x float64) float64 { return a*x + k*x*x }},
		"used twice": {
			func(x, a, k node) node { return a.Mul(x).Add(k).Mul(a.Mul(x)) },
			func(x float64) float64 { return (a*x + k) * a * x }},
		"an output": {
			func(x, a, k node) node { return x.Add(k).Mul(a) }, func(x float64) float64 { return (x + k) * a }},
		"constants": {
			func(x, a, _ node) node { return model.Const(3).Sub(x.Times(0.5)).Add(a.Times(2)) },
			func(x float64) float64 { return 3 - x/2 + 2*a }},
		"across a function": {
			func(x, a, k node) node { return a.Mul(x).Add(k.Mul(x).Sin()) },
			func(x float64) float64 { return a*x + math.Sin(k*x) }},
	} {
		t.Run(name, func(t *testing.T) {
			var b bench
			s, av, kv := newSource(0), b.free(a), b.free(k)
			sequence := model.Recur(6, b.free(first), func(_ int, x node) node { return c.next(x, av, kv) })
			b.Observe("y", s.uniforms(6, -1, 1), model.Normal(sequence, 1))
			g, state := b.start(t)
			want := []float64{first}
			for range 5 {
				want = append(want, c.want(want[len(want)-1]))
			}
			requireNear(t, want, state.Values(sequence), 1e-13)
			checkGradient(t, s, g, state)
		})
	}
}

func TestGradientOfALargeCholeskyFactor(t *testing.T) {
	const size = 17
	var b bench
	s := newSource(0)
	root := b.free(s.uniforms(size*size, -1, 1)...).Reshape(size, size)
	covariance := root.MatMul(root.T()).Add(model.Identity(size))
	b.Observe("y", s.uniforms(size, -2, 2), model.MultivariateNormal(0, covariance))
	g, state := b.start(t)
	checkGradient(t, s, g, state)
}

// The Laplace has no block form, and the half-Cauchy's fails on a negative draw.
func TestMixtureOverSeveralBlocks(t *testing.T) {
	for _, n := range []int{257, 600} {
		for _, rows := range []int{1, n} {
			var b bench
			s := newSource(n + rows)
			y, weights := s.uniforms(n, -2, 3), s.uniforms(3*rows, 0.2, 2)
			w := b.free(weights...)
			if rows > 1 {
				w = w.Reshape(rows, 3)
			}
			b.Observe("y", y, model.Mixture(w,
				model.Normal(b.free(0.3), b.free(1.2)), model.Laplace(4, b.free(2)), model.HalfCauchy(b.free(0.8))))
			g, state := b.start(t)
			want := sumOver(n, func(i int) float64 {
				w := weights[i%rows*3:]
				return math.Log((w[0]*math.Exp(dist.Normal{Location: 0.3, Scale: 1.2}.LogDensity(y[i])) +
					w[1]*math.Exp(dist.Laplace{Location: 4, Scale: 2}.LogDensity(y[i])) +
					w[2]*math.Exp(dist.HalfCauchy{Scale: 0.8}.LogDensity(y[i]))) / (w[0] + w[1] + w[2]))
			})
			require.InDelta(t, want, state.LogDensity(), 1e-9)
			checkGradient(t, s, g, state)
		}
	}
}

func TestSelectionInLongRuns(t *testing.T) {
	var b bench
	s, levels := newSource(0), []float64{0.5, -1, 2, 7}
	var groups []int
	var want []float64
	for _, run := range [][2]int{{2, 50}, {0, 1}, {1, 33}, {2, 9}, {0, 40}} {
		for range run[1] {
			groups, want = append(groups, run[0]), append(want, levels[run[0]])
		}
	}
	mean := b.free(levels...).Index(groups)
	b.Observe("y", s.uniforms(len(groups), -1, 1), model.Normal(mean, 1))
	g, state := b.start(t)
	require.Equal(t, want, state.Values(mean))
	checkGradient(t, s, g, state)
}
