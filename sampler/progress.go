package sampler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/farrier/farrier/diagnostics"
)

// Progress is a run at one moment. The callback may keep it.
type Progress struct {
	Chains []ChainProgress

	// Each chain takes Warmup iterations and then Length more. Length is Draws × Thin,
	// so unless [Config.Thin] is set it doubles while the run has not converged.
	Warmup, Length, Thin int

	// RHat is the largest R-hat and ESS the smallest bulk or tail ESS, among Checked of
	// the run's Quantities. They are NaN, with no names, until there are enough draws.
	//
	// Diagnostics get about 1% of the time. In a large model that covers the scalars,
	// the worst seen lately and a share of the rest that changes from report to report.
	RHat, ESS           float64
	RHatName, ESSName   string
	Checked, Quantities int

	Elapsed time.Duration // since Run was called
	// Remaining estimates the time left, with the doublings that R-hat and ESS call for so far. It is 0 when unknown.
	Remaining time.Duration
	AtLeast   bool // the run may yet double, and has too few draws to tell whether it will
	Done      bool // this is the last report, and its diagnostics are the summary's
}

// ChainProgress is one chain's part of a [Progress].
type ChainProgress struct {
	Chain     int // its number
	Phase     Phase
	Iteration int // iterations done: out of Warmup while warming up or retuning, and then out of Length
}

// A Phase is what a chain is doing.
type Phase string

// The phases.
const (
	WarmingUp Phase = "warming up"
	Retuning  Phase = "retuning" // repeating its warm-up, after a poor one or a resume that cannot be exact
	Sampling  Phase = "sampling"
)

// progressInterval is the pause between reports.
var progressInterval = 250 * time.Millisecond

// reportProgress starts the reports of progress. Calling stop makes the last.
func (r *runner) reportProgress() (stop func()) {
	if r.config.Progress == nil {
		return func() {}
	}
	start, monitor := time.Now(), newMonitor(r)
	return every(0, func(last bool) time.Duration {
		r.config.Progress(r.progress(monitor, start, last))
		return progressInterval
	})
}

func (r *runner) progress(m *monitor, start time.Time, last bool) Progress {
	r.view.RLock()
	defer r.view.RUnlock()
	t := r.trace
	p := Progress{
		Warmup: r.config.Warmup, Length: t.wanted * t.thin, Thin: t.thin,
		Quantities: t.place(len(t.names)), Elapsed: time.Since(start), Done: last,
	}
	counts, steps := make([]int, len(r.chains)), 0
	for k, c := range r.chains {
		c.mutex.Lock()
		p.Chains = append(p.Chains, c.progress())
		counts[k] = c.draws.count
		steps += c.steps
		c.mutex.Unlock()
	}
	if last {
		p.setWorst(t.summary.Parameters)
	} else {
		m.look(counts, p.Elapsed)
		p.setWorst(m.found.Parameters)
		p.Remaining = p.timeLeft(t.config, m.pace(moment{p.Elapsed, steps}), m.covered)
		p.AtLeast = math.IsNaN(p.ESS) && 2*p.Thin <= t.config.MaxThin
	}
	return p
}

func (c *chain) progress() ChainProgress {
	switch {
	case c.Iteration >= 0:
		return ChainProgress{c.Number, Sampling, c.reached()}
	case c.Retuned() || c.Rejoin > 0:
		return ChainProgress{c.Number, Retuning, c.Warmup + c.Iteration}
	}
	return ChainProgress{c.Number, WarmingUp, c.Warmup + c.Iteration}
}

// setWorst records the largest R-hat and the smallest ESS, passing over those that are NaN.
func (p *Progress) setWorst(parameters []Parameter) {
	p.RHat, p.ESS, p.Checked = math.NaN(), math.NaN(), len(parameters)
	for _, q := range parameters {
		if q.RHat > 0 && !(q.RHat <= p.RHat) {
			p.RHat, p.RHatName = q.RHat, q.Name
		}
		if size := q.leastESS(); size > 0 && !(size >= p.ESS) {
			p.ESS, p.ESSName = size, q.Name
		}
	}
}

