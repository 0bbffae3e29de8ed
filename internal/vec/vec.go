package vec

// Dot returns x·y. The lengths must be equal.
func Dot(x, y []float64) float64 {
	if len(x) != len(y) {
		panic(badLength)
	}
	switch active {
	case avx512:
		return dotAVX512(x, y)
	case avx2:
		return dotAVX2(x, y)
	default:
		return dotGo(x, y)
	}
}

// Axpy adds a*x to dst. The lengths must be equal.
func Axpy(dst []float64, a float64, x []float64) {
	if len(x) != len(dst) {
		panic(badLength)
	}
	switch active {
	case avx512:
		axpyAVX512(dst, a, x)
	case avx2:
		axpyAVX2(dst, a, x)
	default:
		axpyGo(dst, a, x)
	}
}

// AxpyDot adds a*x to dst and returns the new dst·next, in one pass. The lengths
// must be equal. It is tuned for a sweep over the consecutive columns of a large
// matrix, where x is the previous call's next.
func AxpyDot(dst []float64, a float64, x, next []float64) float64 {
	if len(x) != len(dst) || len(next) != len(dst) {
		panic(badLength)
	}
	switch active {
	case avx512:
		return axpyDotAVX512(dst, a, x, next)
	case avx2:
		return axpyDotAVX2(dst, a, x, next)
	default:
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
		rowDotsGo(dst, a, stride, x)
	}
}

// RowDotsAt sets dst[i] to the dot product of row rows[i] of a with x. The rows
// have width len(x), and dst is as long as rows.
func RowDotsAt(dst, a []float64, stride int, rows []int32, x []float64) {
	if len(rows) != len(dst) {
		panic(badLength)
	}
	checkPadded(len(x))
	checkBlock(len(a), stride, rowsSpanned(rows), len(x))
	switch active {
	case avx512:
		rowDotsAtAVX512(dst, a, stride, rows, x)
	case avx2:
		rowDotsAtAVX2(dst, a, stride, rows, x)
	default:
		rowDotsAtGo(dst, a, stride, rows, x)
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
		rankOneGo(a, stride, weights, x)
	}
}
