package horseshoe

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

const (
	trajectoryLength = 1.5 // about a quarter turn, which for a standard normal gives an independent draw
	maxLeapfrogs     = 12
)

// moveHamiltonian updates a block's coefficients given all the scales, by Hamiltonian
// Monte Carlo (Neal 2011) in the coordinates that make their approximate conditional a standard normal.
func (m *laplace) moveHamiltonian(c *Chain, g *logit, b *block) {
	step := math.Exp(m.leapfrog.log)
	leapfrogs := min(int(math.Ceil(trajectoryLength/step)), maxLeapfrogs)
	step *= 0.5 + 0.6*c.rng.Float64()

	b.launch(c)
	start := b.energy() - m.height
	b.findForce(m.score)
	vec.Axpy(b.momentum, step/2, b.position)
	for left := leapfrogs; left > 0; left-- {
		b.drift(step)
		b.predict(m.trial, c.latent.predictor)
		m.try(g)
		b.findForce(m.trialScore)
		vec.Axpy(b.momentum, step*float64(min(left, 2))/2, b.position)
	}
	if m.leapfrog.accepts(c.rng, start-b.energy()+m.trialHeight) {
		m.accept(c)
		b.apply(c, 1)
	}
}

// launch starts a trajectory.
func (b *block) launch(c *Chain) {
	b.factor(c, &c.scales)
	clear(b.changes)
	for slot := range b.columns {
		b.momentum[slot] = c.rng.NormFloat64()
	}
	clear(b.momentum[len(b.columns):])
}

func (b *block) drift(duration float64) {
	b.colour(b.work, b.momentum)
	vec.Axpy(b.changes, duration, b.work)
}

// findForce leaves in b.position the whitened gradient of the log posterior, given the rows' scores.
func (b *block) findForce(score []float64) {
	b.project(b.work, score)
	for slot, change := range b.changes {
		b.work[slot] -= b.precisions[slot] * (b.gaps[slot] + change)
	}
	b.whiten(b.position, b.work)
}

// energy is all of the Hamiltonian but the likelihood.
func (b *block) energy() float64 { return vec.Dot(b.momentum, b.momentum)/2 + b.penalty() }
