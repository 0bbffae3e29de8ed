package column

import (
	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/vec"
)

// Dot returns xᵀv.
func (c Column) Dot(v []float64) float64 { return c.dot(c.fitted(v), 0) }

// Add adds a·x to v.
func (c Column) Add(v []float64, a float64) { c.add(c.fitted(v), a, 0) }

// AddDot adds a·x to v, and then returns the product of the next column with v.
func (c Column) AddDot(v []float64, a float64, next Column) float64 {
	return c.addDot(c.fitted(v), a, &next)
}

func (c *Column) addDot(v []float64, a float64, next *Column) float64 {
	check(next.rows == c.rows, "the columns' lengths differ")
	switch {
	case c.form != next.form:
	case c.form == Packed:
		var table, nextTable [4]float64
		c.table(&table, a/c.scale)
		next.table(&nextTable, 1)
		return vec.PackedAddDot(v, c.codes(c.rows), &table, next.codes(c.rows), &nextTable) / next.scale
	case c.missing || next.missing:
	case c.form == Float64:
		return addDotOf[float64](v, a, c, next)
	case c.form == Float32:
		return addDotOf[float32](v, a, c, next)
	case c.form == Bytes:
		return addDotOf[uint8](v, a, c, next)
	}
	c.add(v, a, 0)
	return next.dot(v, 0)
}

func addDotOf[T vec.Number](v []float64, a float64, c, next *Column) float64 {
	x, y := elements[T](c.stored, c.rows), elements[T](next.stored, c.rows)
	return vec.CentredAxpyDot(v, a/c.scale, x, c.elementCentre(), y, next.elementCentre()) / next.scale
}

// elementCentre returns the centre of the elements of a column that is neither packed nor sparse.
func (c *Column) elementCentre() float64 { return c.centre - float64(c.count) }

// table sets dst to the values of a packed column's codes, times the column's scale and a factor.
func (c *Column) table(dst *[4]float64, factor float64) {
	for k, x := range c.rawTable() {
		dst[k] = (c.filled(x) - c.centre) * factor
	}
}

// dot returns the product of v with the values from some row on, which must be a multiple of 4, and 0 in a sparse
// column.
func (c *Column) dot(v []float64, from int) (sum float64) {
	to := from + len(v)
	switch {
	case c.form == Packed:
		var table [4]float64
		c.table(&table, 1)
		sum = vec.PackedDot(v, c.codes(c.rows)[from/4:], &table)
	case c.missing:
		return c.dotInPieces(v, from)
	case c.form == Float64:
		sum = vec.CentredDot(v, elements[float64](c.stored, c.rows)[from:to], c.centre)
	case c.form == Float32:
		sum = vec.CentredDot(v, elements[float32](c.stored, c.rows)[from:to], c.centre)
	case c.form == Bytes:
		sum = vec.CentredDot(v, elements[uint8](c.stored, c.rows)[from:to], c.elementCentre())
	default:
		rows, values := c.entries()
		sum = vec.SparseDot(v, rows, values)
		if c.centre != 0 {
			sum -= c.centre * vec.Sum(v)
		}
	}
	return sum / c.scale
}

// add adds to v a multiple of the values from some row on, which must be as for dot.
func (c *Column) add(v []float64, a float64, from int) {
	to, factor := from+len(v), a/c.scale
	switch {
	case c.form == Packed:
		var table [4]float64
		c.table(&table, factor)
		vec.PackedAdd(v, c.codes(c.rows)[from/4:], &table)
	case c.missing:
		c.addInPieces(v, a, from)
	case c.form == Float64:
		vec.CentredAxpy(v, factor, elements[float64](c.stored, c.rows)[from:to], c.centre)
	case c.form == Float32:
		vec.CentredAxpy(v, factor, elements[float32](c.stored, c.rows)[from:to], c.centre)
	case c.form == Bytes:
		vec.CentredAxpy(v, factor, elements[uint8](c.stored, c.rows)[from:to], c.elementCentre())
	default:
		rows, values := c.entries()
		vec.SparseAxpy(v, factor, rows, values)
		if c.centre != 0 {
			floats.AddConst(-factor*c.centre, v)
		}
	}
}

