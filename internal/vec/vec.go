package vec

import "math"

// Dot returns x·y. The lengths must be equal.
func Dot(x, y []float64) float64 {
	checkLength(x, y)
	switch active {
	case avx512:
		return dotAVX512(x, y)
	case avx2:
		return dotAVX2(x, y)
	default:
		if done := wholePads(x); hasNEON {
			return dotNEON(x[:done], y) + dotGo(x[done:], y[done:])
		}
		return dotGo(x, y)
	}
}

// Axpy adds a*x to dst. The lengths must be equal.
func Axpy(dst []float64, a float64, x []float64) {
	checkLength(x, dst)
	switch active {
	case avx512:
		axpyAVX512(dst, a, x)
	case avx2:
		axpyAVX2(dst, a, x)
	default:
		if done := wholePads(dst); hasNEON {
			axpyNEON(dst[:done], x, a)
			dst, x = dst[done:], x[done:]
		}
		axpyGo(dst, a, x)
	}
}

// AxpyDot adds a*x to dst and returns the new dst·next, in one pass. The lengths
// must be equal. It is tuned for a sweep over the consecutive columns of a large
// matrix, where x is the previous call's next.
func AxpyDot(dst []float64, a float64, x, next []float64) float64 {
	checkLength(x, dst)
	checkLength(next, dst)
	switch active {
	case avx512:
		return axpyDotAVX512(dst, a, x, next)
	case avx2:
		return axpyDotAVX2(dst, a, x, next)
	default:
		if done := wholePads(dst); hasNEON {
			return axpyDotNEON(dst[:done], x, a, next) + axpyDotGo(dst[done:], a, x[done:], next[done:])
		}
		return axpyDotGo(dst, a, x, next)
	}
}

// Combine sets dst to the sum of weights[i] times row i of a. The block has
// len(weights) rows of width len(dst).
func Combine(dst, a []float64, stride int, weights []float64) {
	checkPadded(len(dst))
	checkBlock(len(a), stride, len(weights), len(dst))
	switch active {
	case avx512:
		combineAVX512(dst, a, stride, weights)
	case avx2:
		combineAVX2(dst, a, stride, weights)
	default:
		combineGo(dst, a, stride, weights)
	}
}

// RowDots sets dst[i] to the dot product of row i of a with x. The block has
// len(dst) rows of width len(x).
func RowDots(dst, a []float64, stride int, x []float64) {
	checkPadded(len(x))
	checkBlock(len(a), stride, len(dst), len(x))
	switch active {
	case avx512:
		rowDotsAVX512(dst, a, stride, x)
	case avx2:
		rowDotsAVX2(dst, a, stride, x)
	default:
		for i := range dst {
			dst[i] = Dot(x, row(a, stride, i, len(x)))
		}
	}
}

// RankOne adds weights[i]*x to row i of a. The block has len(weights) rows of
// width len(x).
func RankOne(a []float64, stride int, weights, x []float64) {
	checkPadded(len(x))
	checkBlock(len(a), stride, len(weights), len(x))
	switch active {
	case avx512:
		rankOneAVX512(a, stride, weights, x)
	case avx2:
		rankOneAVX2(a, stride, weights, x)
	default:
		for i, w := range weights {
			Axpy(row(a, stride, i, len(x)), w, x)
		}
	}
}

// RankOneAt adds weights[i]*x to row rows[i] of a, which has width len(x).
func RankOneAt(a []float64, stride int, rows []int32, weights, x []float64) {
	checkPadded(len(x))
	check(len(rows) == len(weights), badLength)
	var last uint32
	for _, r := range rows {
		last = max(last, uint32(r))
	}
	check(last <= math.MaxInt32, badBlock)
	checkBlock(len(a), stride, min(1, len(rows))*(int(last)+1), len(x))
	switch active {
	case avx512:
		rankOneAtAVX512(a, stride, rows, weights, x)
	case avx2:
		rankOneAtAVX2(a, stride, rows, weights, x)
	default:
		for i, r := range rows {
			Axpy(row(a, stride, int(r), len(x)), weights[i], x)
		}
	}
}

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
	check(aRows >= 0 && bRows >= 0, badBlock)
	checkPadded(width)
	checkBlock(len(a), aStride, aRows, width)
	checkBlock(len(b), bStride, bRows, width)
	checkBlock(len(dst), dstStride, aRows, bRows)
	for k := 0; k < width && aRows > 0; k += crossWidth {
		w := min(crossWidth, width-k)
		step := crossBlock / w &^ (tileColumns - 1)
		for j := 0; j < bRows; j += step {
			dst, a, b, bRows := dst[j:], a[k:], b[j*bStride+k:], min(step, bRows-j)
			tiled := bRows - bRows%tileColumns
			switch active {
			case avx512:
				crossAVX512(dst, dstStride, a, aStride, aRows, b, bStride, tiled, w)
			case avx2:
				crossAVX2(dst, dstStride, a, aStride, aRows, b, bStride, tiled, w)
			default:
				if hasNEON {
					crossNEON(dst, dstStride, a, aStride, aRows, b, bStride, tiled, w)
				} else {
					tiled = 0
				}
			}
			for i := 0; i < aRows && tiled < bRows; i++ {
				for j := tiled; j < bRows; j++ {
					dst[i*dstStride+j] += Dot(a[i*aStride:][:w], b[j*bStride:][:w])
				}
			}
		}
	}
}
