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
	steps []step
	reads [][]load // by operand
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
	for steps := t.steps; len(steps) > 0; {
		if s := &steps[0]; s.formula != nil {
			r[s.register] = s.value(r[s.a], r[s.b], r[s.c])
			steps = steps[1:]
		} else {
			multiplyAdd(steps[:s.stretch], r)
			steps = steps[s.stretch:]
		}
	}
	for i, output := range t.outputs {
		dst[i] = r[output]
	}
}

// multiplyAdd runs a stretch of steps that have no formula. It calls nothing, so its variables stay in the processor's
// registers.
func multiplyAdd(steps []step, r []float64) {
	x := 0.0
	for k := range steps {
		s := &steps[k]
		if !s.chained {
			x = r[s.a]
		}
		x = float64(x*(s.scale*r[s.b])) + r[s.c]
		r[s.register] = x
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
	for end := len(t.steps); end > 0; {
		s := &t.steps[end-1]
		if s.formula == nil {
			reverseMultiplyAdd(t.steps[end-int(s.stretch):end], d, r)
			end -= int(s.stretch)
			continue
		}
		end--
		weight := d[s.register]
		d[s.register] = 0
		if weight != 0 && s.partials != nil { // as in chainRule
			da, db, dc := s.partials(r[s.a], r[s.b], r[s.c], r[s.register])
			d[s.a] += weight * da
			d[s.b] += weight * db
			d[s.c] += weight * dc
		}
	}
}

// reverseMultiplyAdd is reverse for a stretch of steps that have no formula.
func reverseMultiplyAdd(steps []step, d, r []float64) {
	r = r[:len(d)]
	carried := 0.0 // what a chained step adds to the adjoint of the one before it
	for k := len(steps) - 1; k >= 0; k-- {
		s := &steps[k]
		weight := d[s.register] + carried
		d[s.register], carried = 0, 0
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
		if s.chained {
			carried = weight * factor
		} else {
			d[s.a] += weight * factor
		}
	}
}
