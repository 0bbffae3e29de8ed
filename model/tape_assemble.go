package model

import "github.com/farrier/farrier/internal/graph"

// A passage is a part of a tape as it runs: some steps, and then one instruction of another kind. That instruction
// has no formula if the tape ends before it.
type passage struct {
	steps []step
	instruction
}

// A step sets a register to scale × a × b + c. That stands for a sum, a difference or a product, or for a product
// together with the sum or difference that uses it.
type step struct {
	scale             float64
	register, a, b, c int32
	back              int32 // 1 or 2 if a is the result of the step so far before in the passage, and otherwise 0
}

// assemble makes a finished tape ready to run. A product that is only added to something is fused with that sum, and
// its register is never set, unless it is among the watched instructions.
func (t *tape) assemble(watched []instruction) {
	for _, l := range t.loads {
		for int(l.operand) >= len(t.reads) {
			t.reads = append(t.reads, nil)
		}
		t.reads[l.operand] = append(t.reads[l.operand], l)
	}

	products := t.fusedProducts(watched)
	var steps []step
	for _, in := range t.instructions {
		switch {
		case products[in.register] != nil:
		case in.op == graph.OpMul:
			steps = t.addStep(steps, step{scale: 1, register: in.register, a: in.a, b: in.b, c: zeroRegister})
		case in.op == graph.OpAdd, in.op == graph.OpSub:
			s := step{scale: 1, register: in.register, a: in.b, b: oneRegister, c: in.a}
			if in.op == graph.OpSub {
				s.scale = -1
			} else if products[s.c] != nil {
				s.a, s.c = s.c, s.a
			}
			if product := products[s.a]; product != nil {
				s.a, s.b = product.a, product.b
			}
			steps = t.addStep(steps, s)
		default:
			t.passages, steps = append(t.passages, passage{steps, in}), steps[len(steps):]
		}
	}
	if len(steps) > 0 {
		t.passages = append(t.passages, passage{steps: steps})
	}
}

// fusedProducts returns, by register, the products that are computed by the step of their one user. A sum takes at most
// one, and a difference can take only what it subtracts.
func (t *tape) fusedProducts(watched []instruction) []*instruction {
	uses, products := make([]int, len(t.registers)), make([]*instruction, len(t.registers))
	for k, in := range t.instructions {
		uses[in.a]++
		uses[in.b]++
		uses[in.c]++
		if in.op == graph.OpMul {
			products[in.register] = &t.instructions[k]
		}
	}
	for _, output := range t.outputs {
		uses[output]++
	}
	for _, in := range watched {
		uses[in.register]++
	}
	fused := make([]*instruction, len(t.registers))
	canFuse := func(r int32) bool { return products[r] != nil && uses[r] == 1 }
	for _, in := range t.instructions {
		switch {
		case (in.op == graph.OpAdd || in.op == graph.OpSub) && canFuse(in.b):
			fused[in.b] = products[in.b]
		case in.op == graph.OpAdd && canFuse(in.a):
			fused[in.a] = products[in.a]
		}
	}
	return fused
}

// addStep appends s to a passage's steps. A constant factor goes into the scale. Of two unknown factors the later comes
// first, where it may not have to be read from memory.
func (t *tape) addStep(steps []step, s step) []step {
	if !t.isConstant[s.b] && (t.isConstant[s.a] || s.a < s.b) {
		s.a, s.b = s.b, s.a
	}
	if t.isConstant[s.b] {
		s.scale, s.b = s.scale*t.registers[s.b], oneRegister
	}
	for back := 1; back <= min(2, len(steps)); back++ {
		if s.a == steps[len(steps)-back].register {
			s.back = int32(back)
		}
	}
	return append(steps, s)
}