func (c *Column) dotInPieces(v []float64, from int) (sum float64) {
	var p piece
	for i := 0; i < len(v); i += len(p) {
		values := p.read(c, from+i, from+len(v))
		sum += vec.Dot(values, v[i:][:len(values)])
	}
	return sum
}

func (c *Column) addInPieces(v []float64, a float64, from int) {
	var p piece
	for i := 0; i < len(v); i += len(p) {
		values := p.read(c, from+i, from+len(v))
		vec.Axpy(v[i:][:len(values)], a, values)
	}
}

// Dot returns xⱼᵀv.
func (m *Matrix) Dot(j int, v []float64) float64 {
	var c Column
	m.load(&c, j)
	return c.dot(c.fitted(v), 0)
}

// Add adds a·xⱼ to v.
func (m *Matrix) Add(v []float64, a float64, j int) {
	var c Column
	m.load(&c, j)
	c.add(c.fitted(v), a, 0)
}

// AddDot adds a·xⱼ to v and then returns xₖᵀv.
func (m *Matrix) AddDot(v []float64, a float64, j, k int) float64 {
	var c, next Column
	m.load(&c, j)
	m.load(&next, k)
	return c.addDot(c.fitted(v), a, &next)
}

// Fetch reads the start of some columns, which brings that into the cache. The reads do not wait for each other, as
// they would in a sweep. The result means nothing, but the caller must keep it, or they would be left out.
func (m *Matrix) Fetch(columns []int32) (sum float64) {
	const line, most = 64, 6 * 64 // bytes
	var bytes byte
	for _, j := range columns {
		sum += m.transform(int(j)).scale
		data := elements[byte](m.columns[j], min(m.columns[j].size(m.rows), most))
		for i := 0; i < len(data); i += line {
			bytes += data[i]
		}
	}
	return sum + float64(bytes)
}

// bandRows is the number of rows that a product takes at a time, so that their part of the vector stays in the cache.
const bandRows = 2048

// Product sets dst to the sum of the first columns, each times its coefficient. It skips a coefficient of zero.
func (m *Matrix) Product(dst, coefficients []float64) {
	dst = dst[:m.rows:len(dst)]
	clear(dst)
	var c Column
	shift, packed := 0.0, false
	for from := 0; from < m.rows; from += bandRows {
		band := dst[from:min(from+bandRows, m.rows)]
		for j, b := range coefficients {
			if m.columns[j].form == Packed {
				packed = true
				continue
			}
			m.load(&c, j)
			switch {
			case b == 0:
			case !c.isSparse():
				c.add(band, b, from)
			case from == 0:
				part, constant := c.Split()
				part.add(dst, b, 0)
				shift += b * constant
			}
		}
	}
	if shift != 0 {
		floats.AddConst(shift, dst)
	}
	if packed {
		m.addPackedProduct(dst, coefficients)
	}
}

// addPackedProduct adds the packed columns' part of a product.
func (m *Matrix) addPackedProduct(dst, coefficients []float64) {
	sum := vec.PackedSum{Dst: dst}
	var c Column
	for j, b := range coefficients {
		if m.columns[j].form == Packed && b != 0 {
			m.load(&c, j)
			c.table(sum.Add(c.codes(c.rows)), b/c.scale)
		}
	}
	sum.Flush()
}

// TransposedProduct sets dst to the products of the first columns with v.
func (m *Matrix) TransposedProduct(dst, v []float64) {
	clear(dst)
	m.AddTransposedProduct(dst, v)
}

// AddTransposedProduct adds to dst the products of the first columns with v.
func (m *Matrix) AddTransposedProduct(dst, v []float64) {
	v = v[:m.rows:len(v)]
	var c Column
	total := vec.Sum(v)
	for from := 0; from < m.rows; from += bandRows {
		band := v[from:min(from+bandRows, m.rows)]
		for j := range dst {
			m.load(&c, j)
			switch {
			case !c.isSparse():
				dst[j] += c.dot(band, from)
			case from == 0:
				part, constant := c.Split()
				dst[j] += part.dot(v, 0) + constant*total
			}
		}
	}
}
