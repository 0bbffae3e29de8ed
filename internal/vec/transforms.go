package vec

import "math"

// The maps from a stream's uniforms to other draws, which work in place. Each
// reduces its argument without rounding, so the tails are as accurate as the middle.

// Coefficients of polynomials in x², constant term first, from gen/fit.py.
var (
	// tan(πx/2) = x·numerator/denominator for |x| ≤ ½.
	tangentNumerator = [...]float64{
		1.5707963267948966, -0.4971947507650474, 0.02683212449382951, -0.0001765556240289762,
	}
	tangentDenominator = [...]float64{
		1.0, -1.138991042478508, 0.14212201950760286, -0.003130975882324537,
	}
	// sin(πx/2)/x for |x| ≤ ½.
	sineTerms = [...]float64{
		1.5707963267948966, -0.6459640975062443, 0.07969262624604301, -0.004681754132340976,
		0.0001604411507421909, -3.59864335298231e-06, 5.633933781537854e-08,
	}
	// cos(πx/2) for |x| ≤ ½.
	cosineTerms = [...]float64{
		1.0, -1.2337005501361697, 0.2536695079010467, -0.02086348076331121,
		0.0009192602741831558, -2.520203677046026e-05, 4.710609726757823e-07, -6.321256869628588e-09,
	}
	// −2·log(m)/x, where x = (1−m)/(1+m), for √½ ≤ m ≤ √2.
	logTerms = [...]float64{
		4.0, 1.333333333333353, 0.7999999999860468, 0.5714285752128336,
		0.44444394113452096, 0.36367263360458657, 0.3062505629672838, 0.2961942072131055,
	}
)

// The layout of a float64.
const (
	fractionBits = 52
	oneBits      = 0x3ff0000000000000
	rootHalfBits = 0x3fe6a09e667f3bcd // √½
)

// tangents replaces each u by tan(πu/2). Above ½ that is 1/tan(π(1−u)/2).
func tangents(dst []float64) {
	switch active {
	case avx512:
		tangentsAVX512(dst, &tangentNumerator, &tangentDenominator)
	case avx2:
		tangentsAVX2(dst, &tangentNumerator, &tangentDenominator)
	default:
		tangentsGo(dst, &tangentNumerator, &tangentDenominator)
	}
}

// boxMuller replaces each u in the first half of a block, and the v at the same
// place in the second half, by r·cos(2πv) and r·sin(2πv), where r² = −2·log(u)
// (Box and Muller 1958, "A note on the generation of random normal deviates").
func boxMuller(dst []float64) {
	switch active {
	case avx512:
		radiiAVX512(dst, &logTerms)
		rotateAVX512(dst, &sineTerms, &cosineTerms)
	case avx2:
		radiiAVX2(dst, &logTerms)
		rotateAVX2(dst, &sineTerms, &cosineTerms)
	default:
		radiiGo(dst, &logTerms)
		rotateGo(dst, &sineTerms, &cosineTerms)
	}
}

// The pure-Go forms choose by indexing and masking, since a branch on a random
// number is mispredicted half the time.

func tangentsGo(dst []float64, p, q *[4]float64) {
	for i, u := range dst {
		// Positive numbers are in the same order as their bits.
		lower, upper := math.Float64bits(u), math.Float64bits(1-u)
		flip := (upper - lower) >> 63
		x := math.Float64frombits(lower + (upper-lower)&-flip)
		z := x * x
		parts := [2]float64{
			x * (p[0] + z*(p[1]+z*(p[2]+z*p[3]))),
			q[0] + z*(q[1]+z*(q[2]+z*q[3])),
		}
		dst[i] = parts[flip] / parts[flip^1]
	}
}

// radiiGo replaces each u in the first half of a block by √(−2·log(u)), writing u
// as m·2^exponent with √½ ≤ m < √2.
func radiiGo(dst []float64, c *[8]float64) {
	for ; len(dst) >= DrawBlock; dst = dst[DrawBlock:] {
		for i := range streamLanes {
			word := int64(math.Float64bits(dst[i]))
			exponent := (word - rootHalfBits) >> fractionBits
			m := math.Float64frombits(uint64(word - exponent<<fractionBits))
			x := (1 - m) / (1 + m)
			z := x * x
			zz := z * z
			sum := c[0] + z*(c[1]+z*c[2]+zz*(c[3]+z*c[4]+zz*(c[5]+z*c[6]+zz*c[7])))
			dst[i] = math.Sqrt(x*sum - 2*math.Ln2*float64(exponent))
		}
	}
}

// rotateGo replaces each radius r and its uniform v by r·cos(2πv) and r·sin(2πv),
// writing 4v as a whole number of quarter turns plus x, with |x| ≤ ½.
// Three short loops overlap in the pipeline better than one long one.
func rotateGo(dst []float64, s *[7]float64, c *[8]float64) {
	var (
		quarters [streamLanes]uint64
		xs       [streamLanes]float64
		turned   [streamLanes][4]float64
	)
	for ; len(dst) >= DrawBlock; dst = dst[DrawBlock:] {
		for i, v := range dst[streamLanes:DrawBlock] {
			quarters[i] = math.Float64bits(4*v + 0x1p52) // The last bits hold the nearest whole number.
			xs[i] = 4*v - (math.Float64frombits(quarters[i]) - 0x1p52)
		}
		for i, x := range &xs {
			r, z, t := dst[i], x*x, &turned[i]
			zz := z * z
			sine := r * x * (s[0] + z*(s[1]+z*s[2]+zz*(s[3]+z*s[4]+zz*(s[5]+z*s[6]))))
			cosine := r * (c[0] + z*(c[1]+z*c[2]+zz*(c[3]+z*c[4]+zz*(c[5]+z*c[6]+zz*c[7]))))
			t[0], t[1], t[2], t[3] = sine, cosine, -sine, -cosine
		}
		for i, q := range &quarters {
			dst[i], dst[streamLanes+i] = turned[i][(q+1)%4], turned[i][q%4]
		}
	}
}
