package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type address = operand.Mem

// base, length and integer load an argument, or a part of one, into a new register.
func base(name string) reg.Register    { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register  { return build.Load(build.Param(name).Len(), build.GP64()) }
func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// byteStride loads a stride and converts it to bytes.
func byteStride(name string) reg.Register {
	stride := integer(name)
	build.SHLQ(operand.U8(3), stride)
	return stride
}

func copyOf(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(pointer reg.Register, offset int) address {
	return address{Base: pointer, Disp: offset}
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.I32(bytes), p)
	}
}

// A rowStep addresses the four rows that start at a pointer.
type rowStep struct{ one, three reg.Register }

func newRowStep(name string) rowStep {
	s := rowStep{one: byteStride(name), three: build.GP64()}
	build.LEAQ(address{Base: s.one, Index: s.one, Scale: 2}, s.three)
	return s
}

// row addresses row i, for i up to 4.
func (s rowStep) row(pointer reg.Register, i int) address {
	switch i {
	case 0:
		return at(pointer, 0)
	case 3:
		return address{Base: pointer, Index: s.three, Scale: 1}
	default:
		return address{Base: pointer, Index: s.one, Scale: uint8(i)}
	}
}

func (s rowStep) advance(pointer reg.Register, rows int) {
	build.LEAQ(s.row(pointer, rows), pointer)
}

var labelCount int

func newLabel(name string) string {
	labelCount++
	return fmt.Sprintf("%s%d", name, labelCount)
}

// consume emits: for ; count >= step; count -= step { body }.
func consume(count reg.Register, step int, body func()) {
	loop, done := newLabel("loop"), newLabel("done")
	build.CMPQ(count, operand.I8(step))
	build.JL(operand.LabelRef(done))
	build.Label(loop)
	body()
	build.SUBQ(operand.I8(step), count)
	build.CMPQ(count, operand.I8(step))
	build.JGE(operand.LabelRef(loop))
	build.Label(done)
}
