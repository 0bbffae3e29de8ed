package horseshoe

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/vec"
)

// logit is the binomial or negative binomial likelihood. In both a row contributes
//
//	exp(aψ) / (1 + exp ψ)ᵇ
//
// for a successes in b trials at log odds ψ, a and b being multiplied by its weight. The
// negative binomial has b = y + r and ψ = predictor − log r. Given ω ~ PG(b, ψ) that is
// Gaussian in ψ, with mean (a − b/2)/ω and precision ω (Polson, Scott and Windle 2013).
type logit struct {
	*observations
	totals   []float64 // b
	shape    float64   // r, or 1
	logShape float64   // its log

	chances        []float64 // by row: of a failure, at the last evaluation
	odds, softplus []float64 // scratch
	laplace        laplace
	joint          *jointMove // nil until warm-up finds a need for it
	dual           *dualMove  // nil unless the design is wide
	logScales      shift      // log φ and log c, summed since the last retuning
}

func newLogit(d *Design) *logit {
	return &logit{
		observations: &d.observations, totals: floats.AddTo(make([]float64, d.rows), d.successes, d.failures), shape: 1,
		odds: make([]float64, d.rows), softplus: make([]float64, d.rows), chances: make([]float64, d.rows),
		laplace: newLaplace(d.rows),
	}
}

func (g *logit) setShape(shape float64) {
	if g.family == NegativeBinomial {
		g.shape, g.logShape = shape, math.Log(shape)
		copy(g.totals, g.successes)
		vec.Axpy(g.totals, shape, g.failures)
	}
}

// logLikelihood leaves out the terms that are free of the predictor. It works from −ψ, which
// keeps every digit in the log of a success's chance, the term that a huge count multiplies.
func (g *logit) logLikelihood(predictor []float64) float64 {
	vec.Affine(g.odds, predictor, -1, g.logShape)
	vec.Softplus(g.softplus, g.chances, g.odds)
	vec.Axpy(g.odds, -1, g.softplus)
	return g.shape*vec.Dot(g.failures, g.odds) - vec.Dot(g.successes, g.softplus)
}

// ofRow is one row's part of logLikelihood.
func (g *logit) ofRow(i int, predictor float64) float64 {
	odds := predictor - g.logShape
	sum := g.successes[i]*min(odds, 0) - g.shape*g.failures[i]*max(odds, 0)
	if math.Abs(odds) < 80 { // beyond that the rest is lost in rounding
		sum -= g.totals[i] * math.Log1p(math.Exp(-math.Abs(odds)))
	}
	return sum
}

// score sets dst to the log likelihood's derivatives at the last evaluation.
func (g *logit) score(dst []float64) {
	vec.Mul(dst, g.totals, g.chances)
	vec.Axpy(dst, -g.shape, g.failures)
}

// scoreAt sets dst to those derivatives at a predictor, for half the cost of an evaluation.
func (g *logit) scoreAt(dst, predictor []float64) {
	vec.Affine(dst, predictor, 1, -g.logShape)
	vec.Exp(dst, dst)
	vec.Affine(dst, dst, 1, 1)
	vec.Div(dst, g.totals, dst)
	vec.Axpy(dst, -g.shape, g.failures)
}

// curvature returns minus a row's second derivative there.
func (g *logit) curvature(i int) float64 { return g.totals[i] * g.chances[i] * (1 - g.chances[i]) }

// empirical returns a row's own estimate of its predictor, and that estimate's precision.
func (g *logit) empirical(i int) (predictor, precision float64) {
	successes, failures := g.successes[i]+0.5, g.shape*g.failures[i]+0.5
	return math.Log(successes/failures) + g.logShape, successes * failures / (successes + failures)
}

// moveDispersion updates r with the mean held, to which it is orthogonal.
func (g *logit) moveDispersion(c *Chain) (err error) {
	l := c.latent
	if g.family == NegativeBinomial && c.globals.LogShapePrior != nil {
		_, err = c.moveShape(func(distance float64) float64 {
			shape := l.shape * math.Exp(distance)
			g.setShape(shape)
			sum := g.logLikelihood(l.predictor)
			for _, t := range g.tallies {
				sum += t.weight * g.logWays(t.count)
			}
			return sum
		})
	}
	g.setShape(l.shape)
	return err
}

// logWays returns log(Γ(count + r)/Γ(r)), less a term free of r. For a
// large count that term is log Γ(count), whose rounding error would drown the rest.
func (g *logit) logWays(count float64) float64 {
	if count <= 1e4 {
		return logRising(g.shape, count) + count*g.logShape
	}
	below, _ := math.Lgamma(g.shape)
	return logRising(count, g.shape) + g.shape*math.Log(count) - below
}

func (g *logit) drawWeights(c *Chain) {
	l := c.latent
	g.setShape(l.shape)
	for i, total := range g.totals[:g.count] {
		l.weights[i], l.residual[i] = 0, 0
		if total > 0 {
			odds := l.predictor[i] - g.logShape
			l.weights[i] = dist.PolyaGamma{Shape: total, Tilt: odds}.Rand(c.rng)
			l.residual[i] = (g.successes[i]-total/2)/l.weights[i] - odds
		}
	}
}

func (g *logit) startWeights(c *Chain) {
	l := c.latent
	if g.setShape(l.shape); g.affordable() {
		g.drawWeights(c)
		return
	}
	for i := range g.count {
		estimate, precision := g.empirical(i)
		l.weights[i], l.residual[i] = precision, estimate-l.predictor[i]
	}
}
