package horseshoe

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// jointMove updates the coefficients, their local scales, φ and c all at once, by
// Hamiltonian Monte Carlo (Neal 2011) on the logit likelihood.
//
// When the classes can be separated, the rows are walls that the predictor may not cross. A move
// of one variable soon meets one and stops, but a trajectory glances off and carries on.
//
// Its coordinates are log φ, log c, the bare block's whitened ones, and for each member column
//
//	x = log(1/λ²)   and   z = β/√h,   h = 1/(1/v + S)
//
// where v is β's prior variance and S the tuned information. So a β that the prior rules
// grows with its scales, and one that the data fix stays where it is.
type jointMove struct {
	jointTuning
	panel

	// The position. The vectors go by the panel's columns, of which only the members move.
	by                 shift
	standardised, logs []float64 // z and x
	ownInformation     []float64 // S

	momenta, forces jointVector
	placed
}

// A jointVector has a value for each coordinate outside the block.
type jointVector struct {
	standardised, logs []float64
	shift
}

// newJointMove is given the typical number of members.
func newJointMove(d *Design, members int) *jointMove {
	m := &jointMove{panel: newPanel(d, members)}
	m.information, m.step.log = make([]float64, d.shrunk), -1
	m.placed = newPlaced(d, m.room)
	for _, vector := range []*[]float64{&m.standardised, &m.logs, &m.ownInformation, &m.momenta.standardised, &m.momenta.logs, &m.forces.standardised, &m.forces.logs} {
		*vector = make([]float64, m.room)
	}
	return m
}

func (m *jointMove) move(c *Chain, g *logit) {
	if m.turn.due() && m.open(c, g) {
		m.observeForces(m.forces.shift)
		m.attempt(c, g)
	}
}

func (m *jointMove) attempt(c *Chain, g *logit) {
	step, start := math.Exp(m.step.log)*(0.7+0.5*c.rng.Float64()), m.energy(c, g)-g.logLikelihood(c.latent.predictor)
	logRatio := math.Inf(-1)
	if m.travel(c, g, step) {
		logRatio = start - m.energy(c, g) + m.try(c, g)
	}
	if m.step.accepts(c.rng, logRatio) {
		m.close(c, g)
	}
}

// open sets the position from the chain and draws the momenta. It reports whether the members fit the panel.
func (m *jointMove) open(c *Chain, g *logit) bool {
	if !m.gather(c, m.threshold) {
		return false
	}
	for place, j := range m.members {
		local, information := c.locals[j], m.information[j]
		m.logs[place], m.ownInformation[place] = -2*math.Log(local), information
		m.standardised[place] = c.coefficients[j] * math.Sqrt(1/c.variance(local)+information)
		normals := c.draws.normal(2)
		m.momenta.standardised[place], m.momenta.logs[place] = normals[0], normals[1]
	}
	for bundle := range m.bundles {
		place := len(m.members) + bundle
		m.logs[place], m.ownInformation[place], m.standardised[place] = -2*math.Log(m.localOf(bundle, m.threshold)), 0, 1
	}
	m.by, m.momenta.shift = shift{}, shift{scale: c.rng.NormFloat64(), slab: c.rng.NormFloat64()}
	g.laplace.bare.launch(c)
	m.anchor(c)
	m.place(c, g)
	return true
}

// travel makes the leapfrog steps, and reports false if they fly off.
//
// Each coordinate has a speed, which multiplies both its velocity and its force. The members'
// follows the pace, and so depends on φ and c. A kick or a drift is still a shear, which keeps volume.
func (m *jointMove) travel(c *Chain, g *logit, step float64) bool {
	m.kick(g, step/2)
	for left := m.leapfrogs; left > 0; left-- {
		if !m.drift(c, g, step) {
			return false
		}
		m.kick(g, step*float64(min(left, 2))/2)
	}
	return true
}

func (m *jointMove) kick(g *logit, duration float64) {
	b, members := g.laplace.bare, len(m.members)
	vec.Axpy(m.momenta.standardised[:members], duration*m.pace, m.forces.standardised[:members])
	vec.Axpy(m.momenta.logs[:members], duration*m.pace*logSpeed, m.forces.logs[:members])
	vec.Axpy(b.momentum, duration*blockSpeed, b.position)
	m.momenta.scale += duration * m.speed.scale * m.forces.scale
	m.momenta.slab += duration * m.speed.slab * m.forces.slab
}

// drift turns φ and c back if they would leave their priors' support.
func (m *jointMove) drift(c *Chain, g *logit, duration float64) bool {
	from, before := m.by, m.pace
	m.by.scale += duration * m.speed.scale * m.momenta.scale
	m.by.slab += duration * m.speed.slab * m.momenta.slab
	if m.by.absurd() {
		return false
	}
	if m.placeScales(c); !finite(m.priorForces.scale + m.priorForces.slab) {
		m.by, m.momenta.scale, m.momenta.slab = from, -m.momenta.scale, -m.momenta.slab
		m.placeScales(c)
	}
	members, paced := len(m.members), duration*(before+m.pace)/2
	vec.Axpy(m.standardised[:members], paced, m.momenta.standardised[:members])
	vec.Axpy(m.logs[:members], paced*logSpeed, m.momenta.logs[:members])
	g.laplace.bare.drift(duration * blockSpeed)
	m.place(c, g)
	return true
}

// close gives the chain the position.
func (m *jointMove) close(c *Chain, g *logit) {
	g.laplace.accept(c)
	g.laplace.bare.apply(c, 1)
	for _, o := range m.outside {
		c.coefficients[o.column] = o.portion * m.coefficients[o.place]
	}
	for place, j := range m.members {
		c.locals[j], c.coefficients[j] = 1/math.Sqrt(m.inverses[place]), m.coefficients[place]
	}
	c.shiftBy(m.by)
}
