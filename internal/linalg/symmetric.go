package linalg

import "math"

// FactorSymmetric sets l to the Cholesky factor of the n × n matrix a, with zeros above its diagonal. It reports
// whether a is positive definite and, to within 1e-8 on the scale of a correlation, symmetric. If not, l means nothing.
func FactorSymmetric(l, a []float64, n int) bool {
	clear(l)
	for i := range n {
		for j := range i {
			below, above := a[i*n+j], a[j*n+i]
			if below != above && !(math.Abs(below-above) <= 1e-8*math.Sqrt(a[i*n+i]*a[j*n+j])) {
				return false
			}
		}
		copy(l[i*n:], a[i*n:][:i+1])
	}
	return Cholesky(l, n, n) > 0
}
