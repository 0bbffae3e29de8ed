package model

import "github.com/farrier/farrier/internal/graph"

// A tape is a program on single numbers, without branches or loops, which runs forward for values and backward for
// derivatives. It keeps each number in a register of its own.
type tape struct {
	registers    []float64 // the value of each constant, and 0 for the rest
	isConstant   []bool    // by register
	loads        []load
	instructions []instruction
	outputs      []int32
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

var addition, subtraction, multiplication = formulas[graph.OpAdd], formulas[graph.OpSub], formulas[graph.OpMul]

// forward runs the tape. The first half of the scratch space holds the registers.
func (t *tape) forward(f *frame) {
	r := f.scratch
	for _, l := range t.loads {
		r[l.register] = f.args[l.operand][l.element]
	}
	t.run(f.value, r)
}

// run computes the outputs from the registers r, in which the constants and the loads are in place.
func (t *tape) run(dst, r []float64) {
	for k := range t.instructions {
		switch in := &t.instructions[k]; in.formula {
		case addition:
			r[in.register] = r[in.a] + r[in.b]
		case subtraction:
			r[in.register] = r[in.a] - r[in.b]
		case multiplication:
			r[in.register] = r[in.a] * r[in.b]
		default:
			r[in.register] = in.value(r[in.a], r[in.b], r[in.c])
		}
	}
	for i, output := range t.outputs {
		dst[i] = r[output]
	}
}

// backward runs the tape in reverse, with the registers' adjoints in the second half of the scratch space.
func (t *tape) backward(f *frame) {
	r, d := f.scratch, f.scratch[len(f.scratch)/2:]
	clear(d)
	t.reverse(d, r, f.adjoint)
	for _, l := range t.loads {
		addAt(f.grads[l.operand], int(l.element), d[l.register])
	}
}

// reverse follows run, and adds to d the derivatives of weights · outputs with respect to the loaded registers. The
// entries of d for the computed registers must be zero, and are left so.
func (t *tape) reverse(d, r, weights []float64) {
	for i, output := range t.outputs {
		d[output] += weights[i]
	}
	for k := len(t.instructions) - 1; k >= 0; k-- {
		in := &t.instructions[k]
		weight := d[in.register]
		d[in.register] = 0
		switch {
		case weight == 0: // as in chainRule
		case in.formula == addition:
			d[in.a] += weight
			d[in.b] += weight
		case in.formula == subtraction:
			d[in.a] += weight
			d[in.b] -= weight
		case in.formula == multiplication:
			d[in.a] += weight * r[in.b]
			d[in.b] += weight * r[in.a]
		case in.partials != nil:
			da, db, dc := in.partials(r[in.a], r[in.b], r[in.c], r[in.register])
			d[in.a] += weight * da
			d[in.b] += weight * db
			d[in.c] += weight * dc
		}
	}
}
