package graph

// A Program is what an [OpRecur] computes, as instructions on single numbers. Each number has a register of its own.
type Program struct {
	Constants    []float64 // by register; 0 for one that a load or an instruction fills
	Loads        []Load
	Instructions []Instruction // in order, after the loads
	Outputs      []int32       // the register of each element of the node
}

// A Load copies an element of one of the node's operands to a register.
type Load struct{ Register, Operand, Element int32 }

// An Instruction fills a register with a function of three others. Those that it does not use are register 0, which
// holds the constant 0.
type Instruction struct {
	Op       Op
	Value    func(a, b, c float64) float64
	Register int32
	Operands [3]int32
}

// A Recurrence is the part of a model.Node that lets kernels, and not users, see its [Program].
type Recurrence struct{ list func() Program }

// RecurrenceWith returns the Recurrence of a node whose program the function lists.
func RecurrenceWith(list func() Program) Recurrence { return Recurrence{list} }

func (r Recurrence) program() Program { return r.list() }

// ProgramOf returns the program of a model.Node whose operation is [OpRecur].
func ProgramOf(node interface{ program() Program }) Program { return node.program() }
