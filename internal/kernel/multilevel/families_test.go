package multilevel_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/kernel/multilevel"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

var counts = []float64{0, 0, 1, 0, 9, 4, 2, 3}

// groupMeans integrates over a standard intercept a, the sd of the groups' effects, and each effect in turn.
// With a shape, it integrates over that too.
func groupMeans(y []float64, hasShape bool, of func(eta, shape float64) dist.Univariate) map[string]float64 {
	names, axes := []string{"a", "u_sd", "u.1"}, [][]float64{kerneltest.Grid(-4, 4, 24), kerneltest.Grid(0, 5, 24)}
	if hasShape {
		names, axes = append(names, "shape"), append(axes, kerneltest.Grid(0, 5, 20))
	}
	standard := kerneltest.Grid(-5, 5, 50)
	return kerneltest.Quadrature(names, axes, func(s, values []float64) float64 {
		logDensity, shape := logScalePrior(s[1:]...)-s[0]*s[0]/2, s[len(s)-1]
		values[0], values[1], values[len(values)-1] = s[0], s[1], shape
		for j := range 4 {
			var mass, first float64
			for _, z := range standard {
				d := of(s[0]+s[1]*z, shape)
				density := math.Exp(d.LogDensity(y[2*j]) + d.LogDensity(y[2*j+1]) - z*z/2)
				mass, first = mass+density, first+density*s[1]*z
			}
			logDensity += math.Log(mass)
			if j == 0 {
				values[2] = first / mass
			}
		}
		return logDensity
	})
}

func grouped(likelihood func(m *model.Builder, eta model.Node) model.Family) kerneltest.Proof {
	return kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			m.Observe("y", y, likelihood(m, m.Var("a", model.Normal(0, 1)).Add(effects(m, "u", 4).Index(group))))
			return nil
		},
		Y: counts, Plan: "multilevel(a, u_sd, u)", Joint: 1000, ESS: 4000,
	}
}

func TestPoissonGroups(t *testing.T) {
	c := grouped(func(_ *model.Builder, eta model.Node) model.Family { return model.PoissonLog(eta) })
	c.Means = groupMeans(counts, false, func(eta, _ float64) dist.Univariate { return dist.PoissonLog{LogMean: eta} })
	c.Tuning = 20
	c.HoldsWithoutAllocating(t)
	c.Catches(t, kerneltest.Tamper(multilevel.TemperLikelihood))
	c.Catches(t, kerneltest.Tamper(multilevel.RepeatPriors))
	c.Catches(t, kerneltest.Tamper(multilevel.SpoilStretchJacobian))
	c.Plant = kerneltest.Tamper(multilevel.SpoilGradient)
	assert.NoError(t, c.CheckMeans(t))
}

func TestNegativeBinomialGroups(t *testing.T) {
	c := grouped(func(m *model.Builder, eta model.Node) model.Family {
		return model.NegativeBinomialLog(eta, m.Var("shape", scalePrior))
	})
	c.Plan = "multilevel(a, u_sd, u, shape)"
	c.Means = groupMeans(counts, true, func(eta, shape float64) dist.Univariate {
		return dist.NegativeBinomialLog{LogMean: eta, Dispersion: shape}
	})
	c.HoldsWithoutAllocating(t)
	c.Catches(t, kerneltest.Tamper(multilevel.SpoilShapeConstant))
}

func TestStudentGroups(t *testing.T) {
	c := grouped(func(m *model.Builder, eta model.Node) model.Family {
		return model.StudentT(3, eta, m.Var("shape", scalePrior))
	})
	c.Y, c.Plan = scores, "multilevel(a, u_sd, u, shape)"
	c.Means = groupMeans(scores, true, func(eta, sigma float64) dist.Univariate {
		return dist.StudentT{DF: 3, Location: eta, Scale: sigma}
	})
	c.HoldsWithoutAllocating(t)
	c.Catches(t, kerneltest.Tamper(multilevel.SpoilLatentWeights))
}

