package model

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/column"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// Identity returns the n × n identity matrix.
func Identity(n int) Node {
	if n < 1 {
		return mistaken(nil, "Identity: the size must be at least 1, not %d", n)
	}
	return Diag(one.Repeat(n))
}

// Diag returns the square matrix with the vector v on its diagonal, and zeros elsewhere.
func Diag(v Node) Node {
	v = v.orMistake()
	if v.rank == 2 {
		return v.refuse("Index: a diagonal is a vector, not %s", v.describe())
	}
	return Concat(v, zero).pick(matrix(v.size, v.size), func(i int) int {
		if i%(v.size+1) == 0 {
			return i / (v.size + 1)
		}
		return v.size
	})
}

// Outer returns the matrix with a[i] × b[j] in row i and column j.
func Outer(a, b Node) Node { return a.Reshape(a.Len(), 1).MatMul(b.Reshape(1, b.Len())) }

// Covariance returns the covariance matrix with the given standard deviations and correlation matrix.
func Covariance(sd, correlation Node) Node { return Outer(sd, sd).Mul(correlation) }

// A multiplier is the matrix of a MatVec.
type multiplier interface {
	mat.Matrix
	FirstNonFinite() (i, j int, found bool)
	Add(v []float64, a float64, j int)
	AddTransposedProduct(dst, v []float64)
	Digest(hash io.Writer)
}

// MatVec returns the product of the matrix x and the vector v. It shares a matrix from package compact, and makes a
// compact copy of any other.
func MatVec(x mat.Matrix, v Node) Node {
	return operation(graph.OpMatVec, []Node{v}, func(product *node) error {
		if isNil(x) {
			return errors.New("the matrix is nil")
		}
		rows, columns := x.Dims()
		if rows == 0 || columns != v.size {
			return fmt.Errorf("the matrix is %d × %d and the vector has length %d", rows, columns, v.size)
		}
		var weights multiplier
		if squared, ok := x.(column.Squared); ok {
			weights, product.scratch = squared, make([]float64, columns)
			product.forward = func(f *frame) { squared.Product(f.value, f.args[0], f.scratch) }
		} else {
			stored := column.Of(x)
			weights, product.product = stored, graph.ProductWith(stored)
			product.forward = func(f *frame) { stored.Product(f.value, f.args[0]) }
		}
		if i, j, found := weights.FirstNonFinite(); found {
			return fmt.Errorf("the matrix has %v at row %d, column %d (from 0)", weights.At(i, j), i, j)
		}
		product.shape, product.weights = vector(rows), weights
		product.accumulate = func(dst []float64, j int, change float64) { weights.Add(dst, change, j) }
		product.backward = func(f *frame) { weights.AddTransposedProduct(f.grads[0], f.adjoint) }
		return nil
	})
}

// MatMul returns the matrix product of n and other. If one of them is a vector,
// it is a row on the left or a column on the right, and the product is a vector.
func (n Node) MatMul(other Node) Node {
	if n.node != nil && n.op == graph.OpConst && n.rank == 2 && other.node != nil && other.rank == 1 {
		return MatVec(mat.NewDense(n.rows(), n.columns, n.values), other)
	}
	return operation(graph.OpMatMul, []Node{n, other}, func(product *node) error {
		inner := other.rows()
		rows, columns := n.size/inner, other.columns
		switch {
		case n.rank == 2 && other.rank == 2 && n.columns == inner:
			product.shape = matrix(rows, columns)
		case n.rank == 2 && other.rank == 1 && n.columns == inner,
			n.rank == 1 && other.rank == 2 && n.size == inner:
			product.shape = vector(rows * columns)
		default:
			return fmt.Errorf("%s cannot multiply %s", n.describe(), other.describe())
		}
		product.forward = func(f *frame) {
			clear(f.value)
			for i := range rows {
				a, dst := row(f.args[0], inner, i), row(f.value, columns, i)
				if columns == 1 {
					dst[0] = vec.Dot(a, f.args[1])
					continue
				}
				for k, x := range a {
					if x != 0 { // triangles are common
						vec.Axpy(dst, x, row(f.args[1], columns, k))
					}
				}
			}
		}
		// For the product AB, A's gradient gains adjoint·Bᵀ and B's gains Aᵀ·adjoint.
		product.backward = func(f *frame) {
			for i := range rows {
				a, weights := row(f.args[0], inner, i), row(f.adjoint, columns, i)
				if columns == 1 {
					addScaled(row(f.grads[0], inner, i), weights[0], f.args[1])
					addScaled(f.grads[1], weights[0], a)
					continue
				}
				for k, x := range a {
					if f.grads[0] != nil {
						f.grads[0][i*inner+k] += vec.Dot(weights, row(f.args[1], columns, k))
					}
					if x != 0 {
						addScaled(row(f.grads[1], columns, k), x, weights)
					}
				}
			}
		}
		return nil
	})
}

