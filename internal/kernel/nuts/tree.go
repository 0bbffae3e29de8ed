package nuts

import (
	"math"

	"github.com/farrier/farrier/internal/leapfrog"
)

const (
	maxDepth       = 10
	maxEnergyError = 1000
)

// A tree is the scratch space of one transition.
type tree struct {
	ends      [2]end // backward and forward in time
	spare     end    // for the steps that are only tried
	whole     span
	halves    [maxDepth]span // one for each depth of the recursion
	candidate point          // the draw from the newest subtree

	startEnergy, candidateEnergy float64
	// A point weighs exp(lowestEnergy − its energy), which cannot overflow.
	lowestEnergy, oldWeight, newWeight float64

	leapfrogs, steps int
	divergent        bool

	// These are as they would be if each step had been a single leapfrog step.
	acceptSum  float64
	worstError float64 // the largest rise in energy, infinite at a bad point
}

// An end is the state of the integrator at one end of the trajectory. Its
// momentum and force are in whitened coordinates.
type end struct {
	point
	momentum, force []float64
	energy          float64  // which is +Inf at a bad point
	sampler         *Sampler // has the target and the metric
}

// A span holds the momenta at the ends of a run of consecutive points, and their sum over it.
type span struct{ first, last, sum []float64 }

func newTree(s *Sampler, size int) tree {
	newSpan := func() span { return span{make([]float64, size), make([]float64, size), make([]float64, size)} }
	t := tree{whole: newSpan(), candidate: newPoint(size)}
	for _, e := range []*end{&t.ends[0], &t.ends[1], &t.spare} {
		*e = end{point: newPoint(size), momentum: make([]float64, size), force: padded(size), sampler: s}
	}
	for i := range t.halves {
		t.halves[i] = newSpan()
	}
	return t
}

// transition replaces the current point by a draw from a trajectory through it,
// which doubles in a random direction until it turns back on itself. It is the
// multinomial sampler of Betancourt (2017), "A conceptual introduction to
// Hamiltonian Monte Carlo", appendix A.
func (s *Sampler) transition() Transition {
	t := &s.tree
	s.startTrajectory()
	result := Transition{Energy: t.startEnergy}
	growing, side := true, 1
	for growing && result.Depth < s.depthLimit {
		if next := int(s.rng.Uint64() & 1); next != side {
			side = next
			t.whole.first, t.whole.last = t.whole.last, t.whole.first
		}
		subtree := &t.halves[result.Depth]
		t.newWeight = 0
		growing = s.grow(&t.ends[side], float64(2*side-1)*s.stepSize, result.Depth, subtree)
		if !growing {
			break
		}
		result.Depth++
		// Biased progressive sampling: move to the new half with probability min(1, new/old).
		if s.rng.Float64()*t.oldWeight < t.newWeight {
			s.current, t.candidate = t.candidate, s.current
			result.Energy = t.candidateEnergy
		}
		t.oldWeight += t.newWeight
		growing = t.whole.join(subtree)
	}
	result.Divergent = t.divergent
	result.MaxDepth = growing && result.Depth == maxDepth
	result.Leapfrogs = t.leapfrogs
	result.Accept = t.accept()
	return result
}

// accept returns the mean acceptance probability over the last trajectory.
func (t *tree) accept() float64 { return t.acceptSum / float64(max(t.steps, 1)) }

// startTrajectory begins a trajectory of one point: the current one, with a fresh momentum.
func (s *Sampler) startTrajectory() {
	t := &s.tree
	backward, forward := &t.ends[0], &t.ends[1]
	for i := range forward.momentum {
		forward.momentum[i] = s.rng.NormFloat64()
	}
	forward.point.set(&s.current)
	s.metric.force(forward.force, forward.gradient)
	forward.energy = leapfrog.Energy(forward.momentum, forward.logDensity)
	backward.set(forward)
	t.whole.start(forward.momentum)
	t.startEnergy = forward.energy
	t.lowestEnergy, t.oldWeight = t.startEnergy, 1
	t.leapfrogs, t.steps, t.divergent, t.acceptSum, t.worstError = 0, 0, false, 0, 0
}

