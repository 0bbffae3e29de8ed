package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels that take dot products of rows, four rows at a time so that they
// share their loads and the summing of their lanes.

func (t target) rowDots() {
	t.begin("rowDots", "func(dst, a []float64, stride int, x []float64)")
	dst, a, count, stride := base("dst"), base("a"), length("dst"), newRowStep(byteStride("stride"))
	w, vectors := t.wide(), pad/t.lanes
	// multiply leaves in register i a vector whose lanes sum to the dot product of x and row i from a.
	multiply := func(rows int) {
		zero(rows * vectors)
		x, row := base("x"), copyOf(a)
		consume(length("x"), pad, func() {
			for v := range vectors {
				w.move(at(x, v*w.bytes), scratch)
				for i := range rows {
					w.mulAdd(stride.row(row, i).Offset(v*w.bytes), scratch, v*rows+i)
				}
			}
			advance(pad*floatSize, x, row)
		})
		for r := rows; r < rows*vectors; r++ {
			t.addInto(r%rows, r)
		}
		stride.advance(a, rows)
	}
	consume(count, 4, func() {
		multiply(4)
		t.sumLanesOfFour(0)
		avx2.wide().move(0, at(dst, 0))
		advance(4*floatSize, dst)
	})
	consume(count, 1, func() {
		multiply(1)
		t.sumLanes(0)
		single.move(0, at(dst, 0))
		advance(floatSize, dst)
	})
	end()
}

// A tile of Cross is up to tileRows rows of a by tileColumns rows of b. Its
// twelve sums, three vectors of a and one of b fill the sixteen registers.
const (
	tileRows    = 3
	tileColumns = 4
)

func (t target) cross() {
	t.begin("cross", "func(dst []float64, dstStride int, "+
		"a []float64, aStride, aRows int, b []float64, bStride, bRows, width int)")
	dst, a, aRows := base("dst"), base("a"), integer("aRows")
	// Tiles reach rows 0 to 2 of these two, so neither needs a tripled stride.
	dstStride, aStride := rowStep{one: byteStride("dstStride")}, rowStep{one: byteStride("aStride")}
	bStride := newRowStep(byteStride("bStride"))
	four := avx2.wide()
	for rows := tileRows; rows > 0; rows-- {
		consume(aRows, rows, func() {
			out, b, bRows := copyOf(dst), base("b"), integer("bRows")
			consume(bRows, tileColumns, func() {
				t.multiplyTile(rows, a, aStride, b, bStride)
				for i := range rows {
					sums := i * tileColumns
					t.sumLanesOfFour(sums)
					four.add(dstStride.row(out, i), sums, sums)
					four.move(sums, dstStride.row(out, i))
				}
				bStride.advance(b, tileColumns)
				advance(tileColumns*floatSize, out)
			})
			for range rows {
				aStride.advance(a, 1)
				dstStride.advance(dst, 1)
			}
		})
	}
	end()
}

// multiplyTile leaves in register i*tileColumns+j a vector whose lanes sum to the
// dot product of row i of a and row j of b. It restores both pointers.
func (t target) multiplyTile(rows int, a reg.Register, aStride rowStep, b reg.Register, bStride rowStep) {
	const aVectors = tileRows * tileColumns
	w := t.wide()
	zero(rows * tileColumns)
	consume(integer("width"), pad, func() {
		for offset := 0; offset < pad*floatSize; offset += w.bytes {
			for i := range rows {
				w.move(aStride.row(a, i).Offset(offset), aVectors+i)
			}
			for j := range tileColumns {
				w.move(bStride.row(b, j).Offset(offset), scratch)
				for i := range rows {
					w.mulAdd(scratch, aVectors+i, i*tileColumns+j)
				}
			}
		}
		advance(pad*floatSize, a, b)
	})
	walked := byteStride("width")
	build.SUBQ(walked, a)
	build.SUBQ(walked, b)
}

