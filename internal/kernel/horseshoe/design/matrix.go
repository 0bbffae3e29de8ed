package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/vec"
)

// A Matrix is the design matrix X, as the moves see it. They read it only through these operations on its
// columns xⱼ, so it may be stored in any way. Every vector has a value for each row, and the number of rows
// is padded for package vec. A matrix may have scratch space, so each chain needs that of [Design.ForChain].
type Matrix interface {
	// Dot returns xⱼᵀv.
	Dot(j int, v []float64) float64
	// Add adds a·xⱼ to v.
	Add(v []float64, a float64, j int)

	// These three serve a run of changes to one vector, by columns that are not flat directions. The first two may
	// put off a part of each sum, so that a sparse column costs only its non-zeros. So the run
	// must end with Finish before anything else reads or changes v.

	// Put adds a·xⱼ to v.
	Put(v []float64, a float64, j int)
	// AddDot is Put, and then returns xₖᵀv.
	AddDot(v []float64, a float64, j, k int) float64
	// Finish adds to v whatever has been put off.
	Finish(v []float64)

	// Product sets dst to the sum of the first columns, each times its coefficient.
	Product(dst, coefficients []float64)
	// ProductFrom does the same for consecutive columns from any one on.
	ProductFrom(dst []float64, first int, coefficients []float64)
	// TransposedProduct sets dst to the inner products of the first columns with v.
	TransposedProduct(dst, v []float64)

	// Column returns xⱼ, which the caller must not change. It may use the scratch vector to hold it.
	Column(scratch []float64, j int) []float64
	// Fetch starts to bring some columns into the cache, because they are about to be used.
	Fetch(columns []int32)
	// Work returns the mean cost of a column in AddDot, in the multiply-adds of a dense one.
	Work() float64
}

// dense is a matrix of float64 values, stored a column at a time.
type dense struct {
	rows int
	data []float64
}

func newDense(rows, columns int) *dense {
	rows = vec.Padded(rows)
	return &dense{rows, make([]float64, rows*columns)}
}

func (x *dense) columns() int           { return len(x.data) / x.rows }
func (x *dense) column(j int) []float64 { return x.data[j*x.rows : (j+1)*x.rows] }

func (x *dense) Dot(j int, v []float64) float64      { return vec.Dot(x.column(j), v) }
func (x *dense) Add(v []float64, a float64, j int)   { vec.Axpy(v, a, x.column(j)) }
func (x *dense) Column(_ []float64, j int) []float64 { return x.column(j) }

func (x *dense) Product(dst, coefficients []float64) { x.ProductFrom(dst, 0, coefficients) }
func (x *dense) TransposedProduct(dst, v []float64)  { vec.RowDots(dst, x.data, x.rows, v) }
func (x *dense) Work() float64                       { return float64(2 * x.rows) }

func (x *dense) Finish([]float64) {}
func (x *dense) Fetch([]int32)    {}

func (x *dense) Put(v []float64, a float64, j int) {
	if a != 0 {
		x.Add(v, a, j)
	}
}

func (x *dense) ProductFrom(dst []float64, first int, coefficients []float64) {
	vec.Combine(dst, x.data[first*x.rows:], x.rows, coefficients)
}

func (x *dense) AddDot(v []float64, a float64, j, k int) float64 {
	if a == 0 {
		return vec.Dot(x.column(k), v)
	}
	return vec.AxpyDot(v, a, x.column(j), x.column(k))
}

func (x *dense) lengths() []float64 {
	lengths := make([]float64, x.columns())
	for j := range lengths {
		lengths[j] = lengthOf(x.column(j))
	}
	return lengths
}

// lengthOf returns ‖v‖. It scales the terms only if their squares could overflow or underflow.
func lengthOf(v []float64) float64 {
	if square := vec.Dot(v, v); square > 1e-200 && square < 1e200 {
		return math.Sqrt(square)
	}
	return floats.Norm(v, 2)
}

// weighRows multiplies each row by the square root of its weight, if it has one, and returns those roots.
func (x *dense) weighRows(weights []float64) (roots []float64) {
	roots = slices.Clone(weights)
	vec.Sqrt(roots, roots)
	for j := range x.columns() {
		floats.Mul(x.column(j)[:len(roots)], roots)
	}
	return roots
}

// shortened returns the triangular factor R of X = QR, which has the same inner products, unless X is as short.
func (x *dense) shortened() *dense {
	columns := x.columns()
	if columns == 0 || vec.Padded(columns) >= x.rows {
		return x
	}
	triangle := linalg.NewTriangle(columns)
	x.addRows(triangle)
	return triangular(triangle, columns)
}

func (x *dense) addRows(triangle *linalg.Triangle) {
	row := make([]float64, x.columns())
	for i := range x.rows {
		for j := range row {
			row[j] = x.data[j*x.rows+i]
		}
		triangle.AddRow(row)
	}
}

func triangular(triangle *linalg.Triangle, columns int) *dense {
	x := newDense(columns, columns)
	x.setTriangle(triangle)
	return x
}

func (x *dense) setTriangle(triangle *linalg.Triangle) {
	for i := range x.columns() {
		for j, value := range triangle.Row(i) {
			x.data[j*x.rows+i] = value
		}
	}
}

// remove takes from a column its component along a unit vector, and returns that component.
func remove(direction, column []float64) float64 {
	component := vec.Dot(direction, column)
	vec.Axpy(column, -component, direction)
	return component
}
