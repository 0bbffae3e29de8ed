package vec

// A register tile of Cross covers tileColumns rows of b. A
// cache block of b holds at most crossBlock numbers in rows at most crossWidth
// wide, and is reused by every row of a.
const (
	tileColumns = 4
	crossWidth  = 512
	crossBlock  = 16384
)

// Cross adds the dot product of row i of a and row j of b to dst[i*dstStride+j],
// for every i < aRows and j < bRows: dst += A·Bᵀ. The rows of a and b have the
// given width, and may overlap each other. The rows of dst need no padding.
func Cross(dst []float64, dstStride int, a []float64, aStride, aRows int, b []float64, bStride, bRows, width int) {
	if aRows < 0 || bRows < 0 {
		panic(badBlock)
	}
	checkPadded(width)
	checkBlock(len(a), aStride, aRows, width)
	checkBlock(len(b), bStride, bRows, width)
	checkBlock(len(dst), dstStride, aRows, bRows)
	if aRows == 0 || bRows == 0 || width == 0 {
		return
	}
	tiled := bRows - bRows%tileColumns
	for k := 0; k < width; k += crossWidth {
		w := min(crossWidth, width-k)
		step := crossBlock / w &^ (tileColumns - 1)
		for j := 0; j < tiled; j += step {
			crossTiles(dst[j:], dstStride, a[k:], aStride, aRows, b[j*bStride+k:], bStride, min(step, tiled-j), w)
		}
	}
	for j := tiled; j < bRows; j++ {
		crossColumn(dst[j:], dstStride, a, aStride, aRows, b[j*bStride:][:width])
	}
}

// crossTiles is Cross for one cache block. No dimension is zero, and bRows is a
// multiple of tileColumns.
func crossTiles(dst []float64, dstStride int, a []float64, aStride, aRows int, b []float64, bStride, bRows, width int) {
	switch active {
	case avx512:
		crossAVX512(dst, dstStride, a, aStride, aRows, b, bStride, bRows, width)
	case avx2:
		crossAVX2(dst, dstStride, a, aStride, aRows, b, bStride, bRows, width)
	default:
		crossGo(dst, dstStride, a, aStride, aRows, b, bStride, bRows, width)
	}
}

// crossColumn is Cross for a single row x of b.
func crossColumn(dst []float64, dstStride int, a []float64, aStride, aRows int, x []float64) {
	var buffer [32]float64
	for i := 0; i < aRows; i += len(buffer) {
		dots := buffer[:min(len(buffer), aRows-i)]
		RowDots(dots, a[i*aStride:], aStride, x)
		for r, dot := range dots {
			dst[(i+r)*dstStride] += dot
		}
	}
}
