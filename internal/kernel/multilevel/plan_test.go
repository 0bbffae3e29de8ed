package multilevel_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/kernel/multilevel"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

func TestOtherKernelsKeepWhatThisOneCannotMoveWell(t *testing.T) {
	t.Parallel()
	standard := model.Normal(0, 1)
	around := func(m *model.Builder, mean model.Node) model.Node {
		return m.Vec("u", 4, model.Normal(mean, m.Var("sd", scalePrior))).Index(group)
	}
	for name, predictor := range map[string]func(m *model.Builder) model.Node{
		"a coefficient is not Normal": func(m *model.Builder) model.Node {
			return effects(m, "u", 4).Index(group).Add(m.Var("a", model.Laplace(0, 1)))
		},
		"a prior mean is not linear": func(m *model.Builder) model.Node {
			return around(m, m.Var("mu", standard).Mul(m.Var("nu", standard)))
		},
		"a prior mean is not Normal": func(m *model.Builder) model.Node {
			return around(m, m.Var("mu", model.Laplace(0, 1)))
		},
		"a prior mean is in an sd": func(m *model.Builder) model.Node {
			mu := m.Var("mu", standard)
			return m.Vec("u", 4, model.Normal(mu, mu.Exp().Mul(m.Var("sd", scalePrior)))).Index(group)
		},
		"other data see a prior mean": func(m *model.Builder) model.Node {
			mu := m.Var("mu", standard)
			m.Observe("z", x, model.Normal(mu, 1))
			return around(m, mu)
		},
		"the prior means are a long chain": func(m *model.Builder) model.Node {
			mu := model.Const(0)
			for _, name := range []string{"a", "b", "c", "d", "e"} {
				mu = m.Var(name, model.Normal(mu, 1))
			}
			return around(m, mu)
		},
		"a flat prior mean is collinear with the intercept": func(m *model.Builder) model.Node {
			return around(m, m.Var("mu", model.Flat())).Add(m.Var("a", model.Flat()))
		},
		"it is not linear": func(m *model.Builder) model.Node {
			return effects(m, "u", 4).Index(group).Mul(m.Var("a", standard))
		},
		"each has its own scale": func(m *model.Builder) model.Node {
			return m.Vec("u", 4, model.Normal(0, m.Vec("sd", 4, scalePrior))).Index(group)
		},
		"other data see a coefficient": func(m *model.Builder) model.Node {
			u := effects(m, "u", 4)
			m.Observe("z", x[:4], model.Normal(u, 1))
			return u.Index(group)
		},
		"other data see a scale": func(m *model.Builder) model.Node {
			sd := m.Var("sd", scalePrior)
			m.Observe("z", x, model.Normal(0, sd))
			return m.Vec("u", 4, model.Normal(0, sd)).Index(group)
		},
		"flat priors are collinear": func(m *model.Builder) model.Node {
			return m.Vec("u", 4, model.Flat()).Index(group).Add(m.Var("a", model.Flat()))
		},
	} {
		p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
			m.Observe("y", counts, model.PoissonLog(predictor(m)))
			return nil
		})
		assert.NotContains(t, kerneltest.Outline(p), "multilevel", name)
	}
}

func TestBlocksFollowTheData(t *testing.T) {
	t.Parallel()
	const rows = 5000
	rng := rand.New(rand.NewPCG(*kerneltest.Seed, 0))
	pupil, teacher, school := make([]int, rows), make([]int, rows), make([]int, rows)
	predictors := mat.NewDense(rows, 50, nil)
	predictors.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, predictors)
	for i := range rows {
		pupil[i], teacher[i] = rng.IntN(500), i%400
		school[i] = teacher[i] / 10
		predictors.Set(i, 7, float64(teacher[i]%2))
	}
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		eta := m.Var("a", model.Flat()).Add(model.MatVec(predictors, m.Vec("b", 50, model.Horseshoe(0.1, 1))))
		eta = eta.Add(effects(m, "pupil", 500).Index(pupil)).Add(effects(m, "teacher", 400).Index(teacher))
		m.Observe("y", make([]float64, rows), model.Normal(eta.Add(effects(m, "school", 40).Index(school)), 1))
		return nil
	})
	stepper := p.Updates()[1].NewStepper(p.Graph().NewState(), rng).(multilevel.Stepper)
	assert.ElementsMatch(t, [][]string{{"pupil*", "b", "a"}, {"teacher*", "school*", "b", "a"}}, stepper.Blocks())
}

func TestAResponseWithNoNoiseIsAnError(t *testing.T) {
	t.Parallel()
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		eta := m.Var("a", model.Flat()).Add(effects(m, "u", 4).Index(group))
		m.Observe("y", []float64{1, 1, 3, 3, -2, -2, 0, 0}, model.Normal(eta, m.Var("sigma", model.HalfNormal(1))))
		return nil
	})
	_, err := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed})
	require.ErrorIs(t, err, sampler.ErrExactFit)
}
