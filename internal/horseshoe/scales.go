package horseshoe

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/slice"
	"github.com/farrier/farrier/internal/vec"
)

// scaleMove updates σ and φ together with every column, each in the
// parameterisation that holds them back least (Papaspiliopoulos, Roberts and
// Sköld 2007 discuss the two).
//
// A column that the data pin down is centred: it keeps βⱼ and sⱼ, so its λⱼ moves
// against T. A column that the prior rules is not: it keeps λⱼ, and βⱼ grows with
// φ. Which is which is an auxiliary variable, drawn afresh each time: centred with
// probability λⱼ² / (λⱼ² + kneeⱼ²). The largest centred columns are integrated out.
type scaleMove struct {
	global, noise, ridge slice.Sampler

	centred    []centredColumn
	integrated []int32   // slots
	strengths  []float64 // by slot: λ²‖x‖²

	fitted, whitened []float64 // v = Xβ over the columns that are not centred, and Wᵀ X_Aᵀ v

	// The misfit when v grows by the fraction g is misfit − 2g·cross + g²·curvature.
	misfit, cross, curvature float64
	held                     int     // centred coefficients that are not integrated out
	heldSquares              float64 // their Σ β²/s²
	logPivots                float64
	factoredAt               float64 // the shift in log σ that the above are for
}

type centredColumn struct {
	column                  int32
	localSquare, kneeSquare float64
	coefficient             float64
}

var (
	maxIntegrated  = 24
	plainStepEvery = 5 // the other steps of φ are over-relaxed
)

func newScaleMove(d *Design) scaleMove {
	return scaleMove{fitted: make([]float64, d.rows), centred: make([]centredColumn, 0, d.shrunk)}
}

func (c *Chain) moveScales() (err error) {
	if !c.globals.FreeNoise && !c.globals.FreeScale {
		return nil
	}
	m := &c.rescale
	c.chooseCentred()
	c.factorScales(0)

	var by shift
	if c.globals.FreeScale {
		along := func(distance float64) float64 { return c.scaleLogDensity(shift{scale: distance}) }
		if c.steps%plainStepEvery == 0 {
			by.scale, err = m.global.Step(c.rng, 0, along)
		} else {
			by.scale, err = m.global.Reflect(c.rng, 0, along)
		}
		if err != nil {
			return &ScaleError{Err: err}
		}
	}
	if c.globals.FreeNoise {
		if by, err = slide(c.rng, &m.noise, by, c.globals.noiseDirection(), c.scaleLogDensity); err != nil {
			return &ScaleError{Noise: true, Err: err}
		}
	}
	c.applyScales(by)
	return nil
}

// chooseCentred draws which columns are centred, and picks those to integrate
// out by what the move leaves alone: the order of their sⱼ.
func (c *Chain) chooseCentred() {
	m := &c.rescale
	m.centred, m.integrated = m.centred[:0], m.integrated[:0]
	for j, local := range c.locals {
		if square := local * local; c.rng.Float64()*(square+c.kneeSquares[j]) < square {
			m.centred = append(m.centred, centredColumn{int32(j), square, c.kneeSquares[j], c.coefficients[j]})
		}
	}

	ratio := c.ratio()
	floats.SubTo(m.fitted, c.response, c.residual)
	for j := c.shrunk; j < c.width; j++ {
		vec.Axpy(m.fitted, -c.coefficients[j], c.column(j))
	}
	for _, held := range m.centred {
		vec.Axpy(m.fitted, -held.coefficient, c.column(int(held.column)))
		if slot := c.slots[held.column]; slot != absent {
			if m.strengths[slot] = held.localSquare * c.squares[held.column]; m.strengths[slot]*ratio*ratio > 1 {
				m.integrated = append(m.integrated, slot)
			}
		}
	}
	if len(m.integrated) > maxIntegrated {
		sortDescending(m.integrated, m.strengths)
		m.integrated = m.integrated[:maxIntegrated]
	}
}

