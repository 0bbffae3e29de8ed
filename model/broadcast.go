package model

import (
	"fmt"
	"slices"
)

// This file broadcasts rows and columns: a matrix of one row stands for every row of a larger one, and a matrix of one
// column for every column. The copies are ordinary selections, so kernels see through them. A vector is never
// broadcast, because against a square matrix it could mean either.

// AsColumn returns a vector as a matrix of one column. In an element-wise operation with a wider matrix, that column
// stands for every column, just as the row [Node.T] of a vector stands for every row.
func (n Node) AsColumn() Node {
	n = n.orMistake()
	if n.rank == 2 {
		return n.refuse("AsColumn: the operand is %s, not a vector", n.describe())
	}
	return n.reshape(matrix(n.size, 1))
}

// stretchesTo reports whether s is a matrix that becomes the grid when its one row or one column is repeated.
func (s shape) stretchesTo(grid shape) bool {
	return s.rank == 2 && grid.rank == 2 &&
		(s.rows() == 1 || s.rows() == grid.rows()) && (s.columns == 1 || s.columns == grid.columns)
}

// stretch repeats n's one row or one column to fill the grid. Any other node is returned as it is.
func (n Node) stretch(grid shape) Node {
	if n.broken || n.shape == grid || !n.stretchesTo(grid) {
		return n
	}
	return n.pick(grid, func(i int) int { return i/grid.columns%n.rows()*n.columns + i%grid.columns%n.columns })
}

// commonGrid returns the shape to which all the matrices among the nodes stretch, or a scalar's if there is none.
func commonGrid(nodes []Node) shape {
	grid := scalar
	for _, n := range nodes {
		switch {
		case n.node == nil || n.broken:
			return scalar
		case n.rank == 2:
			grid = matrix(max(grid.rows(), n.rows()), max(grid.columns, n.columns))
		}
	}
	if slices.ContainsFunc(nodes, func(n Node) bool { return n.rank > 0 && !n.stretchesTo(grid) }) {
		return scalar
	}
	return grid
}

// stretchAll returns the operands of an element-wise operation, with their rows and columns broadcast.
func stretchAll(args []Node) []Node {
	grid := commonGrid(args)
	if grid == scalar {
		return args
	}
	stretched := make([]Node, len(args))
	for k, arg := range args {
		stretched[k] = arg.stretch(grid)
	}
	return stretched
}

// broadcast gives n the shape of those operands that are not scalars.
func (n *node) broadcast() error {
	n.shape = scalar
	for _, arg := range n.args {
		switch {
		case arg.rank == 0:
		case n.rank == 0:
			n.shape = arg.shape
		case n.rank == 1 && arg.rank == 1 && arg.size != n.size:
			return fmt.Errorf("the vectors have lengths %d and %d", n.size, arg.size)
		case arg.rank != n.rank:
			return fmt.Errorf("the operands are %s and %s; make the vector a row with T, or a column with AsColumn",
				n.describe(), arg.describe())
		case arg.shape != n.shape:
			return fmt.Errorf("the operands are %s and %s", n.describe(), arg.describe())
		}
	}
	return nil
}

// stretch broadcasts the rows and columns among the parameters of a family of single numbers to fill the grid.
func (f Family) stretch(grid shape) Family {
	if f.draw != scalar || f.broken() {
		return f
	}
	copies := map[Node]Node{} // a bound may also be a parameter
	stretched := f.mapNodes(func(n Node, rank int) Node {
		if rank > 0 {
			return n
		}
		return cached(copies, n, func() Node { return n.stretch(grid) })
	})
	// A bound that is computed from parameters is a vector, which no longer says whether it was a row or a column.
	short := func(bound Node) bool { return bound.broken || bound.rank > 0 && bound.size != grid.size }
	if !slices.Equal(stretched.params, f.params) && (short(stretched.lower) || short(stretched.upper)) {
		return f.refuse("the bounds of %s cannot come from a broadcast row or column; give it in full, as %s",
			f.kind, grid.describe())
	}
	return stretched
}

// stretchWith broadcasts the rows and columns among a value and the parameters against each other.
func (f Family) stretchWith(x Node) (Family, Node) {
	if f.draw != scalar || f.broken() {
		return f, x
	}
	operands := []Node{x}
	for k, param := range f.params {
		if f.rules[k].shape.rank == 0 {
			operands = append(operands, param)
		}
	}
	grid := commonGrid(operands)
	return f.stretch(grid), x.stretch(grid)
}
