package horseshoe

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAcceptedAgreesWithTheExponential(t *testing.T) {
	rng := newRand()
	check := func(x, u float64) {
		if accepted(x, u) != (u < math.Exp(x)) {
			require.Fail(t, "the bounds decided wrongly", "x = %v, u = %v", x, u)
		}
	}
	for range 100_000 {
		check(3*rng.NormFloat64(), rng.ExpFloat64())
	}
	for _, x := range []float64{math.Inf(-1), -1e200, -1e120, 0, 1e120, 1e200, math.Inf(1), math.NaN()} {
		check(x, 0.5)
	}
}
