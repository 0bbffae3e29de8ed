package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

const (
	kindZeroInflated Kind = "ZeroInflated"
	kindHurdle       Kind = "Hurdle"
)

// ZeroInflated is 0 with probability p, and otherwise a draw from f, which may
// be 0 too (Lambert 1992). For a regression of p, give it eta.InvLogit(), which
// loses nothing to rounding.
//
// If f is continuous this is the same as [Hurdle]. Such a family can be
// observed or predicted, but a variable with it as its prior cannot have children.
func ZeroInflated[P Arg](p P, f Family) Family { return f.withZeros(kindZeroInflated, Const(p)) }

// Hurdle is 0 with probability p, and otherwise a draw from f given that the
// draw is not 0 (Mullahy 1986). It is in other ways like [ZeroInflated], but can
// also have fewer zeros than f has.
func Hurdle[P Arg](p P, f Family) Family { return f.withZeros(kindHurdle, Const(p)) }

// withZeros returns f with a further parameter, the log odds of p.
func (f Family) withZeros(kind Kind, p Node) Family {
	inner := f
	newDensity := func(inner Family) density { return zerosDensity(inner, kind == kindHurdle) }
	f = f.wrap(kind, newDensity, parameter{name: "p", valid: extended})
	switch err := chanceParam.check(p); {
	case err != nil:
		return f.given(p).refuse("%s's %w", kind, err)
	case inner.domain == Semicontinuous || inner.improper():
		f = f.refuse("%s cannot be applied to %s", kind, inner.kind)
	}
	if p.op == graph.OpInvLogit {
		f = f.given(p.args[0])
	} else {
		f = f.given(p.Logit())
	}
	if f.domain == Reals {
		f.domain, f.nonsmoothValue = Semicontinuous, true
	}
	f.nonsmooth = union(f.nonsmooth, f.bounding)
	f.lower, f.upper = f.lower.Min(zero), f.upper.Max(zero)
	return f
}

// A zeros is the density p·[x = 0] + (1 − p) f(x) of a zero-inflated family or, with f(x) replaced by
// [x ≠ 0] f(x) / (1 − f(0)), that of a hurdle. Its points are those of f, followed by the log odds of p.
type zeros struct {
	inner, atZero *densityEvaluator // f at the draw, and at 0
	last          int               // the position of the log odds
	discrete      bool
	hurdle        bool // only counts have one, since a continuous f never gives 0

	args, grads [][]float64 // for a block: those of atZero
	weights     []float64   // for a block: a number for each draw
}

func zerosDensity(f Family, hurdle bool) density {
	z := &zeros{inner: f.newEvaluator(nil, blockRows), atZero: f.newEvaluator(nil, blockRows)}
	z.last, z.discrete, z.hurdle = len(z.inner.point), f.domain == Integers, hurdle && f.domain == Integers
	d := density{
		logDensity: func(v []float64) float64 { return z.at(v).logDensity },
		partials:   z.partials, simulate: z.simulate, batch: z.batch,
	}
	if z.inner.logProbability != nil {
		d.logProbability, d.simulateBetween = z.logProbability, z.simulateBetween
	}
	return d
}

// A zerosTerm is the log density of a draw, and its derivatives with respect to log p, log f(x) and log f(0). That
// with respect to log(1 − p) is 1 − byLogP, so that with respect to the log odds is byLogP − p.
type zerosTerm struct{ logDensity, byLogP, byValue, byZero float64 }

// term takes the logarithms of p, q = 1 − p, f(x) and, for a hurdle, f(0).
func (z *zeros) term(x, logP, logQ, logValue, logZero float64) zerosTerm {
	switch {
	case x != 0 && z.hurdle:
		rest := -math.Expm1(logZero)
		if rest < 1e-300 { // f(0) has rounded to 1
			rest = math.NaN()
		}
		return zerosTerm{logDensity: logQ + logValue - math.Log(rest), byValue: 1, byZero: (1 - rest) / rest}
	case x != 0:
		return zerosTerm{logDensity: logQ + logValue, byValue: 1}
	case z.hurdle || !z.discrete:
		return zerosTerm{logDensity: unlessNaN(logP, logValue, 0), byLogP: 1}
	}
	extra, own := shares(logP - logQ - logValue)
	return zerosTerm{logDensity: num.LogAddExp(logP, logQ+logValue), byLogP: extra, byValue: own}
}

// logChances returns log p and log(1 − p).
func (z *zeros) logChances(v []float64) (logP, logQ float64) {
	return -log1pExp(-v[z.last]), -log1pExp(v[z.last])
}

