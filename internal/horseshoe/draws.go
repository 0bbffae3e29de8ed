package horseshoe

import (
	"math/rand/v2"

	"github.com/farrier/farrier/internal/vec"
)

// batch is the number of columns that a sweep prepares random numbers for at once.
const batch = 256

// draws hands out random numbers that were made many at a time, which is several times cheaper.
type draws struct {
	stream                         vec.Stream
	uniforms, normals, halfCauchys pool
}

type pool struct {
	values [2 * batch]float64
	unused []float64
}

func newDraws(rng *rand.Rand) draws { return draws{stream: vec.NewStream(rng)} }

// The slices returned hold n ≤ batch fresh values, and last until the next call for the same kind.

func (d *draws) uniform(n int) []float64 { return d.take(&d.uniforms, n, (*vec.Stream).Uniforms) }
func (d *draws) normal(n int) []float64  { return d.take(&d.normals, n, (*vec.Stream).Normals) }
func (d *draws) halfCauchy(n int) []float64 {
	return d.take(&d.halfCauchys, n, (*vec.Stream).HalfCauchys)
}

func (d *draws) take(p *pool, n int, fill func(*vec.Stream, []float64)) []float64 {
	if len(p.unused) < n {
		fill(&d.stream, p.values[:])
		p.unused = p.values[:]
	}
	taken := p.unused[:n]
	p.unused = p.unused[n:]
	return taken
}

// A proposal is what a Metropolis step from the prior needs, for a batch of columns.
type proposals struct{ locals, normals, uniforms []float64 }

func (d *draws) proposals(n int) proposals {
	return proposals{d.halfCauchy(n), d.normal(n), d.uniform(n)}
}
