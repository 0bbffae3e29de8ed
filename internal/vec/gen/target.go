package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatSize = 8 // bytes
	indexSize = 4
	pad       = 8 // vec.Pad
)

// A target is an instruction set to emit kernels for.
type target struct {
	name  string
	lanes int // numbers in a vector
}

// bytes is the size of a vector.
func (t target) bytes() int { return t.lanes * floatSize }

// begin starts a kernel.
func (t target) begin(name, signature string) {
	build.TEXT(name+t.name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// end returns, after clearing the upper lanes so that Go's SSE code runs at full speed.
func (target) end() {
	build.VZEROUPPER()
	build.RET()
}

// Vector registers are numbered by hand, from 0 to 15. Left to itself avo may
// pick a higher one, which silently turns an AVX2 instruction into an AVX-512 one.
func register(spec reg.Spec, number int) reg.Register {
	if number > 15 {
		panic("out of vector registers")
	}
	return reg.Vector.Lookup(reg.Index(number), spec)
}

func xmm(number int) reg.Register { return register(reg.S128, number) }
func ymm(number int) reg.Register { return register(reg.S256, number) }

// vector is the full-width form of a register.
func (t target) vector(number int) reg.Register {
	if t.lanes == 8 {
		return register(reg.S512, number)
	}
	return ymm(number)
}

// zero clears the registers below count, at any width.
func zero(count int) {
	for r := range count {
		build.VXORPD(xmm(r), xmm(r), xmm(r))
	}
}

// addInto adds register from to register to.
func (t target) addInto(to, from int) {
	build.VADDPD(t.vector(from), t.vector(to), t.vector(to))
}

// narrow folds register r to four lanes with the same sum.
func (t target) narrow(r, scratch int) {
	if t.lanes == 8 {
		build.VEXTRACTF64X4(operand.U8(1), t.vector(r), ymm(scratch))
		build.VADDPD(ymm(scratch), ymm(r), ymm(r))
	}
}

// sumLanes leaves the sum of register r in its first lane.
func (t target) sumLanes(r, scratch int) {
	t.narrow(r, scratch)
	build.VEXTRACTF128(operand.U8(1), ymm(r), xmm(scratch))
	build.VADDPD(xmm(scratch), xmm(r), xmm(r))
	build.VUNPCKHPD(xmm(r), xmm(r), xmm(scratch))
	build.VADDSD(xmm(scratch), xmm(r), xmm(r))
}

// sumLanesOfFour leaves the sums of registers r to r+3 in the first four lanes of r.
func (t target) sumLanesOfFour(r, scratch int) {
	for i := range 4 {
		t.narrow(r+i, scratch)
	}
	for _, p := range []int{r, r + 2} { // p becomes (p₀+p₁, q₀+q₁, p₂+p₃, q₂+q₃) for q = p+1
		build.VUNPCKHPD(ymm(p+1), ymm(p), ymm(scratch))
		build.VUNPCKLPD(ymm(p+1), ymm(p), ymm(p))
		build.VADDPD(ymm(scratch), ymm(p), ymm(p))
	}
	build.VPERM2F128(operand.U8(0x21), ymm(r+2), ymm(r), ymm(scratch)) // r's high half, r+2's low half
	build.VBLENDPD(operand.U8(0b1100), ymm(r+2), ymm(r), ymm(r))       // r's low half, r+2's high half
	build.VADDPD(ymm(scratch), ymm(r), ymm(r))
}
