package horseshoe

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// A pair is two strongly correlated shrunk columns.
type pair struct {
	first, second int
	product       float64 // their inner product
}

const (
	weakestPair  = 0.7      // below this correlation, each column shows a contrast by itself
	closestPair  = 1 - 1e-8 // above it, a contrast is mostly rounding error
	pairsPerSide = 2        // that each column forms with those before it
	pairReach    = 4096     // columns further apart are not compared, which keeps the search linear in p
)

// findPairs pairs each column with its most correlated predecessors.
func (d *Design) findPairs() {
	const band = 96
	inverseLengths := make([]float64, d.shrunk)
	for j := range inverseLengths {
		inverseLengths[j] = 1 / math.Sqrt(d.squares[j])
	}
	stride := min(d.shrunk, pairReach+band)
	products, correlations := make([]float64, band*stride), make([]float64, stride)
	for start := 0; start < d.shrunk; start += band {
		from, end := max(0, start-pairReach), min(start+band, d.shrunk)
		clear(products)
		vec.Cross(products, stride, d.data[start*d.rows:], d.rows, end-start, d.data[from*d.rows:], d.rows, end-from, d.rows)
		for j := start; j < end; j++ {
			row := products[(j-start)*stride:][:j-from]
			for k, product := range row {
				if correlations[k] = math.Abs(product) * inverseLengths[j] * inverseLengths[from+k]; correlations[k] > closestPair {
					correlations[k] = 0
				}
			}
			for _, k := range largest(correlations[:len(row)], pairsPerSide, weakestPair) {
				d.pairs = append(d.pairs, pair{from + int(k), j, row[k]})
			}
		}
	}
}
