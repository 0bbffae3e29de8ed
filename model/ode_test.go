package model_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
)

// bothMethods runs a test with the explicit method and with the stiff one.
func bothMethods(t *testing.T, solver model.ODESolver, test func(t *testing.T, solver model.ODESolver)) {
	t.Run("explicit", func(t *testing.T) { test(t, solver) })
	solver.Stiff = true
	t.Run("stiff", func(t *testing.T) { test(t, solver) })
}

// valuesAndDerivatives returns a node's elements, and the derivatives of each with respect to the bench's variables.
func valuesAndDerivatives(t *testing.T, b *bench, n node) (values []float64, derivatives [][]float64) {
	variables := len(b.values)
	weights := b.holding(b.Vec("weights", n.Len(), model.Flat()), make([]float64, n.Len())...)
	b.AddLogDensity("sum", n.Flatten().Mul(weights).Sum())
	g, state := b.start(t)
	gradient := state.NewGradient(g.Variables()[:variables]...)
	for i := range n.Len() {
		unit, row := make([]float64, n.Len()), make([]float64, len(slices.Concat(b.values[:variables]...)))
		unit[i] = 1
		state.Set(weights, unit...)
		gradient.Eval(row)
		derivatives = append(derivatives, row)
	}
	return state.Values(n), derivatives
}

func lotkaVolterra(p, y node) node {
	prey, predators := y.At(0), y.At(1)
	return model.Concat(p.At(0).Sub(p.At(1).Mul(predators)), p.At(3).Mul(prey).Sub(p.At(2))).Mul(y)
}

func robertson(p, y node) node {
	slow, fast, back := p.At(0).Mul(y.At(0)), p.At(1).Mul(y.At(1).Square()), p.At(2).Mul(y.At(1)).Mul(y.At(2))
	return model.Concat(back.Sub(slow), slow.Sub(back).Sub(fast), fast)
}

func vanDerPol(p, y node) node {
	return model.Concat(y.At(1), p.Mul(y.At(0).Square().Complement().Mul(y.At(1)).Sub(y.At(0))))
}

// A solvedODE is a case of testdata/ode.json. Each value has its derivatives in the parameters and the initial state.
type solvedODE struct {
	Parameters, Initial, Times, Values []float64
	Derivatives                        [][]float64
}

func readSolvedODE(t *testing.T, name string) solvedODE {
	text, err := os.ReadFile("testdata/ode.json")
	require.NoError(t, err)
	var file struct{ Cases map[string]solvedODE }
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Cases[name].Values)
	return file.Cases[name]
}

// The errors are relative, and a derivative is judged as an elasticity, ∂ log y / ∂ log p.
func TestODEMatchesSciPy(t *testing.T) {
	for _, c := range []struct {
		name            string
		slope           func(p, y node) node
		solver          model.ODESolver
		value, gradient float64
	}{
		{"Lotka-Volterra", lotkaVolterra, model.ODESolver{}, 2e-5, 1e-4},
		{"Lotka-Volterra", lotkaVolterra, model.ODESolver{RelTol: 1e-10}, 1e-8, 1e-7},
		{"Lotka-Volterra", lotkaVolterra, model.ODESolver{Stiff: true}, 2e-5, 1e-4},
		{"Robertson", robertson, model.ODESolver{Stiff: true}, 2e-5, 1e-4},
		{"Robertson", robertson, model.ODESolver{Stiff: true, RelTol: 1e-9}, 1e-7, 1e-6},
		// The parameter moves a transition that takes a thousandth of the time, which magnifies the gradient's error.
		{"van der Pol", vanDerPol, model.ODESolver{Stiff: true}, 2e-5, 0.02},
		{"van der Pol", vanDerPol, model.ODESolver{Stiff: true, RelTol: 1e-9}, 1e-7, 1e-4},
	} {
		want := readSolvedODE(t, c.name)
		var b bench
		p, initial := b.free(want.Parameters...), b.free(want.Initial...)
		solution := c.solver.Solve(initial, 0, want.Times, func(_, y node) node { return c.slope(p, y) })
		values, derivatives := valuesAndDerivatives(t, &b, solution)
		var valueError, gradientError float64
		for i, y := range want.Values {
			valueError = max(valueError, math.Abs(values[i]/y-1))
			for k, x := range slices.Concat(want.Parameters, want.Initial) {
				gradientError = max(gradientError, math.Abs((derivatives[i][k]-want.Derivatives[i][k])*x/y))
			}
		}
		t.Logf("%s %+v: the errors are %.1g and %.1g", c.name, c.solver, valueError, gradientError)
		assert.Less(t, valueError, c.value, "%s %+v", c.name, c.solver)
		assert.Less(t, gradientError, c.gradient, "%s %+v", c.name, c.solver)
	}
}

