package horseshoe

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// jointTuning is what warm-up chooses for the joint move.
type jointTuning struct {
	turn      turn
	step      stepSize
	leapfrogs int
	threshold float64 // the λ at which a column is as likely as not to be a member

	information        []float64 // S, by shrunk column
	typicalInformation float64
	speed              shift // of log φ and log c, or 0 for one that is held

	// Sums over the starts of the trajectories since the last retuning.
	trajectories float64
	forceSquares shift
}

const (
	jointWorkload = 2 // the move's work, relative to all else, at most

	longestTime   = 8 // of a trajectory, where a z that only its prior moves goes round once in 2π
	mostLeapfrogs = 256

	logSpeed   = 2.5 // of x, relative to z
	blockSpeed = 0.5

	// How far log φ and log c would go in a trajectory if nothing stopped them, at most. More speed only adds to the error.
	scaleReach, slabReach = 3, 1
)

// rowVariance returns the variance that the members' h give a row's predictor, if every column has unit length
// and the given information. It takes the mean over λ ~ C⁺(0, 1), where that of λ²/(λ² + a²) is 1/(1 + a).
func rowVariance(d *Design, s *scales, information float64) float64 {
	widest := 1 / math.Sqrt(information+s.saturation/(s.scale*s.scale)+tiny)
	return float64(d.shrunk) / float64(d.count) * widest * widest * s.scale / (widest + s.scale)
}

// paceAt returns the speed of z, which is 1 over the root of the curvature that limits a step. A row at its wall
// gives ¼ of its variance. A prior gives only 1, but those errors add up: N members shorten the step by N^¼.
func (t *jointTuning) paceAt(d *Design, s *scales) float64 {
	return 1 / math.Sqrt(rowVariance(d, s, t.typicalInformation)/4+math.Sqrt(float64(typicalMembers(d)))/3)
}

func (t *jointTuning) observeForces(forces shift) {
	if squares := (shift{scale: forces.scale * forces.scale, slab: forces.slab * forces.slab}); squares.scale+squares.slab < 1e100 {
		t.trajectories, t.forceSquares = t.trajectories+1, t.forceSquares.along(squares, 1)
	}
}

// retune is given the work of the rest of a step, and the multiple of that to spend.
func (m *jointMove) retune(c *Chain, g *logit, typical *scales, work, workload float64) {
	source := c.latent.source
	m.measureInformation(c, g, typical)
	members := typicalMembers(source)
	if m.bundles > 0 {
		m.threshold = c.locals[largest(c.locals, members, -1)[members-1]]
	}

	// A leapfrog costs two float32 products with the panel, and elementwise work on its rows and columns.
	step, columns := math.Exp(m.step.log), float64(members+m.bundles)
	leapfrog := float64(source.rows)*(0.4*columns+50) + 50*columns + 3000
	leapfrogs := math.Ceil(min(longestTime/(step*m.paceAt(source, typical)), jointWorkload*work/leapfrog, mostLeapfrogs))
	m.leapfrogs, m.turn.share = int(leapfrogs), workload*work/(leapfrogs*leapfrog)

	// The mean square of a force is the mean curvature. One more square, of n, makes for a cautious start.
	speed := func(free bool, squares, reach float64) float64 {
		curvature := 1 + (squares+float64(source.count))/(m.trajectories+1)
		return float64(oneIf(free)) * min(1/math.Sqrt(curvature), reach/(step*leapfrogs))
	}
	m.speed.scale = speed(c.globals.FreeScale, m.forceSquares.scale, scaleReach)
	m.speed.slab = speed(c.globals.freeSlab(), m.forceSquares.slab, slabReach)
	m.trajectories, m.forceSquares = 0, shift{}
}

// measureInformation sets S to a column's curvature, less what the other columns can take over. If they are
// unrelated, the share u that is left solves u = 1/(1 + curvature·rowVariance), as in the Marchenko-Pastur law.
// When u is small, a β that stays put only holds φ back, and a slab bounds its speed as well as S would.
func (m *jointMove) measureInformation(c *Chain, g *logit, typical *scales) {
	source := c.latent.source
	for j := range m.information {
		vec.Mul(m.fit, g.laplace.curvatures, source.column(j))
		m.information[j] = vec.Dot(m.fit, source.column(j))
	}
	curvature, left := vec.Sum(m.information)/float64(c.shrunk), 1.0
	for range 50 {
		left = 1 / (1 + curvature*rowVariance(source, typical, left*curvature))
	}
	if c.globals.Regularised {
		left = max(0, 2*left-1)
	}
	vec.Affine(m.information, m.information, left, 0)
	m.typicalInformation = left * curvature
}
