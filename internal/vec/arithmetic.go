package vec

import (
	"math"

	"github.com/farrier/farrier/internal/num"
)

// Arithmetic on slices of any length. Products are rounded before they are added,
// so every form of an elementwise kernel gives the same bits.

// shortLength is the length below which a plain loop costs less than a call to assembly.
const shortLength = 8

// longLength is the length from which AVX-512 gains more than its longer remainders cost. It is four of its vectors.
const longLength = 32

// Sum returns the sum of x.
func Sum(x []float64) (sum float64) {
	if active == avx512 && len(x) >= longLength {
		return sumAVX512(x)
	}
	if active >= avx2 && len(x) >= shortLength {
		return sumAVX2(x)
	}
	for ; len(x) >= 4; x = x[4:] {
		sum += (x[0] + x[1]) + (x[2] + x[3])
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

// Add sets dst to x + y.
func Add(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		addAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		addAVX2(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

// Sub sets dst to x − y.
func Sub(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		subAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		subAVX2(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

// Mul sets dst to x*y.
func Mul(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		mulAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		mulAVX2(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Div sets dst to x/y.
func Div(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		divAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		divAVX2(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

// Max sets dst to x where x > y, and to y elsewhere, which includes wherever either is NaN.
func Max(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		maxAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		maxAVX2(dst, x, y)
		return
	}
	for i, larger := range y {
		if x[i] > larger {
			larger = x[i]
		}
		dst[i] = larger
	}
}

// Fill sets every element of dst to x.
func Fill(dst []float64, x float64) {
	if active == avx512 && len(dst) >= longLength {
		fillAVX512(dst, x)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		fillAVX2(dst, x)
		return
	}
	num.Fill(dst, x)
}

// MulAdd adds x*y to dst.
func MulAdd(dst, x, y []float64) {
	checkLength(x, dst)
	checkLength(y, dst)
	if active == avx512 && len(dst) >= longLength {
		mulAddAVX512(dst, x, y)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		mulAddAVX2(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] += float64(x[i] * y[i])
	}
}

// Affine sets dst to scale*x + shift.
func Affine(dst, x []float64, scale, shift float64) {
	checkLength(x, dst)
	if active == avx512 && len(dst) >= longLength {
		affineAVX512(dst, x, scale, shift)
		return
	}
	if active >= avx2 && len(dst) >= shortLength {
		affineAVX2(dst, x, scale, shift)
		return
	}
	for i, v := range x {
		dst[i] = float64(scale*v) + shift
	}
}

// Sqrt sets dst to the square root of x.
func Sqrt(dst, x []float64) {
	checkLength(x, dst)
	if active >= avx2 && len(dst) >= shortLength {
		sqrtAVX2(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = math.Sqrt(v)
	}
}

// Exponentials and logarithms of slices, with the special cases that package math
// documents. The assembly's formulas are in gen/elementary.go. It takes even the
// shortest slices, so that a result does not depend on the length.

// Exp sets dst to exp(x), within 2 ulp.
func Exp(dst, x []float64) {
	checkLength(x, dst)
	if done := len(x) &^ (longLength - 1); active == avx512 && done > 0 {
		expAVX512(dst[:done], x[:done])
		dst, x = dst[done:], x[done:]
	}
	if active >= avx2 {
		expAVX2(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = num.Exp(v)
	}
}

// Log sets dst to log(x), within 2 ulp.
func Log(dst, x []float64) {
	checkLength(x, dst)
	if active >= avx2 {
		logAVX2(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = num.Log(v)
	}
}

// Log1p sets dst to log(1+x), within 2 ulp.
func Log1p(dst, x []float64) {
	checkLength(x, dst)
	if active >= avx2 {
		log1pAVX2(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = math.Log1p(v)
	}
}

// Softplus sets value to log(1+exp(x)) and slope to its derivative, 1/(1+exp(−x)),
// both within 4 ulp at any x. The two outputs must not overlap each other.
func Softplus(value, slope, x []float64) {
	checkLength(value, x)
	checkLength(slope, x)
	if active >= avx2 {
		softplusAVX2(value, slope, x)
		return
	}
	for i, v := range x {
		small := math.Exp(-math.Abs(v))    // which cannot overflow
		numerators := [2]float64{1, small} // Indexed by the sign, which a branch would mispredict.
		value[i], slope[i] = max(v, 0)+math.Log1p(small), numerators[math.Float64bits(v)>>63]/(1+small)
	}
}
