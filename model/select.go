package model

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/vec"
)

// The operations in this file rearrange elements. Positions count from 0.

// At returns element i of a vector, or row i of a matrix.
func (n Node) At(i int) Node {
	n = n.orMistake()
	return n.selectRows([]int{i}, n.row())
}

// Index returns the elements of a vector, or the rows of a matrix, at the
// positions. They may repeat, so effect.Index(group) gives each row its group's effect.
func (n Node) Index(positions []int) Node {
	n = n.orMistake()
	if len(positions) == 0 {
		return n.refuse("Index: there are no positions")
	}
	return n.selectRows(positions, n.withRows(len(positions)))
}

func (n Node) selectRows(rows []int, result shape) Node {
	for _, i := range rows {
		if i < 0 || i >= n.rows() {
			return n.refuse("Index: position %d is outside 0 to %d; positions count from 0", i, n.rows()-1)
		}
	}
	return n.pick(result, func(i int) int { return rows[i/n.columns]*n.columns + i%n.columns })
}

// Slice returns the elements of a vector, or the rows of a matrix, in [from, to).
func (n Node) Slice(from, to int) Node {
	n = n.orMistake()
	if from < 0 || from >= to || to > n.rows() {
		return n.refuse("Index: [%d, %d) is not a part of %s", from, to, n.describe())
	}
	return n.pick(n.withRows(to-from), func(i int) int { return from*n.columns + i })
}

// Column returns column j of a matrix, as a vector.
func (n Node) Column(j int) Node {
	n = n.orMistake()
	if j < 0 || j >= n.columns {
		return n.refuse("Index: %s has no column %d", n.describe(), j)
	}
	return n.pick(vector(n.rows()), func(i int) int { return i*n.columns + j })
}

// Diagonal returns the diagonal of a square matrix, as a vector.
func (n Node) Diagonal() Node {
	n = n.orMistake()
	if !n.square() {
		return n.refuse("Index: %s has no diagonal", n.describe())
	}
	return n.pick(vector(n.columns), func(i int) int { return i * (n.columns + 1) })
}

// T returns the transpose of a matrix. A vector becomes a matrix of one row.
func (n Node) T() Node {
	rows, columns := n.Dims()
	return n.pick(matrix(columns, rows), func(i int) int { return i%rows*columns + i/rows })
}

// Repeat returns a vector with copies of a scalar, or a matrix whose rows are copies of a vector.
func (n Node) Repeat(copies int) Node {
	n = n.orMistake()
	if n.rank == 2 || copies < 1 {
		return n.refuse("Index: %s cannot be repeated %d times", n.describe(), copies)
	}
	return n.pick(n.stacked(copies), func(i int) int { return i % n.size })
}

// Flatten returns n's elements as a vector, row by row.
func (n Node) Flatten() Node { return n.reshape(vector(n.Len())) }

// flat is Flatten, but leaves a scalar as it is. It lets a family's parameters,
// of which some may be matrices and some vectors, meet in one operation.
func (n Node) flat() Node {
	if n.rank == 0 {
		return n
	}
	return n.Flatten()
}

// like gives a parameter the shape of its family's value, unless it is a scalar.
func (n Node) like(value Node) Node {
	if n.rank == 0 {
		return n
	}
	return n.reshape(value.shape)
}

// Reshape returns a matrix filled, row by row, with n's elements.
func (n Node) Reshape(rows, columns int) Node {
	if rows < 1 || columns < 1 {
		return n.orMistake().refuse("Reshape: a matrix cannot be %d × %d", rows, columns)
	}
	return n.reshape(matrix(rows, columns))
}

func (n Node) reshape(to shape) Node {
	n = n.orMistake()
	switch {
	case n.shape == to:
		return n
	case n.size != to.size:
		return n.refuse("Index: %s cannot become %s", n.describe(), to.describe())
	}
	return n.pick(to, func(i int) int { return i })
}

