package horseshoe

import (
	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/vec"
)

// moveNoise updates σ given everything else. With φ held, it follows the ridge
// along which small coefficients stand in for noise. The proposal σ² = eᵀe / χ²ₙ
// is the exact conditional under a prior flat in log σ, so only the prior is left to test.
func (c *Chain) moveNoise() {
	if !c.globals.noiseMovesAlone() {
		return
	}
	precision := dist.Gamma{Shape: float64(c.freedom) / 2, Rate: vec.Dot(c.residual, c.residual) / (2 * c.noise * c.noise)}
	by := shift{noise: -precision.LogRand(c.rng) / 2}
	if accepted(c.logPrior(by)-c.logPrior(shift{}), c.rng.Float64()) {
		c.shiftBy(by)
	}
}