// Each closed form is a node too, so its derivatives come from the rest of the graph.
func TestODEMatchesClosedForms(t *testing.T) {
	times := []float64{1, 1.5, 1.5, 2.25, 6}
	elapsed := model.Const(times).Plus(-1)
	for name, c := range map[string]struct {
		slope func(a, b, t, y node) node
		exact func(a, b, y0 node) node
	}{
		"logistic growth": {
			func(a, b, _, y node) node { return a.Mul(y).Mul(y.Div(b).Complement()) },
			func(a, b, y0 node) node { return b.Div(b.Div(y0).Plus(-1).Mul(a.Mul(elapsed).Neg().Exp()).Plus(1)) },
		},
		"a rate that changes": {
			func(a, b, t, y node) node { return a.Mul(b.Mul(t).Cos()).Mul(y) },
			func(a, b, y0 node) node { return y0.Mul(a.Div(b).Mul(b.Mul(elapsed.Plus(1)).Sin().Sub(b.Sin())).Exp()) },
		},
		"a slope that is a parameter": {
			func(a, b, _, _ node) node { return model.Call(smoothSineProduct{}, 1, a, b).At(0) },
			func(a, b, y0 node) node { return y0.Add(model.Call(smoothSineProduct{}, 1, a, b).At(0).Mul(elapsed)) },
		},
		"a ramp": {
			func(a, b, t, _ node) node { return b.Mul(t.Max(a.Plus(1)).Sub(a).Plus(-1)) },
			func(a, b, y0 node) node { return y0.Add(b.Mul(elapsed.Max(a).Sub(a).Square()).Times(0.5)) },
		},
		"a slope that is the state": {
			func(_, _, _, y node) node { return y },
			func(_, _, y0 node) node { return y0.Mul(elapsed.Exp()) },
		},
	} {
		bothMethods(t, model.ODESolver{RelTol: 1e-8}, func(t *testing.T, solver model.ODESolver) {
			var b bench
			s := newSource(0)
			p, q, y0 := b.free(s.between(0.5, 2)), b.free(s.between(0.5, 2)), b.free(s.between(0.5, 2))
			got := solver.Solve(y0, 1, times, func(t, y node) node { return c.slope(p, q, t, y) })
			values, derivatives := valuesAndDerivatives(t, &b, model.Concat(got, c.exact(p, q, y0)))
			n := len(times)
			requireNear(t, values[n:], values[:n], 1e-6, name)
			requireNear(t, slices.Concat(derivatives[n:]...), slices.Concat(derivatives[:n]...), 1e-4, name)
		})
	}
}

func TestALinearODEMatchesTheMatrixExponential(t *testing.T) {
	const n = 6
	bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
		var b bench
		s := newSource(0)
		a, initial := s.uniforms(n*n, -1, 1), s.uniforms(n, -1, 1)
		rates, y0 := b.free(a...).Reshape(n, n), b.free(initial...)
		solution := solver.Solve(y0, -1, []float64{0}, func(_, y node) node { return rates.MatMul(y) })
		rows, columns := solution.Dims()
		require.Equal(t, []int{1, n}, []int{rows, columns})
		values, derivatives := valuesAndDerivatives(t, &b, solution)

		var exponential mat.Dense
		var want mat.VecDense
		exponential.Exp(mat.NewDense(n, n, a))
		want.MulVec(&exponential, mat.NewVecDense(n, initial))
		requireNear(t, want.RawVector().Data, values, 1e-5)
		for i, row := range derivatives {
			requireNear(t, exponential.RawRowView(i), row[n*n:], 1e-4)
		}
	})
}

// The steps divide each interval into whole numbers of parts, so a small change of the parameters seldom moves them.
// Differences therefore see the same steps as the adjoint, however long those are.
func TestTheODEGradientIsThatOfTheComputedSolution(t *testing.T) {
	trials(t, 20, func(t *testing.T, s source) {
		var b bench
		p, initial := b.free(s.uniforms(4, 0.5, 1.5)...), b.free(s.uniforms(2, 0.5, 1.5)...)
		solution := model.ODESolver{RelTol: 0.01}.Solve(initial, 0, []float64{0, 2, 5}, func(t, y node) node {
			return lotkaVolterra(p, y).Mul(t.Sin().Times(0.5).Plus(1))
		})
		b.Observe("y", s.uniforms(6, 0, 2), model.Normal(solution, 1))
		g, state := b.start(t)
		checkGradient(t, s, g, state)
	})
}

