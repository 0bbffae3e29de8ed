package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/column"
	"github.com/farrier/farrier/internal/vec"
)

// An implicit matrix reads its columns as they are stored, and projects them as it goes:
//
//	xⱼ = R zⱼ − B dⱼ
//
// Here zⱼ is the stored column, scaled but without the centre if it is sparse, and R is diagonal and holds the roots of
// any weights. The basis B is orthonormal. It has the flat directions and, unless they span it,
// one more for the rest of a constant column, which is what centres a sparse one.
type implicit struct {
	stored     *column.Matrix
	roots      []float64 // nil if R is the identity
	basis      *dense
	flat, size int       // the flat directions, and all of the basis
	components []float64 // d, a column at a time
	overhangs  []float64 // by column: the component of xⱼ along the direction that is not flat, if there is one
	work       float64

	// During a run of changes, the true vector is v − B·owed. Once it has been measured, along is Bᵀv.
	owed, along    []float64
	owes, measured bool

	sums, weighted []float64 // scratch space, by direction and by row
	fetched        float64   // which keeps the compiler from dropping the reads of Fetch
}

// leastLeft is the share of a stored column's length that must be left after the projection. Any other
// column would lose too many digits to the subtraction, and so is replaced by a copy of what is left of it.
const leastLeft = 0.01

// setImplicit makes X from the problem's matrix, whose components along the flat directions are known.
func (d *Design) setImplicit(m *column.Matrix, given reader, factors []float64) {
	rows, _ := m.Dims()
	parts, constants := m.Slice(0, d.Width).Parts()
	x := &implicit{roots: d.preparation.roots, basis: d.directions, flat: len(d.Flat)}
	ofOnes := x.spanConstants(rows, constants)
	x.size = x.basis.columns()
	x.components = make([]float64, d.Width*x.size)

	copies, scratch := column.NewBuilder(rows), make([]float64, d.Rows)
	places, scales, copied := make([]int, d.Width), make([]float64, d.Width), 0
	for j, factor := range factors {
		components := x.componentsOf(j)
		floats.ScaleTo(components, -factor*constants[j], ofOnes[:x.size])
		for k, along := range d.Flat {
			components[k] += factor * along.Columns[j]
		}
		places[j], scales[j] = j, 1/factor
		if x.size > x.flat {
			x.overhangs = append(x.overhangs, factor*vec.Dot(x.basis.column(x.flat), given(scratch, j)))
		}
		if d.Squares[j] < leastLeft*leastLeft*floats.Dot(components, components) {
			left := given(scratch, j)
			for k := range 2 * x.flat {
				remove(x.basis.column(k%x.flat), left)
			}
			floats.Div(left[:len(x.roots)], x.roots)
			copies.Column(left[:rows])
			clear(components)
			places[j], copied = d.Width+copied, copied+1
		}
	}
	if copied > 0 {
		parts = column.Join(parts, copies.Matrix()).Select(places)
	}
	x.stored = parts.Standardized(nil, scales)
	x.work = columnWork(x.stored)
	d.implicit = x.withOwnScratch()
	d.X = d.implicit
}

// spanConstants completes the basis, and returns the components of a weighted column of ones.
func (x *implicit) spanConstants(rows int, constants []float64) (components []float64) {
	ones := make([]float64, x.basis.rows)
	floats.AddConst(1, ones[:rows])
	weigh(ones, x.roots)
	components = make([]float64, x.flat+1)
	before := lengthOf(ones)
	for k := range 2 * x.flat {
		components[k%x.flat] += remove(x.basis.column(k%x.flat), ones)
	}
	length := lengthOf(ones)
	if length > negligible*before && slices.ContainsFunc(constants, func(c float64) bool { return c != 0 }) {
		floats.Scale(1/length, ones)
		x.basis, components[x.flat] = &dense{x.basis.rows, slices.Concat(x.basis.data, ones)}, length
	}
	return components
}

// columnWork counts a sparse column's values four times, since they are scattered, and allows for finding a column.
func columnWork(m *column.Matrix) (sum float64) {
	_, columns := m.Dims()
	for j := range columns {
		if c := m.Column(j); c.IsSparse() {
			sum += 8 * float64(c.Len())
		} else {
			sum += 2 * float64(c.Len())
		}
	}
	return 200 + math.Round(sum/float64(max(1, columns)))
}

func (x *implicit) withOwnScratch() *implicit {
	own := *x
	own.owed, own.along, own.sums = make([]float64, x.size), make([]float64, x.size), make([]float64, x.size)
	own.weighted = make([]float64, len(x.roots))
	return &own
}

func (x *implicit) componentsOf(j int) []float64 { return x.components[j*x.size:][:x.size] }

// width returns the number of columns before the flat directions.
func (x *implicit) width() int {
	_, columns := x.stored.Dims()
	return columns
}

