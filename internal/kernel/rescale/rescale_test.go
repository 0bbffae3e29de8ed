package rescale_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// schools is the centred eight schools model (Rubin 1981), by default or by NUTS.
// Given mu and tau, each estimate is Normal(mu, √(tau² + its error²)).
func schools(byNUTS bool) kerneltest.Proof {
	y, errors := []float64{28, 8, -3, 7, -1, 1, 18, 12}, []float64{15, 10, 16, 11, 9, 11, 10, 18}
	c := kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			mu, tau := m.Var("mu", model.Normal(0, 5)), m.Var("tau", model.HalfCauchy(5))
			theta := m.Vec("theta", 8, model.Normal(mu, tau))
			// With a single observation, the multilevel kernel would take the model.
			m.Observe("y", y[:4], model.Normal(theta.Index([]int{0, 1, 2, 3}), errors[:4]))
			m.Observe("z", y[4:], model.Normal(theta.Index([]int{4, 5, 6, 7}), errors[4:]))
			m.Derive("logTau", tau.Log())
			m.Derive("neck", tau.Less(model.Const(0.1)))
			if byNUTS {
				return []sampler.Override{sampler.Use(sampler.NUTS{}, mu, tau, theta)}
			}
			return nil
		},
		Y: y, Plan: "gaussian(mu, theta) slice(tau) rescale(tau, theta)", Joint: 600, Tuning: 15, ESS: 3000,
		Means: kerneltest.Quadrature([]string{"mu", "logTau", "neck", "theta.1"},
			[][]float64{kerneltest.Grid(-25, 30, 110), kerneltest.Grid(math.Log(0.1)-14, math.Log(0.1)+10, 240)},
			func(x, values []float64) float64 {
				mu, tau := x[0], math.Exp(x[1])
				first := mu + (y[0]-mu)*tau*tau/(tau*tau+errors[0]*errors[0])
				copy(values, []float64{mu, x[1], max(0, math.Copysign(1, 0.1-tau)), first})
				logDensity := kerneltest.LogNormal(mu, 0, 5) + math.Log(tau/(25+tau*tau))
				for j := range y {
					logDensity += kerneltest.LogNormal(y[j], mu, math.Hypot(tau, errors[j]))
				}
				return logDensity
			}),
	}
	if byNUTS {
		c.Plan = "nuts(mu, tau, theta)"
	}
	return c
}

func TestCentredEightSchools(t *testing.T) {
	t.Parallel()
	for _, byNUTS := range []bool{false, true} {
		t.Run(fmt.Sprint("NUTS ", byNUTS), schools(byNUTS).Holds)
	}
}

func TestCentredEightSchoolsNeedsNoThinning(t *testing.T) {
	c := schools(false)
	trace, err := c.Assign(t, c.Y).Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed})
	require.NoError(t, err)
	assert.Equal(t, 1, trace.Thin())
	assert.NoError(t, prove.Mean(kerneltest.Column(t, trace, "logTau"), c.Means["logTau"]))
}

// A rescaling that moves the scale but leaves the effects where they were.
func TestRescalingWithoutTheEffectsIsCaught(t *testing.T) {
	t.Parallel()
	c := schools(false)
	c.Joint = 1000
	c.Plant = func(updates []sampler.Update) {
		last := &updates[len(updates)-1]
		*last = kerneltest.Spoil(*last, func(state *model.State, step func() error) error {
			theta := last.Variables[1]
			before := append([]float64(nil), state.Values(theta)...)
			defer state.Set(theta, before...)
			return step()
		})
	}
	assert.ErrorContains(t, c.CheckJoint(t), "drifts")
}

func TestWarmStepsDoNotAllocate(t *testing.T) {
	for _, c := range []kerneltest.Proof{schools(false)} {
		c.Assign(t, c.Y).DoesNotAllocate(t)
	}
}
