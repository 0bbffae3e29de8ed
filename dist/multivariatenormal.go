package dist

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/num"
)

// MultivariateNormal is the Gaussian distribution of K elements with covariance
// L Lᵀ, where L = Cholesky. With z = L⁻¹(x − Mean) its density is
//
//	exp(−zᵀz/2) / ((2π)^(K/2) Π Lᵢᵢ)
type MultivariateNormal struct {
	Mean []float64 // at least one element; finite
	// Cholesky is K×K by rows, finite, with a positive diagonal and zeros above it.
	// The zeros are checked, to catch a covariance or an upper factor in its place.
	Cholesky []float64
}

// Validate reports any parameter that is out of range.
func (d MultivariateNormal) Validate() error {
	const family = "MultivariateNormal"
	if err := finiteRule.checkEach(family, "Mean", d.Mean); err != nil {
		return err
	}
	k := len(d.Mean)
	if len(d.Cholesky) != k*k {
		return fmt.Errorf("%s: the length of Cholesky must be %d×%d, got %d", family, k, k, len(d.Cholesky))
	}
	return checkFactor(family, d.Cholesky, k)
}

// checkFactor reports the first entry that a k×k lower Cholesky factor has wrong.
func checkFactor(family string, factor []float64, k int) error {
	for i := range k {
		if j, allowed := factorFault(factor[i*k:][:k], i); j >= 0 {
			return fmt.Errorf("%s: Cholesky[%d, %d] must be %s, got %v", family, i, j, allowed, factor[i*k+j])
		}
	}
	return nil
}

// factorFault returns a column that row i of a lower Cholesky factor has wrong, or −1, and what is allowed there.
func factorFault(row []float64, i int) (column int, allowed string) {
	for j, v := range row {
		switch {
		case j < i && !num.Finite(v):
			return j, finiteRule.allowed
		case j == i && !positive(v):
			return j, positiveRule.allowed
		case j > i && v != 0:
			return j, "0 above the diagonal"
		}
	}
	return -1, ""
}

// LogDensity returns the log of the density at x. It does not allocate for K ≤ 64.
func (d MultivariateNormal) LogDensity(x []float64) float64 {
	k := len(d.Mean)
	if d.Validate() != nil || !defined(x, k) {
		return math.NaN()
	}
	var buffer [64]float64
	z, sum := scratch(buffer[:], k), 0.0
	for i := range z {
		row := d.Cholesky[i*k:]
		z[i] = (x[i] - d.Mean[i] - dot(z[:i], row)) / row[i]
		if !num.Finite(z[i]) {
			return math.Inf(-1)
		}
		sum -= 0.5*z[i]*z[i] + ln(row[i]) + num.LogSqrt2Pi
	}
	return sum
}

// Rand writes a draw to dst, which must not overlap the parameters.
func (d MultivariateNormal) Rand(rng *rand.Rand, dst []float64) {
	k := len(d.Mean)
	if d.Validate() != nil || len(dst) != k {
		num.Fill(dst, math.NaN())
		return
	}
	for i := range dst {
		dst[i] = rng.NormFloat64()
	}
	for i := k - 1; i >= 0; i-- {
		dst[i] = d.Mean[i] + dot(dst[:i+1], d.Cholesky[i*k:])
	}
}

// constraintTolerance is how far rounding may take a point from an equality that
// defines the support, such as a sum of 1.
const constraintTolerance = 1e-8

// defined reports whether x has the given length and no NaN.
func defined(x []float64, length int) bool {
	return len(x) == length && !slices.ContainsFunc(x, math.IsNaN)
}

// dot returns the inner product of a with the start of b.
func dot(a, b []float64) float64 {
	sum := 0.0
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// scratch returns n elements of buffer, or new ones if it is too short.
func scratch(buffer []float64, n int) []float64 {
	if n > len(buffer) {
		return make([]float64, n)
	}
	return buffer[:n]
}
