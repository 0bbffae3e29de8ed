package nuts_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/internal/kernel/kerneltest"
	"github.com/farrier/farrier/internal/kernel/nuts"
	"github.com/farrier/farrier/internal/prove"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// poissonLevels has counts whose log means are Normal with an unknown scale.
func poissonLevels() kerneltest.Proof {
	y := []float64{0, 7}
	return kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			tau := m.Var("tau", model.Gamma(3, 3))
			level := m.Vec("level", 2, model.Normal(0.5, tau))
			m.Observe("y", y, model.PoissonLog(level))
			return []sampler.Override{sampler.Use(sampler.NUTS{}, tau, level)}
		},
		Y: y, Plan: "nuts(tau, level)", Joint: 1000, Tuning: 15,
		Means: kerneltest.Quadrature([]string{"tau", "level.1", "level.2"},
			[][]float64{kerneltest.Grid(0, 6, 60), kerneltest.Grid(-6, 6, 60), kerneltest.Grid(-6, 6, 200)},
			func(x, values []float64) float64 {
				tau, logDensity := x[0], 2*math.Log(x[0])-3*x[0]
				values[0] = tau
				for j, z := range x[1:] {
					values[1+j] = 0.5 + tau*z
					logDensity += y[j]*values[1+j] - math.Exp(values[1+j]) - z*z/2
				}
				return logDensity
			}),
	}
}

func TestNUTSOnAHierarchy(t *testing.T) {
	t.Parallel()
	poissonLevels().Holds(t)
}

func TestNUTSWithoutAJacobianIsCaught(t *testing.T) {
	t.Parallel()
	poissonLevels().Catches(t, kerneltest.Tamper(nuts.DropAJacobian))
}

// Each model is only a prior, whose moments are known, so any error is the transform's.
func TestNUTSOnEachDomain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		declare func(m *model.Builder) []model.Node
		means   map[string]float64
	}{
		"bounds that move": {func(m *model.Builder) []model.Node {
			top := m.Var("top", model.Gamma(4, 2))
			return []model.Node{top, m.Vec("x", 2, model.Uniform(top.Neg(), top.Times(3)))}
		}, map[string]float64{"top": 2, "x.1": 2}},
		"simplexes": {func(m *model.Builder) []model.Node {
			return []model.Node{m.Mat("p", 2, 3, model.Dirichlet([][]float64{{1, 2, 5}, {0.7, 3, 0.3}}))}
		}, map[string]float64{"p.1.1": 1.0 / 8, "p.1.3": 5.0 / 8, "p.2.1": 0.7 / 4, "p.2.3": 0.3 / 4}},
		"order statistics": {func(m *model.Builder) []model.Node {
			x := m.Vec("x", 3, model.Ordered(model.Uniform(0, 4)))
			return []model.Node{x, m.Vec("z", 2, model.Ordered(model.Normal(0, 1)))}
		}, map[string]float64{"x.1": 1, "x.2": 2, "x.3": 3, "z.2": 1 / math.Sqrt(math.Pi)}},
		"correlations": {func(m *model.Builder) []model.Node { // each has variance 1 / (2 shape + size − 1)
			r := m.Mat("r", 4, 4, model.LKJ(4, 2))
			m.Derive("square", r.Square())
			return []model.Node{r}
		}, map[string]float64{
			"square.2.1": 1.0 / 7, "square.3.2": 1.0 / 7, "square.4.3": 1.0 / 7, "square.1.4": 1.0 / 7,
		}},
		"Neal's funnel": {func(m *model.Builder) []model.Node {
			v := m.Var("v", model.Normal(0, 3))
			m.Derive("square", v.Square())
			return []model.Node{v, m.Vec("x", 9, model.Normal(0, v.Times(0.5).Exp()))}
		}, map[string]float64{"v": 0, "square": 9}},
	} {
		t.Run(name, func(t *testing.T) {
			proved := kerneltest.Proof{
				Declare: func(m *model.Builder, _ []float64) []sampler.Override {
					return []sampler.Override{sampler.Use(sampler.NUTS{}, c.declare(m)...)}
				},
				Means: c.means, Joint: 200, Tuning: 10,
			}
			assert.NoError(t, proved.CheckMeans(t))
			assert.NoError(t, proved.CheckJoint(t))
		})
	}
}

