package horseshoe

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// roughJoint returns a joint move with arbitrary tuning. It bundles unless every column is a member.
func roughJoint(c *Chain, members int) *jointMove {
	m := newJointMove(c.latent.source, members)
	m.turn.share, m.leapfrogs, m.step.log, m.typicalInformation = 1, 5, -0.7, 0.4
	for j := range m.information {
		m.information[j] = float64(j%3) / 2
	}
	if m.bundles > 0 {
		m.threshold = 1.2
	}
	m.speed = shift{scale: 0.5 * float64(oneIf(c.globals.FreeScale)), slab: 0.3 * float64(oneIf(c.globals.freeSlab()))}
	return m
}

var (
	jointAlone   = onLikelihood(func(c *Chain, g *logit, _ *laplace) error { roughJoint(c, c.shrunk).move(c, g); return nil })
	jointBundled = onLikelihood(func(c *Chain, g *logit, _ *laplace) error { roughJoint(c, 4).move(c, g); return nil })

	// This has a planted mistake: its density leaves out the chance of being a member.
	jointOfAnyMembers = onLikelihood(func(c *Chain, g *logit, _ *laplace) error {
		if m := roughJoint(c, 4); m.open(c, g) {
			m.threshold = 0
			m.attempt(c, g)
		}
		return nil
	})
)

// A wrong force would leave the posterior right, and only slow the move down.
func TestJointForcesAreTheEnergysSlopes(t *testing.T) {
	const h = 1e-5
	base := world{rows: 7, shrunk: 6, normal: 2, held: 1, logScale: 0.5, globals: bothFree}
	for name, w := range map[string]world{
		"binomial":          base.of(Binomial),
		"regularised":       base.of(Binomial).regularised(),
		"negative binomial": base.of(NegativeBinomial).regularised().plus(),
	} {
		rng := newRand()
		w = w.withColumns()
		p, y, globals := w.simulate(rng)
		design, err := NewDesign(w.problem(y))
		require.NoError(t, err)
		c := design.NewChain(rng, globals)
		c.load(p)
		approximate(c, nil)
		g, m := logitOf(c), roughJoint(c, c.shrunk)
		g.setShape(p.Shape)
		m.threshold = 0.8 // for its term in the density
		require.True(t, m.open(c, g))
		c.latent.source.count = 1e9 // so that no score is negligible
		m.place(c, g)

		check := func(coordinate *float64, force float64) {
			energyAt := func(x float64) float64 {
				*coordinate = x
				m.placeScales(c)
				m.placeColumns()
				return m.energy(c, g) - m.try(c, g)
			}
			x := *coordinate
			slope := (energyAt(x+h) - energyAt(x-h)) / (2 * h)
			energyAt(x)
			assert.InDelta(t, -slope, force, 1e-4*(1+math.Abs(slope)), name)
		}
		check(&m.by.scale, m.forces.scale)
		check(&m.by.slab, m.forces.slab)
		for place := range m.members {
			check(&m.standardised[place], m.forces.standardised[place])
			check(&m.logs[place], m.forces.logs[place])
		}
	}
}
