package dist

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A sampler can wander to any valid parameters. Whatever they are, the methods
// must finish, give numbers, and keep the CDF in order.
func TestExtremeParameters(t *testing.T) {
	rng := newRand()
	magnitude := func() float64 {
		decades := []float64{1, 10, 40, 300}[rng.IntN(4)]
		return math.Pow(10, decades*(2*rng.Float64()-1))
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for range 500 * *effort {
			d := families[name]([]float64{magnitude(), magnitude(), magnitude()})
			if d.Validate() != nil { // a Uniform with its bounds reversed
				continue
			}
			points := []float64{d.Rand(rng), d.Rand(rng), magnitude(), -magnitude(), rng.Float64()}
			slices.Sort(points)
			previous := 0.0
			for _, x := range points {
				cdf := d.CDF(x)
				if math.IsNaN(d.LogDensity(x)) || !(d.LogCDF(x) <= 0 && d.LogSurvival(x) <= 0 && cdf >= previous*(1-1e-9) && cdf <= 1) {
					require.Failf(t, "inconsistent values", "%s at %v: log density %v, log tails %v and %v, CDF %v after %v",
						describe(d), x, d.LogDensity(x), d.LogCDF(x), d.LogSurvival(x), cdf, previous)
				}
				previous = cdf
			}
		}
	}
}
