package diagnostics

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// Autocorrelation returns the sample autocorrelations of one chain at lags 0 to
// maxLag, or to len(chain)−1 if that is less. Every lag has the same divisor, as
// in R's acf. The values are NaN if the chain is constant or not finite.
func Autocorrelation(chain []float64, maxLag int) []float64 {
	if len(chain) == 0 || maxLag < 0 {
		return nil
	}
	x := make([]float64, len(chain))
	rescale(x, chain, max(-slices.Min(chain), slices.Max(chain)))
	centre(x)
	var covariance autocovariance
	covariance.reset(x, len(x))
	correlations := make([]float64, min(maxLag, len(x)-1)+1)
	for lag := range correlations {
		correlations[lag] = covariance.at(lag) / covariance.at(0)
	}
	return correlations
}

// An autocovariance yields the mean autocovariance of centred chains, lag by
// lag. Chains that mix well need few lags, which are summed directly; past the
// point where that has cost as much, an FFT supplies all the rest.
type autocovariance struct {
	chains []float64 // end to end
	length int       // of each chain
	sums   []float64 // Σ xᵢ xᵢ₊ₜ over all chains, for the lags t known so far

	padded   []float64
	fft      *fourier.FFT
	spectrum []complex128
	power    []complex128
}

// fftCost is the time of the FFT, in directly summed lags per bit of length.
const fftCost = 16

// reset starts on new chains.
func (a *autocovariance) reset(chains []float64, length int) {
	a.chains, a.length = chains, length
	a.sums = slices.Grow(a.sums[:0], length)
}

// at returns the autocovariance at a lag below the chains' length.
func (a *autocovariance) at(lag int) float64 {
	for lag >= len(a.sums) {
		if len(a.sums) < fftCost*bits.Len(uint(a.length)) {
			a.sumLag()
		} else {
			a.transform()
		}
	}
	return a.sums[lag] / float64(len(a.chains))
}

// sumLag appends the next lag to a.sums.
func (a *autocovariance) sumLag() {
	lag, sum := len(a.sums), 0.0
	for chain := range slices.Chunk(a.chains, a.length) {
		sum += floats.Dot(chain[:len(chain)-lag], chain[lag:])
	}
	a.sums = append(a.sums, sum)
}

// transform sets a.sums at every lag, as the inverse transform of the chains'
// total power spectrum (the Wiener–Khinchin theorem).
func (a *autocovariance) transform() {
	// Twice the length keeps the circular products from wrapping around.
	size := 2 * smoothLength(a.length)
	if len(a.padded) != size {
		a.fft = fourier.NewFFT(size)
		a.padded = resize(a.padded, size)
		a.spectrum, a.power = resize(a.spectrum, size/2+1), resize(a.power, size/2+1)
	}
	clear(a.padded)
	clear(a.power)
	for chain := range slices.Chunk(a.chains, a.length) {
		copy(a.padded, chain)
		for i, c := range a.fft.Coefficients(a.spectrum, a.padded) {
			a.power[i] += complex((real(c)*real(c)+imag(c)*imag(c))/float64(size), 0)
		}
	}
	a.sums = append(a.sums[:0], a.fft.Sequence(a.padded, a.power)[:a.length]...)
}

// smoothLength returns the first integer from n ≥ 1 on with no prime factor
// above 5. The FFT is fast only at such lengths.
func smoothLength(n int) int {
	for ; ; n++ {
		rest := n
		for _, factor := range [...]int{2, 3, 5} {
			for rest%factor == 0 {
				rest /= factor
			}
		}
		if rest == 1 {
			return n
		}
	}
}
