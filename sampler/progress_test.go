package sampler

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/model"
)

func TestRunReportsProgressWithoutChangingTheDraws(t *testing.T) {
	p, config := fourKernels(t), Config{Seed: *seed, Chains: 3, Warmup: 30, Draws: 50, ESS: 75, MaxThin: 4}
	trace, err := p.Run(t.Context(), config)
	want := outcome(t, trace, err)

	defer func(interval time.Duration) { progressInterval = interval }(progressInterval)
	progressInterval = 0
	var reports []Progress
	config.Progress = func(p Progress) { reports = append(reports, p) }
	trace, err = withHook(p, func() { time.Sleep(20 * time.Microsecond) }).Run(t.Context(), config)
	require.True(t, want == outcome(t, trace, err))

	var done [3]int
	for k, report := range reports {
		require.Equal(t, []any{30, k == len(reports)-1}, []any{report.Warmup, report.Done})
		require.Contains(t, []int{50, 100, 200}, report.Length/report.Thin)
		for j, c := range report.Chains {
			if c.Phase == Sampling {
				c.Iteration += report.Warmup
			}
			require.Equal(t, j+1, c.Chain)
			require.GreaterOrEqual(t, c.Iteration, done[j])
			done[j] = c.Iteration
		}
	}
	last := reports[len(reports)-1]
	assert.Equal(t, ChainProgress{3, Sampling, trace.Draws() * trace.Thin()}, last.Chains[2])
	assert.Equal(t, len(trace.Names()), last.Checked)
	worst, _ := trace.Summary().Lookup(last.RHatName)
	least, _ := trace.Summary().Lookup(last.ESSName)
	assert.Equal(t, []float64{worst.RHat, min(least.BulkESS, least.TailESS)}, []float64{last.RHat, last.ESS})
	for _, q := range trace.Summary().Parameters {
		assert.LessOrEqual(t, q.RHat, last.RHat)
		assert.GreaterOrEqual(t, min(q.BulkESS, q.TailESS), last.ESS)
	}
}

func TestMonitorFindsAndKeepsTheWorstOfMany(t *testing.T) {
	p := assign(t, func(m *model.Builder) []Override {
		x := m.Vec("x", 300, model.Normal(0, 1))
		update := Update{Variables: []model.Node{x}, NewStepper: func(state *model.State, rng *rand.Rand) Stepper {
			values := make([]float64, x.Len())
			return stepFunc(func() error {
				for i := range values {
					if i != 123 {
						values[i] = 0
					}
					values[i] += rng.NormFloat64()
				}
				state.Set(x, values...)
				return nil
			})
		}}
		return []Override{Use(canned{updates: []Update{update}}, x)}
	})
	r, err := p.newRunner(Config{Seed: *seed, Draws: 200, Thin: 1})
	require.NoError(t, err)
	l := newMonitor(r)
	assert.True(t, math.IsNaN(r.progress(l, time.Now(), false).RHat), "there are no draws")
	require.NoError(t, r.sample(t.Context()))

	counts := []int{200, 200, 200, 200}
	l.look(counts, 0)
	assert.Empty(t, l.found.Parameters, "there has been no time")
	for range 8 { // with credit for 50 names at each look
		l.spent, l.perName = 0, time.Millisecond
		l.look(counts, 10*time.Second)
		assert.LessOrEqual(t, len(l.found.Parameters), 50+maxWorst)
	}
	var report Progress
	report.setWorst(l.found.Parameters)
	assert.Equal(t, []string{"x.124", "x.124"}, []string{report.RHatName, report.ESSName})
}

func TestTimeLeft(t *testing.T) {
	p := Progress{Warmup: 10, Length: 100, Thin: 1, Chains: []ChainProgress{{1, Retuning, 5}, {2, Sampling, 70}}}
	config, second := Config{Chains: 2, ESS: 400, MaxThin: 8}, float64(time.Second)
	left := func(rHat, ess, pace float64) time.Duration {
		p.RHat, p.ESS = rHat, ess
		return p.timeLeft(config, pace, 100)
	}
	assert.Equal(t, (5+100+30)*time.Second, left(math.NaN(), math.NaN(), second))
	assert.Equal(t, (5+400+330)*time.Second, left(1, 60, second), "800 iterations give an ESS of 480")
	assert.Equal(t, (5+200+130)*time.Second, left(1.03, 400, second), "400 iterations give an R-hat of 1.008")
	assert.Equal(t, (5+800+730)*time.Second/2, left(1, 1e-7, second/2), "at the cap")
	assert.Zero(t, left(1, 100, 0))
}

func TestPaceForgetsASlowStart(t *testing.T) {
	var m monitor
	assert.Zero(t, m.pace(moment{time.Hour, 0}))
	pace := 0.0
	for steps := 1; steps <= 10; steps++ {
		pace = m.pace(moment{time.Hour + time.Duration(steps)*time.Second, steps})
	}
	assert.Equal(t, float64(time.Second), pace)
}

// A relapsing stepper asks to start again once, at a given step.
type relapsing struct {
	stepFunc
	steps, at int
}

func (*relapsing) Adapt(_, _ int) {}
func (s *relapsing) Retune() bool {
	s.steps++
	return s.steps == s.at
}

func TestRunCancelledWhileAChainRetunesKeepsTheOthers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, chains := scripted(t, autoregression(0)), 0
	p.updates = append(p.updates, Update{NewStepper: func(*model.State, *rand.Rand) Stepper {
		s := &relapsing{stepFunc: func() error { return nil }}
		chains++
		if chains == 2 {
			s.at, s.stepFunc = 700, func() error {
				if s.steps == 700 {
					cancel()
				}
				return nil
			}
		}
		return s
	}})
	var last Progress
	trace, err := p.Run(ctx, Config{Warmup: 100, Threads: 1, Progress: func(p Progress) { last = p }})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, ChainProgress{2, Retuning, 1}, last.Chains[1])
	assert.Equal(t, []int{1, 3, 4}, trace.ChainNumbers())
	assert.Greater(t, trace.Draws(), 500)
	assert.InDelta(t, 1, trace.Summary().Parameters[0].SD, 0.2)
	assert.False(t, trace.Summary().Converged())
	want := []string{"chain 2 is left out, since it had begun to warm up again"}
	assert.Equal(t, want, trace.Summary().Warnings)
}