// logZero returns the log of the probability f(0) that a hurdle takes away, and −∞ if there is no hurdle.
func (z *zeros) logZero(v []float64) float64 {
	if !z.hurdle {
		return math.Inf(-1)
	}
	copy(z.atZero.point[1:], v[1:])
	return z.atZero.logDensity(z.atZero.point)
}

func (z *zeros) at(v []float64) zerosTerm {
	logP, logQ := z.logChances(v)
	return z.term(v[0], logP, logQ, z.inner.logDensity(v[:z.last]), z.logZero(v))
}

func (z *zeros) partials(d, v []float64, wanted []bool) {
	t := z.at(v)
	clear(d)
	d[z.last] = t.byLogP - invLogit(v[z.last])
	if t.byValue != 0 {
		z.inner.partials(z.inner.slopes, v[:z.last], wanted[:z.last])
		vec.Axpy(d[:z.last], t.byValue, z.inner.slopes)
	}
	if t.byZero != 0 {
		z.atZero.partials(z.atZero.slopes, z.atZero.point, wanted[:z.last])
		vec.Axpy(d[1:z.last], t.byZero, z.atZero.slopes[1:])
	}
}

// batch first computes f's log densities. A second pass then adds f's derivatives, weighted as each term says.
func (z *zeros) batch(b *block) {
	n, logOdds := len(b.logDensity), b.full(z.last)
	softplus, p, byZero := b.scratch(0), b.scratch(1), b.scratch(2)
	z.weights = slices.Grow(z.weights[:0], n)[:n]
	z.inner.args, z.inner.draws = b.args[:z.last], n
	z.inner.run(z.weights, nil, nil)
	if z.hurdle {
		z.args = append(append(z.args[:0], zero.values), b.args[1:z.last]...)
		z.atZero.args, z.atZero.draws = z.args, n
		z.atZero.run(byZero, nil, nil)
	}
	vec.Softplus(softplus, p, logOdds)
	grads, byLogOdds := b.asGrads()[:z.last], b.partials(z.last)
	for i, x := range b.full(0) {
		t := z.term(x, logOdds[i]-softplus[i], -softplus[i], z.weights[i], byZero[i])
		b.logDensity[i], byLogOdds[i], z.weights[i], byZero[i] = t.logDensity, t.byLogP-p[i], t.byValue, t.byZero
	}
	if !slices.Contains(b.wanted[:z.last], true) {
		return
	}
	z.inner.run(nil, z.weights, grads)
	if z.hurdle {
		z.grads = append(append(z.grads[:0], nil), grads[1:]...)
		z.atZero.run(nil, byZero, z.grads)
	}
}

// parts divides an interval into the added zero, and what f gives below and above it. It returns the log probability
// of each part, and the ends of the last two.
func (z *zeros) parts(v []float64, lower, upper float64) (logs [3]float64, ends [3][2]float64) {
	logP, logQ := z.logChances(v)
	logs = [3]float64{math.Inf(-1), math.Inf(-1), math.Inf(-1)}
	if lower <= 0 && 0 <= upper {
		logs[0] = logP
	}
	ends[1] = [2]float64{lower, min(upper, -indicator(z.hurdle))}
	ends[2] = [2]float64{max(lower, indicator(z.discrete)), upper}
	logScale := logQ - math.Log(-math.Expm1(z.logZero(v)))
	for k := 1; k < len(logs); k++ {
		if from, to := ends[k][0], ends[k][1]; from <= to {
			logs[k] = logScale + z.inner.logProbability(v[:z.last], from, to)
		}
	}
	return logs, ends
}

func (z *zeros) logProbability(v []float64, lower, upper float64) float64 {
	logs, _ := z.parts(v, lower, upper)
	return logSumExp(logs[:])
}

func (z *zeros) simulateBetween(rng *rand.Rand, v []float64, lower, upper float64) {
	logs, ends := z.parts(v, lower, upper)
	v[0] = drawByLogs(rng, logs[:])
	if v[0] > 0 {
		part := ends[int(v[0])]
		z.inner.simulateBetween(rng, v[:z.last], part[0], part[1])
	}
}

// simulate passes a hurdle by rejection only if f has no distribution function, since that can take many tries.
func (z *zeros) simulate(rng *rand.Rand, v []float64) {
	if z.hurdle && z.inner.logProbability != nil {
		z.simulateBetween(rng, v, math.Inf(-1), math.Inf(1))
		return
	}
	z.inner.simulate(rng, v[:z.last])
	if math.IsNaN(v[0]) || math.IsNaN(v[z.last]) {
		v[0] = math.NaN()
		return
	}
	if rng.Float64() < invLogit(v[z.last]) {
		v[0] = 0
		return
	}
	for try := 0; z.hurdle && v[0] == 0; try++ {
		z.inner.simulate(rng, v[:z.last])
		if try == maxRejections {
			v[0] = math.NaN()
		}
	}
}
