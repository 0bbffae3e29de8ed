package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// The kernels that search a long vector.

const greater = operand.U8(0x1e) // the predicate of VCMPPD that is false for NaN

func markAbove() {
	avx2.begin("markAbove", "func(marks []uint64, x []float64, floor float64)")
	avx2.fill(factor, "floor")
	marks, x := base("marks"), base("x")
	consume(length("marks"), 1, func() {
		word, bits := build.GP64(), build.GP64()
		build.XORQ(word, word)
		for v := range 64 / avx2.lanes {
			build.VMOVUPD(at(x, v*avx2.lanes*floatSize), ymm(value))
			build.VCMPPD(greater, ymm(factor), ymm(value), ymm(value))
			build.VMOVMSKPD(ymm(value), bits.As32())
			build.SHLQ(operand.U8(v*avx2.lanes), bits)
			build.ORQ(bits, word)
		}
		build.MOVQ(word, at(marks, 0))
		advance(64*floatSize, x)
		advance(floatSize, marks)
	})
	end()
}

// multiplyUpTo emits a kernel that multiplies a product by groups of terms 1 + a·w·x², for as long as it stays within
// a limit. It returns the product, and the number of elements left.
func multiplyUpTo(name string, vectors ...string) {
	const one, product, limit = 6, 7, 8
	avx2.begin(name, "func(x, w []float64, a, start, limit, one float64) (float64, int)")
	for r, argument := range []string{"one", "start", "limit"} {
		avx2.fill(one+r, argument)
	}
	avx2.fill(factor, "a")
	w, p, over := avx2.wide(), newPass(vectors...), newLabel("over")
	consume(p.count, unroll*avx2.lanes, func() {
		for i := range unroll {
			e := p.elements(i * w.bytes)
			w.move(e[0], value)
			w.mul(value, value, value)
			if len(e) > 1 {
				w.mul(e[1], value, value)
			}
			w.move(one, i)
			w.mulAdd(value, factor, i)
		}
		w.mul(1, 0, 0)
		w.mul(3, 2, 2)
		w.mul(2, 0, 0)
		build.VEXTRACTF128(operand.U8(1), ymm(0), xmm(1))
		build.VMULPD(xmm(1), xmm(0), xmm(0))
		build.VUNPCKHPD(xmm(0), xmm(0), xmm(1))
		single.mul(1, 0, 0)
		single.mul(product, 0, 0)
		build.VUCOMISD(xmm(0), xmm(limit))
		build.JCS(operand.LabelRef(over)) // which NaN takes too
		build.VMOVAPD(xmm(0), xmm(product))
		advance(unroll*w.bytes, p.pointers...)
	})
	build.Label(over)
	build.Store(p.count, build.ReturnIndex(1))
	end(product)
}

func scans() {
	markAbove()
	multiplyUpTo("multiplyUpTo", "x")
	multiplyUpTo("multiplyWeightedUpTo", "x", "w")
}
