package nuts

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mathext"

	"github.com/farrier/farrier/internal/prove"
)

// isStandard checks that a statistic has mean 0 and variance 1.
func (f *fit) isStandard(statistic func(x []float64) float64) error {
	return errors.Join(
		prove.Mean(f.of(statistic), 0),
		prove.Mean(f.of(func(x []float64) float64 { return statistic(x) * statistic(x) }), 1),
	)
}

// The floors on efficiency are under half of what a perfect metric gives.
func TestNormalTargets(t *testing.T) {
	for _, c := range []struct {
		name       string
		target     markov
		dense      bool
		efficiency float64
	}{
		{"a far narrow ridge", newMarkov(2, 100, 0.9999, 1e3), true, 0.12},
		{"twelve orders of scale", newMarkov(20, 3, 0, 1e6), false, 0.07},
		{"scales and correlations", newMarkov(10, 3, 0.9999, 1e6), true, 0.07},
		{"fifty correlated", newMarkov(50, 3, 0.95, 10), true, 0.06},
		{"many independent", newMarkov(300, 3, 0, 1e3), false, 0.03},
	} {
		t.Run(c.name, func(t *testing.T) {
			size := len(c.target.sd)
			f := sample(t, c.target, size, warmUpSteps)
			for _, i := range []int{1, size / 2, size - 1} {
				assert.NoError(t, f.isStandard(func(x []float64) float64 { return c.target.standard(x, i) }))
				assert.NoError(t, f.isStandard(func(x []float64) float64 { return c.target.innovation(x, i) }))
			}
			for _, s := range f.samplers {
				assert.Equal(t, c.dense, s.Dense())
			}
			assert.Zero(t, f.divergences)
			assert.Greater(t, f.efficiency(), c.efficiency)
		})
	}
}

func TestSkewedTarget(t *testing.T) {
	const shape = 2
	check := func(target Target) error {
		f := sample(t, target, 3, warmUpSteps)
		return errors.Join(
			prove.Mean(f.of(func(x []float64) float64 { return x[0] }), mathext.Digamma(shape)),
			prove.Mean(f.of(func(x []float64) float64 { return math.Exp(x[1]) }), shape),
		)
	}
	assert.NoError(t, check(logGamma(shape)))
	assert.Error(t, check(logGamma(shape-1)), "a dropped Jacobian went unnoticed")
}

func TestHeavyTails(t *testing.T) {
	student4 := independent(func(x float64) (float64, float64) { return -2.5 * math.Log1p(x*x/4), -5 * x / (4 + x*x) })
	f := sample(t, student4, 5, warmUpSteps)
	// 1/(1 + x²/ν) is Beta(ν/2, ½).
	assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return 1 / (1 + x[0]*x[0]/4) }), 0.8))
}

func TestBanana(t *testing.T) {
	bend := func(x []float64) float64 { return x[1] - x[0]*x[0]/4 }
	f := sample(t, targetFunc(func(dst, x []float64) float64 {
		dst[0], dst[1] = -x[0]+bend(x)*x[0]/2, -bend(x)
		return -(x[0]*x[0] + bend(x)*bend(x)) / 2
	}), 2, warmUpSteps)
	assert.NoError(t, f.isStandard(func(x []float64) float64 { return x[0] }))
	assert.NoError(t, f.isStandard(bend))
}

// A line through 100,000 points near x = 2000, with flat priors on the intercept,
// the slope and log σ, written through its sufficient statistics.
func TestUnscaledRegression(t *testing.T) {
	const rows, meanX, squaresX, meanY, slope = 1e5, 2000, 1e7, 3e5, 150
	for _, residual := range []float64{1e-1, 1e13} {
		f := sample(t, targetFunc(func(dst, x []float64) float64 {
			level, tilt, precision := x[0]+x[1]*meanX-meanY, x[1]-slope, math.Exp(-2*x[2])
			squares := residual + rows*level*level + squaresX*tilt*tilt
			dst[0] = -precision * rows * level
			dst[1] = dst[0]*meanX - precision*squaresX*tilt
			dst[2] = precision*squares - rows
			return -precision*squares/2 - rows*x[2]
		}), 3, warmUpSteps)
		assert.NoError(t, f.isStandard(func(x []float64) float64 {
			return (x[1] - slope) * math.Sqrt(squaresX) / math.Exp(x[2])
		}))
		assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return residual * math.Exp(-2*x[2]) }), rows-2))
		assert.Greater(t, f.efficiency(), 0.1)
	}
}

