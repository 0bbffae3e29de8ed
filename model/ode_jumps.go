package model

import (
	"math"

	"github.com/farrier/farrier/internal/graph"
)

// This file finds the times at which the slope of an ODE has a jump or a corner. An adaptive solver sees only the
// points that it tries, so it could otherwise step over a short pulse, such as a dose, and report no error.

// A clock is the part of a tape that is piecewise linear in the time, and does not depend on the state.
type clock struct {
	linear   []instruction // those whose values change within a piece
	switches []instruction // those that can end a piece
}

// findClock follows the degree of each register, as a polynomial in the time, within one piece.
func (p *odeProblem) findClock() (c clock) {
	const fixed, linear, other = 0, 1, 2
	degrees := make([]int, len(p.registers))
	degrees[timeRegister] = linear
	for i := range p.outputs {
		degrees[stateRegister+i] = other
	}
	for _, in := range p.instructions {
		a, b := degrees[in.a], degrees[in.b]
		degree := max(a, b, degrees[in.c])
		switch {
		case degree != linear, in.op == graph.OpAdd, in.op == graph.OpSub:
		case in.op == graph.OpMul:
			degree = a + b
		case in.op == graph.OpDiv && b == fixed, in.op == graph.OpWhere && a == fixed:
		case in.op == "Less", in.op == graph.OpFloor:
			c.switches, degree = append(c.switches, in), fixed
		case in.op == "Abs", in.op == "Min", in.op == "Max":
			c.switches = append(c.switches, in)
		default:
			degree = other
		}
		if degree == linear {
			c.linear = append(c.linear, in)
		}
		degrees[in.register] = degree
	}
	return c
}

// UntilJump implements [ode.System]. Each switch is due when its first operand, going on at its present rate, meets
// the second, or zero, or for Floor a whole number.
func (s *odeSystem) UntilJump() float64 {
	r, rates, ticks := s.values, s.rates, s.ticks
	rates[timeRegister] = 1
	for _, in := range s.linear {
		da, db, dc := in.partials(r[in.a], r[in.b], r[in.c], r[in.register])
		rates[in.register] = chainRule(rates[in.a], da) + chainRule(rates[in.b], db) + chainRule(rates[in.c], dc)
		ticks[in.register] = 0
		if rate := rates[in.register]; rate != 0 {
			ticks[in.register] = max(0x1p-52*math.Abs(r[in.register]/rate), ticks[in.a], ticks[in.b], ticks[in.c])
		}
	}
	soonest := math.Inf(1)
	for _, in := range s.switches {
		rate, target := rates[in.a]-rates[in.b], r[in.b]
		if in.op == graph.OpFloor {
			target = r[in.register] + indicator(rate > 0)
		}
		if wait := (target - r[in.a]) / rate; wait >= 0 {
			soonest = min(soonest, max(wait, ticks[in.a], ticks[in.b]))
		}
	}
	return soonest
}
