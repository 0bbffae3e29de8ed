package regress

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Check is a posterior predictive check: summaries of the response beside those
// of replicates, each simulated from one draw at the fitted rows. All are weighted.
type Check struct {
	Statistics []Statistic

	// Observed and each of Replicated are histograms, as shares of all the rows. Bin k
	// is from Edges[k] up to Edges[k+1]. A replicate's values beyond them are in no bin.
	Edges      []float64
	Observed   []float64
	Replicated [][]float64

	// PIT is a histogram, in equal bins from 0 to 1, of each response's place in its
	// leave-one-out predictive distribution. It is flat if the model is calibrated,
	// humped if its intervals are too wide, and U-shaped if too narrow.
	PIT []float64
}

// A Statistic is one summary of the response and of each replicate.
type Statistic struct {
	Name       string // "mean", "sd", "minimum", "maximum" or "share of zeros"
	Observed   float64
	Replicated []float64
	// P is the share of replicates above the observed value, with ties counting half.
	// Near 0 or 1, the model does not reproduce this side of the data.
	P float64
}

// Missed reports whether the observed value lies beyond 99.5% of at least 100 replicates.
func (s Statistic) Missed() bool { return len(s.Replicated) >= 100 && (s.P < 0.005 || s.P > 0.995) }

func (c Check) valid() bool {
	return len(c.Edges) == len(c.Observed)+1 &&
		!slices.ContainsFunc(c.Replicated, func(shares []float64) bool { return len(shares) != len(c.Observed) })
}

// The sizes of a Check.
const maxReplicates, maxHistograms, maxBins, pitBins = 400, 50, 40, 10

// A checker gathers a Check, a row at a time.
type checker struct {
	*Predictor
	seed   uint64
	chosen []int // the draws that are simulated from

	responses  moments
	replicates []moments
	histograms Check // in weights, not yet shares
}

// A replica is one row's part in a Check.
type replica struct {
	simulated []float64
	pit       float64
}

func newChecker(r *Result, p *Predictor) *checker {
	c := &checker{Predictor: p, seed: r.options.Sampler.Seed}
	count := min(maxReplicates, p.draws.count())
	for k := range count {
		c.chosen = append(c.chosen, k*p.draws.count()/count)
	}
	c.replicates = make([]moments, count)
	edges := binEdges(r.Family, r.responses, r.Observations)
	c.histograms = Check{Edges: edges, Observed: make([]float64, len(edges)-1), PIT: make([]float64, pitBins)}
	for range min(maxHistograms, count) {
		c.histograms.Replicated = append(c.histograms.Replicated, make([]float64, len(edges)-1))
	}
	return c
}

// binEdges covers the responses with a margin. For counts they lie between whole numbers.
func binEdges(family Family, responses moments, rows int) []float64 {
	bins := min(maxBins, 8+int(math.Sqrt(float64(rows))))
	margin := (responses.greatest - responses.least) / 8
	first, span := responses.least-margin, responses.greatest-responses.least+2*margin
	width := span / float64(bins)
	if family.discrete() {
		first = max(0, math.Ceil(first)) - 0.5
		span = math.Floor(responses.greatest+margin) + 0.5 - first
		width = math.Ceil(span / float64(bins))
		bins = int(math.Ceil(span / width))
	}
	edges := make([]float64, bins+1)
	for k := range edges {
		edges[k] = first + float64(k)*width
	}
	return edges
}

// replicate simulates the row with the given number, from a random stream of its own.
func (c *checker) replicate(number int, y float64, etas, logWeights []float64) replica {
	seeds := rand.NewPCG(c.seed, uint64(number))
	rng := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	row := replica{simulated: make([]float64, len(c.chosen))}
	var below, total float64
	tie := rng.Float64() // spreads a discrete response over its own mass
	for k, s := range c.chosen {
		response := c.coding.Family.at(etas[s], c.draws.Noises[s])
		row.simulated[k] = response.Rand(rng)
		cdf := response.CDF(y)
		if c.coding.Family.discrete() {
			cdf = max(0, cdf-tie*math.Exp(response.LogDensity(y)))
		}
		weight := math.Exp(logWeights[s])
		below, total = below+weight*cdf, total+weight
	}
	row.pit = below / total
	return row
}

func (c *checker) add(y, weight float64, row replica) {
	h := &c.histograms
	count := func(bins []float64, value float64) {
		if bin := (value - h.Edges[0]) / (h.Edges[1] - h.Edges[0]); bin >= 0 && bin < float64(len(bins)) {
			bins[int(bin)] += weight
		}
	}
	c.responses.add(y, weight)
	count(h.Observed, y)
	for k, value := range row.simulated {
		c.replicates[k].add(value, weight)
	}
	for k, bins := range h.Replicated {
		count(bins, row.simulated[k*len(row.simulated)/len(h.Replicated)])
	}
	if !math.IsNaN(row.pit) {
		h.PIT[min(pitBins-1, int(row.pit*pitBins))] += weight
	}
}

func (c *checker) check() Check {
	shares := func(weights []float64) []float64 {
		weights = slices.Clone(weights)
		for k := range weights {
			weights[k] /= c.responses.weight
		}
		return weights
	}
	h := c.histograms
	check := Check{Edges: slices.Clone(h.Edges), Observed: shares(h.Observed), PIT: shares(h.PIT)}
	for _, bins := range h.Replicated {
		check.Replicated = append(check.Replicated, shares(bins))
	}
	include := func(name string, of func(*moments) float64) {
		s := Statistic{Name: name, Observed: of(&c.responses)}
		for k := range c.replicates {
			value := of(&c.replicates[k])
			s.Replicated = append(s.Replicated, value)
			s.P += indicator(value > s.Observed) + indicator(value == s.Observed)/2
		}
		s.P /= float64(len(s.Replicated))
		check.Statistics = append(check.Statistics, s)
	}
	include("mean", func(m *moments) float64 { return m.mean })
	if c.coding.Family == Binomial {
		return check
	}
	include("sd", (*moments).sd)
	include("maximum", func(m *moments) float64 { return m.greatest })
	if c.coding.Family == NegativeBinomial {
		include("share of zeros", func(m *moments) float64 { return m.zeros / m.weight })
	} else {
		include("minimum", func(m *moments) float64 { return m.least })
	}
	return check
}
