package main

import "github.com/mmcloughlin/avo/build"

func (t target) dot() {
	t.begin("dot", "func(x, y []float64) float64")
	t.reduce(newPass("x", "y"), func(w width, e []address, sum int) {
		w.move(e[0], value)
		w.mulAdd(e[1], value, sum)
	})
}

func (t target) axpy() {
	t.begin("axpy", "func(dst []float64, a float64, x []float64)")
	t.fill(factor, "a")
	t.elementwise(newPass("dst", "x"), addMultiple)
}

// addMultiple adds factor times the second slice to the first, and leaves the result in the register value.
func addMultiple(w width, e []address, _ int) {
	w.move(e[0], value)
	w.mulAdd(e[1], factor, value)
	w.move(value, e[0])
}

func (t target) axpyDot() {
	t.begin("axpyDot", "func(dst []float64, a float64, x, next []float64) float64")
	t.fill(factor, "a")
	t.reduce(newPass("dst", "x", "next"), func(w width, e []address, sum int) {
		next := e[2]
		if next.Disp%cacheLine == 0 {
			build.PREFETCHT0(next.Offset(prefetchDistance))
		}
		addMultiple(w, e, sum)
		w.mulAdd(next, value, sum)
	})
}

// arithmetic emits the sum and the elementwise arithmetic. Nothing is fused, so the elementwise kernels round as
// their pure-Go forms do.
func (t target) arithmetic() {
	// binary emits a kernel that stores in dst what a formula makes of the register value, which starts as x.
	binary := func(name string, formula func(w width, dst, y address)) {
		t.begin(name, "func(dst, x, y []float64)")
		t.elementwise(newPass("dst", "x", "y"), func(w width, e []address, _ int) {
			w.move(e[1], value)
			formula(w, e[0], e[2])
			w.move(value, e[0])
		})
	}
	binary("add", func(w width, _, y address) { w.add(y, value, value) })
	binary("sub", func(w width, _, y address) { w.sub(y, value, value) })
	binary("mul", func(w width, _, y address) { w.mul(y, value, value) })
	binary("div", func(w width, _, y address) { w.div(y, value, value) })
	binary("max", func(w width, _, y address) { w.max(y, value, value) })
	binary("mulAdd", func(w width, dst, y address) {
		w.mul(y, value, value)
		w.add(dst, value, value)
	})

	const shift = value + 1
	t.begin("affine", "func(dst, x []float64, scale, shift float64)")
	t.fill(factor, "scale")
	t.fill(shift, "shift")
	t.elementwise(newPass("dst", "x"), func(w width, e []address, _ int) {
		w.mul(e[1], factor, value)
		w.add(shift, value, value)
		w.move(value, e[0])
	})

	t.begin("fill", "func(dst []float64, x float64)")
	t.fill(value, "x")
	t.elementwise(newPass("dst"), func(w width, e []address, _ int) { w.move(value, e[0]) })

	t.begin("sum", "func(x []float64) float64")
	t.reduce(newPass("x"), func(w width, e []address, sum int) { w.add(e[0], sum, sum) })
}

func sqrt() {
	avx2.begin("sqrt", "func(dst, x []float64)")
	avx2.elementwise(newPass("dst", "x"), func(w width, e []address, _ int) {
		w.move(e[1], value)
		w.sqrt(value, value)
		w.move(value, e[0])
	})
}
