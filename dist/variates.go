package dist

import (
	"math"
	"math/rand/v2"
)

// openUniform returns a uniform draw u and 1 − u. Both are positive, and both
// have a full 53 bits however near 0 they fall, where rand.Float64 has few.
func openUniform(rng *rand.Rand) (u, rest float64) {
	cell := rng.Int64()
	u, rest = float64(cell), float64(math.MaxInt64-cell)
	if cell < 1<<53 || cell > math.MaxInt64-1<<53 {
		within := (float64(rng.Int64()>>11) + 0.5) * 0x1p-52
		u, rest = u+within, rest+(1-within)
	}
	return u * 0x1p-63, rest * 0x1p-63
}

// halfCauchyVariate returns the slope of a uniform point of the quarter disc.
func halfCauchyVariate(rng *rand.Rand) float64 {
	for {
		x, _ := openUniform(rng)
		y, _ := openUniform(rng)
		if x*x+y*y <= 1 {
			return y / x
		}
	}
}

// gammaVariate draws from Gamma(shape, 1) for shape ≥ 1, by the method of
// Marsaglia and Tsang (2000): a cubed normal, corrected by rejection.
func gammaVariate(shape float64, rng *rand.Rand) float64 {
	centre := shape - 1.0/3
	spread := 1 / (3 * math.Sqrt(centre))
	for {
		z := rng.NormFloat64()
		t := spread * z
		if t <= -1 {
			continue
		}
		cube := (1 + t) * (1 + t) * (1 + t)
		u := rng.Float64()
		if u < 1-0.0331*z*z*z*z || math.Log(u) < z*z/2-centre*tangentGap(t*(3+t*(3+t)), math.Log(cube)) {
			return centre * cube
		}
	}
}

// logGammaVariate returns the log of a draw from Gamma(shape, 1). Below shape 1
// it uses Gamma(a) = Gamma(a + 1) · U^(1/a), which would underflow outside logs.
func logGammaVariate(shape float64, rng *rand.Rand) float64 {
	if shape >= 1 {
		return math.Log(gammaVariate(shape, rng))
	}
	u, _ := openUniform(rng)
	return math.Log(gammaVariate(shape+1, rng)) + math.Log(u)/shape
}

// betaVariate draws from Beta(a, b), as G₁/(G₁ + G₂) for independent gamma variables.
func betaVariate(a, b float64, rng *rand.Rand) chance {
	logOdds := logGammaVariate(a, rng) - logGammaVariate(b, rng)
	if math.IsNaN(logOdds) { // even the logs overflowed, so all the mass is at the ends
		logOdds = math.Copysign(math.Inf(1), a/(a+b)-rng.Float64())
	}
	return logitChance(logOdds)
}

// largeMean is where draws of counts change from inversion to rejection.
const largeMean = 20

// poissonVariate draws by inversion or, for a large mean, by the algorithm PTRS
// of Hörmann (1993, "The transformed rejection method for generating Poisson
// random variables").
func poissonVariate(mean float64, rng *rand.Rand) float64 {
	switch {
	case mean < largeMean:
		u := rng.Float64()
		if u < 1-mean { // which is below exp(−mean)
			return 0
		}
		k := 0.0
		for mass := math.Exp(-mean); u >= mass && mass > roundoff*roundoff; mass *= mean / k {
			u -= mass
			k++
		}
		return k
	case mean > 1e40: // the standard deviation is far below the spacing of floats
		return mean
	}
	return poissonHat(mean).draw(rng, func(k float64) float64 { return poissonLogMass(mean, math.Log(mean), k) })
}

// poissonHat adds margins to Hörmann's 1/α and v_r, because the published values miss the masses by a fraction of a
// percent at some means.
func poissonHat(mean float64) countHat {
	b := 0.931 + 2.53*math.Sqrt(mean)
	return countHat{
		a: -0.059 + 0.02483*b, b: b, centre: mean + 0.43,
		scale: 1.01 * (1.1239 + 1.1328/(b-3.4)), squeeze: 0.98 * (0.9277 - 3.6224/(b-2)),
	}
}

// binomialVariate draws by inversion or, for a large mean, by the algorithm BTRS
// of Hörmann (1993, "The generation of binomial random variates").
func binomialVariate(n float64, c chance, rng *rand.Rand) float64 {
	switch {
	case c.p > c.q:
		return n - binomialVariate(n, c.complement(), rng)
	case n*c.p < largeMean:
		u, k, odds := rng.Float64(), 0.0, c.p/c.q
		mass := math.Exp(n * c.logQ)
		for u >= mass && mass > roundoff*roundoff && k < n {
			u -= mass
			k++
			mass *= odds * (n - k + 1) / k
		}
		return k
	}
	mode := math.Floor((n + 1) * c.p)
	logRatio := func(k float64) float64 { return binomialLogMass(n, c, k) - binomialLogMass(n, c, mode) }
	return binomialHat(n, c).draw(rng, logRatio)
}

// binomialHat covers the masses divided by that of the mode, for p ≤ ½.
func binomialHat(n float64, c chance) countHat {
	sd := math.Sqrt(n * c.p * c.q)
	b := 1.15 + 2.53*sd
	return countHat{
		a: -0.0873 + 0.0248*b + 0.01*c.p, b: b, centre: n*c.p + 0.5,
		scale: (2.83 + 5.1/b) * sd, squeeze: 0.92 - 4.2/b,
	}
}

// countHat is the envelope, or hat function, of transformed rejection, with a and b as in Hörmann's papers. A uniform
// u of (−½, ½), at a distance edge from the nearer end, proposes ⌊centre + u (b + 2a/edge)⌋.
type countHat struct {
	a, b, centre float64
	scale        float64 // multiplies the density of the proposal, so that it lies above the masses
	squeeze      float64 // a lower bound on the chance of acceptance where edge ≥ squeezeEdge
}

const squeezeEdge = 0.07

// at returns the proposal from u, and the value of the envelope there.
func (h countHat) at(u float64) (k, envelope float64) {
	edge := 0.5 - math.Abs(u)
	whole := math.Floor(h.centre) // added last, so that a huge centre does not round the offset
	return whole + math.Floor(h.centre-whole+u*(h.b+2*h.a/edge)), h.scale / (h.b + h.a/(edge*edge))
}

func (h countHat) draw(rng *rand.Rand, logMass func(k float64) float64) float64 {
	for {
		u, v := rng.Float64()-0.5, rng.Float64()
		k, envelope := h.at(u)
		if math.Abs(u) <= 0.5-squeezeEdge && v < h.squeeze || math.Log(v*envelope) < logMass(k) {
			return k
		}
	}
}

// chiVariate returns the root of a chi-squared draw with df degrees of freedom.
func chiVariate(df float64, rng *rand.Rand) float64 {
	return math.Sqrt2 * math.Exp(logGammaVariate(df/2, rng)/2)
}
