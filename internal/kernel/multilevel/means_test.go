package multilevel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/kernel/multilevel"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

var (
	regionOf = []int{0, 0, 1, 1} // by group
	size     = []float64{-1, 0.5, 0, 2}
)

// tiers returns each row's effect of its group, whose mean has an offset, a slope that is also in the rows, and the
// effect of a region. The regions have the mean a, which is not in the predictor at all.
func tiers(m *model.Builder) model.Node {
	v := m.Vec("v", 2, model.Normal(m.Var("a", model.Normal(0, 1)), m.Var("v_sd", scalePrior)))
	b := m.Var("b", model.Normal(0, 1))
	mean := v.Index(regionOf).Add(b.Mul(model.Const(size))).Add(model.Const(0.5))
	return m.Vec("u", 4, model.Normal(mean, m.Var("u_sd", scalePrior))).Index(group).Add(b.Mul(model.Const(x)))
}

func TestMeansThatAreLinearInOtherCoefficients(t *testing.T) {
	gaps := model.Const(scores).Sub(model.Const(0.5)).Constant()
	c := kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			m.Observe("y", y, model.Normal(tiers(m), 0.7))
			return nil
		},
		Y: scores, Plan: "multilevel(a, v_sd, v, b, u_sd, u)", Joint: 1000, ESS: 4000,
		Means: kerneltest.Quadrature([]string{"u_sd", "v_sd", "a"}, grids(2, 50), func(s, values []float64) float64 {
			logDensity, a := marginal(gaps, func(i, j int) float64 {
				return 1 + (size[group[i]]+x[i])*(size[group[j]]+x[j]) + 0.49*indicator(i == j) +
					s[0]*s[0]*indicator(group[i] == group[j]) + s[1]*s[1]*indicator(region[i] == region[j])
			})
			copy(values, s)
			values[2] = a
			return logDensity + logScalePrior(s...)
		}),
	}
	c.HoldsWithoutAllocating(t)
	c.Plant = kerneltest.Tamper(multilevel.Separate)
	c.Holds(t)
	c.Catches(t, kerneltest.Tamper(multilevel.OffsetDeviations))
}

func TestJointDistributionsWithUnknownMeans(t *testing.T) {
	t.Parallel()
	standard := model.Normal(0, 1)
	for name, likelihood := range map[string]func(m *model.Builder) model.Family{
		"binary": func(m *model.Builder) model.Family { return model.BernoulliLogit(tiers(m)) },
		"cauchy": func(m *model.Builder) model.Family { return model.StudentT(1, tiers(m), 0.5) },
		"correlated slopes": func(m *model.Builder) model.Family {
			covariance := model.Covariance(m.Vec("sd", 2, scalePrior), m.Mat("cor", 2, 2, model.LKJ(2, 2)))
			u := m.Mat("u", 4, 2, model.MultivariateNormal(m.Vec("mu", 2, model.Normal(1, 1)), covariance))
			return model.Normal(u.Column(0).Index(group).Add(u.Column(1).Index(group).Mul(model.Const(x))), 1)
		},
		"a global scale": func(m *model.Builder) model.Family {
			prior := model.HalfNormal(m.Var("tau", scalePrior))
			v := m.Vec("v", 2, model.Normal(0, m.Var("v_sd", prior)))
			w := m.Vec("w", 2, model.Normal(0, m.Var("w_sd", prior)))
			u := m.Vec("u", 4, model.Normal(v.Index(regionOf).Add(m.Var("a", standard)), m.Var("u_sd", prior)))
			return model.Normal(u.Index(group).Add(w.Index(rater)), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := kerneltest.Proof{Y: []float64{0, 1, 1, 0, 1, 1, 0, 0}, Joint: 700}
			c.Declare = func(m *model.Builder, y []float64) []sampler.Override {
				m.Observe("y", y, likelihood(m))
				return nil
			}
			assert.Regexp(t, `^multilevel\([^)]*\)$`, kerneltest.Outline(c.Assign(t, c.Y)))
			assert.NoError(t, c.CheckJoint(t))
		})
	}
}
