package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/vec"
)

// A Working design is the least-squares problem that a weight for each row makes of another design, as
// in iteratively reweighted least squares. It has the same columns and units. Each chain has its own.
type Working struct {
	Design
	source *Design
	roots  []float64 // of the latest weights

	scratch []float64 // by row
	packed  dense     // scratch space for [Working.Refresh]

	reweighing *reweighing // nil unless the source is implicit, and so is this

	// These are nil unless the rows are compressed into their triangular factor.
	panel    []float64 // some rows of the weighted columns, a column at a time
	row      []float64
	triangle *linalg.Triangle
	factor   []float64 // the triangular factor, before the flat directions are projected out
}

// PanelRows is the number of rows that are compressed at a time.
const PanelRows = 256

// Compresses reports whether a working design of some size is replaced by its
// triangular factor. Beyond 160 columns the factor costs more than it saves.
func Compresses(rows, columns int) bool { return columns <= 160 && rows >= 3*vec.Padded(columns) }

// NewWorking returns a working design that is empty until it is first reweighed.
func (d *Design) NewWorking() *Working {
	w, rows, columns := &Working{Design: *d, source: d}, d.Rows, d.Width+len(d.Flat)+1
	switch {
	case d.implicit != nil:
		r := newReweighing(d.implicit)
		w.reweighing, w.implicit, w.X, w.Response = r, r.implicit, r.implicit, make([]float64, rows)
		w.directions = &dense{rows, r.basis.data[:r.flat*rows]}
	case Compresses(rows, columns):
		w.panel, w.row = make([]float64, columns*PanelRows), make([]float64, columns)
		w.triangle = linalg.NewTriangle(columns)
		w.factor = make([]float64, vec.Padded(columns)*columns)
		w.setMatrix(newDense(columns, columns))
	default:
		w.setMatrix(newDense(rows, columns))
	}
	w.scratch = make([]float64, w.Rows)
	w.Squares, w.Flat = slices.Clone(d.Squares), make([]Projection, len(d.Flat))
	for k := range w.Flat {
		w.Flat[k].Columns = make([]float64, columns-1)
	}
	return w
}

// Reweigh fills in the design, given the rows' weights and residuals at some coefficients. It
// overwrites the weights, and sets dst to the residual of this design at those coefficients.
//
// The weights are divided by their mean, so that a typical column keeps unit length. The unit of σ makes up for that.
func (w *Working) Reweigh(dst, weights, residuals, coefficients []float64) {
	mean := vec.Sum(weights) / float64(w.Observations.Count)
	if mean == 0 { // no row has any trials
		mean = 1
	}
	w.NoiseUnit = w.source.NoiseUnit * math.Sqrt(mean)
	roots := weights
	w.roots = roots
	vec.Affine(roots, weights, 1/mean, 0)
	vec.Sqrt(roots, roots)
	if w.reweighing != nil {
		w.reweighImplicit(dst, residuals, coefficients)
	} else {
		w.reweighDense(dst, residuals, coefficients)
	}
	for k := range w.Flat {
		w.Flat[k].Response += vec.Dot(w.Flat[k].Columns, coefficients)
	}
}

func (w *Working) reweighImplicit(dst, residuals, coefficients []float64) {
	w.reweighing.reweigh(w.roots, w.Squares, w.Flat)
	vec.Mul(w.Response, w.roots, residuals)
	w.projectResponse()
	copy(dst, w.Response)
	w.X.Product(w.Response, coefficients[:w.Width])
	vec.Add(w.Response, w.Response, dst)
}

