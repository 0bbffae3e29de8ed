package model

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/linalg"
)

const (
	kindWishart        Kind = "Wishart"
	kindInverseWishart Kind = "InverseWishart"
)

// Wishart is [dist.Wishart], on covariance matrices of the size of the scale
// matrix. Its mean is df × scale, and df must exceed the size less 1.
func Wishart[D, S Arg](df D, scale S) Family { return wishart(kindWishart, Const(df), Const(scale)) }

// InverseWishart is [dist.InverseWishart]: the inverse of a [Wishart] matrix whose
// scale is the inverse of this one. Its mean is scale / (df − size − 1).
func InverseWishart[D, S Arg](df D, scale S) Family {
	return wishart(kindInverseWishart, Const(df), Const(scale))
}

// wishart has the Cholesky factor of the scale as its last parameter.
func wishart(kind Kind, df, scale Node) Family {
	size := max(1, scale.columns)
	enough := validity{
		name:  fmt.Sprintf("finite and above %d, the size less 1", size-1),
		holds: func(x float64) bool { return isPositive(x - float64(size-1)) },
	}
	f := newFamily(kind, func() density { return wishartDensity(size, kind == kindInverseWishart) },
		parameter{name: "df", valid: enough}, parameter{name: "scale", shape: matrix(size, size)})
	f.draw, f.domain = matrix(size, size), PositiveDefinite
	if !scale.broken && (!scale.square() || size < 2) {
		return f.given(df, scale).refuse("%s's scale must be a square matrix of at least 2 rows, not %s",
			kind, scale.describe())
	}
	return f.given(df, scale.Cholesky())
}

// wishartDensity differentiates the log density in terms of the Cholesky factors C of the draw and L of the scale:
//
//	Σⱼ (ν log(Bⱼⱼ/Aⱼⱼ) − (size + 1) log Cⱼⱼ − log Γ((ν − j)/2) − ν/2 log 2) − ‖A⁻¹B‖²/2 + constant
//
// where A, B are L, C for the Wishart and C, L for the inverse. With M = A⁻¹B, the partials of the last term are the
// lower triangles of −A⁻ᵀM for B and of A⁻ᵀMMᵀ for A.
func wishartDensity(size int, inverse bool) density {
	n := size * size // the position of ν in a point
	c, dc, m, w := make([]float64, n), make([]float64, n), make([]float64, size), make([]float64, size)
	return density{
		logDensity: func(v []float64) float64 {
			if inverse {
				return dist.InverseWishart{DF: v[n], Cholesky: v[n+1:]}.LogDensity(v[:n])
			}
			return dist.Wishart{DF: v[n], Cholesky: v[n+1:]}.LogDensity(v[:n])
		},
		partials: func(d, v []float64, wanted []bool) {
			clear(d)
			clear(dc)
			cholesky(c, v[:n], size)
			nu, a, da, b, db := v[n], v[n+1:], d[n+1:], c, dc
			if inverse {
				a, da, b, db = b, db, a, da
			}
			for j := range size {
				for i := range m {
					m[i] = b[i*size+j]
				}
				linalg.SolveLower(a, size, m)
				copy(w, m)
				linalg.SolveLowerTransposed(a, size, w)
				addLowerOuter(da, 1, w, m)
				for i := j; i < size; i++ {
					db[i*size+j] -= w[i]
				}
				jj := j * (size + 1)
				db[jj] += nu / b[jj]
				da[jj] -= nu / a[jj]
				dc[jj] -= float64(size+1) / c[jj]
				if wanted[n] {
					d[n] += math.Log(b[jj]/a[jj]) - (digamma((nu-float64(j))/2)+math.Ln2)/2
				}
			}
			choleskyBackward(d[:n], dc, c, size)
		},
		simulate: func(rng *rand.Rand, v []float64) {
			if inverse {
				dist.InverseWishart{DF: v[n], Cholesky: v[n+1:]}.Rand(rng, v[:n])
			} else {
				dist.Wishart{DF: v[n], Cholesky: v[n+1:]}.Rand(rng, v[:n])
			}
		},
	}
}
