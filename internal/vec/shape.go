package vec

import "math/bits"

// Pad is the number that the width of every block is a multiple of.
const Pad = 8

// Padded returns n rounded up to a multiple of [Pad].
func Padded(n int) int {
	return (n + Pad - 1) &^ (Pad - 1)
}

const (
	badLength = "vec: slice lengths differ"
	badWidth  = "vec: width is not a multiple of Pad"
	badBlock  = "vec: block does not fit its slice and stride"
	badRow    = "vec: negative row index"
	badDraws  = "vec: number of draws is not a multiple of DrawBlock"
	badStream = "vec: stream did not come from NewStream"
)

func checkPadded(width int) {
	if width < 0 || width%Pad != 0 {
		panic(badWidth)
	}
}

// checkBlock panics unless a slice of the given length holds the block. A block
// with no elements fits any slice.
func checkBlock(length, stride, rows, width int) {
	if rows == 0 || width == 0 {
		return
	}
	overflow, lastRow := bits.Mul(uint(rows-1), uint(stride))
	if stride < width || length < width || overflow != 0 || lastRow > uint(length-width) {
		panic(badBlock)
	}
}

// rowsSpanned returns how many rows a block needs for every index to be valid.
func rowsSpanned(rows []int32) int {
	last := int32(-1)
	for _, row := range rows {
		if row < 0 {
			panic(badRow)
		}
		last = max(last, row)
	}
	return int(last) + 1
}