// With such heavy tails, each level also takes long steps.
func TestCauchyGroups(t *testing.T) {
	c := grouped(func(_ *model.Builder, eta model.Node) model.Family { return model.StudentT(1, eta, 0.5) })
	c.Y = scores
	c.Means = groupMeans(scores, false, func(eta, _ float64) dist.Univariate {
		return dist.StudentT{DF: 1, Location: eta, Scale: 0.5}
	})
	c.HoldsWithoutAllocating(t)
	c.Catches(t, kerneltest.Tamper(multilevel.SpoilHopPrior))
}

// The rows of each group are merged. The first group has no successes, so each level also takes long steps.
func TestBinomialGroupsWithOneThatNeverSucceeds(t *testing.T) {
	c := grouped(func(_ *model.Builder, eta model.Node) model.Family { return model.BinomialLogit(4, eta) })
	c.Y = []float64{0, 0, 1, 0, 4, 3, 2, 3}
	c.Means = groupMeans(c.Y, false, func(eta, _ float64) dist.Univariate {
		return dist.BinomialLogit{Trials: 4, LogOdds: eta}
	})
	stepper := newStepper(c.Assign(t, c.Y))
	assert.Equal(t, []int{4, 1}, []int{stepper.Rows(), stepper.Hops()})
	assert.Zero(t, newStepper(c.Assign(t, []float64{0, 1, 1, 0, 4, 3, 2, 3})).Hops())
	c.HoldsWithoutAllocating(t)
	c.Catches(t, kerneltest.Tamper(multilevel.UnweighMergedRows))

	c.Plant, c.ESS = kerneltest.Tamper(multilevel.HopAlone), 1000
	c.Holds(t)
	c.Catches(t, kerneltest.Tamper(func(s multilevel.Stepper) {
		multilevel.HopAlone(s)
		multilevel.SpoilHopPrior(s)
	}))
}

// The intercept carries the centres of the columns, and its narrow prior must still apply to the graph's intercept.
func TestACentredFactorBesideANarrowIntercept(t *testing.T) {
	t.Parallel()
	z, y := centred(rater, 2), []float64{0, 5, 1, 4, 0, 5, 3, 5}
	standard := kerneltest.Grid(-5, 5, 24)
	kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			eta := m.Var("a", model.Normal(0, 0.3)).Add(model.MatVec(z, effects(m, "b", 2)))
			m.Observe("y", y, model.BinomialLogit(5, eta))
			return nil
		},
		Y: y, Plan: "multilevel(a, b_sd, b)", Joint: 1000, ESS: 4000,
		// The data see only the difference of the two coefficients.
		Means: kerneltest.Quadrature([]string{"a", "b_sd", "b.2"},
			[][]float64{standard, kerneltest.Grid(0, 6, 40), kerneltest.Grid(-10, 10, 100)},
			func(s, values []float64) float64 {
				copy(values, []float64{0.3 * s[0], s[1], s[2] / 2})
				logDensity := logScalePrior(s[1]) - s[0]*s[0]/2 + kerneltest.LogNormal(s[2], 0, math.Sqrt2*s[1])
				for i, successes := range y {
					eta := values[0] + z.At(i, 1)*s[2]
					logDensity += successes*eta - 5*math.Log1p(math.Exp(eta))
				}
				return logDensity
			}),
	}.Holds(t)
}

