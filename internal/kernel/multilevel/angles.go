package multilevel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// Angles measure how far columns lie in the span of a term, once the intercept is projected out.
// Lengths and products weigh the rows.
type angles struct {
	weights  []float64
	constant []float64           // the intercept's column with length 1, or zeros
	squares  map[*term][]float64 // the squared length of each column, or ∞ for 0
	rng      *rand.Rand          // with a fixed seed, so that the plan depends only on the graph

	vector, other, weighted, coefficients []float64 // scratch space
}

func newAngles(p *problem) *angles {
	rows := len(p.weights)
	a := &angles{
		constant: make([]float64, rows), vector: make([]float64, rows), other: make([]float64, rows),
		weights: p.weights, weighted: make([]float64, rows),
		squares: map[*term][]float64{}, rng: rand.New(rand.NewPCG(1, 1)),
	}
	if p.intercept != nil {
		column := slices.Clone(p.intercept.columns[0].values)
		if a.standardise(column) {
			a.constant = column
		}
	}
	for _, t := range p.terms {
		for _, z := range t.columns {
			squares := make([]float64, z.count)
			z.cross(squares, 0, z, a.weights, a.vector)
			least := 1e-20 * slices.Max(squares)
			for _, x := range squares {
				if x <= least {
					x = math.Inf(1)
				}
				a.squares[t] = append(a.squares[t], x)
			}
		}
		if t.size() > len(a.coefficients) {
			a.coefficients = make([]float64, t.size())
		}
	}
	return a
}

// weigh returns v times the weights, until the next call.
func (a *angles) weigh(v []float64) []float64 {
	vec.Mul(a.weighted, a.weights, v)
	return a.weighted
}

// standardise projects the intercept out of v and gives it length 1. It reports whether anything was left.
func (a *angles) standardise(v []float64) bool {
	weighted := a.weigh(v)
	before := vec.Dot(weighted, v)
	vec.Axpy(v, -vec.Dot(weighted, a.constant), a.constant)
	after := vec.Dot(a.weigh(v), v)
	if !(after > 1e-20*before) || !num.Finite(after) {
		clear(v)
		return false
	}
	vec.Affine(v, v, 1/math.Sqrt(after), 0)
	return true
}

// share returns the part of a standardised vector's squared length that a term explains, as if its columns
// were orthogonal. It leaves the regression coefficient of each column in a.coefficients.
func (a *angles) share(t *term, v []float64) (share float64) {
	weighted := a.weigh(v)
	for k, z := range t.columns {
		z.dots(a.coefficients[k*z.count:], weighted)
	}
	for j, square := range a.squares[t] {
		share += a.coefficients[j] * a.coefficients[j] / square
		a.coefficients[j] /= square
	}
	return share
}

// combine sets dst to the standardised sum of a term's columns times a.coefficients.
func (a *angles) combine(dst []float64, t *term) {
	clear(dst)
	for k, z := range t.columns {
		z.addProduct(dst, a.coefficients[k*z.count:])
	}
	a.standardise(dst)
}

// probe returns a random standardised vector in a term's span, until the next call.
func (a *angles) probe(t *term) []float64 {
	for j, square := range a.squares[t] {
		a.coefficients[j] = a.rng.NormFloat64() / math.Sqrt(square)
	}
	a.combine(a.vector, t)
	return a.vector
}

// canonical returns a lower bound on the largest squared correlation between two terms, by alternating projections.
func (a *angles) canonical(first, second *term) (squared float64) {
	from, to := a.probe(first), a.other
	for range 8 {
		a.share(second, from)
		a.combine(to, second)
		squared = max(squared, math.Pow(vec.Dot(a.weigh(from), to), 2))
		from, to, first, second = to, from, second, first
	}
	return squared
}

// spanned returns the parts of some dense terms that lie largely in the span of a group's terms.
func (a *angles) spanned(group, dense []*term) (parts []*term) {
	const leastShare = 0.1
	for _, t := range dense {
		if places := largest(a.shares(group, t), 4*fewColumns, leastShare); places != nil {
			parts = append(parts, t.subset(places))
		}
	}
	return parts
}

// shares adds up the share that each of a group's terms explains of each level of a dense term.
func (a *angles) shares(group []*term, dense *term) []float64 {
	shares := make([]float64, len(dense.levels))
	for j := range dense.size() {
		copy(a.vector, dense.columns[0].column(j))
		a.standardise(a.vector)
		for _, other := range group {
			shares[j%len(shares)] += a.share(other, a.vector)
		}
	}
	return shares
}
