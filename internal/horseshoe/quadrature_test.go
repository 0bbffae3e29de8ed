package horseshoe

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mathext"

	"github.com/farrier/farrier/internal/prove"
)

// The smallest problem with as many columns as rows, and so with the tail
// toward σ = 0. Its priors are p(σ) ∝ 1/σ and T ~ C⁺(0, 1).
var (
	tinyColumns  = [2][2]float64{{1, 0.2}, {-0.9, -0.7}}
	tinyResponse = [2]float64{2, 0.7}
)

// tinyMeans integrates over log s₁, log s₂ and log T for the posterior means of
// log σ, log T, both shrinkage factors and both coefficients. With
// M = I + Σ sⱼ²xⱼxⱼᵀ and q = yᵀM⁻¹y, the likelihood is |M|^−½ / q, and
// σ² | s is InverseGamma(1, q/2).
func tinyMeans() (means [6]float64) {
	dot := func(a, b [2]float64) float64 { return a[0]*b[0] + a[1]*b[1] }
	wedge := func(a, b [2]float64) float64 { return a[0]*b[1] - a[1]*b[0] }
	logCauchy := func(u float64) float64 { return 1 / math.Cosh(u) } // the density of log λ
	x, y, total := tinyColumns, tinyResponse, 0.0
	const reach, step = 18.0, 0.5
	for u1 := -reach; u1 <= reach; u1 += step {
		for u2 := -reach; u2 <= reach; u2 += step {
			v1, v2, area := math.Exp(2*u1), math.Exp(2*u2), wedge(x[0], x[1])
			determinant := 1 + v1*dot(x[0], x[0]) + v2*dot(x[1], x[1]) + v1*v2*area*area
			w1, w2 := wedge(x[0], y), wedge(x[1], y)
			q := (dot(y, y) + v1*w1*w1 + v2*w2*w2) / determinant
			beta1 := v1 * (dot(x[0], y) - v2*area*w2) / determinant
			beta2 := v2 * (dot(x[1], y) + v1*area*w1) / determinant
			logNoise := (math.Log(q/2) - mathext.Digamma(1)) / 2
			for t := -reach; t <= reach; t += step {
				weight := logCauchy(t) * logCauchy(u1-t) * logCauchy(u2-t) / math.Sqrt(determinant) / q
				total += weight
				for k, value := range [6]float64{logNoise, t, 1 / (1 + v1), 1 / (1 + v2), beta1, beta2} {
					means[k] += weight * value
				}
			}
		}
	}
	for k := range means {
		means[k] /= total
	}
	return means
}

// tinyChain compares a chain that repeats some moves with the exact means.
func tinyChain(t *testing.T, want [6]float64, focus []int32, moves ...func(*Chain) error) error {
	design, err := NewDesign(Problem{
		Response: tinyResponse[:], Count: 2, Weights: []float64{1, 1},
		Column: func(dst []float64, j int) { copy(dst, tinyColumns[j][:]) },
	})
	require.NoError(t, err)
	p := &Point{Noise: 1, Scale: 1, Locals: []float64{1, 1}, Coefficients: []float64{0, 0}}
	globals := bothFree
	globals.LogPrior = func(noiseShift, scaleShift float64) float64 {
		return -math.Log(math.Cosh(math.Log(p.Scale/p.Noise) + scaleShift - noiseShift))
	}
	c := design.NewChain(newRand(), globals)
	c.setFocus(focus)
	c.cut, c.entangled = 1, true

	var draws [6][]float64
	for range 20_000 {
		c.load(p)
		for _, move := range moves {
			require.NoError(t, move(c))
		}
		c.store(p)
		ratio := p.Scale / p.Noise
		shrinkage := func(j int) float64 { return 1 / (1 + ratio*ratio*p.Locals[j]*p.Locals[j]) }
		for k, value := range [6]float64{math.Log(p.Noise), math.Log(ratio), shrinkage(0), shrinkage(1), p.Coefficients[0], p.Coefficients[1]} {
			draws[k] = append(draws[k], value)
		}
	}
	var errs []error
	for k := range draws {
		errs = append(errs, prove.Mean([][]float64{draws[k]}, want[k]))
	}
	return errors.Join(errs...)
}

func TestEachMoveMatchesQuadrature(t *testing.T) {
	want := tinyMeans()
	plain, scales := infallible((*Chain).sweepPlain), (*Chain).moveScales
	for _, c := range []struct {
		name    string
		focus   []int32
		base    []func(*Chain) error // enough to reach the whole posterior
		move    func(*Chain) error
		planted mistake
	}{
		{"plain sweep", nil, moves(scales), plain, wrongScale},
		{"scales", upTo(2), moves(infallible((*Chain).sweepFocus)), scales, droppedJacobian},
		{"focus sweep", upTo(2), moves(scales), infallible((*Chain).sweepFocus), wrongScale},
		{"tail sweep", nil, moves(scales), infallible((*Chain).sweepTail), wrongScale},
		{"pairs", nil, moves(scales), infallible(pairsAlone), wrongScale},
		{"swaps", upTo(2), moves(infallible((*Chain).sweepFocus), scales), infallible(swapsAlone), lopsidedNeighbours},
		{"noise draw", nil, moves(plain, scales), infallible((*Chain).drawNoise), wrongCount},
		{"noise reflection", nil, moves(plain, scales), infallible((*Chain).reflectNoise), wrongCount},
		{"marginal", nil, moves(plain, scales), marginalMoveAlone, droppedJacobian},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			assert.NoError(t, tinyChain(t, want, c.focus, append(c.base, c.move)...))
			assert.Error(t, tinyChain(t, want, c.focus, append(c.base, c.planted.during(c.move))...), "the planted mistake went unnoticed")
		})
	}
}

func moves(list ...func(*Chain) error) []func(*Chain) error { return list }
