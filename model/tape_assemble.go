package model

import "github.com/farrier/farrier/internal/graph"

// A step is an instruction as it runs. If it has no formula it computes scale × a × b + c, which stands for a sum, a
// difference or a product, or for a product together with the sum or difference that uses it.
type step struct {
	instruction
	scale   float64
	stretch int32 // in the first and the last of consecutive steps that have no formula: how many there are
	chained bool  // a is the result of the step before, which has no formula either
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

	products := t.singleUseProducts(watched)
	steps, fused := make([]step, len(t.instructions)), make([]bool, len(t.registers))
	for k, in := range t.instructions {
		steps[k].instruction = in
		switch in.op {
		case graph.OpMul:
			steps[k] = t.multiplyAddStep(in.register, 1, in.a, in.b, zeroRegister)
		case graph.OpAdd, graph.OpSub:
			sign, term, rest := 1.0, in.b, in.a
			if in.op == graph.OpSub {
				sign = -1
			} else if products[rest] != nil && products[term] == nil {
				term, rest = rest, term
			}
			a, b := term, int32(oneRegister)
			if product := products[term]; product != nil {
				a, b, fused[term] = product.a, product.b, true
			}
			steps[k] = t.multiplyAddStep(in.register, sign, a, b, rest)
		}
	}
	t.steps = steps[:0]
	for _, s := range steps {
		if !fused[s.register] {
			t.steps = append(t.steps, s)
		}
	}
	markStretches(t.steps)
}

// singleUseProducts returns, by register, the products that one instruction reads and nothing else does.
func (t *tape) singleUseProducts(watched []instruction) []*instruction {
	uses := make([]int, len(t.registers))
	for _, in := range t.instructions {
		uses[in.a]++
		uses[in.b]++
		uses[in.c]++
	}
	for _, output := range t.outputs {
		uses[output]++
	}
	for _, in := range watched {
		uses[in.register]++
	}
	products := make([]*instruction, len(t.registers))
	for k, in := range t.instructions {
		if in.op == graph.OpMul && uses[in.register] == 1 {
			products[in.register] = &t.instructions[k]
		}
	}
	return products
}

// multiplyAddStep returns the step for sign × a × b + c. A constant factor goes into the scale, and of two unknown
// factors the later comes first, where it can be chained.
func (t *tape) multiplyAddStep(register int32, sign float64, a, b, c int32) step {
	if !t.isConstant[b] && (t.isConstant[a] || a < b) {
		a, b = b, a
	}
	if t.isConstant[b] {
		sign, b = sign*t.registers[b], oneRegister
	}
	return step{instruction: instruction{expression{nil, a, b, c}, register}, scale: sign}
}

// markStretches finds the consecutive steps that have no formula, and chains them where it can.
func markStretches(steps []step) {
	first := 0
	for k := range steps {
		s := &steps[k]
		if s.formula != nil {
			first = k + 1
			continue
		}
		s.chained = k > first && s.a == steps[k-1].register
		s.stretch = int32(k + 1 - first)
		steps[first].stretch = s.stretch
	}
}
