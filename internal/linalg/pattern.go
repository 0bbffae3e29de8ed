package linalg

import (
	"cmp"
	"math"
	"slices"
)

// A Pattern says where the entries are in a sparse matrix A, and in the triangular factor of AᵀWA for any diagonal W.
// It is immutable, and any number of [Sparse] factors may share it.
//
// The columns are put in an order that keeps the factor sparse, and every vector that a Sparse takes is in that order.
type Pattern struct {
	// Place has the position in that order of each original column.
	Place []int32
	// Start and Column describe A. Row r has the entries from Start[r] to Start[r+1], and Column has their places.
	Start, Column []int32
	// Work is about the number of multiplications in one factorisation.
	Work float64

	top, row []int32 // column j of the factor has, below its diagonal, the entries from top[j] to top[j+1]

	// A factor is made by rotations if these are set. They have the rows of A in the order of their first columns.
	sorted []firstEntry

	// Otherwise it is made from the normal equations.
	slots   []int32  // for each pair of different entries in each row of A, where their product goes in the factor
	left    []int32  // row j of the factor has the crossings from left[j] to left[j+1]
	crosses []across // in the order of the factor's rows
}

type firstEntry struct{ row, column int32 }

// An across is an entry of the factor, as its row sees it.
type across struct{ column, entry int32 }

// Analyse returns the pattern of a matrix whose row r has entries in the columns column[start[r]:start[r+1]], which
// must differ. It returns nil if a factorisation would take more than some number of multiplications.
func Analyse(columns int, start, column []int32, maxWork float64) *Pattern {
	p := &Pattern{Place: make([]int32, columns), Start: start, Column: slices.Clone(column)}
	for r := range p.Rows() {
		length := float64(len(p.entries(r)))
		p.Work += length * (length + 1) / 2
	}
	if p.Work > maxWork {
		return nil
	}
	order := minimumDegree(p.neighbours(), 2*maxWork)
	if len(order) < columns {
		return nil
	}
	for place, original := range order {
		p.Place[original] = int32(place)
	}
	for e, original := range column {
		p.Column[e] = p.Place[original]
	}
	if !p.fill(maxWork) {
		return nil
	}
	if !p.chooseRotations() {
		p.prepareNormalEquations()
	}
	return p
}

// Rows returns the number of rows of A.
func (p *Pattern) Rows() int { return len(p.Start) - 1 }

// Entries returns the number of entries in the factor.
func (p *Pattern) Entries() int { return len(p.row) + len(p.Place) }

func (p *Pattern) entries(r int) []int32 { return p.Column[p.Start[r]:p.Start[r+1]] }

// below returns the rows in which column j of the factor has entries below its diagonal, in order.
func (p *Pattern) below(j int32) []int32 { return p.row[p.top[j]:p.top[j+1]] }

// neighbours lists for each column, in order, the others that share a row with it.
func (p *Pattern) neighbours() [][]int32 {
	lists := make([][]int32, len(p.Place))
	for r := range p.Rows() {
		for k, i := range p.entries(r) {
			for _, j := range p.entries(r)[:k] {
				lists[i], lists[j] = append(lists[i], j), append(lists[j], i)
			}
		}
	}
	for j, list := range lists {
		slices.Sort(list)
		lists[j] = slices.Compact(list)
	}
	return lists
}

// fill finds the factor's entries, and reports whether the work is within a limit. Eliminating a column passes its
// entries on to the first of its rows, which is its parent in the elimination tree.
func (p *Pattern) fill(maxWork float64) bool {
	lists := p.neighbours()
	p.top = make([]int32, 1, len(lists)+1)
	for j, list := range lists {
		after, _ := slices.BinarySearch(list, int32(j+1))
		list = list[after:]
		p.row = append(p.row, list...)
		p.top = append(p.top, int32(len(p.row)))
		p.Work += float64(len(list)*(len(list)+3))/2 + 1
		if p.Work > maxWork {
			return false
		}
		if len(list) > 1 {
			lists[list[0]] = absorb(lists[list[0]], list[1:])
		}
	}
	return true
}

// absorb adds some elements to a sorted set. It does not copy a long set that has them already.
func absorb(set, more []int32) []int32 {
	isNew := func(i int32) bool {
		_, found := slices.BinarySearch(set, i)
		return !found
	}
	if slices.ContainsFunc(more, isNew) {
		return union(nil, set, more)
	}
	return set
}

// chooseRotations tries rotations on arbitrary numbers, and keeps them if they cost little more than the normal
// equations. That is so for bands, whose normal equations are also the worst conditioned.
func (p *Pattern) chooseRotations() bool {
	const dearer = 4
	for r := range p.Rows() {
		if len(p.entries(r)) > 0 {
			p.sorted = append(p.sorted, firstEntry{int32(r), slices.Min(p.entries(r))})
		}
	}
	slices.SortStableFunc(p.sorted, func(a, b firstEntry) int { return cmp.Compare(a.column, b.column) })
	trial, arbitrary, work := p.NewSparse(), make([]float64, len(p.Column)), 0
	for e := range arbitrary {
		arbitrary[e] = 2 + math.Sin(float64(e))
	}
	for k := range p.sorted {
		work += 2 * trial.rotate(p.sorted[k], arbitrary, 1, 0)
		if float64(work) > dearer*p.Work {
			p.sorted = nil
			return false
		}
	}
	return true
}

func (p *Pattern) prepareNormalEquations() {
	for r := range p.Rows() {
		for k, i := range p.entries(r) {
			for _, j := range p.entries(r)[:k] {
				position, _ := slices.BinarySearch(p.below(min(i, j)), max(i, j))
				p.slots = append(p.slots, p.top[min(i, j)]+int32(position))
			}
		}
	}
	byRow := make([][]across, len(p.Place))
	for j := range int32(len(p.Place)) {
		for k, i := range p.below(j) {
			byRow[i] = append(byRow[i], across{j, p.top[j] + int32(k)})
		}
	}
	p.left = []int32{0}
	for _, crosses := range byRow {
		p.crosses = append(p.crosses, crosses...)
		p.left = append(p.left, int32(len(p.crosses)))
	}
}

// Multiply adds some rows of Ax to dst, starting from the given row. The values are those of all the entries.
func (p *Pattern) Multiply(dst []float64, from int, values, x []float64) {
	start, column := p.Start[from:][:len(dst)+1], p.Column
	for r, sum := range dst {
		for e := start[r]; e < start[r+1]; e++ {
			sum += values[e] * x[column[e]]
		}
		dst[r] = sum
	}
}

// MultiplyTransposed adds Aᵀy to dst, where y has the elements for some rows, starting from the given one.
func (p *Pattern) MultiplyTransposed(dst []float64, from int, values, y []float64) {
	start, column := p.Start[from:][:len(y)+1], p.Column
	for r, weight := range y {
		for e := start[r]; e < start[r+1]; e++ {
			dst[column[e]] += values[e] * weight
		}
	}
}
