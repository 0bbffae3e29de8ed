package ode

import "math"

// An lu solves linear equations by Gaussian elimination with partial pivoting. Its matrices are so small, and so many,
// that a call of LAPACK would cost more than the arithmetic.
type lu struct {
	matrix []float64 // row by row; factor replaces it by L below the diagonal, U above, and 1 / U's diagonal
	pivots []int     // the row that each row was exchanged with
}

func newLU(size int) lu { return lu{make([]float64, size*size), make([]int, size)} }

// factor decomposes the matrix. If that is singular, the solutions will not be finite.
func (d *lu) factor() {
	a, n := d.matrix, len(d.pivots)
	for k := range n {
		best := k
		for i := k + 1; i < n; i++ {
			if math.Abs(a[i*n+k]) > math.Abs(a[best*n+k]) {
				best = i
			}
		}
		d.pivots[k] = best
		top, other := a[k*n:][:n], a[best*n:][:n]
		for j := range top {
			top[j], other[j] = other[j], top[j]
		}
		top[k] = 1 / top[k]
		for i := k + 1; i < n; i++ {
			row := a[i*n:][:n]
			if row[k] == 0 {
				continue
			}
			row[k] *= top[k]
			for j := k + 1; j < n; j++ {
				row[j] -= row[k] * top[j]
			}
		}
	}
}

// solve replaces x by the matrix's inverse times x.
func (d *lu) solve(x []float64) {
	n := len(x)
	for i, pivot := range d.pivots {
		sum := x[pivot]
		x[pivot] = x[i]
		for j, l := range d.matrix[i*n:][:i] {
			sum -= l * x[j]
		}
		x[i] = sum
	}
	for i := n - 1; i >= 0; i-- {
		row, sum := d.matrix[i*n:][:n], x[i]
		for j := i + 1; j < n; j++ {
			sum -= row[j] * x[j]
		}
		x[i] = sum * row[i]
	}
}