// addStored adds a·Rzⱼ to v.
func (x *implicit) addStored(v []float64, a float64, j int) {
	if x.roots == nil {
		x.stored.Add(v, a, j)
		return
	}
	x.stored.WeightedAdd(v, a, j, x.roots, x.weighted)
}

// dotStored returns zⱼᵀRv.
func (x *implicit) dotStored(j int, v []float64) float64 {
	if x.roots == nil {
		return x.stored.Dot(j, v)
	}
	return x.stored.WeightedDot(j, v, x.roots, x.weighted)
}

// weighed returns Rv, which may be in scratch space.
func (x *implicit) weighed(v []float64) []float64 {
	if x.roots == nil {
		return v
	}
	vec.Mul(x.weighted, v[:len(x.roots)], x.roots)
	return x.weighted
}

// subtractBasis takes from v some multiples of the basis.
func (x *implicit) subtractBasis(v, multiples []float64, factor float64) {
	for k, multiple := range multiples {
		x.basis.Add(v, -factor*multiple, k)
	}
}

func (x *implicit) Work() float64 { return x.work }

func (x *implicit) Fetch(columns []int32) {
	x.fetched = x.stored.Fetch(columns)
	for _, j := range columns {
		for _, component := range x.componentsOf(int(j)) {
			x.fetched += component
		}
	}
}

func (x *implicit) Dot(j int, v []float64) float64 {
	if k := j - x.width(); k >= 0 {
		return x.basis.Dot(k, v)
	}
	x.basis.TransposedProduct(x.sums, v)
	return x.dotStored(j, v) - floats.Dot(x.componentsOf(j), x.sums)
}

func (x *implicit) Add(v []float64, a float64, j int) {
	if k := j - x.width(); k >= 0 {
		x.basis.Add(v, a, k)
		return
	}
	x.addStored(v, a, j)
	x.subtractBasis(v, x.componentsOf(j), a)
}

func (x *implicit) Put(v []float64, a float64, j int) {
	if a != 0 {
		x.addStored(v, a, j)
		x.owe(a, j)
	}
}

// owe notes that v has gained a·Rzⱼ.
func (x *implicit) owe(a float64, j int) {
	x.owes = true
	for i, component := range x.componentsOf(j) {
		x.owed[i] += a * component
		x.along[i] += a * component
	}
	if x.overhangs != nil {
		x.along[x.flat] += a * x.overhangs[j]
	}
}

// AddDot uses xₖᵀ(v − B·owed) = zₖᵀRv − dₖᵀ·along − xₖᵀB·owed. Only a direction that is not flat adds to the last term.
func (x *implicit) AddDot(v []float64, a float64, j, k int) (product float64) {
	if !x.measured {
		x.measured = true
		x.basis.TransposedProduct(x.along, v)
	}
	if a != 0 && x.roots == nil {
		product = x.stored.AddDot(v, a, j, k)
		x.owe(a, j)
	} else {
		x.Put(v, a, j)
		product = x.dotStored(k, v)
	}
	for i, component := range x.componentsOf(k) {
		product -= component * x.along[i]
	}
	if x.overhangs != nil {
		product -= x.overhangs[k] * x.owed[x.flat]
	}
	return product
}

func (x *implicit) Finish(v []float64) {
	if x.owes {
		x.subtractBasis(v, x.owed, 1)
		clear(x.owed)
	}
	x.owes, x.measured = false, false
}

func (x *implicit) Product(dst, coefficients []float64) { x.ProductFrom(dst, 0, coefficients) }

func (x *implicit) ProductFrom(dst []float64, first int, coefficients []float64) {
	rows, width := x.stored.Dims()
	count := min(len(coefficients), width-first)
	x.stored.Slice(first, first+count).Product(dst, coefficients[:count])
	clear(dst[rows:])
	weigh(dst, x.roots)
	components := x.components[first*x.size:]
	for k := range x.sums {
		sum := 0.0
		for j, coefficient := range coefficients[:count] {
			sum += coefficient * components[j*x.size+k]
		}
		x.sums[k] = sum
	}
	floats.Sub(x.sums[:len(coefficients)-count], coefficients[count:])
	x.subtractBasis(dst, x.sums, 1)
}

func (x *implicit) TransposedProduct(dst, v []float64) {
	count := min(len(dst), x.width())
	x.stored.TransposedProduct(dst[:count], x.weighed(v))
	x.basis.TransposedProduct(x.sums, v)
	for j := range count {
		dst[j] -= floats.Dot(x.componentsOf(j), x.sums)
	}
	copy(dst[count:], x.sums)
}

func (x *implicit) Column(scratch []float64, j int) []float64 {
	if k := j - x.width(); k >= 0 {
		return x.basis.column(k)
	}
	clear(scratch)
	x.Add(scratch, 1, j)
	return scratch
}
