package nuts

import "math"

const (
	firstDepthLimit = 3
	minWindow       = 4
	minFitSecants   = 6
)

// Points in the warm-up, as fractions of its length.
const (
	lastWindowAt   = 0.4 // the last window opens by then
	freezeAt       = 0.65
	latestFreezeAt = 0.9
)

// A warmup is the state of adaptation, which has two phases. The first learns the
// metric, with short trajectories at first. The second tunes the step size to it.
type warmup struct {
	history history
	tuner   tuner

	far     bool // the chain is far from the bulk, so the next step begins with a climb
	climbs  int  // steps that began with one
	settled int  // steps since the log density last rose by more than chance explains
	frozen  bool // the metric is final

	fitted int     // secants behind the last dense fit
	fresh  int     // steps since then
	work   float64 // and their cost
}

// Restart begins a new warm-up that aims at the given mean acceptance, which must
// lie strictly between 0 and 1. It forgets the metric, the step size and the cached
// gradient, so the caller may change coordinates.
func (s *Sampler) Restart(acceptance float64) {
	s.warmup = warmup{history: newHistory(len(s.metric.scale)), tuner: tuner{rejection: 1 - acceptance}}
	s.stepSize, s.stalls, s.started, s.cached = 1, 0, false, false
}

// Adapt tunes the sampler after warm-up step number done, which runs from 1 to
// total. When done reaches total the tuning is final, and later steps leave the
// target invariant. (A total under 10 can leave a last search for the step size to
// the next step.) A total of 300 suits most targets.
func (s *Sampler) Adapt(done, total int) {
	w := &s.warmup
	size := float64(len(s.metric.scale))
	progress := float64(done) / float64(total)

	// The log density rises by the kinetic energy gained. At equilibrium that is the
	// difference of two χ²/2 variables, with a standard deviation of at most √size.
	rise := s.current.logDensity - s.previous.logDensity
	w.settled++
	if rise > 5+4*math.Sqrt(size) {
		w.settled = 0
	}
	// Diving into the neck of a funnel gains about size, so a climb must gain well over that.
	w.far = !w.frozen && done < total && (rise > 5*(size+4) || s.unresolvable())
	if w.far {
		w.climbs++
	}

	if w.frozen {
		s.stepSize *= w.tuner.refine(s.tree.accept(), s.tree.worstError)
	} else {
		s.stepSize *= w.tuner.track(s.tree.accept())
		// A chain that has not yet reached the bulk takes some of the second phase for the first.
		w.frozen = progress >= freezeAt && w.settled >= total/10 || progress >= latestFreezeAt
		s.learnMetric(done, progress)
	}

	if w.frozen {
		w.history = history{}
	} else {
		s.depthLimit = min(maxDepth, firstDepthLimit+int(maxDepth*progress))
	}
}

// unresolvable reports whether the log density is so large that rounding hides changes of
// order 1. Trajectories then say nothing, and only the gradient can be trusted.
func (s *Sampler) unresolvable() bool { return math.Abs(s.current.logDensity) > 1e15 }

// learnMetric adds the last step to the history and updates the metric.
func (s *Sampler) learnMetric(done int, progress float64) {
	w, h := &s.warmup, &s.warmup.history
	if s.unresolvable() {
		s.metric.guess(s.current.gradient)
		s.stepSize = 1
		return
	}
	h.add(&s.previous, &s.current)
	// Windows lengthen as the chain settles, and the last runs on to the end of the phase.
	full := float64(h.open.count) >= max(minWindow, 0.6*float64(w.settled))
	if full && (progress < lastWindowAt || w.settled < done/3) {
		h.roll()
	}

	w.fresh++
	w.work += float64(s.tree.leapfrogs) * leapfrogCost(len(s.metric.scale))
	switch count := s.secantsToFit(); {
	case count > 0:
		wasDense := s.Dense()
		h.fitScales(s.metric.scale, s.current.gradient)
		s.metric.fitDirections(h, count)
		w.fitted, w.fresh, w.work = count, 0, 0
		s.search = wasDense || s.Dense()
	case !s.Dense(): // directions hold only for the scales that they were fitted with
		h.fitScales(s.metric.scale, s.current.gradient)
	}
}

// secantsToFit returns how many secants a dense fit should use now, or 0 for no
// fit. A fit must have new secants to learn from, and may cost no more than the sampling
// since the last, so fits come often while the metric is poor and rarely after.
func (s *Sampler) secantsToFit() int {
	w, size := &s.warmup, len(s.metric.scale)
	// Too few secants for the size are worse than some stale ones.
	wanted := min(w.history.stored, max(w.history.count(), 2*size+4))
	budget, least := w.work, min(wanted, w.fitted*4/3)
	if w.frozen {
		// The last fit may also spend the cost of some hundreds of the steps to come.
		budget, least = budget+600*w.work/float64(w.fresh), min(wanted, w.fitted)
	} else if w.fresh < max(2, wanted/4) {
		return 0
	}
	count := wanted
	for count > 0 && fitCost(size, count) > budget {
		count--
	}
	if count < max(least, minFitSecants) {
		return 0
	}
	return count
}
