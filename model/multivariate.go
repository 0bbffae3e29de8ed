package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/linalg"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// Dirichlet is [dist.Dirichlet], on vectors that are positive and sum to 1.
func Dirichlet[C Arg](concentration C) Family {
	c := Const(concentration)
	rule := vectorParam("concentration", positive, c)
	f := newFamily(graph.KindDirichlet, stateless(dirichletDensity), rule).given(c).within(0, 1)
	f.draw, f.domain = rule.shape, Simplex
	if rule.width() < 2 && !c.broken {
		return f.refuse("Dirichlet needs a concentration for each of at least 2 categories; to share one, use Repeat")
	}
	return f
}

// MultivariateNormal has the given mean and covariance matrix. A scalar mean stands for every element.
func MultivariateNormal[M, C Arg](mean M, covariance C) Family {
	return MultivariateNormalCholesky(mean, Const(covariance).Cholesky())
}

// MultivariateNormalCholesky is [MultivariateNormal] with the covariance LLᵀ, where L is lower triangular.
func MultivariateNormalCholesky[M, C Arg](mean M, factor C) Family {
	centre, l := Const(mean), Const(factor)
	size := max(1, l.columns)
	if centre.rank == 0 {
		centre = centre.Repeat(size)
	}
	f := newFamily(graph.KindMultivariateNormal, func() density { return multinormalDensity(size) },
		parameter{name: "mean", shape: vector(size)}, parameter{name: "Cholesky factor", shape: matrix(size, size)},
	).given(centre, l)
	f.draw = vector(size)
	switch {
	case !l.broken && !l.square():
		return f.refuse("a Cholesky factor must be a square matrix, not %s", l.describe())
	case l.op == graph.OpConst && !isCholesky(l.values, size):
		return f.refuse("a Cholesky factor must be lower triangular, with a positive diagonal")
	}
	return f
}

// LKJ is [dist.LKJ], on size × size correlation matrices. It is uniform at
// shape 1, and a larger shape favours weaker correlations.
func LKJ[S Arg](size int, shape S) Family {
	f := newFamily(graph.KindLKJ, func() density { return lkjDensity(size) }, shapeParam).given(shape).within(-1, 1)
	f.draw, f.domain = matrix(size, size), Correlation
	if size < 2 {
		return f.refuse("LKJ needs a size of at least 2, not %d", size)
	}
	return f
}

var dirichletDensity = density{
	logDensity: func(v []float64) float64 {
		return dist.Dirichlet{Concentration: v[len(v)/2:]}.LogDensity(v[:len(v)/2])
	},
	partials: func(d, v []float64, wanted []bool) {
		size := len(v) / 2
		total := vec.Sum(v[size:])
		for k, concentration := range v[size:] {
			d[k] = chainRule(concentration-1, 1/v[k])
			if wanted[size] {
				d[size+k] = math.Log(v[k]) + digammaDifference(concentration, total-concentration)
			}
		}
	},
	simulate: func(rng *rand.Rand, v []float64) {
		dist.Dirichlet{Concentration: v[len(v)/2:]}.Rand(rng, v[:len(v)/2])
	},
}

func isCholesky(l []float64, size int) bool {
	for i := range size {
		row := l[i*size:][:size]
		if !(row[i] > 0) || slices.ContainsFunc(row[i+1:], func(x float64) bool { return x != 0 }) {
			return false
		}
	}
	return true
}

// multinormalDensity has the log density −‖z‖²/2 − Σ log Lᵢᵢ − size · log √(2π), where z = L⁻¹(x − mean).
func multinormalDensity(size int) density {
	z := make([]float64, size)
	standardise := func(v []float64) (l []float64) {
		vec.Sub(z, v[:size], v[size:2*size])
		linalg.SolveLower(v[2*size:], size, z)
		return v[2*size:]
	}
	return density{
		logDensity: func(v []float64) float64 {
			l := standardise(v)
			if !isCholesky(l, size) {
				return math.NaN()
			}
			logDeterminant := num.NewLogSum()
			for i := range size {
				logDeterminant.Add(l[i*(size+1)])
			}
			return -vec.Dot(z, z)/2 - logDeterminant.Value() - float64(size)*num.LogSqrt2Pi
		},
		// The partials are w = L⁻ᵀz for the mean, and the lower triangle of wzᵀ − diag(1/Lᵢᵢ) for L.
		partials: func(d, v []float64, wanted []bool) {
			l, w := standardise(v), d[size:2*size]
			copy(w, z)
			linalg.SolveLowerTransposed(l, size, w)
			vec.Affine(d[:size], w, -1, 0)
			for i := 0; i < size && wanted[2*size]; i++ {
				row := d[(2+i)*size:][:i+1]
				vec.Affine(row, z[:i+1], w[i], 0)
				row[i] -= 1 / l[i*size+i]
			}
		},
		simulate: func(rng *rand.Rand, v []float64) {
			dist.MultivariateNormal{Mean: v[size : 2*size], Cholesky: v[2*size:]}.Rand(rng, v[:size])
		},
	}
}

// lkjDensity has the log density (shape − 1) log det R − log c, where c is the product over
// m < size of (2^(2b−1) B(b, b))^m with b = shape + (m − 1)/2 (Lewandowski, Kurowicka and Joe 2009).
func lkjDensity(size int) density {
	last := size * size // the shape's position in a point
	factor := make([]float64, last)
	return density{
		logDensity: func(v []float64) float64 { return dist.LKJ{Size: size, Shape: v[last]}.LogDensity(v[:last]) },
		partials: func(d, v []float64, wanted []bool) {
			cholesky(factor, v[:last], size)
			clear(d)
			for m := range size { // R's partials are (shape − 1) R⁻¹
				column := d[m*size:][:size]
				column[m] = v[last] - 1
				linalg.SolveLower(factor, size, column)
				linalg.SolveLowerTransposed(factor, size, column)
			}
			for m := 1; m < size && wanted[last]; m++ {
				b := v[last] + float64(m-1)/2
				d[last] += 2*math.Log(factor[m*(size+1)]) - 2*float64(m)*(math.Ln2-digammaDifference(b, b))
			}
		},
		simulate: func(rng *rand.Rand, v []float64) { dist.LKJ{Size: size, Shape: v[last]}.Rand(rng, v[:last]) },
	}
}
