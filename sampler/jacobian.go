package sampler

import (
	"github.com/farrier/farrier/model"
)

// A jacobian holds the derivatives J of a Normal factor's (mean − value) with
// respect to the elements of some variables, as sparse columns.
type jacobian struct {
	starts []int
	rows   []int32
	slopes []float64
}

// compute fills j at the given state, reusing its storage.
func (j *jacobian) compute(state *model.State, f *model.Factor, variables []model.Node) {
	j.starts, j.rows, j.slopes = append(j.starts[:0], 0), j.rows[:0], j.slopes[:0]
	for _, v := range variables {
		for i := range v.Len() {
			j.appendColumn(state, f, v, i)
		}
	}
}

func (j *jacobian) appendColumn(state *model.State, f *model.Factor, v model.Node, i int) {
	switch mean, start := f.Params[0], len(j.rows); {
	case f.Value == v:
		j.rows, j.slopes = append(j.rows, int32(i)), append(j.slopes, -1)
	case mean.DependsOn(v):
		j.rows, j.slopes = state.Slope(j.rows, j.slopes, mean, v, i)
		if mean.Len() == 1 && len(j.rows) > start {
			for row := 1; row < f.Value.Len(); row++ {
				j.rows, j.slopes = append(j.rows, int32(row)), append(j.slopes, j.slopes[start])
			}
		}
	}
	j.starts = append(j.starts, len(j.rows))
}

func (j *jacobian) column(k int) (rows []int32, slopes []float64) {
	return j.rows[j.starts[k]:j.starts[k+1]], j.slopes[j.starts[k]:j.starts[k+1]]
}

// dot returns the inner product of column k with x.
func (j *jacobian) dot(k int, x []float64) float64 {
	rows, slopes := j.column(k)
	sum := 0.0
	for i, row := range rows {
		sum += slopes[i] * x[row]
	}
	return sum
}

// addProducts adds JᵀWJ to the lower triangle of dst, where W is diagonal with
// the given weights. scratch has an entry for each row, and is left zero.
func (j *jacobian) addProducts(dst []float64, stride int, weights, scratch []float64) {
	for k := range len(j.starts) - 1 {
		rows, slopes := j.column(k)
		if len(rows) == 0 {
			continue
		}
		for i, row := range rows {
			scratch[row] = slopes[i] * at(weights, int(row))
		}
		for other := range k + 1 {
			dst[k*stride+other] += j.dot(other, scratch)
		}
		for _, row := range rows {
			scratch[row] = 0
		}
	}
}
