package dist

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/num"
)

// Wishart is the distribution of the sum of DF outer products of K-vectors that
// are Normal with mean 0 and covariance S = L Lᵀ, where L = Cholesky. Its mean is
// ν S, with ν = DF. The density of the entries on and below the diagonal is
//
//	det(x)^((ν − K − 1)/2) exp(−tr(S⁻¹x)/2) / (2^(νK/2) det(S)^(ν/2) Γ_K(ν/2))
//
// where Γ_K is the multivariate gamma function.
type Wishart struct {
	DF float64 // the degrees of freedom; finite and above K − 1
	// Cholesky is the factor of the scale matrix: K×K by rows, finite, with a
	// positive diagonal and zeros above it.
	Cholesky []float64
}

// Validate reports any parameter that is out of range.
func (d Wishart) Validate() error { return d.validate("Wishart") }

// LogDensity returns the log of the density at x, a matrix by rows. It is −∞ unless
// x is positive definite and, to within a relative 1e-8, symmetric. It does not allocate for K ≤ 16.
func (d Wishart) LogDensity(x []float64) float64 { return d.logDensity(x, false) }

// Rand writes a draw to dst, by rows. With DF near K − 1 the draw is often singular once rounded.
func (d Wishart) Rand(rng *rand.Rand, dst []float64) { d.rand(rng, dst, false) }

// InverseWishart is the distribution of the inverse of a [Wishart] matrix with the
// scale S⁻¹, where S = L Lᵀ and L = Cholesky. Its mean is S / (ν − K − 1), if
// ν = DF exceeds K + 1. The density of the entries on and below the diagonal is
//
//	det(x)^(−(ν + K + 1)/2) exp(−tr(S x⁻¹)/2) det(S)^(ν/2) / (2^(νK/2) Γ_K(ν/2))
type InverseWishart struct {
	DF       float64   // the degrees of freedom; finite and above K − 1
	Cholesky []float64 // the factor of the scale matrix, as in Wishart
}

// Validate reports any parameter that is out of range.
func (d InverseWishart) Validate() error { return Wishart(d).validate("InverseWishart") }

// LogDensity returns the log of the density at x, as [Wishart.LogDensity] does.
func (d InverseWishart) LogDensity(x []float64) float64 { return Wishart(d).logDensity(x, true) }

// Rand writes a draw to dst, as [Wishart.Rand] does.
func (d InverseWishart) Rand(rng *rand.Rand, dst []float64) { Wishart(d).rand(rng, dst, true) }

func (d Wishart) size() int { return int(math.Sqrt(float64(len(d.Cholesky)))) }

func (d Wishart) validate(family string) error {
	k := d.size()
	if k == 0 || k*k != len(d.Cholesky) {
		return fmt.Errorf("%s: the length of Cholesky must be a positive square, got %d", family, len(d.Cholesky))
	}
	if !positive(d.DF - float64(k-1)) {
		return fmt.Errorf("%s: DF must be finite and above %d, got %v", family, k-1, d.DF)
	}
	return checkFactor(family, d.Cholesky, k)
}

// logDensity works on the factor C of x. The trace is the sum of the squares of L⁻¹C or, for the inverse, of C⁻¹L.
func (d Wishart) logDensity(x []float64, inverse bool) float64 {
	k := d.size()
	if d.Validate() != nil || !defined(x, k*k) {
		return math.NaN()
	}
	var buffer [17 * 16]float64
	space := scratch(buffer[:], (k+1)*k)
	factor, column := space[:k*k], space[k*k:]
	if !linalg.FactorSymmetric(factor, x, k) {
		return math.Inf(-1)
	}
	top, bottom := factor, d.Cholesky
	if inverse {
		top, bottom = bottom, top
	}
	sum := -d.DF*float64(k)/2*math.Ln2 - float64(k*(k-1))/4*logPi
	for j := range k {
		for i := range column {
			column[i] = top[i*k+j]
		}
		linalg.SolveLower(bottom, k, column)
		if !num.AllFinite(column) {
			return math.Inf(-1)
		}
		jj := j * (k + 1)
		sum += d.DF*logQuotient(top[jj], bottom[jj]) - float64(k+1)*ln(factor[jj]) -
			dot(column, column)/2 - logGamma((d.DF-float64(j))/2)
	}
	return sum
}

// rand uses Bartlett's decomposition. If a lower triangle A has standard normal entries, and on its diagonal the
// roots of chi-squared ones with ν, ν − 1, … degrees of freedom, then AAᵀ is Wishart with the scale I. With the
// diagonal reversed, so is AᵀA. So LA is the factor of a Wishart draw, and LA⁻¹ that of an inverse Wishart one.
func (d Wishart) rand(rng *rand.Rand, dst []float64, inverse bool) {
	k := d.size()
	if d.Validate() != nil || len(dst) != k*k {
		num.Fill(dst, math.NaN())
		return
	}
	var buffer [16 * 16]float64
	a := scratch(buffer[:], k*k)
	for i := range k {
		for j := range i {
			a[i*k+j] = rng.NormFloat64()
		}
		lost := i
		if inverse {
			lost = k - 1 - i
		}
		a[i*k+i] = chiVariate(d.DF-float64(lost), rng)
	}
	copy(dst, d.Cholesky)
	for i := range k {
		row := dst[i*k:][:i+1]
		if inverse {
			linalg.SolveLowerTransposed(a, k, row)
			continue
		}
		for j := range row { // in place, since each entry needs only those from itself on
			row[j] *= a[j*k+j]
			for m := j + 1; m <= i; m++ {
				row[j] += row[m] * a[m*k+j]
			}
		}
	}
	multiplyByTranspose(dst, k)
}
