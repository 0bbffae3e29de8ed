package sampler_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// The posterior of exponential decay is known from the closed form. Its tails are checked as the means of indicators.
func TestAnODEPosteriorMatchesQuadrature(t *testing.T) {
	const sd, low, high = 0.15, -0.9, -0.2
	times, y := []float64{0.5, 1, 2}, []float64{0.8, 0.5, 0.35}
	grids := [][]float64{kerneltest.Grid(-4, 2, 600), kerneltest.Grid(-2, 2, 200)}
	names := []string{"logRate", "logInitial", "slow", "fast"}
	means := kerneltest.Quadrature(names, grids, func(x, values []float64) float64 {
		copy(values, []float64{x[0], x[1], 0, 0})
		if x[0] < low {
			values[2] = 1
		} else if x[0] > high {
			values[3] = 1
		}
		logDensity := kerneltest.LogNormal(x[0], -0.5, 0.3) + kerneltest.LogNormal(x[1], 0, 0.3)
		for i, time := range times {
			logDensity += kerneltest.LogNormal(math.Log(y[i]), x[1]-math.Exp(x[0])*time, sd)
		}
		return logDensity
	})
	for _, solver := range []model.ODESolver{{}, {Stiff: true}} {
		declare := func(m *model.Builder, y []float64) []sampler.Override {
			logRate, logInitial := m.Var("logRate", model.Normal(-0.5, 0.3)), m.Var("logInitial", model.Normal(0, 0.3))
			amounts := solver.Solve(logInitial.Exp(), 0, times, func(_, y model.Node) model.Node {
				return logRate.Exp().Neg().Mul(y)
			})
			m.Observe("y", y, model.LogNormal(amounts.Log(), sd))
			m.Derive("slow", logRate.Less(model.Const(low)))
			m.Derive("fast", logRate.Greater(model.Const(high)))
			return nil
		}
		kerneltest.Proof{Declare: declare, Y: y, Means: means, Plan: "nuts(logRate, logInitial)"}.Holds(t)
	}
}

func TestARunWarnsOfTheODEsFailuresAfterWarmUp(t *testing.T) {
	// The data say nothing, so the posterior is the prior, as far as the solution 1 / (1 − rate × t) exists.
	assign := func(k sampler.Kernel, prior model.Family) *kerneltest.Plan {
		return kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
			rate := m.Var("rate", prior)
			solver := model.ODESolver{RelTol: 1e-3, MaxSteps: 30}
			solution := solver.Solve(model.Const(1), 0, []float64{1}, func(_, y model.Node) model.Node {
				return rate.Mul(y.Square())
			})
			m.Observe("y", []float64{0}, model.Normal(solution.Inv(), 100))
			return []sampler.Override{sampler.Use(k, rate)}
		})
	}
	run := func(p *kerneltest.Plan) (warnings string, err error) {
		trace, err := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed, Draws: 200, Thin: 1, Warmup: 200})
		if trace != nil {
			warnings = strings.Join(trace.Summary().Warnings, "\n")
		}
		return warnings, err
	}
	for _, k := range []sampler.Kernel{sampler.NUTS{}, sampler.Slice{}} {
		cut := assign(k, model.Normal(0.8, 0.2))
		warnings, _ := run(cut)
		assert.Regexp(t, `an ODE could not be solved at \d+ points.*ode_test.go:\d+: .*30 steps`, warnings)
		assert.NoError(t, cut.CheckSaving(t))

		_, err := run(assign(k, model.Uniform(2, 3)))
		assert.Regexp(t, `found no starting point.*an ODE failed: .*set Stiff or raise MaxSteps`, err)
	}
	// Here the solver fails only at some of the starting points.
	warnings, _ := run(assign(sampler.NUTS{}, model.Normal(0, 0.001)))
	assert.NotContains(t, warnings, "ODE")
}
