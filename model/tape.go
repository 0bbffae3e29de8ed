package model

// A tape is a program on single numbers, without branches or loops, which runs forward for values and backward for
// derivatives. It keeps each number in a register of its own.
type tape struct {
	registers    []float64 // the value of each constant, and 0 for the rest
	isConstant   []bool    // by register
	loads        []load
	instructions []instruction
	outputs      []int32

	// These are the forms that run, which assemble makes of the instructions and the loads.
	passages []passage
	reads    [][]load // by operand
}

// A load copies an element of an operand to a register.
type load struct{ register, operand, element int32 }

type expression struct {
	*formula
	a, b, c int32
}

type instruction struct {
	expression
	register int32
}

// forward runs the tape. The first half of the scratch space holds the registers.
func (t *tape) forward(f *frame) {
	r := f.scratch
	for k, loads := range t.reads {
		arg := f.args[k]
		for _, l := range loads {
			r[l.register] = arg[l.element]
		}
	}
	t.run(f.value, r)
}

// run computes the outputs from the registers r, in which the constants and the loads are in place.
func (t *tape) run(dst, r []float64) {
	for k := range t.passages {
		p := &t.passages[k]
		if len(p.steps) > 0 {
			multiplyAdd(p.steps, r)
		}
		if p.formula != nil {
			r[p.register] = p.value(r[p.a], r[p.b], r[p.c])
		}
	}
	for i, output := range t.outputs {
		dst[i] = r[output]
	}
}

// multiplyAdd runs a passage's steps. It calls nothing, so its variables stay in the processor's registers.
func multiplyAdd(steps []step, r []float64) {
	var last, beforeLast float64 // the results of the two steps before
	for k := range steps {
		s, a := &steps[k], last
		switch s.back {
		case 0:
			a = r[s.a]
		case 2:
			a = beforeLast
		}
		last, beforeLast = float64(a*(s.scale*r[s.b]))+r[s.c], last
		r[s.register] = last
	}
}

// backward runs the tape in reverse, with the registers' adjoints in the second half of the scratch space.
func (t *tape) backward(f *frame) {
	r, d := f.scratch, f.scratch[len(f.scratch)/2:]
	clear(d)
	t.reverse(d, r, f.adjoint)
	for k, loads := range t.reads {
		if grad := f.grads[k]; grad != nil {
			for _, l := range loads {
				grad[l.element] += d[l.register]
			}
		}
	}
}

// reverse follows run, and adds to d the derivatives of weights · outputs with respect to the loaded registers. The
// entries of d for the computed registers must be zero, and are left so.
func (t *tape) reverse(d, r, weights []float64) {
	for i, output := range t.outputs {
		d[output] += weights[i]
	}
	for k := len(t.passages) - 1; k >= 0; k-- {
		p := &t.passages[k]
		if p.formula != nil {
			weight := d[p.register]
			d[p.register] = 0
			if weight != 0 && p.partials != nil { // as in chainRule
				da, db, dc := p.partials(r[p.a], r[p.b], r[p.c], r[p.register])
				d[p.a] += weight * da
				d[p.b] += weight * db
				d[p.c] += weight * dc
			}
		}
		if len(p.steps) > 0 {
			reverseMultiplyAdd(p.steps, d, r)
		}
	}
}

// reverseMultiplyAdd is reverse for a passage's steps.
func reverseMultiplyAdd(steps []step, d, r []float64) {
	r = r[:len(d)]
	var next, afterNext float64 // what is still to be added to the adjoints of the next two steps
	for k := len(steps) - 1; k >= 0; k-- {
		s := &steps[k]
		weight := d[s.register] + next
		d[s.register], next, afterNext = 0, afterNext, 0
		if weight == 0 { // as in chainRule
			continue
		}
		if s.c != zeroRegister {
			d[s.c] += weight
		}
		factor := s.scale
		if s.b != oneRegister {
			d[s.b] += weight * (factor * r[s.a])
			factor *= r[s.b]
		}
		switch s.back {
		case 0:
			d[s.a] += weight * factor
		case 1:
			next += weight * factor
		default:
			afterNext = weight * factor
		}
	}
}
