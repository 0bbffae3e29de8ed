package graph

import "slices"

// The families of Gaussian Markov random fields. Each has a [Stencil].
const (
	KindRandomWalk     Kind = "RandomWalk"
	KindAutoregression Kind = "Autoregression"
	KindICAR           Kind = "ICAR"
	KindSumToZero      Kind = "SumToZero"
)

// HasStencil reports whether a family is a Gaussian Markov random field.
func HasStencil(k Kind) bool {
	return k == KindRandomWalk || k == KindAutoregression || k == KindICAR || k == KindSumToZero
}

// The positions of the parameters in a family that has a stencil.
const (
	StencilMean    = iota // of each row; the last element serves for all the remaining rows
	StencilSD             // likewise
	StencilWeights        // what Stencil.Weight refers to
	StencilLayout         // a constant whose Positions are the stencil, as Pack gives it
)

// A Stencil describes a Gaussian Markov random field x by some sparse linear combinations of its elements, which are
// its rows. The density is that of independent Normal rows, with x confined to where each group sums to zero.
type Stencil struct {
	Start  []int // row r has the entries from Start[r] to Start[r+1]
	Column []int // for each entry, its element of x
	Weight []int // for each entry, the position of its coefficient among the weights

	Groups [][]int // disjoint sets of elements
}

// Rows returns the number of rows.
func (s *Stencil) Rows() int { return max(0, len(s.Start)-1) }

// Add appends a row.
func (s *Stencil) Add(columns, weights []int) {
	if s.Start == nil {
		s.Start = []int{0}
	}
	s.Column, s.Weight = append(s.Column, columns...), append(s.Weight, weights...)
	s.Start = append(s.Start, len(s.Column))
}

// Pack writes the stencil as one list, in which each of its own lists follows its length.
func (s *Stencil) Pack() (packed []int) {
	for _, list := range slices.Concat([][]int{s.Start, s.Column, s.Weight}, s.Groups) {
		packed = append(append(packed, len(list)), list...)
	}
	return packed
}

// Unpack is the inverse of [Stencil.Pack].
func Unpack(packed []int) *Stencil {
	var lists [][]int
	for len(packed) > 0 {
		lists, packed = append(lists, packed[1:][:packed[0]]), packed[1+packed[0]:]
	}
	return &Stencil{lists[0], lists[1], lists[2], lists[3:]}
}