// pick returns the node of the given shape whose element i is element source(i) of n.
func (n Node) pick(result shape, source func(i int) int) Node {
	return operation(graph.OpIndex, []Node{n}, func(selected *node) error {
		positions := make([]int, result.size)
		for i := range positions {
			positions[i] = source(i)
		}
		selected.shape, selected.positions = result, positions
		selected.element = func(f *frame, i int) float64 { return f.args[0][positions[i]] }
		selected.forward = func(f *frame) {
			dst, from := f.value, f.args[0]
			for i, position := range positions {
				dst[i] = from[position]
			}
		}
		selected.backward = func(f *frame) {
			grad, adjoint := f.grads[0], f.adjoint
			for i, position := range positions {
				grad[position] += adjoint[i]
			}
		}
		selected.vectoriseRuns()
		return nil
	})
}

// Lookup is [Node.Index], or [Node.At], for positions that are themselves unknown.
// They are rounded down. A position outside n gives NaN, which samplers reject.
func (n Node) Lookup(positions Node) Node {
	n, positions = n.orMistake(), positions.orMistake()
	for _, position := range positions.values {
		if !isPosition(position, n.rows()) {
			return n.refuse("Lookup: position %v is outside 0 to %d", position, n.rows()-1)
		}
	}
	if n.rank == 2 && !n.broken && !positions.broken {
		// Each position becomes those of its row's elements.
		result, columns := n.row(), make([]int, n.columns)
		if positions.rank > 0 {
			result = n.withRows(positions.size)
		}
		for j := range columns {
			columns[j] = j
		}
		starts := positions.Floor().Times(float64(n.columns)).pick(result, func(i int) int { return i / n.columns })
		positions = starts.Add(Const(columns).pick(result, func(i int) int { return i % n.columns }))
	}
	return operation(graph.OpLookup, []Node{n, positions}, func(selected *node) error {
		selected.shape, selected.continuous = positions.shape, n.continuous
		selected.nonsmooth = union(selected.nonsmooth, positions.variables)
		selected.forward = selected.eachElement
		selected.element = func(f *frame, i int) float64 {
			if position := f.args[1][i]; isPosition(position, n.size) {
				return f.args[0][int(position)]
			}
			return math.NaN()
		}
		selected.backward = func(f *frame) {
			for i, position := range f.args[1] {
				if isPosition(position, len(f.grads[0])) {
					f.grads[0][int(position)] += f.adjoint[i]
				}
			}
		}
		return nil
	})
}

// isPosition reports whether x, rounded down, is a position among size elements.
func isPosition(x float64, size int) bool { return x >= 0 && x < float64(size) }

// Concat returns the vector of all the parts' elements, in order.
func Concat(parts ...Node) Node { return concat(parts, false) }

// Stack returns the matrix whose rows are the given vectors. Scalars give a vector.
func Stack(rows ...Node) Node { return concat(rows, true) }

func concat(parts []Node, stack bool) Node {
	return operation(graph.OpConcat, parts, func(n *node) error {
		if len(parts) == 0 {
			return errors.New("there are no parts")
		}
		size := 0
		for k, part := range parts {
			if stack && part.shape != parts[0].shape {
				return fmt.Errorf("row 0 is %s, and row %d is %s", parts[0].describe(), k, part.describe())
			}
			n.positions = append(n.positions, size)
			size += part.size
		}
		n.shape = vector(size)
		if stack {
			n.shape = parts[0].stacked(len(parts))
		}
		n.element = func(f *frame, i int) float64 {
			part, position := n.locate(i)
			return f.args[part][position]
		}
		n.forward = func(f *frame) {
			for k, part := range f.args {
				copy(f.value[n.positions[k]:], part)
			}
		}
		n.backward = func(f *frame) {
			for k, grad := range f.grads {
				vec.Add(grad, grad, f.adjoint[n.positions[k]:][:len(grad)])
			}
		}
		return nil
	})
}

// locate returns the part of a concatenation that holds element i, and its position there.
func (n *node) locate(i int) (part, position int) {
	part = sort.SearchInts(n.positions, i+1) - 1
	return part, i - n.positions[part]
}
