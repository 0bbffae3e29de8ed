package horseshoe

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/persist"
)

// pairedProblem has columns in correlated pairs, and two signals.
func pairedProblem(family Family, rows, shrunk int, level float64) Problem {
	rng := rand.New(rand.NewPCG(3, 4))
	columns, y := make([][]float64, shrunk), make([]float64, rows)
	for j := range columns {
		for i := range rows {
			if columns[j] = append(columns[j], rng.NormFloat64()); j%2 == 1 {
				columns[j][i] = columns[j-1][i] + 0.1*columns[j][i]
			}
		}
	}
	for i := range y {
		switch y[i] = 2*columns[0][i] - columns[2][i] + rng.NormFloat64(); family {
		case Binomial:
			y[i] = float64(oneIf(y[i] > 0))
		case NegativeBinomial:
			y[i] = math.Floor(level * math.Exp(y[i]/2))
		}
	}
	return withIntercept(family, columns, y)
}

// relay returns every point of a run. If asked, it moves the saved state to a new chain before each step.
func relay(t *testing.T, design *Design, regularised, plus, moving bool) (points [][]float64) {
	const warmup = 40
	p := &Point{
		Noise: 1, Scale: 0.3, Slab: 2, Shape: 10, Locals: slices.Repeat([]float64{1}, design.shrunk),
		Coefficients: make([]float64, design.width+len(design.flat)),
	}
	globals := usualPriors(p, regularised, plus)
	globals.LogPrior = func(noise, scale float64) float64 {
		return logShapePrior(math.Log(20*p.Scale)+scale) + logHalfCauchy(math.Log(p.Noise)+noise)
	}
	source := rand.NewPCG(1, 2)
	c := design.NewChain(rand.New(source), globals)
	c.Disperse(p)
	for done := 1; done <= warmup+20; done++ {
		if moving {
			saved := *source
			next := design.NewChain(rand.New(source), globals)
			require.NoError(t, persist.Restore(persist.Save(nil, c.Persist), next.Persist))
			*source, c = saved, next
		}
		require.NoError(t, c.Step(p))
		if done <= warmup {
			c.Adapt(p, done, warmup)
		}
		points = append(points, slices.Concat([]float64{p.Noise, p.Scale, p.Slab, p.Shape}, p.Locals, p.Coefficients))
	}
	return points
}

func checkRelay(t *testing.T, problem Problem, regularised, plus bool) {
	design, err := NewDesign(problem)
	require.NoError(t, err)
	want := relay(t, design, regularised, plus, false)
	for k, point := range relay(t, design, regularised, plus, true) {
		require.True(t, slices.Equal(want[k], point), "step %d", k+1)
	}
}

func TestAChainSavesAllItsState(t *testing.T) {
	for _, c := range []struct {
		family Family
		level  float64 // large counts make latent weights too dear
	}{{Gaussian, 0}, {StudentT, 0}, {Binomial, 0}, {NegativeBinomial, 3}, {NegativeBinomial, 1000}} {
		for _, shape := range [][2]int{{100, 6}, {16, 80}} {
			for _, prior := range [][2]bool{{false, false}, {true, false}, {false, true}} {
				t.Run(fmt.Sprint(c, shape, prior), func(t *testing.T) {
					checkRelay(t, pairedProblem(c.family, shape[0], shape[1], c.level), prior[0], prior[1])
				})
			}
		}
	}
	t.Run("wide enough for bundles", func(t *testing.T) { checkRelay(t, pairedProblem(Binomial, 16, 800, 0), true, false) })
}
