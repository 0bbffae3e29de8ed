package nuts

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/prove"
)

// inFunnel returns a sampler whose steps are far too long for most of the funnel.
func inFunnel(size int) *Sampler {
	s := New(funnel(size), size, newRand(0))
	s.metric.guess(make([]float64, size))
	s.started, s.stepSize, s.depthLimit, s.warmup.frozen = true, 1.5, maxDepth, true
	return s
}

func drawFromFunnel(rng *rand.Rand, size int) []float64 {
	x := []float64{3 * rng.NormFloat64()}
	for len(x) < size {
		x = append(x, math.Exp(x[0]/2)*rng.NormFloat64())
	}
	return x
}

func TestARefinedStepIsRetracedExactlyWhenItSaysSo(t *testing.T) {
	s, rng, refined, refused := inFunnel(3), newRand(1), 0, 0
	for range 2000 {
		s.current.position = drawFromFunnel(rng, 3)
		require.NoError(t, s.current.evaluate(s.target))
		s.startTrajectory()
		start, e := &s.tree.ends[0], &s.tree.ends[1]
		_, reversible := s.advance(e, s.stepSize)
		if math.Abs(e.energy-start.energy) > tolerance { // even the finest steps failed
			continue
		}
		refined += min(1, s.tree.leapfrogs-1)
		s.advance(e, -s.stepSize)
		require.Equal(t, reversible, math.Abs(e.position[0]-start.position[0]) < 1e-6)
		if !reversible {
			refused++
		}
	}
	assert.Greater(t, refined, 500)
	assert.Positive(t, refused)
}

func TestRefinedTrajectoriesKeepTheFunnel(t *testing.T) {
	invariance := func(s *Sampler) error {
		statistics := func(x []float64) []float64 {
			return []float64{x[0], math.Abs(x[0]), math.Abs(x[1]) * math.Exp(-x[0]/2)}
		}
		return prove.Invariance(30_000, *seed, func(rng *rand.Rand) (before, after []float64) {
			x := drawFromFunnel(rng, 2)
			before, s.depthLimit = statistics(x), 3
			require.NoError(t, plainStep(s, x))
			return before, statistics(x)
		})
	}
	assert.NoError(t, invariance(inFunnel(2)))

	careless := inFunnel(2) // whose every trial of the way back fails, so that it takes all steps for reversible
	careless.tree.spare.sampler = New(targetFunc(func(_, _ []float64) float64 { return math.NaN() }), 2, newRand(0))
	assert.Error(t, invariance(careless))
}

// One draw in twenty is below −5, where the funnel is twelve times narrower than at its middle.
func TestChainsEnterTheNeckOfTheFunnel(t *testing.T) {
	s, rng := inFunnel(2), newRand(1)
	s.stepSize = 0.8
	var inNeck [][]float64
	for range 4 {
		x, indicators := drawFromFunnel(rng, 2), make([]float64, 10_000)
		for i := range indicators {
			s.depthLimit = 5
			require.NoError(t, plainStep(s, x))
			if x[0] < -5 {
				indicators[i] = 1
			}
		}
		inNeck = append(inNeck, indicators)
	}
	assert.NoError(t, prove.Mean(inNeck, num.NormalCDF(-5.0/3)))
}