func TestJointDistributions(t *testing.T) {
	t.Parallel()
	terms := func(m *model.Builder) model.Node {
		eta := m.Var("a", model.Normal(0.3, 1)).Add(slopes(m, "u", 4, group, x)).Add(effects(m, "v", 2).Index(region))
		return eta.Add(m.Var("b", model.Normal(-0.5, 1)).Mul(model.Const(x)))
	}
	// The horseshoe's coefficients and two sets share τ.
	shrunk := func(m *model.Builder, unit model.Node) model.Node {
		z, setOf := setColumns()
		tau := m.Var("tau", scalePrior).Mul(unit)
		b := m.Vec("b", 2, model.Normal(0, m.Vec("lambda", 2, model.HalfCauchy(1)).Mul(tau).Regularize(model.Const(2))))
		inSets := m.Vec("in_sets", 6, model.Normal(0, m.Vec("scale", 2, model.HalfNormal(tau)).Index(setOf)))
		eta := m.Var("a", model.Normal(0, 1)).Add(model.MatVec(z, inSets)).Add(model.MatVec(z.Slice(0, 8, 3, 5), b))
		return eta.Add(effects(m, "v", 2).Index(rater))
	}
	for name, likelihood := range map[string]func(m *model.Builder) model.Family{
		"binary": func(m *model.Builder) model.Family { return model.BernoulliLogit(terms(m)) },
		"student": func(m *model.Builder) model.Family {
			return model.StudentT(m.Var("nu", model.Gamma(6, 2)), terms(m), m.Var("sigma", scalePrior))
		},
		"ordinal": func(m *model.Builder) model.Family {
			return model.OrderedLogistic(terms(m), m.Vec("cut", 2, model.Ordered(model.Normal(0, 2))))
		},
		"multinomial": func(m *model.Builder) model.Family {
			other := m.Var("c", model.Normal(0, 2)).Add(effects(m, "w", 2).Index(rater))
			return model.CategoricalLogit(model.Stack(terms(m), other, model.Const(x)).T())
		},
		"a shared scale": func(m *model.Builder) model.Family {
			prior := model.Normal(0, m.Var("sd", scalePrior))
			eta := m.Var("a", model.Normal(0, 1)).Add(m.Vec("u", 4, prior).Index(group))
			return model.Normal(eta.Add(m.Vec("v", 2, prior).Index(rater)), 1)
		},
		"gaussian horseshoe": func(m *model.Builder) model.Family {
			sigma := m.Var("sigma", scalePrior)
			return model.Normal(shrunk(m, sigma), sigma)
		},
		"binary horseshoe": func(m *model.Builder) model.Family {
			return model.BernoulliLogit(shrunk(m, model.Const(1)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := kerneltest.Proof{Y: []float64{0, 1, 1, 0, 1, 1, 0, 0}, Joint: 700}
			c.Declare = func(m *model.Builder, y []float64) []sampler.Override {
				m.Observe("y", y, likelihood(m))
				return nil
			}
			assert.NoError(t, c.Assign(t, c.Y).CheckSaving(t))
			c.Plant = kerneltest.Only("multilevel")
			assert.NoError(t, c.CheckJoint(t))
			c.Plant = func(updates []sampler.Update) {
				kerneltest.Only("multilevel")(updates)
				kerneltest.Tamper(multilevel.Separate)(updates)
			}
			assert.NoError(t, c.CheckJoint(t))
		})
	}
}

// Each group has 40 equal columns, whose coefficients add up to one effect with their own sd.
func TestALargeDenseTermOfCounts(t *testing.T) {
	t.Parallel()
	z := mat.NewDense(8, 160, nil)
	z.Apply(func(i, j int, _ float64) float64 { return indicator(j%4 == group[i]) / math.Sqrt(40) }, z)
	c := kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			eta := m.Var("a", model.Normal(0, 1)).Add(model.MatVec(z, effects(m, "u", 160)))
			m.Observe("y", y, model.PoissonLog(eta))
			return nil
		},
		Y: counts, Plan: "multilevel(a, u_sd, u)", ESS: 2000,
		Means: groupMeans(counts, false, func(eta, _ float64) dist.Univariate { return dist.PoissonLog{LogMean: eta} }),
	}
	c.Means["u.1"] /= math.Sqrt(40)
	c.Holds(t)
	assert.Equal(t, [][]string{{"u*", "a"}}, c.Assign(t, counts).Start(t, 1).Steppers[0].(multilevel.Stepper).Blocks())
}
