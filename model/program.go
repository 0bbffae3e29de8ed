package model

import "github.com/farrier/farrier/internal/graph"

type steps = graph.Recurrence

// list writes out the tape for kernels to inspect.
func (t *tape) list() graph.Program {
	p := graph.Program{Constants: t.registers, Outputs: t.outputs}
	for _, l := range t.loads {
		p.Loads = append(p.Loads, graph.Load{Register: l.register, Operand: l.operand, Element: l.element})
	}
	for _, in := range t.instructions {
		p.Instructions = append(p.Instructions, graph.Instruction{
			Op: in.op, Value: in.value, Register: in.register, Operands: [3]int32{in.a, in.b, in.c},
		})
	}
	return p
}