// grow adds 2^depth points beyond an end and describes them in out. It returns
// false if they diverge, cannot be retraced or hold a U-turn, and then none of them may be drawn.
func (s *Sampler) grow(e *end, step float64, depth int, out *span) bool {
	if depth == 0 {
		unrefined, reversible := s.advance(e, step)
		s.tree.count(unrefined, e.energy)
		out.start(e.momentum)
		if s.tree.divergent || !reversible {
			return false
		}
		s.weigh(&e.point, e.energy)
		return true
	}
	second := &s.tree.halves[depth-1]
	return s.grow(e, step, depth-1, out) && s.grow(e, step, depth-1, second) && out.join(second)
}

// leapfrog moves an end by one leapfrog step.
func (e *end) leapfrog(step float64) {
	e.logDensity = leapfrog.Step(e, e.position, e.momentum, e.force, step)
	e.energy = leapfrog.Energy(e.momentum, e.logDensity)
}

// Drift implements [leapfrog.System].
func (e *end) Drift(position, momentum []float64, time float64) {
	e.sampler.metric.drift(position, time, momentum)
}

// Force implements [leapfrog.System]. It keeps the gradient too, since the point may become the draw.
func (e *end) Force(dst, position []float64) float64 {
	logDensity := e.sampler.target.Gradient(e.gradient, position)
	e.sampler.metric.force(dst, e.gradient)
	return logDensity
}

// count takes note of a step, given the energies that it reached as a single leapfrog step and in the end.
func (t *tree) count(unrefined, energy float64) {
	rise := unrefined - t.startEnergy
	t.steps++
	t.worstError = max(t.worstError, rise)
	t.acceptSum += math.Exp(-max(rise, 0))
	t.divergent = energy-t.startEnergy > maxEnergyError
}

// weigh makes a new point the candidate, with probability equal to its share of the subtree so far.
func (s *Sampler) weigh(p *point, energy float64) {
	t := &s.tree
	weight := 1.0
	if energy < t.lowestEnergy {
		shrink := math.Exp(energy - t.lowestEnergy)
		t.lowestEnergy, t.oldWeight, t.newWeight = energy, t.oldWeight*shrink, t.newWeight*shrink
	} else {
		weight = math.Exp(t.lowestEnergy - energy)
	}
	t.newWeight += weight
	if s.rng.Float64()*t.newWeight < weight {
		t.candidate.set(p)
		t.candidateEnergy = energy
	}
}

func (e *end) set(from *end) {
	e.point.set(&from.point)
	copy(e.momentum, from.momentum)
	copy(e.force, from.force)
	e.energy = from.energy
}

// start makes a the span of one point.
func (a *span) start(momentum []float64) {
	copy(a.first, momentum)
	copy(a.last, momentum)
	copy(a.sum, momentum)
}

// join extends a by b, which follows it, and spoils b. It reports whether the
// result is free of U-turns: a run has turned when the momentum at either end
// points against the sum. Besides the whole, it checks each half together with
// the nearest point of the other, which catches a turn that falls at the seam.
func (a *span) join(b *span) bool {
	n := len(a.sum)
	aFirst, aLast, aSum := a.first[:n], a.last[:n], a.sum[:n]
	bFirst, bLast, bSum := b.first[:n], b.last[:n], b.sum[:n]
	var wholeFirst, wholeLast, headFirst, headLast, tailFirst, tailLast float64
	for i := range n {
		whole, head, tail := aSum[i]+bSum[i], aSum[i]+bFirst[i], aLast[i]+bSum[i]
		wholeFirst += whole * aFirst[i]
		wholeLast += whole * bLast[i]
		headFirst += head * aFirst[i]
		headLast += head * bFirst[i]
		tailFirst += tail * aLast[i]
		tailLast += tail * bLast[i]
		aSum[i] = whole
	}
	a.last, b.last = b.last, a.last
	return wholeFirst > 0 && wholeLast > 0 && headFirst > 0 && headLast > 0 && tailFirst > 0 && tailLast > 0
}
