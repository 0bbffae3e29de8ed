package model

import (
	"math"

	"github.com/farrier/farrier/internal/graph"
)

// This file maps unconstrained coordinates onto each domain. Every map is built from ordinary nodes, so the graph
// differentiates it like any other expression, even when a bound is itself unknown.

// reparameterise returns the transform of the variable whose prior is f. It also adds the prior and the Jacobian to
// the new graph.
func (r *rewriter) reparameterise(f *Factor) transform {
	if t, ok := r.centre(f); ok {
		return t
	}
	v, prior := f.Value, r.family(f)
	t := transform{variable: v}
	switch f.Domain {
	case Simplex:
		t.value, t.inverse = r.simplex(v, f.Width)
	case Correlation:
		t.value, t.inverse = r.correlation(v)
	case PositiveDefinite:
		t.value, t.inverse = r.covariance(v)
	case ZeroSum:
		t.value, t.inverse = r.zeroSum(f)
	case Increasing:
		t.value = r.increasing(extend(r.coordinates, v.shape), prior.lower.flat(), prior.upper.flat())
		t.inverse = between(opUnconstrain, v, floors(v, f.Lower), f.Upper)
	default:
		t.value = r.constrain(extend(r.coordinates, v.shape), prior.lower, prior.upper)
		t.inverse = between(opUnconstrain, v, f.Lower, f.Upper)
	}
	if f.Kind != graph.KindFlat {
		r.addFactor(t.value, prior, 0)
	}
	return t
}

// between applies one of the operations of package interval.
func between(op Op, x, lower, upper Node) Node {
	return elementwise(op, x, lower.like(x), upper.like(x))
}

// is reports whether n is the constant scalar x.
func (n Node) is(x float64) bool { return len(n.values) == 1 && n.values[0] == x }

// constrain maps u between two bounds, and adds the Jacobian.
func (r *rewriter) constrain(u, lower, upper Node) Node {
	switch unbounded := upper.is(math.Inf(1)); {
	case unbounded && lower.is(math.Inf(-1)):
		return u
	case unbounded && lower.is(0):
		r.addJacobian(u)
		return u.Exp()
	}
	r.addJacobian(between(opLogJacobian, u, lower, upper))
	return between(opConstrain, u, lower, upper)
}

// increasing maps each element between the one before it and its upper bound.
func (r *rewriter) increasing(u, lower, upper Node) Node {
	next := func(k int, previous Node) Node {
		element := func(bound Node) Node { return bound.At(min(k, bound.size-1)) }
		return between(opConstrain, u.At(k), previous.Max(element(lower)), element(upper))
	}
	x := Recur(u.size, next(0, negativeInfinity), next)
	r.addJacobian(between(opLogJacobian, u, floors(x, lower), upper))
	return x
}

// floors returns the lower bound of each element of an increasing vector, given the elements before it.
func floors(x, lower Node) Node {
	return Concat(negativeInfinity, x).Slice(0, x.size).Max(lower.flat())
}

// simplex takes the softmax of each row, after a reflection has turned its K − 1
// coordinates into K that sum to zero. This treats all categories alike: it is the
// isometric log-ratio transform (Egozcue et al. 2003). Its Jacobian is a multiple of Π xₖ.
func (r *rewriter) simplex(v Node, width int) (value, inverse Node) {
	rows := v.size / width
	eachRow := func(m Node, change func(row Node) Node) Node {
		return fuse(func() Node {
			changed := make([]Node, rows)
			for i := range changed {
				changed[i] = change(m.At(i))
			}
			return Concat(changed...)
		})
	}
	logs := eachRow(extend(r.coordinates, matrix(rows, width-1)), func(u Node) Node {
		z := reflectIn(u)
		return z.Sub(z.LogSumExp())
	})
	r.addJacobian(logs)
	return logs.Exp().like(v), eachRow(v.Log().Reshape(rows, width), func(logs Node) Node {
		return reflectOut(logs.Sub(logs.Mean()))
	})
}

// correlation makes tanh of each coordinate a partial correlation z, and from those a Cholesky factor L. Each entry of
// L is its z times the length that the entries before it leave of a unit row. The Jacobian is the product of
// (1 − z²)^((K − j)/2) over the z in each column j, from 0 (Lewandowski, Kurowicka and Joe 2009, theorem 4).
func (r *rewriter) correlation(v Node) (value, inverse Node) {
	size := v.columns
	var below []int // the positions of the entries below the diagonal
	var powers []float64
	places := make([]int, v.size) // of each entry in below, from 1
	for i := range size {
		for j := range i {
			below, powers = append(below, i*size+j), append(powers, float64(size-j)/2)
			places[i*size+j] = len(below)
		}
	}
	// triangle returns the matrix with the given entries below its diagonal, and zeros elsewhere.
	triangle := func(entries Node) Node {
		return Concat(zero, entries).pick(v.shape, func(k int) int { return places[k] })
	}
	ones := triangle(one.Repeat(len(below))) // a product with this sums the entries after each one in a row

	u := extend(r.coordinates, vector(len(below)))
	logRest := u.Add(u.Times(-2).Log1pExp()).Plus(-math.Ln2).Times(-2) // log(1 − z²)
	r.addJacobian(logRest.Mul(Const(powers)))
	lengths := triangle(logRest).MatMul(ones.T().Times(0.5)).Exp()
	l := triangle(u.Tanh()).Add(Identity(size)).Mul(lengths)
	half := l.MatMul(l.T()).Mul(ones)

	// atanh z = asinh(z / √(1 − z²)), and that ratio is an entry of L over the length of those after it.
	factor := v.Cholesky()
	ratios := factor.Div(factor.Square().MatMul(ones).Sqrt()).Flatten().Index(below)
	return half.Add(half.T()).Add(Identity(size)), elementwise(opAsinh, ratios)
}

// covariance gives a covariance matrix the logarithms of its standard deviations as coordinates, and then those of its
// correlation matrix. So a change of units only shifts coordinates. The Jacobian is that of the correlations times a
// multiple of Π sd^(K + 1) (Barnard, McCulloch and Meng 2000).
func (r *rewriter) covariance(v Node) (value, inverse Node) {
	logSD := extend(r.coordinates, vector(v.columns))
	r.addJacobian(logSD.Times(float64(v.columns + 1)))
	correlation, rest := r.correlation(v) // whose inverse does not depend on the lengths of the factor's rows
	return Covariance(logSD.Exp(), correlation), Concat(v.Diagonal().Log().Times(0.5), rest)
}
