package regress

import (
	"math/bits"
	"slices"

	"github.com/farrier/farrier/internal/condense"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// sparseDraws are the deviations of a fit whose coefficients were condensed. In any one draw most
// coefficients are shrunk to almost nothing, and only the others have a value.
// Saved predictors hold the fields under these names.
type sparseDraws struct {
	Large   condense.Sparse // by term: how far the standardised coefficient is from the mean of its small draws
	Spreads []float32       // by term: the sd that its small draws add to it
}

// newSparseDraws takes some terms, from a first coefficient on, at the draws that have new numbers.
func newSparseDraws(pool *condense.Pool, terms []term, first int, numbers []int) *sparseDraws {
	d := &sparseDraws{Spreads: make([]float32, len(terms))}
	d.Large = *pool.Large().Subset(first, first+len(terms), numbers, func(j int) (origin, unit float64) {
		mean, sd := pool.Small(j)
		d.Spreads[j-first] = float32(sd * terms[j-first].SD)
		return mean, terms[j-first].SD
	})
	return d
}

// noises is how many independent noises stand in for the small draws: one for each bit of a word.
const noises = 64

// addProducts is [draws.addProducts], given the coefficients' means.
//
// Given the scales, the small draws are nearly independent normals, about which the data say almost nothing. Each
// term is hashed to one of the noises and to a sign, as in a count sketch (Charikar, Chen and Farach-Colton 2002).
// A row's sum of them then has the right variance on average, and different rows the right covariance.
func (d *sparseDraws) addProducts(out [][]float64, centers []float64, column func(dst []float64, j int)) {
	count, width := len(out[0]), vec.Padded(len(out))
	x, means, noise := make([]float64, width), make([]float64, width), make([]float64, width)
	byDraw, loads := make([]float64, count*width), make([]float64, noises*width)
	rows, values := make([]int32, 0, count), make([]float64, 0, count)
	for j, spread := range d.Spreads {
		column(x[:len(out)], j)
		rows, values = d.Large.Unpack(rows[:0], values[:0], j)
		vec.RankOneAt(byDraw, width, rows, values, x)
		vec.Axpy(means, centers[j]-vec.Sum(values)/float64(count), x)
		hash := condense.Scramble(uint64(j))
		vec.Axpy(loads[int(hash%noises)*width:][:width], leadingSign(hash)*float64(spread), x)
	}
	for s := 0; s+1 < count; s += 2 { // in opposite pairs, so that the mean stays as it is
		clear(noise)
		signs := condense.Scramble(^uint64(s))
		for k := range noises {
			vec.Axpy(noise, leadingSign(bits.RotateLeft64(signs, k)), loads[k*width:][:width])
		}
		vec.Axpy(byDraw[s*width:][:width], 1, noise)
		vec.Axpy(byDraw[(s+1)*width:][:width], -1, noise)
	}
	for s := range count {
		for i, row := range out {
			row[s] += means[i] + byDraw[s*width+i]
		}
	}
}

func leadingSign(word uint64) float64 { return 1 - 2*float64(word>>63) }

// valid reports whether loaded draws are safe to use.
func (d *sparseDraws) valid(terms, count int) bool {
	notFinite := func(spread float32) bool { return !num.Finite(float64(spread)) }
	return len(d.Spreads) == terms && !slices.ContainsFunc(d.Spreads, notFinite) && d.Large.Valid(terms, count)
}
