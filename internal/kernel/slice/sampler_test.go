package slice

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/prove"
)

type target struct {
	name       string
	draw       func(*rand.Rand) float64
	logDensity func(float64) float64
}

func normal(x float64) float64 { return -x * x / 2 }

// twoPeaks is ¾ N(0, 1) + ¼ N(3, 0.1²). Its slices come in pieces of unequal length.
var twoPeaks = target{
	"two peaks",
	func(rng *rand.Rand) float64 {
		if rng.IntN(4) == 0 {
			return 3 + rng.NormFloat64()/10
		}
		return rng.NormFloat64()
	},
	func(x float64) float64 { return math.Log(0.75*math.Exp(normal(x)) + 2.5*math.Exp(normal(10*(x-3)))) },
}

var targets = []target{
	twoPeaks,
	{"Cauchy", func(rng *rand.Rand) float64 { return rng.NormFloat64() / rng.NormFloat64() },
		func(x float64) float64 { return -math.Log1p(x * x) }},
	{"skewed", func(rng *rand.Rand) float64 { return math.Log(rng.ExpFloat64()) },
		func(x float64) float64 { return x - math.Exp(x) }},
	{"NaN below zero", (*rand.Rand).ExpFloat64,
		func(x float64) float64 { return -x + 0*math.Sqrt(x) }},
}

type method func(*Sampler, *rand.Rand, float64, func(float64) float64) (float64, error)

func invariance(t *testing.T, target target, width float64, step method) error {
	return prove.Invariance(20_000, 1, func(rng *rand.Rand) (before, after []float64) {
		s := Sampler{logWidth: math.Log(width)}
		start := target.draw(rng)
		x := start
		for range 3 {
			var err error
			x, err = step(&s, rng, x, target.logDensity)
			if err != nil {
				t.Fatal(err)
			}
		}
		return []float64{start, target.logDensity(start)}, []float64{x, target.logDensity(x)}
	})
}

func TestStepsKeepTheDistributionAtAnyWidth(t *testing.T) {
	for _, target := range targets {
		for _, width := range []float64{0.3, 3, 30} {
			assert.NoError(t, invariance(t, target, width, (*Sampler).Step), "Step, %s, width %v", target.name, width)
			err := invariance(t, target, width, (*Sampler).Reflect)
			assert.NoError(t, err, "Reflect, %s, width %v", target.name, width)
		}
	}
}

func TestPlantedMistakesAreCaught(t *testing.T) {
	for _, step := range []method{(*Sampler).Step, (*Sampler).Reflect} {
		assert.Error(t, invariance(t, twoPeaks, 10,
			func(s *Sampler, rng *rand.Rand, x float64, f func(float64) float64) (float64, error) {
				return step(s, rng, x, func(x float64) float64 { return f(x) + x/4 })
			}))
	}
}

func TestTunedChainFindsTheMeanAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-12, 1, 1e12} {
		rng, calls := rand.New(rand.NewPCG(1, 2)), 0
		logDensity := func(x float64) float64 { calls++; return normal(x/scale - 5) }
		var s Sampler
		var x float64
		var draws []float64
		for i := -500; i < 4000; i++ {
			var err error
			x, err = s.Step(rng, x, logDensity)
			require.NoError(t, err)
			if i < 0 {
				s.Tune()
				calls = 0
			} else {
				draws = append(draws, x/scale)
			}
		}
		assert.NoError(t, prove.Mean([][]float64{draws}, 5), "scale %v", scale)
		assert.Less(t, calls, 12*len(draws), "scale %v", scale)
	}
}

func TestReflectMirrorsANormalAboutItsMean(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(1, 2)), Sampler{logWidth: math.Log(3)}
	covariance := 0.0
	for range 2000 {
		x := rng.NormFloat64()
		mirror, err := s.Reflect(rng, x, normal)
		require.NoError(t, err)
		covariance += x * mirror / 2000
	}
	assert.Less(t, covariance, -0.7)
}

func TestHopelessDensitiesEndInAnError(t *testing.T) {
	spike := func(x float64) float64 {
		if x == 1 {
			return 0
		}
		return math.Inf(-1)
	}
	for message, c := range map[string]struct {
		logWidth   float64
		logDensity func(float64) float64
	}{
		"improper":        {0, func(float64) float64 { return 0 }},
		"does not fall":   {0, func(x float64) float64 { return -max(x, 0) }},
		"spike":           {0, spike},
		"density is -Inf": {0, func(float64) float64 { return math.Inf(-1) }},
		"density is +Inf": {0, func(float64) float64 { return math.Inf(1) }},
		"size is NaN":     {math.NaN(), normal},
	} {
		rng, s := rand.New(rand.NewPCG(1, 2)), Sampler{logWidth: c.logWidth}
		var err error
		for i := 0; err == nil && i < maxStalls; i++ {
			_, err = s.Step(rng, 1, c.logDensity)
		}
		assert.ErrorContains(t, err, message)
	}
}

func TestAShortStepTestsEachPointOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		visits := map[float64]int{}
		x, s := rng.NormFloat64(), Sampler{logWidth: math.Log(2)}
		_, err := s.StepFrom(rng, x, normal(x), func(x float64) float64 {
			visits[x]++
			return normal(x)
		})
		require.NoError(t, err)
		assert.Zero(t, visits[x])
		if len(visits) <= len(grid{}.tested) {
			for point, count := range visits {
				assert.Equal(t, 1, count, point)
			}
		}
	}
}
