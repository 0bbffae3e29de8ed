package ode

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Package model tests the solver further, on systems that it compiles.

// relaxation is y′ = −rate (y − cos t) − sin t, of Prothero and Robinson. Its solution is cos t + (y₀ − 1) e^(−rate t).
type relaxation struct {
	rate, rateAdjoint float64
	gap               float64 // y − cos t
	calls             int
}

func (r *relaxation) Slope(dst []float64, t float64, y []float64) {
	r.calls++
	r.gap = y[0] - math.Cos(t)
	dst[0] = -r.rate*r.gap - math.Sin(t)
}

func (*relaxation) UntilJump() float64 { return math.Inf(1) }

func (r *relaxation) Jacobian(dst []float64) { dst[0] = -r.rate }

func (r *relaxation) Adjoint(dst, weights []float64) {
	dst[0] = -r.rate * weights[0]
	r.rateAdjoint -= r.gap * weights[0]
}

func TestTheErrorFollowsTheTolerance(t *testing.T) {
	times, got := []float64{0, 0.5, 0.5, 4, 10}, make([]float64, 5)
	for _, stiff := range []bool{false, true} {
		for _, tolerance := range []float64{1e-3, 1e-6, 1e-9, 1e-12} {
			solver := NewSolver(&relaxation{rate: 2}, 1, Settings{Stiff: stiff, RelTol: tolerance, MaxSteps: 1e5})
			require.NoError(t, solver.Solve(got, []float64{3}, 0, times))
			for i, time := range times {
				assert.InDelta(t, math.Cos(time)+2*math.Exp(-2*time), got[i], 10*tolerance, "%v %v", stiff, tolerance)
			}
		}
	}
}

func TestTheAdjointMatchesTheClosedForm(t *testing.T) {
	for _, stiff := range []bool{false, true} {
		system := &relaxation{rate: 2}
		solver := NewSolver(system, 1, Settings{Stiff: stiff, RelTol: 1e-9, MaxSteps: 1e5})
		require.NoError(t, solver.Solve(make([]float64, 3), []float64{3}, 0, []float64{0, 1, 2}))
		initial := solver.Adjoint([]float64{0.5, -1, 3})
		assert.InDelta(t, 0.5-math.Exp(-2)+3*math.Exp(-4), initial[0], 1e-7)
		assert.InDelta(t, 2*math.Exp(-2)-12*math.Exp(-4), system.rateAdjoint, 1e-7)
	}
}

func TestOnlyTheImplicitMethodCopesWithStiffness(t *testing.T) {
	got := make([]float64, 2)
	for _, rate := range []float64{1e5, 1e8, 1e12} {
		system, settings := &relaxation{rate: rate}, Settings{RelTol: 1e-6, MaxSteps: 5000}
		solve := func() error { return NewSolver(system, 1, settings).Solve(got, []float64{3}, 0, []float64{0, 10}) }
		require.ErrorIs(t, solve(), ErrTooManySteps)
		assert.Equal(t, 3.0, got[0])
		assert.True(t, math.IsNaN(got[1]))

		settings.Stiff, system.calls = true, 0
		require.NoError(t, solve())
		assert.InDelta(t, math.Cos(10), got[1], 1e-6)
		assert.Less(t, system.calls, 10_000)
	}
}

func TestMaxStepsLeavesOutAStepForEachTime(t *testing.T) {
	times := make([]float64, 1000)
	for i := range times {
		times[i] = float64(i) / 1000
	}
	solver := NewSolver(&relaxation{rate: 1}, 1, Settings{RelTol: 1e-6, MaxSteps: 10})
	assert.NoError(t, solver.Solve(make([]float64, len(times)), []float64{3}, 0, times))
}