func TestODEKeepsItsAccuracyInAnyUnits(t *testing.T) {
	bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
		for _, amount := range []float64{1e-20, 1, 1e20} {
			for _, clock := range []struct{ start, unit float64 }{{0, 1e-12}, {0, 1e12}, {1.7e9, 0x1p-10}} {
				decay := func(_, y node) node { return y.Times(-1 / clock.unit) }
				got := solver.Solve(model.Const(amount), clock.start, []float64{clock.start + 5*clock.unit}, decay)
				assert.InEpsilon(t, amount*math.Exp(-5), got.Constant()[0], 5e-5, "%v %v", amount, clock)
			}
		}
	})
}

// A dose of 1 flows in during a millionth of the time, and decays at the rate 0.01.
func TestODEDoesNotStepOverAPulse(t *testing.T) {
	const from, width, rate = 37.3, 1e-4, 0.01
	want := -math.Expm1(-rate*width) / (rate * width) * math.Exp(-rate*(100-from-width))
	for name, c := range map[string]struct {
		on    func(t, from node) node
		times []float64
	}{
		"two comparisons": {on: func(t, from node) node { return t.Greater(from).Mul(t.Less(from.Plus(width))) }},
		"shifted and scaled": {on: func(t, from node) node {
			phase := t.Sub(from).Div(model.Const(width))
			return model.Where(phase.Less(model.Const(0)), 0, phase.Less(model.Const(1)))
		}},
		"listed among the times": {
			on: func(t, from node) node {
				return t.Log().Greater(from.Log()).Mul(t.Exp().Less(from.Plus(width).Exp()))
			},
			times: []float64{from, from + width},
		},
	} {
		bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
			var b bench
			begin, dose := b.free(from), b.free(1)
			amounts := solver.Solve(model.Const(0), 0, append(c.times, 100), func(t, y node) node {
				return dose.Times(1 / width).Mul(c.on(t, begin)).Sub(y.Times(rate))
			})
			values, derivatives := valuesAndDerivatives(t, &b, amounts.At(len(c.times)))
			assert.InEpsilon(t, want, values[0], 1e-5, name)
			assert.InEpsilon(t, want, derivatives[0][1], 1e-5, name)
		})
	}
}

// With a slope that depends on the time alone, the solution is the area under it.
func TestODEIntegratesSuddenInputs(t *testing.T) {
	zero, short := model.Const(0), model.Const(0.001)
	since := func(t node, period float64) node { return t.Sub(t.Times(1 / period).Floor().Times(period)) }
	for name, c := range map[string]struct {
		input func(t node) node
		area  float64 // from −10 to 90
	}{
		"stairs":          {node.Floor, 3950},
		"falling stairs":  {func(t node) node { return t.Neg().Floor() }, -4050},
		"a daily dose":    {func(t node) node { return since(t, 24).Less(short) }, 0.004},
		"frequent doses":  {func(t node) node { return since(t.Plus(0.05), 0.1).Less(short) }, 1},
		"a distant clock": {func(t node) node { return since(t.Plus(1e6+5), 10).Less(model.Const(1)) }, 10},
		"a rounded clock": {func(t node) node { return t.Plus(1000).Plus(-1000).Greater(zero) }, 90},
		"a triangle":      {func(t node) node { return short.Sub(t.Plus(-7).Abs()).Max(zero) }, 1e-6},
		"a late ramp": {func(t node) node {
			return model.Where(t.Less(zero), 0, t.Plus(-89.999)).Min(short.Times(0.5)).Max(zero).Times(1e6)
		}, 0.375},
		"a bell": {func(t node) node { return t.Plus(-37).Times(2).Square().Neg().Exp() }, math.SqrtPi / 2},
	} {
		bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
			area := solver.Solve(zero, -10, []float64{90}, func(t, _ node) node { return c.input(t) }).Constant()
			require.Len(t, area, 1, name)
			assert.InEpsilon(t, c.area, area[0], 1e-5, name)
		})
	}
}