func (w *Working) reweighDense(dst, residuals, coefficients []float64) {
	// Until the end, the residual stands in the response's place after the last column.
	total, roots := len(coefficients), w.roots
	given := func(j int) []float64 {
		if j == total {
			return residuals
		}
		return w.source.column(j)
	}
	if w.triangle != nil {
		w.compress(given, roots)
		copy(w.factor, w.dense.data)
	}
	// prepare weighs some columns, and projects the first flat directions out of them.
	prepare := func(from, to, directions int) []float64 {
		for j := from; j < to && w.triangle == nil; j++ {
			vec.Mul(w.column(j), roots, given(j))
		}
		block := w.dense.data[from*w.Rows : to*w.Rows]
		for k := range directions {
			direction, along := w.column(w.Width+k), w.Flat[k].Columns[from:to]
			vec.RowDots(along, block, w.Rows, direction)
			vec.Affine(w.scratch, direction, -1, 0)
			vec.RankOne(block, w.Rows, along, w.scratch)
		}
		return block
	}
	for k, along := range w.Flat {
		direction := prepare(w.Width+k, w.Width+k+1, k)
		length := math.Sqrt(vec.Dot(direction, direction))
		along.Columns[w.Width+k] = length
		floats.Scale(1/length, direction)
	}
	if w.triangle == nil {
		vec.Mul(w.Response, roots, residuals)
	}
	for k := range w.Flat {
		w.Flat[k].Response = remove(w.column(w.Width+k), w.Response)
	}
	copy(dst, w.Response)

	// All the work on a block of columns is done while it is in the cache.
	const cachedValues = 2048
	for from, size := 0, max(1, cachedValues/w.Rows); from < w.Width; from += size {
		to := min(from+size, w.Width)
		vec.Combine(w.scratch, prepare(from, to, len(w.Flat)), w.Rows, coefficients[from:to])
		vec.Add(w.Response, w.Response, w.scratch)
		for j := from; j < to; j++ {
			w.Squares[j] = vec.Dot(w.column(j), w.column(j))
		}
	}
}

// SetResponse keeps the weights, which must be as Reweigh left them, and makes this the regression of some
// values on the columns. It overwrites the values. If the rows are compressed, it leaves out their
// part beyond the columns' span, which adds the same to the misfit of any coefficients.
func (w *Working) SetResponse(values []float64) {
	const weakestPivot = 1e-7 // as a share of its column's length
	if w.triangle == nil {
		vec.Mul(w.Response, values, w.roots)
		w.projectResponse()
		return
	}
	vec.Mul(values, values, w.roots)
	vec.Mul(values, values, w.roots)
	clear(w.Response)
	for j := range len(w.row) - 1 { // forward substitution in Rᵀt = XᵀWv
		if column := w.factor[j*w.Rows:][:w.Rows]; column[j] > weakestPivot*math.Sqrt(vec.Dot(column, column)) {
			w.Response[j] = (w.source.X.Dot(j, values) - vec.Dot(column, w.Response)) / column[j]
		}
	}
	w.projectResponse()
}

// compress takes the Cholesky factor of the weighted inner products, whose rows are the new
// columns. If they are nearly collinear, it makes the slower Householder factor instead.
func (w *Working) compress(given func(j int) []float64, roots []float64) {
	const (
		band          = 12
		weakestFactor = 1e-7 // the share of a column below which inner products lose too many of its digits
	)
	x, columns := w.dense, len(w.row)
	clear(x.data)
	for start := 0; start < len(roots); start += PanelRows {
		rows := min(PanelRows, len(roots)-start)
		for j := range columns {
			vec.Mul(w.panel[j*PanelRows:][:rows], roots[start:][:rows], given(j)[start:][:rows])
		}
		for j := 0; j < columns; j += band {
			end := min(j+band, columns)
			vec.Cross(x.data[j*x.rows:], x.rows, w.panel[j*PanelRows:], PanelRows, end-j, w.panel, PanelRows, end, rows)
		}
	}
	if linalg.Cholesky(x.data, x.rows, columns) > weakestFactor {
		for j := range columns {
			clear(x.column(j)[j+1:])
		}
		return
	}
	w.triangle.Reset()
	for i, root := range roots {
		for j := range w.row {
			w.row[j] = root * given(j)[i]
		}
		w.triangle.AddRow(w.row)
	}
	x.setTriangle(w.triangle)
}

// Refresh finds again the inner products of some of this design's columns, after it has been reweighed.
func (w *Working) Refresh(g *Gram) {
	size := len(g.Columns)
	if w.reweighing != nil {
		for slot, j := range g.Columns {
			w.reweighing.products(g.Row(slot)[:slot], g.Columns[:slot], int(j))
			g.Row(slot)[slot] = w.Squares[j]
		}
	} else {
		w.packed = dense{w.Rows, slices.Grow(w.packed.data[:0], size*w.Rows)[:size*w.Rows]}
		w.packInto(&w.packed, g.Columns)
		clear(g.Products)
		w.packed.addProducts(g.Products, size, size)
	}
	mirror(g.Products, size)
}