func TestNUTSOnCorrelatedEffects(t *testing.T) {
	t.Parallel()
	kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			sd, r := m.Vec("sd", 2, model.Gamma(4, 4)), m.Mat("r", 2, 2, model.LKJ(2, 3))
			mu := m.Var("mu", model.Normal(0, 1))
			effects := m.Mat("effects", 2, 2, model.MultivariateNormal(mu, model.Covariance(sd, r)))
			m.Observe("y", y, model.BinomialLogit(5, effects))
			return []sampler.Override{sampler.Use(sampler.NUTS{}, sd, r, mu, effects)}
		},
		Y: make([]float64, 4), Plan: "nuts(sd, r, mu, effects)", Joint: 400, Tuning: 10,
	}.Holds(t)
}

func TestNUTSGivesUpByName(t *testing.T) {
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		return []sampler.Override{sampler.Use(sampler.NUTS{}, m.Vec("theta", 2, model.Flat()))}
	})
	_, err := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed, MaxThin: 1})
	assert.ErrorContains(t, err, "cannot sample theta: its density does not fall off")
}

// logisticByHand is the standard logistic distribution about a location, with no gradient.
type logisticByHand struct{}

func (logisticByHand) LogDensity(x float64, p []float64) float64 {
	return -2 * math.Log(math.Cosh((x-p[0])/2))
}
func (logisticByHand) Support([]float64) (lower, upper float64) { return math.Inf(-1), math.Inf(1) }

func TestNUTSEstimatesAMissingGradient(t *testing.T) {
	kerneltest.Proof{
		Declare: func(m *model.Builder, y []float64) []sampler.Override {
			b := kerneltest.DeclareB(m, model.Normal(0, 2))
			m.Observe("y", y, model.Custom(logisticByHand{}, b))
			return []sampler.Override{sampler.Use(sampler.NUTS{}, b)}
		},
		Y: []float64{3}, Plan: "nuts(b)",
		Means: kerneltest.Moments(kerneltest.Grid(-15, 15, 600), func(b float64) float64 {
			return -b*b/8 + logisticByHand{}.LogDensity(3, []float64{b})
		}),
	}.Holds(t)
}

// Half of all starts have |theta| > 1, where the recurrence explodes and a chain would never get away.
func TestStartsAvoidAnExplodingRecurrence(t *testing.T) {
	rng := rand.New(rand.NewPCG(*kerneltest.Seed, 1))
	series, before := make([]float64, 300), 0.0
	for i := range series {
		noise := rng.NormFloat64()
		series[i], before = noise+0.4*before, noise
	}
	y := model.Const(series)
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		theta := m.Var("theta", model.Normal(0, 2))
		mean := model.Recur(y.Len(), model.Const(0), func(t int, previous model.Node) model.Node {
			return theta.Mul(y.At(t - 1).Sub(previous))
		})
		m.Observe("y", series, model.Normal(mean, 1))
		return []sampler.Override{sampler.Use(sampler.NUTS{}, theta)}
	})
	exact := kerneltest.Moments(kerneltest.Grid(-1, 1, 400), func(theta float64) (logDensity float64) {
		noise := 0.0
		for _, x := range series {
			noise = x - theta*noise
			logDensity -= noise * noise / 2
		}
		return logDensity
	})
	config := sampler.Config{Seed: *kerneltest.Seed, Chains: 16, Warmup: 100, Draws: 250, MaxThin: 8}
	trace, err := p.Run(t.Context(), config)
	require.NoError(t, err)
	assert.NoError(t, prove.Mean(kerneltest.Column(t, trace, "theta"), exact["b"]))
}

// One start in eight lies in a mode that has e⁻²⁰⁰ of the mass, behind a barrier that no trajectory crosses.
func TestStartsLeaveANegligibleMode(t *testing.T) {
	config := sampler.Config{Seed: *kerneltest.Seed, Chains: 20, Warmup: 100, Draws: 200, MaxThin: 8}
	trace, err := twoModes(t, math.Exp(-200)).Run(t.Context(), config)
	require.NoError(t, err)
	assert.NoError(t, prove.Mean(kerneltest.Column(t, trace, "b"), -1))
}

// Every start in (−2, 2) would be caught by the mode at 0, which has about e⁻²⁰⁰ of the mass.
func TestStartsFollowAnInformativePrior(t *testing.T) {
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		b := m.Var("b", model.Normal(100, 2))
		m.AddLogDensity("trap", b.Square().Times(-0.02).Exp().Times(1000))
		return []sampler.Override{sampler.Use(sampler.NUTS{}, b)}
	})
	trace, err := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed})
	require.NoError(t, err)
	assert.NoError(t, prove.Mean(kerneltest.Column(t, trace, "b"), 100))
}