// The log density at the start can be −1e260.
func TestStartOnWalls(t *testing.T) {
	f := sample(t, independent(func(x float64) (float64, float64) {
		return 1500*x - math.Exp(300*x), 1500 - 300*math.Exp(300*x)
	}), 2, warmUpSteps)
	assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return 300 * x[0] }), mathext.Digamma(5)))
}

// The data are from Rubin (1981). The coordinates are μ, log τ and the standardised effects.
func TestEightSchools(t *testing.T) {
	effects, standardErrors := []float64{28, 8, -3, 7, -1, 1, 18, 12}, []float64{15, 10, 16, 11, 9, 11, 10, 18}
	f := sample(t, targetFunc(func(dst, x []float64) float64 {
		tau := math.Exp(x[1])
		sum := -x[0]*x[0]/50 - math.Log1p(tau*tau/25) + x[1]
		dst[0], dst[1] = -x[0]/25, 1-2*tau*tau/(25+tau*tau)
		for j, eta := range x[2:] {
			z := (effects[j] - x[0] - tau*eta) / standardErrors[j]
			pull := z / standardErrors[j]
			sum -= (eta*eta + z*z) / 2
			dst[0], dst[1], dst[2+j] = dst[0]+pull, dst[1]+pull*tau*eta, pull*tau-eta
		}
		return sum
	}), 10, warmUpSteps)

	// Given τ everything else is normal and integrates out, leaving a midpoint rule.
	var mass, meanMu, meanTau float64
	for tau := 0.005; tau < 300; tau += 0.01 {
		precision, shift, logWeight := 1.0/25, 0.0, -math.Log1p(tau*tau/25)
		for j, y := range effects {
			variance := standardErrors[j]*standardErrors[j] + tau*tau
			precision += 1 / variance
			shift += y / variance
			logWeight -= (math.Log(variance) + y*y/variance) / 2
		}
		weight := math.Exp(logWeight+shift*shift/precision/2) / math.Sqrt(precision)
		mass, meanMu, meanTau = mass+weight, meanMu+weight*shift/precision, meanTau+weight*tau
	}
	assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return x[0] }), meanMu/mass))
	assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return math.Exp(x[1]) }), meanTau/mass))
	assert.Less(t, f.divergences, 10)
}

// The size is not a multiple of the padding, so that a NaN left there would spread.
func TestBadPointsTruncate(t *testing.T) {
	ridge := newMarkov(3, 0, 0.99, 1)
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		f := sample(t, targetFunc(func(dst, x []float64) float64 {
			logDensity := ridge.Gradient(dst, x)
			if x[0] > 2 {
				dst[0] = bad
				return bad
			}
			return logDensity
		}), 3, warmUpSteps)
		want := -math.Exp(-2) / math.Sqrt(2*math.Pi) / (math.Erfc(-math.Sqrt2) / 2) // −φ(2)/Φ(2)
		assert.NoError(t, prove.Mean(f.of(func(x []float64) float64 { return x[0] }), want))
		assert.Positive(t, f.divergences)
		assert.True(t, f.samplers[0].Dense())
	}
}

// funnel is that of Neal (2003), "Slice sampling", section 8. No step size suits both its mouth and its neck.
func funnel(size int) targetFunc {
	return func(dst, x []float64) float64 {
		precision, squares, count := math.Exp(-x[0]), 0.0, float64(size-1)
		for i := 1; i < size; i++ {
			squares += x[i] * x[i]
			dst[i] = -precision * x[i]
		}
		dst[0] = -x[0]/9 + (precision*squares-count)/2
		return -x[0]*x[0]/18 - (precision*squares+count*x[0])/2
	}
}
