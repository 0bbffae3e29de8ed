package shrinkage

import (
	"math"
	"slices"
)

// distance returns the Kolmogorov distance between draws and a CDF. A draw may
// stand for any value between its floating-point neighbours, so that draws which
// round to 1 do not count as a spike.
//
// The CDF may cost an integral. Since it never falls, its values at the ends of
// a run of sorted draws bound the gap within the run, and most runs are skipped.
func distance(draws []float64, cdf func(float64) float64) float64 {
	sorted := slices.Clone(draws)
	slices.Sort(sorted)
	n, largest := float64(len(sorted)), 0.0

	// search covers the draws from index from up to to, whose CDF is between low and high.
	var search func(from, to int, low, high float64)
	search = func(from, to int, low, high float64) {
		if from == to || max(float64(to)/n-low, high-float64(from)/n) <= largest {
			return
		}
		i := (from + to) / 2
		below, above := cdf(math.Nextafter(sorted[i], -1)), cdf(math.Nextafter(sorted[i], 2))
		largest = max(largest, float64(i+1)/n-above, below-float64(i)/n)
		search(from, i, low, below)
		search(i+1, to, above, high)
	}
	search(0, len(sorted), 0, 1)
	return largest
}