func TestAnODEHasNoGradientInWhatMovesAJump(t *testing.T) {
	for name, c := range map[string]struct {
		on     func(t, y, edge node) node
		smooth []bool // in the edge, the rate and the initial state
	}{
		"fixed":     {func(t, _, edge node) node { return t.Less(model.Const(1)).Mul(edge) }, []bool{true, true, true}},
		"in time":   {func(t, _, edge node) node { return t.Less(edge) }, []bool{false, true, true}},
		"in state":  {func(_, y, edge node) node { return y.Less(edge) }, []bool{false, false, false}},
		"in a rate": {func(_, _, edge node) node { return edge.Floor() }, []bool{false, true, true}},
	} {
		var b bench
		edge, rate, initial := b.free(1), b.free(1), b.free(1)
		slope := func(t, y node) node { return c.on(t, y, edge).Sub(rate.Mul(y)) }
		b.Observe("y", []float64{1}, model.Normal(model.ODE(initial, 0, []float64{2}, slope), 1))
		g := build(t, &b.Builder)
		for k, v := range g.Variables() {
			assert.Equal(t, c.smooth[k], g.CheckSmooth(v, nil) == nil, "%s, variable %d", name, k)
		}
	}
}

// A dose of 1 is added at each whole time, so the amounts are a geometric series.
func TestODEsFollowEachOtherInARecurrence(t *testing.T) {
	var b bench
	rate := b.free(0.7)
	amounts := model.Recur(4, model.Const(1), func(t int, previous node) node {
		decay := func(_, y node) node { return rate.Mul(y).Neg() }
		return model.ODE(previous, float64(t-1), []float64{float64(t)}, decay).At(0).Plus(1)
	})
	values, derivatives := valuesAndDerivatives(t, &b, amounts.At(3))
	q := math.Exp(-0.7)
	assert.InDelta(t, 1+q+q*q+q*q*q, values[0], 1e-6)
	assert.InDelta(t, -q-2*q*q-3*q*q*q, derivatives[0][0], 1e-5)
}

// The solution is 1 / (1 − rate × t), which ends at t = 1 / rate.
func TestAnODEThatFailsKeepsTheRowsThatItReached(t *testing.T) {
	bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
		var b bench
		rate := b.free(1)
		solution := solver.Solve(model.Const(1), 0, []float64{0.5, 2, 3}, func(_, y node) node {
			return rate.Mul(y.Square())
		})
		b.AddLogDensity("early", solution.At(0))
		_, state := b.start(t)
		requireNear(t, []float64{2, nan, nan}, state.Values(solution), 1e-4)
		require.Len(t, state.SolverFailures(), 1)
		for cause, count := range state.SolverFailures() {
			assert.Regexp(t, `^ode_test.go:\d+: the solution or its slope is not finite`, cause)
			assert.Equal(t, 1, count)
		}
		gradient := make([]float64, 1)
		state.NewGradient(rate).Eval(gradient)
		assert.InDelta(t, 2, gradient[0], 1e-3)

		state.ClearSolverFailures()
		state.Set(rate, 0.25)
		requireNear(t, []float64{8. / 7, 2, 4}, state.Values(solution), 1e-4)
		assert.Empty(t, state.SolverFailures())
	})
}

func TestODEDoesNotAllocate(t *testing.T) {
	bothMethods(t, model.ODESolver{}, func(t *testing.T, solver model.ODESolver) {
		var b bench
		p := b.free(1, 1, 1, 1)
		solution := solver.Solve(model.Const([]float64{1, 2}), 0, []float64{5}, func(t, y node) node {
			return lotkaVolterra(p, y).Mul(t.Less(model.Const(4)))
		})
		b.AddLogDensity("sum", solution.Sum())
		_, state := b.start(t)
		gradient, dst := state.NewGradient(p), make([]float64, 4)
		assert.Zero(t, testing.AllocsPerRun(10, func() { gradient.Eval(dst) }))
	})
}

