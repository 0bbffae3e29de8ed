//go:build conformance

package model_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// Simulation-based calibration ties each family's draws, its density and the default plan together.
func TestConformanceCompositeFamiliesAreCalibrated(t *testing.T) {
	const n = 24
	x, group := model.Const(midpoints(-1, 1, n)), make([]int, n)
	for i := range group {
		group[i] = i % 4
	}
	line := func(m *model.Builder, name string) node {
		b := m.Vec(name, 2, model.Normal(0, 0.7))
		return b.At(0).Add(b.At(1).Mul(x))
	}
	for name, likelihood := range map[string]func(m *model.Builder) model.Family{
		"zero-inflated regression": func(m *model.Builder) model.Family {
			counts := model.NegativeBinomialLog(line(m, "b").Plus(1), m.Var("dispersion", model.Gamma(6, 2)))
			return model.ZeroInflated(line(m, "z").InvLogit(), counts)
		},
		"hurdle regression": func(m *model.Builder) model.Family {
			return model.Hurdle(line(m, "z").InvLogit(), model.PoissonLog(line(m, "b")))
		},
		"continuous hurdle": func(m *model.Builder) model.Family {
			amounts := model.LogNormal(line(m, "b"), m.Var("sd", model.Gamma(6, 6)))
			return model.Hurdle(m.Var("p", model.Beta(2, 3)), amounts)
		},
		"two series whose transitions change": func(m *model.Builder) model.Family {
			leave := line(m, "b").Slice(0, n-2)
			logits := model.Stack(leave.Times(0), leave, leave.Times(0), leave.Neg()).T().Reshape(2*(n-2), 2)
			means := m.Vec("means", 2, model.Normal([]int{-2, 2}, 0.5))
			return model.HiddenMarkov(n/2, m.Vec("initial", 2, model.Dirichlet([]int{2, 2})), logits.RowSoftmax(),
				model.Normal(means.At(0), 1), model.Normal(means.At(1), m.Var("sd", model.Gamma(6, 6))))
		},
		"correlated group effects": func(m *model.Builder) model.Family {
			covariance := m.Mat("Sigma", 2, 2, model.InverseWishart(6, model.Identity(2).Times(3)))
			effects := m.Mat("effects", 4, 2, model.MultivariateNormal(0, covariance)).Index(group)
			return model.Normal(effects.Column(0).Add(effects.Column(1).Mul(x)), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var m model.Builder
			m.Observe("y", make([]float64, n), likelihood(&m))
			calibration, err := sampler.Calibrate(t.Context(), build(t, &m), sampler.CalibrationConfig{Seed: *seed})
			require.NoError(t, err, "%v", calibration)
		})
	}
}