// The kernels that walk down a block in strips of columns, with one row of the
// strip held in registers.

// maxStrip is the width of the widest strip, in vectors. It is also the number
// of independent sums that keeps two multiply-add units busy.
const maxStrip = 8

// strips emits the body of a kernel on the block a and a vector that is as long as its rows, with code specialised to
// each size of strip, in vectors.
func (t target) strips(vector string, body func(x reg.Register, vectors int, eachRow rowLoop)) {
	w, p, stride := t.wide(), newPass(vector, "a"), newRowStep(byteStride("stride"))
	eachRow := func(group int, body func(i int, row address)) {
		row, weights, rows := copyOf(p.pointers[1]), base("weights"), length("weights")
		for _, n := range slices.Compact([]int{group, 1}) {
			consume(rows, n, func() {
				for i := range n {
					w.broadcast(at(weights, i*floatSize), factor)
					body(i, stride.row(row, i))
				}
				stride.advance(row, n)
				advance(n*floatSize, weights)
			})
		}
	}
	for vectors := maxStrip; vectors > 0; vectors -= pad / t.lanes {
		consume(p.count, vectors*t.lanes, func() {
			body(p.pointers[0], vectors, eachRow)
			advance(vectors*w.bytes, p.pointers...)
		})
	}
	end()
}

// A rowLoop runs the body on each row of a strip, with the row's weight in every lane of the register factor. Rows go
// in groups where they can; i is a row's place in its group.
type rowLoop func(group int, body func(i int, row address))

func (t target) combine() {
	t.begin("combine", "func(dst, a []float64, stride int, weights []float64)")
	w := t.wide()
	t.strips("dst", func(dst reg.Register, vectors int, eachRow rowLoop) {
		// A narrow strip gets its independent sums from neighbouring rows.
		group := min(4, (maxStrip+vectors-1)/vectors)
		zero(group * vectors)
		eachRow(group, func(i int, row address) {
			for v := range vectors {
				w.mulAdd(row.Offset(v*w.bytes), factor, i*vectors+v)
			}
		})
		for v := range vectors {
			for i := 1; i < group; i++ {
				t.addInto(v, i*vectors+v)
			}
			w.move(v, at(dst, v*w.bytes))
		}
	})
}

func (t target) rankOne() {
	t.begin("rankOne", "func(a []float64, stride int, weights, x []float64)")
	t.strips("x", func(x reg.Register, vectors int, eachRow rowLoop) {
		add := t.stripAdder(x, vectors)
		eachRow(min(4, maxStrip/vectors), func(_ int, row address) { add(row) })
	})
}

func (t target) rankOneAt() {
	t.begin("rankOneAt", "func(a []float64, stride int, rows []int32, weights, x []float64)")
	stride := byteStride("stride")
	t.strips("x", func(x reg.Register, vectors int, _ rowLoop) {
		add, row, indices, weights := t.stripAdder(x, vectors), build.GP64(), base("rows"), base("weights")
		strip := copyOf(x) // whose place in a's first row is as far from a as x is from its start
		build.SUBQ(base("x"), strip)
		build.ADDQ(base("a"), strip)
		consume(length("weights"), 1, func() {
			build.MOVLQSX(at(indices, 0), row)
			build.IMULQ(stride, row)
			t.wide().broadcast(at(weights, 0), factor)
			add(address{Base: strip, Index: row, Scale: 1})
			advance(indexSize, indices)
			advance(floatSize, weights)
		})
	})
}

// stripAdder loads a strip of x. It returns what adds that strip, times the register factor, to a row.
func (t target) stripAdder(x reg.Register, vectors int) func(row address) {
	w := t.wide()
	for v := range vectors {
		w.move(at(x, v*w.bytes), v)
	}
	return func(row address) {
		for v := range vectors {
			w.move(row.Offset(v*w.bytes), scratch)
			w.mulAdd(v, factor, scratch)
			w.move(scratch, row.Offset(v*w.bytes))
		}
	}
}
