package diagnostics

import (
	"math"
	"sync"
)

// Summary describes the draws of one quantity. Each statistic is that of the
// function of the same name, or NaN for the reason in Problem.
type Summary struct {
	Mean, SD         float64
	Q5, Q50, Q95     float64
	RHat             float64
	BulkESS, TailESS float64
	MCSEMean         float64
	Problem          Problem

	lowerTailESS float64 // set if only the upper tail is tied, for Criteria.Check
}

// Summarize returns the summary of one quantity. It is safe for concurrent use.
func Summarize(chains [][]float64) Summary {
	s := summarizers.Get().(*Summarizer)
	defer summarizers.Put(s)
	return s.Summarize(chains)
}

// summarizers lends scratch space to the package's functions.
var summarizers = sync.Pool{New: func() any { return new(Summarizer) }}

// statistic evaluates f on a borrowed Summarizer that holds chains.
func statistic(chains [][]float64, f func(*Summarizer) float64) float64 {
	s := summarizers.Get().(*Summarizer)
	defer summarizers.Put(s)
	s.load(chains)
	return f(s)
}

// A Summarizer summarises one quantity after another in the same scratch space,
// so that it stops allocating while the chains keep their shape, apart from one
// FFT plan for the first that mix slowly. The zero value is ready to use. Each
// goroutine needs its own.
type Summarizer struct {
	sample
	scores    normalScores
	ranked    []draw    // the draws being ranked
	series    series    // the transformed draws being analysed
	indicator indicator // the same, when they are zeros and ones
}

// Summarize returns the summary of one quantity.
func (s *Summarizer) Summarize(chains [][]float64) Summary {
	s.load(chains)
	summary := Summary{Q5: s.quantile(0.05), Q50: s.quantile(0.5), Q95: s.quantile(0.95)}

	summary.Mean, summary.SD, summary.MCSEMean = s.moments()

	summary.RHat, summary.BulkESS = math.NaN(), math.NaN()
	if s.rankable() {
		s.score(s.sorted)
		summary.BulkESS = s.series.ess()
		summary.RHat = s.withFolded(s.series.rHat())
	}

	lower, upper := s.quantileESS(0.05), s.quantileESS(0.95)
	summary.TailESS = min(lower, upper)
	if math.IsNaN(upper) && !math.IsNaN(lower) {
		summary.lowerTailESS = lower
	}

	summary.Problem = s.problem(chains, summary)
	return summary
}