// timeLeft estimates how long the run has to go, at some nanoseconds for each iteration of each chain. Its
// R-hat and ESS are from the covered iterations of all chains.
// It takes ESS and 1/(R-hat² − 1) to grow in step with those.
func (p *Progress) timeLeft(config Config, pace float64, covered int) time.Duration {
	const maxRHat = 1.01
	length, growth := float64(p.Length), float64(config.ESS)/p.ESS // NaN while it is unknown
	if byRHat := (p.RHat*p.RHat - 1) / (maxRHat*maxRHat - 1); byRHat > growth {
		growth = byRHat
	}
	needed := growth * float64(covered) / float64(config.Chains)
	for thin := 2 * p.Thin; thin <= config.MaxThin && length < needed; thin *= 2 {
		length *= 2
	}
	left := 0.0
	for _, c := range p.Chains {
		left += length - float64(c.Iteration)
		if c.Phase != Sampling {
			left += float64(p.Warmup)
		}
	}
	const longest = 1e18 // nanoseconds, so that a Duration can hold it
	return time.Duration(min(left*pace, longest))
}

const (
	monitorShare = 0.01 // of the run's time
	monitorDraws = 20   // the fewest of a chain that are worth diagnosing
	maxScalars   = 8    // that every look includes
	maxWorst     = 4    // of one look, that the next includes
)

// A monitor computes R-hat and ESS for the reports of progress, while the chains run.
//
// A large model has too many elements to diagnose within the monitor's share of the time. So each look
// covers a few scalars, the worst elements of the last look, and as many others as the time allows.
// Successive looks go round the whole trace. Elements are known by their index.
type monitor struct {
	trace      *Trace
	chains     []*chain
	summarizer diagnostics.Summarizer

	next           int // the first of the other elements for the next look
	spent, perName time.Duration

	earlier, later moment // the pace is measured from the first, which the second replaces in time

	found   Summary // by the last look
	covered int     // the iterations, of all chains, that its draws span
}

func newMonitor(r *runner) *monitor {
	return &monitor{trace: r.trace, chains: r.chains, perName: time.Millisecond}
}

// A moment is the time that a run has taken, and the iterations of all its chains.
type moment struct {
	elapsed time.Duration
	steps   int
}

// pace returns the nanoseconds that an iteration takes, or 0 before there is one. It looks back over about
// the latest half of the run, so that it forgets the set-up, and follows a warm-up that changes the cost.
func (m *monitor) pace(now moment) float64 {
	if 2*now.steps > 3*m.later.steps {
		m.earlier, m.later = m.later, now
	}
	if now.steps == m.earlier.steps {
		return 0
	}
	return float64(now.elapsed-m.earlier.elapsed) / float64(now.steps-m.earlier.steps)
}

// look diagnoses some elements afresh, if there is time. The counts are the chains' numbers of draws.
func (m *monitor) look(counts []int, elapsed time.Duration) {
	t := m.trace
	// A chain that has started again would hold the others' draws back.
	least, draws := max(monitorDraws, slices.Max(counts)/4), slices.Max(counts)
	var chains []*chain
	for k, count := range counts {
		if count >= least {
			chains = append(chains, m.chains[k])
			draws = min(draws, count)
		}
	}
	credit := time.Duration(monitorShare*float64(elapsed)) - m.spent
	if chains == nil || credit <= 0 || len(t.names) == 0 {
		return
	}
	elements := slices.Concat(t.scalars[:min(len(t.scalars), maxScalars)], t.indices(m.found.Worst(maxWorst)))
	// Credit that built up during warm-up is spread over several looks.
	for range max(1, min(int(credit/m.perName)/2, t.config.blockValues()/(len(chains)*draws), len(t.names))) {
		elements = append(elements, m.next)
		m.next = (m.next + 1) % len(t.names)
	}
	slices.Sort(elements)
	elements = slices.Compact(elements)

	before, columns := m.spent, newBlock(len(elements), len(chains), draws)
	for k, c := range chains {
		err := c.hold(func() (err error) {
			defer addTime(&m.spent, time.Now())
			for i, j := range elements {
				err = cmp.Or(err, c.draws.readColumns(columns[i:i+1], k, 1+j))
			}
			return err
		})
		if err != nil { // the chain has started again, or the run will meet the failure itself
			return
		}
	}
	start := time.Now()
	m.found, m.covered = Summary{}, len(chains)*draws*t.thin
	for i, j := range elements {
		p := Parameter{Name: t.names[j], Summary: m.summarizer.Summarize(columns[i])}
		m.found.Parameters = append(m.found.Parameters, p)
	}
	addTime(&m.spent, start)
	m.perName = 1 + (m.spent-before)/time.Duration(len(elements))
}