// factorScales integrates out the chosen coefficients. The result holds for any
// shift, except that Normal priors do not scale with σ and need it done again.
func (c *Chain) factorScales(noiseShift float64) {
	m, a := &c.rescale, &c.active
	pivots := newLogProduct()
	pivots.sum = a.open(c.noise * math.Exp(noiseShift))
	for _, slot := range m.integrated {
		pivots.add(a.joinShrunk(a.probe(int(slot))))
	}
	m.logPivots, m.factoredAt = pivots.value(), noiseShift

	m.held, m.heldSquares = len(m.centred)-len(m.integrated), 0
	for _, held := range m.centred {
		if slot := c.slots[held.column]; slot == absent || !a.has(int(slot)) {
			m.heldSquares += held.coefficient * held.coefficient / held.localSquare
		}
	}
	m.heldSquares /= c.ratio() * c.ratio()

	if cap(m.whitened) < a.stride {
		m.whitened = make([]float64, a.stride)
	}
	m.whitened = a.whiten(m.whitened, m.fitted)
	m.misfit = a.misfit(c.residual, a.whitened)
	m.cross = vec.Dot(c.residual, m.fitted) - vec.Dot(a.whitened[:a.width()], m.whitened)
	m.curvature = max(0, vec.Dot(m.fitted, m.fitted)-vec.Dot(m.whitened, m.whitened))
}

func (c *Chain) refactorScales(noiseShift float64) {
	if c.normal > 0 && noiseShift != c.rescale.factoredAt {
		c.factorScales(noiseShift)
	}
}

// scaleLogDensity is the log density of a shift. Each centred column adds the
// density of its log λ, λ/(1 + λ²), times its probability of being centred.
func (c *Chain) scaleLogDensity(by shift) float64 {
	m := &c.rescale
	c.refactorScales(by.noise)
	growth := math.Expm1(by.scale)
	squares := m.misfit + m.heldSquares + growth*(growth*m.curvature-2*m.cross)
	logDensity := -float64(c.freedom+m.held-c.normal)*by.noise - m.logPivots -
		squares*math.Exp(-2*by.noise)/(2*c.noise*c.noise)

	logLocalShift := by.noise - by.scale
	squareGrowth, denominators := math.Exp(2*logLocalShift), newLogProduct()
	for _, held := range m.centred {
		square := held.localSquare * squareGrowth
		denominators.add((1 + square) * (held.kneeSquare + square))
	}
	return logDensity + 3*float64(len(m.centred))*logLocalShift - denominators.value() + c.logPrior(by)
}

func (c *Chain) applyScales(by shift) {
	m, a := &c.rescale, &c.active
	c.refactorScales(by.noise)
	growth, localGrowth := math.Expm1(by.scale), math.Exp(by.noise-by.scale)
	vec.Axpy(c.residual, -growth, m.fitted)
	vec.Axpy(a.whitened[:a.width()], -growth, m.whitened)
	floats.Scale(math.Exp(by.scale), c.coefficients[:c.shrunk])
	for _, held := range m.centred {
		c.coefficients[held.column] = held.coefficient
		c.locals[held.column] *= localGrowth
	}
	c.shiftBy(by)
	a.close()
}

// moveNoise updates σ given everything else, whose likelihood is σ⁻ⁿ exp(−eᵀe / 2σ²).
// With φ held, it follows the ridge along which small coefficients stand in for noise.
func (c *Chain) moveNoise() error {
	if !c.globals.noiseMovesAlone() {
		return nil
	}
	halfSquares := vec.Dot(c.residual, c.residual) / (2 * c.noise * c.noise)
	by, err := slide(c.rng, &c.rescale.ridge, shift{}, noiseOnly, func(by shift) float64 {
		return c.logPrior(by) - float64(c.freedom)*by.noise - halfSquares*math.Exp(-2*by.noise)
	})
	if err != nil {
		return &ScaleError{Noise: true, Err: err}
	}
	c.shiftBy(by)
	return nil
}

// A ScaleError is a failure to sample φ or, if Noise is set, σ.
type ScaleError struct {
	Noise bool
	Err   error
}

func (e *ScaleError) Error() string { return e.Err.Error() }
func (e *ScaleError) Unwrap() error { return e.Err }