func TestTheFingerprintSeesIntoAnODE(t *testing.T) {
	fingerprint := func(solver model.ODESolver, start, end float64, slope func(node, node) node) string {
		var b bench
		b.Derive("y", solver.Solve(b.free(1), start, []float64{end}, slope))
		structure, constants := build(t, &b.Builder).Fingerprint()
		return structure + constants
	}
	var solver model.ODESolver
	base := fingerprint(solver, 0, 1, node.Mul)
	assert.Equal(t, base, fingerprint(solver, 0, 1, node.Mul))
	assert.NotEqual(t, base, fingerprint(solver, 0, 1, node.Add))
	assert.NotEqual(t, base, fingerprint(solver, 0, 2, node.Mul))
	assert.NotEqual(t, base, fingerprint(solver, -1, 1, node.Mul))
	for _, other := range []model.ODESolver{{Stiff: true}, {RelTol: 1e-8}, {AbsTol: 1}, {MaxSteps: 9}} {
		assert.NotEqual(t, base, fingerprint(other, 0, 1, node.Mul))
	}
}

func TestMistakesInAnODEAreNamed(t *testing.T) {
	type solver = model.ODESolver
	one, times := model.Const(1), []float64{1, 2}
	same := func(_, y node) node { return y }
	with := func(slope func(t, y node) node) func(node) node {
		return func(v node) node { return model.ODE(v, 0, times, slope) }
	}
	at := func(start float64, times ...float64) func(node) node {
		return func(v node) node { return model.ODE(v, start, times, same) }
	}
	using := func(s solver) func(node) node { return func(v node) node { return s.Solve(v, 0, times, same) } }
	for want, solve := range map[string]func(v node) node{
		"there are no times":                              at(0),
		"the start is NaN":                                at(nan, 1),
		"position 1 is +Inf; it must be finite":           at(0, 1, inf),
		"position 0 is 1, which is before the start at 2": at(2, 1),
		"position 1 is 1, but follows 3":                  at(0, 3, 1),

		"RelTol is 1e-15": using(solver{RelTol: 1e-15}),
		"RelTol is NaN":   using(solver{RelTol: nan}),
		"AbsTol is -1":    using(solver{AbsTol: -1}),
		"MaxSteps is -1":  using(solver{MaxSteps: -1}),

		"it needs a function":                           with(nil),
		"a Node is used before it is declared":          with(func(_, _ node) node { return node{} }),
		"vector of length 2, but its slope is a scalar": with(func(_, y node) node { return y.Sum() }),
		"position 2 is outside 0 to 1":                  with(func(t, y node) node { return y.Mul(t.Add(y.At(2))) }),
		"passes through Map":                            with(func(_, y node) node { return model.Map(halve{}, y) }),
		"a constant in the slope is NaN":                with(func(_, y node) node { return y.Plus(nan) }),

		"position 5 is outside":    func(v node) node { return model.ODE(v.At(5), 0, times, same) },
		"the initial state is NaN": func(node) node { return model.ODE(model.Const(nan), 0, times, same) },
		"the solution or its slope is not finite": func(node) node {
			return model.ODE(one, 0, times, func(_, y node) node { return y.Square() })
		},
		"more than 20000 steps; set Stiff": func(node) node {
			return model.ODE(one, 0, times, func(_, y node) node { return y.Times(-1e9) })
		},
		"more than 50 steps; raise MaxSteps": func(node) node {
			endless := func(t, _ node) node { return t.Times(1e9).Floor() }
			return solver{Stiff: true, MaxSteps: 50}.Solve(one, 0, times, endless)
		},
		"is used outside the function": func(v node) (leaked node) {
			model.ODE(v, 0, times, func(_, y node) node {
				leaked = y.Neg()
				return leaked
			})
			return leaked
		},
	} {
		var b bench
		b.Derive("y", solve(b.free(1, 2)))
		_, err := b.Build()
		assert.ErrorContains(t, err, want)
		assert.Regexp(t, `^ode_test.go:\d+: [^\n]*$`, err)
	}
}

func BenchmarkODEGradient(b *testing.B) {
	for name, solver := range map[string]model.ODESolver{"explicit": {}, "stiff": {Stiff: true}} {
		b.Run(name, func(b *testing.B) {
			var m model.Builder
			p, times := m.Vec("p", 4, model.Flat()), model.Const(1).Repeat(20).CumSum().Constant()
			slope := func(_, y node) node { return lotkaVolterra(p, y) }
			m.AddLogDensity("sum", solver.Solve(model.Const([]float64{34, 5.9}), 0, times, slope).Sum())
			g, err := m.Build()
			require.NoError(b, err)
			state := g.NewState()
			state.Set(p, 0.55, 0.028, 0.8, 0.024)
			gradient, dst := state.NewGradient(p), make([]float64, 4)
			for b.Loop() {
				gradient.Eval(dst)
			}
		})
	}
}
