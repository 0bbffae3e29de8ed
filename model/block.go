package model

import (
	"math"
	"slices"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// blockRows is the most draws in a block, which keeps it in the cache.
const blockRows = 256

// A block is some neighbouring draws of a family of single numbers, which a density's batch function evaluates at
// once. Its operand 0 is the draws, and the parameters follow.
type block struct {
	args       [][]float64 // each a scalar, or with an element for each draw
	wanted     []bool      // by operand: whether its partials are needed
	logDensity []float64
	grads      [][]float64 // see asGrads
	capacity   int         // the number of draws in the first block, which is the largest
	buffer     []float64   // the log densities, three scratch slices, and two slices for each operand
}

// load gives the block the draws in [from, to).
func (b *block) load(args [][]float64, wanted []bool, from, to int) {
	if b.buffer == nil {
		b.capacity, b.buffer = to-from, make([]float64, (4+2*len(args))*(to-from))
	}
	b.args, b.wanted, b.logDensity = b.args[:0], wanted, b.buffer[:to-from]
	for _, arg := range args {
		b.args = append(b.args, span(arg, from, to))
	}
}

// scratch returns one of three slices with an element for each draw.
func (b *block) scratch(k int) []float64 { return b.buffer[(1+k)*b.capacity:][:len(b.logDensity)] }

// partials returns where to write an operand's partials. Those that are never written stay zero.
func (b *block) partials(k int) []float64 { return b.scratch(3 + 2*k) }

// asGrads returns the wanted partials, cleared, for the evaluator of an inner family to add to.
func (b *block) asGrads() [][]float64 {
	b.grads = b.grads[:0]
	for k, wanted := range b.wanted {
		b.grads = append(b.grads, nil)
		if wanted {
			b.grads[k] = repeat(b.partials(k), 0)
		}
	}
	return b.grads
}

// full returns an operand with an element for each draw.
func (b *block) full(k int) []float64 {
	if len(b.args[k]) == len(b.logDensity) {
		return b.args[k]
	}
	return repeat(b.scratch(4+2*k), b.args[k][0])
}

// logs fills dst with the logarithms of an operand, taking a scalar's just once.
func (b *block) logs(dst []float64, k int) []float64 {
	vec.Log(dst[:len(b.args[k])], b.args[k])
	if len(b.args[k]) == 1 {
		repeat(dst, dst[0])
	}
	return dst
}

// repeat fills dst with x, and returns it.
func repeat(dst []float64, x float64) []float64 {
	vec.Fill(dst, x)
	return dst
}

// divide sets dst to x over the scale, which is the last operand.
func (b *block) divide(dst, x []float64) { quotient(dst, x, b.args[len(b.args)-1]) }

// standardise fills z with (x − location) / scale, where the scale is the last operand and the location is before it.
func (b *block) standardise(z []float64) {
	difference(z, b.full(0), b.args[len(b.args)-2])
	b.divide(z, z)
}

// setLogDensities sets the log densities to coefficient × terms + constant − log scale.
func (b *block) setLogDensities(coefficient float64, terms []float64, constant float64) {
	scale := b.args[len(b.args)-1]
	if len(scale) == 1 {
		vec.Affine(b.logDensity, terms, coefficient, constant-num.Log(scale[0]))
		return
	}
	vec.Log(b.logDensity, scale)
	vec.Affine(b.logDensity, b.logDensity, -1, constant)
	vec.Axpy(b.logDensity, coefficient, terms)
}

// locationScalePartials is the block form of scalePartials. negScore is −d log f(z) / dz.
func (b *block) locationScalePartials(z, negScore []float64) {
	last := len(b.args) - 1
	if b.wanted[0] || b.wanted[last-1] {
		b.divide(b.partials(last-1), negScore)
	}
	if b.wanted[0] {
		vec.Affine(b.partials(0), b.partials(last-1), -1, 0)
	}
	if d := b.partials(last); b.wanted[last] {
		vec.Mul(d, z, negScore)
		vec.Affine(d, d, 1, -1)
		b.divide(d, d)
	}
}

func normalBlock(b *block) {
	z, squares := b.scratch(0), b.scratch(1)
	b.standardise(z)
	b.locationScalePartials(z, z)
	vec.Mul(squares, z, z)
	b.setLogDensities(-0.5, squares, -num.LogSqrt2Pi)
}

// student evaluates constant − log scale − (ν + 1)/2 · log(1 + z²/ν), with the partials of x, the location and the
// scale. It returns z and the logarithms.
func (b *block) student(nu, constant float64) (z, logs []float64) {
	z, logs, negScore := b.scratch(0), b.scratch(1), b.scratch(2)
	b.standardise(z)
	vec.Mul(logs, z, z)
	vec.Affine(negScore, logs, 1/(nu+1), nu/(nu+1))
	vec.Div(negScore, z, negScore)
	b.locationScalePartials(z, negScore)
	vec.Affine(logs, logs, 1/nu, 0)
	vec.Log1p(logs, logs)
	b.setLogDensities(-(nu+1)/2, logs, constant)
	return z, logs
}

func halfCauchyBlock(b *block) {
	if z, _ := b.student(1, -math.Log(math.Pi/2)); slices.Min(z) < 0 {
		b.logDensity[0] = math.NaN()
	}
}

func studentBlock(b *block) {
	if len(b.args[1]) > 1 {
		b.logDensity[0] = math.NaN()
		return
	}
	nu := b.args[1][0]
	z, logs := b.student(nu, dist.StudentT{DF: nu, Scale: 1}.LogDensity(0))
	if d := b.partials(1); b.wanted[1] {
		rise := digammaDifference(nu/2, 0.5)
		for i, z := range z {
			d[i] = (rise - logs[i] + (z*z-1)/(nu+z*z)) / 2
		}
	}
}

// bernoulliLogitBlock has −log(1 + exp(s · logOdds)), where s is −1 for a success and 1 for a failure.
func bernoulliLogitBlock(b *block) {
	signs, signed, slopes := b.scratch(0), b.scratch(1), b.partials(1)
	vec.Affine(signs, b.full(0), -2, 1)
	vec.Mul(signed, signs, b.full(1))
	vec.Softplus(b.logDensity, slopes, signed)
	vec.Affine(b.logDensity, b.logDensity, -1, 0)
	vec.Mul(slopes, slopes, signs)
	vec.Affine(slopes, slopes, -1, 0)
	for i, x := range b.full(0) {
		if x*(1-x) != 0 || !num.Finite(signed[i]) {
			b.logDensity[i] = math.NaN()
		}
	}
}

func binomialLogitBlock(b *block) {
	x, trials, logOdds, p, slopes := b.full(0), b.full(1), b.full(2), b.scratch(0), b.partials(2)
	vec.Softplus(b.logDensity, p, logOdds)
	for i, n := range trials {
		ways := logFactorial(n) - logFactorial(x[i]) - logFactorial(n-x[i])
		b.logDensity[i], slopes[i] = ways+x[i]*logOdds[i]-n*b.logDensity[i], x[i]-n*p[i]
	}
}

func poissonBlock(b *block) {
	mean, logMean, slopes := b.full(1), b.logs(b.scratch(0), 1), b.partials(1)
	for i, x := range b.full(0) {
		b.logDensity[i], slopes[i] = x*logMean[i]-mean[i]-logFactorial(x), x/mean[i]-1
	}
}

func poissonLogBlock(b *block) {
	logMean, mean, slopes := b.full(1), b.scratch(0), b.partials(1)
	vec.Exp(mean, logMean)
	for i, x := range b.full(0) {
		b.logDensity[i], slopes[i] = x*logMean[i]-mean[i]-logFactorial(x), x-mean[i]
	}
}

// negativeBinomialLogBlock has log Γ(x + φ) − log Γ(φ) − log x! + x·u − (x + φ) log(1 + eᵘ),
// where φ is the dispersion and u = log(mean / φ).
func negativeBinomialLogBlock(b *block) {
	size := b.args[2][0]
	if len(b.args[2]) > 1 || !(size > 0 && size < maxBlockCount) {
		b.logDensity[0] = math.NaN()
		return
	}
	u, softplus, p, slopes := b.scratch(0), b.scratch(1), b.scratch(2), b.partials(1)
	vec.Affine(u, b.full(1), 1, -math.Log(size))
	vec.Softplus(softplus, p, u)
	// Small counts recur, so their Γ terms come from Γ(z + 1) = z Γ(z).
	var logRise, digammaGain [32]float64
	for k := 1; k < len(logRise); k++ {
		z := size + float64(k-1)
		logRise[k], digammaGain[k] = logRise[k-1]+math.Log(z), digammaGain[k-1]+1/z
	}
	base, d := logGamma(size), b.partials(2)
	for i, x := range b.full(0) {
		var rise, gain float64
		if k, small := category(x, len(logRise)); small {
			rise, gain = logRise[k], digammaGain[k]
		} else {
			rise = logGamma(x+size) - base
			if b.wanted[2] {
				gain = digammaDifference(size, x)
			}
		}
		b.logDensity[i] = rise - logFactorial(x) + x*u[i] - (x+size)*softplus[i]
		slopes[i] = x - (x+size)*p[i]
		d[i] = gain - softplus[i] - slopes[i]/size
	}
}

// maxBlockCount is the largest count for which differences of log Γ keep nine decimals.
const maxBlockCount = 1e5

var logFactorials = func() (table [1024]float64) {
	for n := range table {
		table[n] = logGamma(float64(n + 1))
	}
	return table
}()

// logFactorial returns log n!, or NaN unless n is a whole number from 0 to maxBlockCount.
func logFactorial(n float64) float64 {
	if k := uint(int(n)); k < uint(len(logFactorials)) && float64(k) == n {
		return logFactorials[k]
	}
	if n <= maxBlockCount && isInteger(n) {
		return logGamma(n + 1)
	}
	return math.NaN()
}
