package field

import "slices"

// swaps is the number of exchanges that a step proposes. Each costs a factorisation.
const swaps = 4

// A swapMove exchanges two nearby local scales at a fixed u, which shifts a jump or a bend along its series. Drawing
// the scales one at a time does that only by way of a state with two jumps, which the prior makes rare.
//
// The first scale is chosen in proportion to its size, and the second at a symmetric distance from it. An exchange
// changes neither the pair's sum nor the total, so the proposal is symmetric.
type swapMove struct {
	*stepper
	scales, cumulative []float64
}

func newSwapMove(s *stepper) swapMove {
	return swapMove{s, make([]float64, len(s.local.scales)), make([]float64, len(s.local.scales))}
}

func (m *swapMove) step() {
	for _, l := range m.locals {
		scales := m.scales[:len(l.rows)]
		copy(scales, m.state.Values(l.variable))
		for range swaps {
			i, j := m.choose(scales)
			if j < 0 || j >= len(scales) {
				continue
			}
			scales[i], scales[j] = scales[j], scales[i]
			m.state.Set(l.variable, scales...)
			logDensity := m.tryState()
			if passed, _ := m.accept(logDensity - m.logDensity); passed {
				m.keepState(logDensity)
			} else {
				scales[i], scales[j] = scales[j], scales[i]
			}
		}
		m.state.Set(l.variable, scales...)
	}
}

func (m *swapMove) choose(scales []float64) (i, j int) {
	total := 0.0
	for k, scale := range scales {
		total += scale
		m.cumulative[k] = total
	}
	i, _ = slices.BinarySearch(m.cumulative[:len(scales)], total*m.rng.Float64())
	distance := 1 + int(m.rng.ExpFloat64()*1.5)
	return i, i + distance*(2*m.rng.IntN(2)-1)
}