// The likelihood is flat where nearly all of the rate's prior lies, and that plateau has about e⁻³⁰ of the mass.
func TestStartsDoNotFollowAVaguePrior(t *testing.T) {
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		rate := m.Var("rate", model.HalfNormal(1e6))
		m.Observe("y", []float64{0.5}, model.Normal(rate.Neg().Exp(), 0.053))
		return []sampler.Override{sampler.Use(sampler.NUTS{}, rate)}
	})
	exact := kerneltest.Moments(kerneltest.Grid(0, 3, 600), func(rate float64) float64 {
		z := (math.Exp(-rate) - 0.5) / 0.053
		return -z * z / 2
	})
	trace, err := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed})
	require.NoError(t, err)
	assert.NoError(t, prove.Mean(kerneltest.Column(t, trace, "rate"), exact["b"]))
}

// So short a warm-up cannot learn so narrow a ridge.
func TestVeryLongTrajectoriesRepeatTheWarmUpOnce(t *testing.T) {
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		x := m.Vec("x", 40, model.Normal(0, 1))
		m.AddLogDensity("ridge", model.Normal(0, 1e-4).LogDensity(x.Slice(0, 20).Sub(x.Slice(20, 40))).Sum())
		return []sampler.Override{sampler.Use(sampler.NUTS{}, x)}
	})
	trace, _ := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed, Chains: 1, Warmup: 20, Draws: 20, Thin: 1})
	report := trace.Summary().NUTS[0]
	assert.Equal(t, []int{1, 20, 0}, []int{report.Retunings, report.Transitions, report.Divergences})
}

func TestStartsStillSpreadOverEqualModes(t *testing.T) {
	config := sampler.Config{Seed: *kerneltest.Seed, Chains: 100, Warmup: 60, Draws: 30, Thin: 1}
	_, err := twoModes(t, 1).Run(t.Context(), config)
	assert.ErrorContains(t, err, "R-hat")
}

func twoModes(t *testing.T, weight float64) *kerneltest.Plan {
	return kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		prior := model.Mixture([]float64{1, weight}, model.Normal(-1, 0.01), model.Normal(4, 0.01))
		return []sampler.Override{sampler.Use(sampler.NUTS{}, m.Var("b", prior))}
	})
}

// The modes have equal mass, but one is e¹⁰⁰ times as high.
func TestStartsStillSpreadOverANarrowAndAWideMode(t *testing.T) {
	p := kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
		side, x := m.Var("side", model.Flat()), m.Vec("x", 22, model.Flat())
		mode := func(at, sd float64) model.Node {
			return model.Normal(at, 0.001).LogDensity(side).Add(model.Normal(0, sd).LogDensity(x).Sum())
		}
		m.AddLogDensity("modes", mode(-1, 0.01).LogAddExp(mode(1, 1)))
		return nil
	})
	trace, _ := p.Run(t.Context(), sampler.Config{Seed: *kerneltest.Seed, Chains: 60, Warmup: 1, Draws: 1, Thin: 1})
	wide := 0
	for _, chain := range kerneltest.Column(t, trace, "side") {
		if chain[0] > 0 {
			wide++
		}
	}
	assert.Greater(t, wide, 12,
		"half of the first pilots find the wide mode, and hardly a chain has no pilot that finds the other")
}

func TestWarmStepsDoNotAllocate(t *testing.T) {
	for _, c := range []kerneltest.Proof{poissonLevels()} {
		c.Assign(t, c.Y).DoesNotAllocate(t)
	}
}

func TestNUTSSavesAllItsState(t *testing.T) {
	for name, p := range map[string]*kerneltest.Plan{
		"a dense metric": kerneltest.CorrelatedRegression(t, sampler.NUTS{}),
		"retuning": kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
			b := m.Var("b", model.Normal(0, 1))
			m.AddLogDensity("wall", b.Sqrt().Times(0))
			return []sampler.Override{sampler.Use(sampler.NUTS{}, b)}
		}),
		"within Gibbs": kerneltest.Assign(t, func(m *model.Builder) []sampler.Override {
			x, rate := m.Vec("x", 3, model.Normal(0, 1)), m.Var("rate", model.Gamma(2, 2))
			m.Observe("y", []float64{1, 2, 3}, model.Exponential(x.Exp().Mul(rate)))
			return []sampler.Override{sampler.Use(sampler.NUTS{}, x), sampler.Use(sampler.Conjugate{}, rate)}
		}),
	} {
		assert.NoError(t, p.CheckSaving(t), name)
	}
}
