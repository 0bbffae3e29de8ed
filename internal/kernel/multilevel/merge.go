package multilevel

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/family"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/model"
)

// Rows with the same predictors always have the same η. In an exponential family with its canonical link, their log
// likelihood is linear in the response and the trials. So they are as one row, with their total weight and the weighted
// means of both. With Gaussian noise, their sum of squares about that mean also bears on σ.

// mergeRows merges such rows, if the family allows it and that at least halves their number.
func (p *problem) mergeRows(r *reader) {
	l := p.likelihood
	canonical := l.Family.LeastSquares ||
		l.Kind == graph.KindBernoulliLogit || l.Kind == graph.KindBinomialLogit || l.Kind == graph.KindPoissonLog
	if !canonical || !all(l.Predictor.Variables(), among(p.coefficients)) {
		return
	}
	patterns := p.findPatterns(r)
	if patterns == nil {
		return
	}
	count := len(patterns.sizes)
	vector := func() []float64 { return make([]float64, vec.Padded(count)) }
	merged := family.Rows{Count: count, Y: vector(), Trials: vector(), Weights: vector()}
	kept, places := make([]int, 0, count), slices.Repeat([]int{-1}, count)
	for i, pattern := range patterns.of {
		if places[pattern] < 0 {
			places[pattern] = len(kept)
			kept = append(kept, p.kept[i])
		}
		// These are the running updates of a weighted mean and sum of squares (West 1979).
		row := places[pattern]
		before, gap := merged.Weights[row], p.rows.Y[i]-merged.Y[row]
		merged.Weights[row] += p.weights[i]
		share := p.weights[i] / merged.Weights[row]
		merged.Y[row] += share * gap
		merged.Trials[row] += share * (p.rows.Trials[i] - merged.Trials[row])
		p.within += before * share * gap * gap
	}
	p.rows, p.kept, p.weights = merged, kept, merged.Weights
	r.keep(kept)
}

// findPatterns tells the rows apart by their offsets and by every column. It returns nil if there
// are more patterns than half the rows, or if the columns are too many and dense to be worth reading twice.
func (p *problem) findPatterns(r *reader) *patterns {
	const mostPerRow = 128 // entries
	s := &patterns{of: make([]int32, r.rows), sizes: []int{r.rows}}
	rows, offsets := make([]int32, r.rows), make([]float64, r.rows)
	for row, i := range p.kept {
		rows[row], offsets[row] = int32(row), r.zero.Value(r.predictor, i)
	}
	if !s.refine(rows, offsets) {
		return nil
	}
	// The short variables are the likeliest to have a continuous column, which ends the search at once.
	variables, read := r.predictor.Variables(), 0
	slices.SortStableFunc(variables, func(a, b model.Node) int { return a.Len() - b.Len() })
	for _, v := range variables {
		for element := range v.Len() {
			rows, slopes := r.direct(v, element)
			read += len(rows)
			if read > mostPerRow*r.rows || !s.refine(rows, slopes) {
				return nil
			}
		}
	}
	return s
}

// Patterns are a partition of the rows.
type patterns struct {
	of    []int32 // by row
	sizes []int   // by pattern; none is 0
}

// refine splits each pattern by the values of a column, which is 0 but in the
// given rows. It gives up and returns false if there are more patterns than half the rows.
func (s *patterns) refine(rows []int32, values []float64) bool {
	most, usual := len(s.of)/2, 0.0
	if len(rows) == len(s.of) {
		usual = background(values)
	}
	// The rows with the usual value stay in their pattern, and the others form a part for each value.
	type part struct {
		pattern int32
		size    int
	}
	var parts []part
	places, partOf := map[[2]uint64]int{}, make([]int, len(rows))
	for k, row := range rows {
		if values[k] == usual {
			continue
		}
		key := [2]uint64{uint64(s.of[row]), math.Float64bits(values[k])}
		place, ok := places[key]
		if !ok {
			place = len(parts)
			places[key], parts = place, append(parts, part{pattern: s.of[row]})
		}
		if len(parts) > most {
			return false
		}
		partOf[k] = place
		parts[place].size++
	}
	for k, own := range parts {
		if own.size < s.sizes[own.pattern] { // otherwise it is all that is left of its pattern
			s.sizes[own.pattern] -= own.size
			parts[k].pattern = int32(len(s.sizes))
			s.sizes = append(s.sizes, own.size)
		}
	}
	for k, row := range rows {
		if values[k] != usual {
			s.of[row] = parts[partOf[k]].pattern
		}
	}
	return len(s.sizes) <= most
}
