package horseshoe

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// plainSweep holds a batch of proposals from the prior.
type plainSweep struct {
	locals, normals, uniforms [batch]float64
}

const batch = 256

// A column is faint when its prior scale is small beside the noise and the data
// show little sign of it. The prior is then so near its conditional that a
// Metropolis proposal from the prior is almost always accepted.
var (
	faintScale = 0.3 // T‖x‖
	faintScore = 2.5 // |Q| / (σ‖x‖)
)

// sweepPlain updates (λⱼ, βⱼ) for the columns outside the focus, with all other
// coefficients held. It reads each column once: a column's change to the
// residual is applied in the pass that projects the next.
//
// The choice between a Gibbs and a Metropolis step rests on Q, which does not
// depend on the pair being updated, so it does not disturb the posterior.
func (c *Chain) sweepPlain() {
	ratio, halfPrecision := c.ratio(), 0.5/(c.noise*c.noise)
	maxSquare, maxScore := faintScale*faintScale/(ratio*ratio), faintScore*faintScore*c.noise*c.noise
	proposals := &c.plain
	previous, change := c.response, 0.0
	for start := 0; start < len(c.outside); start += batch {
		columns := c.outside[start:min(start+batch, len(c.outside))]
		for k := range columns {
			proposals.locals[k], proposals.normals[k], proposals.uniforms[k] = halfCauchy(c.rng), c.rng.NormFloat64(), c.rng.Float64()
		}
		for k, j := range columns {
			column, square, old := c.column(int(j)), c.squares[j], c.coefficients[j]
			score := vec.AxpyDot(c.residual, -change, previous, column) + square*old
			previous = column

			local := proposals.locals[k]
			coefficient := c.scale * local * proposals.normals[k]
			if square < maxSquare && score*score <= maxScore*square {
				logRatio := (coefficient - old) * (2*score - square*(coefficient+old)) * halfPrecision
				if u := proposals.uniforms[k]; u > 1+logRatio && u > math.Exp(logRatio) {
					change = 0
					continue
				}
			} else {
				e := evidence{square, score}
				local = e.drawLocal(c.rng, c.noise, ratio)
				coefficient = e.drawCoefficient(c.rng, c.noise, ratio*local)
			}
			c.locals[j], c.coefficients[j], change = local, coefficient, coefficient-old
		}
	}
	vec.Axpy(c.residual, -change, previous)
}
