package multilevel_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/kernel/multilevel"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// newStepper returns that of the plan's last update.
func newStepper(p *kerneltest.Plan) multilevel.Stepper {
	rng := rand.New(rand.NewPCG(*kerneltest.Seed, 0))
	updates := p.Updates()
	return updates[len(updates)-1].NewStepper(p.Graph().NewState(), rng).(multilevel.Stepper)
}

func TestMergedGaussianRows(t *testing.T) {
	t.Parallel()
	units := []float64{2, 1, 0.7, 1, 0.5, 1, 1, 1.5}
	c := kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			eta := m.Var("a", model.Normal(0, 1)).Add(effects(m, "u", 4).Index(group))
			m.Observe("y", y, model.Normal(eta, m.Var("sigma", scalePrior).Mul(model.Const(units))))
			return nil
		},
		Y: scores, Plan: "multilevel(a, u_sd, u, sigma)", Joint: 1000, ESS: 4000,
		Means: kerneltest.Quadrature([]string{"u_sd", "sigma", "a"}, grids(2, 50), func(s, values []float64) float64 {
			logDensity, a := marginal(scores, func(i, j int) float64 {
				sigma := s[1] * units[i]
				return 1 + s[0]*s[0]*indicator(group[i] == group[j]) + sigma*sigma*indicator(i == j)
			})
			copy(values, s)
			values[2] = a
			return logDensity + logScalePrior(s...)
		}),
	}
	assert.Equal(t, 4, newStepper(c.Assign(t, c.Y)).Rows())
	c.Holds(t)
	c.Catches(t, kerneltest.Tamper(multilevel.ShrinkWithin))
}

func TestOnlyRowsWithTheSamePredictorAreMerged(t *testing.T) {
	t.Parallel()
	const copies = 4
	levels, raters := slices.Repeat(group, copies), model.Const(slices.Repeat(rater, copies))
	for name, c := range map[string]struct {
		addend func(m *model.Builder) model.Node
		rows   int
	}{
		"an intercept": {func(m *model.Builder) model.Node { return m.Var("a", model.Flat()) }, 4},
		"an offset":    {func(*model.Builder) model.Node { return raters }, 7},
		"a crossed term": {func(m *model.Builder) model.Node {
			return effects(m, "v", 2).Index(slices.Repeat(rater, copies))
		}, 7},
		"a dense column": {func(m *model.Builder) model.Node {
			return m.Var("b", model.Normal(0, 1)).Mul(model.Const(slices.Repeat(x, copies)))
		}, 8},
		"a shrunk coefficient": {func(m *model.Builder) model.Node {
			sd := m.Var("lambda", model.HalfCauchy(1))
			return m.Var("b", model.Normal(0, sd)).Mul(raters)
		}, 7},
	} {
		p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
			eta := effects(m, "u", 4).Index(levels).Add(c.addend(m))
			m.Observe("y", slices.Repeat(counts, copies), model.PoissonLog(eta))
			return nil
		})
		assert.Equal(t, c.rows, newStepper(p).Rows(), name)
	}
}

// Nearly every row is in the same level of both terms, but only a fifth of the merged rows are.
func TestMergedRowsCountInFullTowardsTheBlocks(t *testing.T) {
	t.Parallel()
	const levels, alike, unlike = 100, 400, 4
	rng := rand.New(rand.NewPCG(*kerneltest.Seed, 0))
	var first, second []int
	for j := range levels {
		first = append(first, slices.Repeat([]int{j}, alike+unlike)...)
		second = append(append(second, slices.Repeat([]int{j}, alike)...), rng.Perm(levels)[:unlike]...)
	}
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		eta := effects(m, "u", levels).Index(first).Add(effects(m, "v", levels).Index(second))
		m.Observe("y", make([]float64, len(first)), model.Normal(eta.Add(m.Var("a", model.Flat())), 1))
		return nil
	})
	assert.Equal(t, [][]string{{"u*", "v", "a"}}, newStepper(p).Blocks())
}
