package dist

import (
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/num"
)

// LKJ is the distribution of Size×Size correlation matrices of Lewandowski,
// Kurowicka and Joe (2009). The density of the entries below the diagonal is
// proportional to
//
//	det(x)^(Shape−1)
type LKJ struct {
	Size  int     // the number of rows; at least 1
	Shape float64 // 1 is uniform, and more favours the identity; positive
}

func (d LKJ) valid() bool { return LKJCholesky(d).valid() }

// Validate reports any parameter that is out of range.
func (d LKJ) Validate() error { return checkFields(d, positiveRule, positiveRule) }

// LogDensity returns the log of the normalised density at x, a matrix by rows. It
// is −∞ unless x is positive definite and, to within 1e-8, symmetric with a unit
// diagonal. It does not allocate for Size ≤ 16.
func (d LKJ) LogDensity(x []float64) float64 {
	k := d.Size
	if !LKJCholesky(d).fits(x) || !defined(x, k*k) {
		return math.NaN()
	}
	var buffer [16 * 16]float64
	factor, logDeterminant := scratch(buffer[:], k*k), 0.0
	for i := range k {
		row := factor[i*k:]
		for j := range i {
			if !(math.Abs(x[i*k+j]-x[j*k+i]) <= constraintTolerance) {
				return math.Inf(-1)
			}
			row[j] = (x[i*k+j] - dot(row[:j], factor[j*k:])) / factor[j*k+j]
		}
		explained := dot(row[:i], row)
		if !(explained < 1 && math.Abs(x[i*k+i]-1) <= constraintTolerance) {
			return math.Inf(-1)
		}
		row[i] = math.Sqrt(1 - explained)
		logDeterminant += math.Log1p(-explained)
	}
	return (d.Shape-1)*logDeterminant - LKJCholesky(d).logNormaliser()
}

// Rand writes a draw to dst, by rows. With Shape far below 1 the draw is often
// singular once rounded, whereas that of [LKJCholesky] keeps its small diagonal.
func (d LKJ) Rand(rng *rand.Rand, dst []float64) {
	LKJCholesky(d).Rand(rng, dst)
	if !LKJCholesky(d).fits(dst) {
		return
	}
	multiplyByTranspose(dst, d.Size)
	for i, r := range dst {
		dst[i] = clamp(r, -1, 1)
	}
	for i := range d.Size {
		dst[i*d.Size+i] = 1
	}
}

// multiplyByTranspose replaces a k×k lower triangle L by L Lᵀ. From the last entry back, each needs only what is
// left of L.
func multiplyByTranspose(l []float64, k int) {
	for i := k - 1; i >= 0; i-- {
		for j := i; j >= 0; j-- {
			product := dot(l[i*k:][:j+1], l[j*k:])
			l[i*k+j], l[j*k+i] = product, product
		}
	}
}

// LKJCholesky is the distribution of the lower Cholesky factor of an [LKJ] matrix.
// Counting rows from 0, the density of the entries below the diagonal is
// proportional to
//
//	Π xᵢᵢ^(Size − i + 2 Shape − 3)
type LKJCholesky struct {
	Size  int     // the number of rows; at least 1
	Shape float64 // 1 is uniform over correlation matrices, and more favours the identity; positive
}

func (d LKJCholesky) valid() bool { return d.Size >= 1 && positive(d.Shape) }

// fits reports whether the parameters are valid and x has Size×Size elements.
func (d LKJCholesky) fits(x []float64) bool {
	return d.valid() && d.Size <= len(x) && d.Size*d.Size == len(x)
}

// Validate reports any parameter that is out of range.
func (d LKJCholesky) Validate() error { return checkFields(d, positiveRule, positiveRule) }

// rowShape returns the b for which the square of the diagonal entry of row i is
// Beta(b, i/2). The rows are independent, and the rest of each has a uniform direction.
func (d LKJCholesky) rowShape(i int) float64 { return d.Shape + float64(d.Size-1-i)/2 }

// logNormaliser sums over the rows the log of the integral of (1 − |v|²)^(b−1) over
// the unit ball of dimension i, which is π^(i/2) Γ(b) / Γ(b + i/2).
func (d LKJCholesky) logNormaliser() float64 {
	sum := 0.0
	for i := 1; i < d.Size; i++ {
		half := float64(i) / 2
		sum += half*logPi + logBeta(d.rowShape(i), half) - logGamma(half)
	}
	return sum
}

// LogDensity returns the log of the normalised density at x, a matrix by rows. It
// is −∞ unless x has a positive diagonal, zeros above it, and rows whose lengths
// are within 1e-8 of 1.
func (d LKJCholesky) LogDensity(x []float64) float64 {
	k := d.Size
	if !d.fits(x) || !defined(x, k*k) {
		return math.NaN()
	}
	sum := -d.logNormaliser()
	for i := range k {
		row := x[i*k:][:k]
		explained := dot(row[:i], row)
		fault, _ := factorFault(row, i)
		if fault >= 0 || math.Abs(math.Sqrt(explained+row[i]*row[i])-1) > constraintTolerance {
			return math.Inf(-1)
		}
		if explained < 0.5 { // a diagonal near 1 has lost the digits that a large Shape needs
			sum += (d.rowShape(i) - 1) * math.Log1p(-explained)
		} else {
			sum += (d.rowShape(i) - 1) * 2 * ln(row[i])
		}
	}
	return sum
}

// Rand writes a draw to dst, by rows.
func (d LKJCholesky) Rand(rng *rand.Rand, dst []float64) {
	if !d.fits(dst) {
		num.Fill(dst, math.NaN())
		return
	}
	clear(dst)
	dst[0] = 1
	for i := 1; i < d.Size; i++ {
		// Normal variables and the root of a chi-squared one, scaled to length 1.
		row := dst[i*d.Size:][:i+1]
		for j := range i {
			row[j] = rng.NormFloat64()
		}
		row[i] = chiVariate(2*d.rowShape(i), rng)
		length := math.Hypot(math.Sqrt(dot(row[:i], row)), row[i])
		for j := range row {
			row[j] /= length
		}
		row[i] = max(row[i], math.SmallestNonzeroFloat64) // 0 is off the support
	}
}
