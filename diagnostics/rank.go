package diagnostics

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// normalScores caches Φ⁻¹((r − 3/8) / (n + 1/4)), Blom's score for rank r of n,
// at r = 1, 1½, 2, …, n. Half ranks are the averages that ties share.
type normalScores []float64

// prepare makes the table that of n draws.
func (t *normalScores) prepare(n int) {
	size := 2*n - 1
	if len(*t) == size {
		return
	}
	table := resize(*t, size)
	for i := range n {
		rank := 1 + float64(i)/2
		z := mathext.NormalQuantile((rank - 0.375) / (float64(n) + 0.25))
		table[i], table[size-1-i] = z, -z
	}
	*t = table
}

// assign stores the score of each of the sorted draws at its index in dst.
func (t *normalScores) assign(dst []float64, sorted []draw) {
	t.prepare(len(sorted))
	table := *t
	for first := 0; first < len(sorted); {
		last := first
		for last+1 < len(sorted) && sorted[last+1].value == sorted[first].value {
			last++
		}
		for _, d := range sorted[first : last+1] {
			dst[d.index] = table[first+last]
		}
		first = last + 1
	}
}

// rankable reports whether there are half chains whose draws have ranks.
func (s *sample) rankable() bool { return s.length >= minDrawsRHat && len(s.sorted) > 0 }

// scoreDistances sets s.series to the normal scores of the half chains' distances
// from a finite centre. The draws on each side of it are in order of distance
// already, so one merge ranks them.
func (s *Summarizer) scoreDistances(centre float64) {
	sorted := s.sorted
	s.ranked = resize(s.ranked, len(sorted))
	above := sort.Search(len(sorted), func(i int) bool { return sorted[i].value >= centre })
	below := above - 1
	for i := range s.ranked {
		var next draw
		if above == len(sorted) || below >= 0 && centre-sorted[below].value < sorted[above].value-centre {
			next = sorted[below]
			below--
		} else {
			next = sorted[above]
			above++
		}
		s.ranked[i] = draw{math.Abs(next.value - centre), next.index}
	}
	s.score(s.ranked)
}

// score sets s.series to the normal scores of sorted, which may be s.ranked.
// Middle draws belong to neither half of their chain and take no rank.
func (s *Summarizer) score(sorted []draw) {
	count := s.splitCount()
	if count < len(sorted) {
		kept := s.ranked[:0]
		for _, d := range sorted {
			if d.index < count {
				kept = append(kept, d)
			}
		}
		s.ranked, sorted = kept, kept
	}
	s.scores.assign(s.series.reset(count), sorted)
	s.series.split(2*s.chains, s.length/2)
}
