package nuts

import "math"

const (
	minStepSize = 1e-200
	maxStepSize = 1e200
	maxStalls   = 20
)

// searchStepSize doubles or halves the step size until one leapfrog step is
// accepted about half the time (Hoffman and Gelman 2014, algorithm 4).
func (s *Sampler) searchStepSize() {
	s.startTrajectory()
	start, trial := &s.tree.ends[0], &s.tree.ends[1]
	accepted := func(step float64) bool {
		trial.set(start)
		trial.leapfrog(step)
		return trial.energy-s.tree.startEnergy < math.Ln2
	}
	if accepted(s.stepSize) {
		for s.stepSize <= maxStepSize && accepted(2*s.stepSize) {
			s.stepSize *= 2
		}
		return
	}
	s.stepSize /= 2
	for s.stepSize >= minStepSize && !accepted(s.stepSize) {
		s.stepSize /= 2
	}
}

// checkStepSize reports a step size that has run away, or is so small that steps round to nothing.
func (s *Sampler) checkStepSize() error {
	switch {
	case s.stepSize > maxStepSize:
		return ErrImproper
	case s.stepSize >= minStepSize && s.stalls < maxStalls:
		return nil
	}
	return ErrStepSize
}

const (
	largeError   = 20   // an energy error above this is large
	caution      = 0.6  // the factor by which each large error cuts the rejection rate aimed at
	minRejection = 0.02 // the lowest that large errors can make that aim
)

// A tuner steers the step size toward a mean acceptance by stochastic
// approximation (Robbins and Monro 1951) on its logarithm. Its methods return the
// factor to multiply the step size by.
//
// The mean acceptance says little about rare regions of high curvature, which
// cause divergences, and a warm-up is too short to count the divergences
// themselves. But large energy errors are far more common than divergences
// on such targets, and absent on nearly normal ones, so each raises the acceptance aimed at.
type tuner struct {
	rejection   float64 // one minus the acceptance that the caller asked for
	largeErrors int     // energy errors above largeError
	refined     int     // steps under the final metric
}

// aim returns the mean rejection to steer toward. The first large error is forgiven.
func (t *tuner) aim() float64 {
	cautious := t.rejection * math.Pow(caution, float64(max(0, t.largeErrors-1)))
	return max(cautious, min(t.rejection, minRejection))
}

// track has a fixed gain, to follow a metric that is changing.
func (t *tuner) track(accept float64) float64 { return t.correction(accept, 0.2) }

// refine has a falling gain, to converge under a fixed metric.
func (t *tuner) refine(accept, energyError float64) float64 {
	before := t.aim()
	if energyError > largeError {
		t.largeErrors++
	}
	t.refined++
	// Rejection grows about as the square of the step size.
	return math.Sqrt(t.aim()/before) * t.correction(accept, 1/(float64(t.refined)+5))
}

// correction at most halves the step size, since one rejection can be many times a small aim.
func (t *tuner) correction(accept, gain float64) float64 {
	return math.Exp(max(-math.Ln2, gain/2*(1-(1-accept)/t.aim())))
}
