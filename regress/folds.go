package regress

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/subset"
)

// units are what cross-validation leaves out: whole rows, or the copies that the
// rows of a table of counts stand for. Leaving such a row out whole would remove
// every case of one outcome from its cell, and so teach the model the opposite.
type units struct {
	rows    []int // of the data, in order; with copies, a row can come more than once
	weights []float64
	copies  bool
}

// maxUnits bounds the time and memory of a selection, and of scoring copies.
const maxUnits = 20_000

// units bundles copies if there would be over maxUnits of them.
func (d Data) units() units {
	rows := d.counted()
	u := units{copies: d.isTableOfCounts(rows)}
	bundle := math.Inf(1)
	if u.copies {
		bundle = math.Ceil(floats.Sum(d.Weights) / maxUnits)
	}
	for _, i := range rows {
		for left := d.weight(i); left > 0; left -= bundle {
			u.rows, u.weights = append(u.rows, i), append(u.weights, min(left, bundle))
		}
	}
	return u
}

// isTableOfCounts reports whether the weights average over 1.1, so are not merely relative,
// and most rows have the same predictors as another. Weights on distinct rows, such as
// those that balance classes, do not qualify: a copy left in would give the answer away.
func (d Data) isTableOfCounts(rows []int) bool {
	if floats.Sum(d.Weights) <= 1.1*float64(len(rows)) {
		return false
	}
	_, columns := dims(d.X)
	var cell maphash.Hash
	sizes, shared := map[uint64]int{}, 0
	for _, i := range rows {
		cell.Reset()
		for j := range columns {
			maphash.WriteComparable(&cell, d.X.At(i, j))
		}
		sizes[cell.Sum64()]++
	}
	for _, size := range sizes {
		if size > 1 {
			shared += size
		}
	}
	return 2*shared > len(rows)
}

func (u units) pick(indices []int) units {
	return units{subset.At(u.rows, indices), subset.At(u.weights, indices), u.copies}
}

// sample returns at most maxUnits, in order. They are drawn at random, because
// evenly spaced ones could fall in step with a design that repeats.
func (u units) sample(seed uint64) units {
	if len(u.rows) <= maxUnits {
		return u
	}
	chosen := rand.New(rand.NewPCG(seed, 0)).Perm(len(u.rows))[:maxUnits]
	slices.Sort(chosen)
	return u.pick(chosen)
}

func checkFolds(folds, rows int) error {
	if folds < 2 || folds > rows {
		return fmt.Errorf("the number of folds is %d; it must be from 2 to the %d rows", folds, rows)
	}
	return nil
}

// deal sorts the rows by response, and deals each run of them to the folds at
// random. It returns each fold's indices into rows.
func deal(data Data, rows []int, folds int, seed uint64) [][]int {
	rng, order := rand.New(rand.NewPCG(seed, uint64(folds))), sequence(len(rows))
	shuffle := func(s []int) { rng.Shuffle(len(s), func(a, b int) { s[a], s[b] = s[b], s[a] }) }
	shuffle(order)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(data.Y[rows[a]], data.Y[rows[b]]) })
	dealt := make([][]int, folds)
	for run := range slices.Chunk(order, folds) {
		shuffle(run)
		for fold, k := range run {
			dealt[fold] = append(dealt[fold], k)
		}
	}
	return dealt
}

// sequence returns 0 to n−1.
func sequence(n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return values
}