// Cholesky returns the lower triangular L with LLᵀ = n. It is NaN, which
// samplers reject, unless n is symmetric and positive definite.
func (n Node) Cholesky() Node {
	l := operation(graph.OpCholesky, []Node{n}, func(factor *node) error {
		if !n.square() {
			return fmt.Errorf("%s is not square", n.describe())
		}
		factor.shape = n.shape
		factor.forward = func(f *frame) { cholesky(f.value, f.args[0], n.columns) }
		factor.backward = func(f *frame) { choleskyBackward(f.grads[0], f.adjoint, f.value, n.columns) }
		return nil
	})
	if slices.ContainsFunc(l.values, math.IsNaN) {
		return n.refuse("Cholesky: the matrix is not symmetric and positive definite")
	}
	return l
}

// cholesky fills l with the factor of a, or with NaN if a is not symmetric and positive definite.
func cholesky(l, a []float64, size int) {
	if !linalg.FactorSymmetric(l, a, size) {
		num.Fill(l, math.NaN())
	}
}

// choleskyBackward undoes the steps of the factorisation in reverse (Murray 2016, "Differentiation of the Cholesky
// decomposition"), using up the adjoint of l as it goes. The whole gradient goes to the lower triangle.
func choleskyBackward(grad, adjoint, l []float64, size int) {
	for j := size - 1; j >= 0; j-- {
		pivotRow, pivotAdjoint := l[j*size:][:j], adjoint[j*size:][:j]
		pivot, diagonal := l[j*size+j], adjoint[j*size+j]
		for i := j + 1; i < size; i++ { // these rows do not wait for each other
			weight := adjoint[i*size+j] / pivot
			diagonal -= weight * l[i*size+j]
			grad[i*size+j] += weight
			row, rowAdjoint := l[i*size:][:j], adjoint[i*size:][:j]
			if j >= 12 {
				vec.Axpy(rowAdjoint, -weight, pivotRow)
				vec.Axpy(pivotAdjoint, -weight, row)
				continue
			}
			for k, x := range pivotRow { // a loop is faster than two calls for a few elements
				rowAdjoint[k] -= weight * x
				pivotAdjoint[k] -= weight * row[k]
			}
		}
		weight := diagonal / pivot
		grad[j*size+j] += weight / 2
		vec.Axpy(pivotAdjoint, -weight, pivotRow)
	}
}

// SolveLower returns L⁻¹b, where L is the lower triangle of the square matrix n,
// and b is a vector or a matrix.
func (n Node) SolveLower(b Node) Node {
	n, b = n.orMistake(), b.orMistake()
	switch {
	case !n.broken && !b.broken && (!n.square() || b.rank == 0 || b.rows() != n.columns):
		return mistaken([]Node{n, b}, "SolveLower: %s cannot be solved for %s", n.describe(), b.describe())
	case b.rank == 2:
		return n.solveRows(b.T(), false).T()
	}
	return n.solveRows(b, false)
}

// solveRows replaces each row b of a matrix by L⁻¹b or, if transposed, by L⁻ᵀb. L is the lower triangle of n.
func (n Node) solveRows(rows Node, transposed bool) Node {
	solve, solveOther := linalg.SolveLower, linalg.SolveLowerTransposed
	if transposed {
		solve, solveOther = solveOther, solve
	}
	return operation("SolveLower", []Node{n, rows}, func(solution *node) error {
		size := n.columns
		solution.shape = rows.shape
		solution.forward = func(f *frame) {
			copy(f.value, f.args[1])
			for x := range slices.Chunk(f.value, size) {
				solve(f.args[0], size, x)
			}
		}
		// For x = L⁻¹b, b's gradient gains w = L⁻ᵀ·adjoint, and L's the lower triangle of −wxᵀ (Giles 2008).
		solution.backward = func(f *frame) {
			for i := range rows.size / size {
				w, x := row(f.adjoint, size, i), row(f.value, size, i)
				solveOther(f.args[0], size, w)
				addScaled(row(f.grads[1], size, i), 1, w)
				if transposed {
					w, x = x, w
				}
				addLowerOuter(f.grads[0], -1, w, x)
			}
		}
		return nil
	})
}

// addLowerOuter adds the lower triangle of scale × abᵀ to a square gradient, unless that is nil.
func addLowerOuter(grad []float64, scale float64, a, b []float64) {
	for i := range len(grad) / len(b) {
		vec.Axpy(grad[i*len(b):][:i+1], scale*a[i], b[:i+1])
	}
}
