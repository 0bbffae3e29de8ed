package model

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/farrier/farrier/internal/graph"
)

// A Builder collects a model's declarations. The zero value is ready to use.
//
// A name is a letter followed by letters, digits and underscores. Results call
// the elements of a vector "name.1", "name.2" and so on, as Stan CSV files do.
type Builder struct {
	variables    []Node
	declarations []declaration
}

// A declaration is a variable, an observation, a term or a derived quantity.
type declaration struct {
	name       string
	source     sourceLine // where the user's code made it
	value      Node
	family     *Family // nil for a derived quantity
	role       Role
	count      int  // see Factor.Count; 0 for the number of draws
	predictive bool // left out of the density; see Graph.WithoutPredictive
}

// Var declares an unknown scalar with its prior.
func (b *Builder) Var(name string, prior Family) Node { return b.variable(name, scalar, prior) }

// Vec declares a vector of n unknowns with their prior.
func (b *Builder) Vec(name string, n int, prior Family) Node {
	return b.variable(name, vector(n), prior)
}

// Mat declares a matrix of unknowns with their prior.
func (b *Builder) Mat(name string, rows, columns int, prior Family) Node {
	if rows < 1 || columns < 1 {
		const format = "%s is %d × %d; a matrix needs at least 1 row and 1 column"
		return b.refuse(name, prior.params, format, name, rows, columns)
	}
	return b.variable(name, matrix(rows, columns), prior)
}

func (b *Builder) variable(name string, s shape, prior Family) Node {
	if prior.expand != nil && s.size > 0 {
		prior = prior.expand(b, name, s)
	}
	prior = prior.stretch(s)
	v := b.leaf(name, s)
	v.domain, v.continuous = prior.domain, prior.domain != Integers
	if s.size < 1 {
		v.broken, v.mistake = true, callerLine().errorf("%s has length %d; a vector needs at least 1", name, s.size)
	}
	b.declare(declaration{name: name, value: v, family: &prior, role: Prior})
	return v
}

// leaf returns a new variable that is not yet declared.
func (b *Builder) leaf(name string, s shape) Node {
	v := Node{&node{op: graph.OpVariable, shape: s, serial: serials.Add(1), continuous: true}}
	v.name, v.ordinal, v.variables = name, len(b.variables), []Node{v}
	b.variables = append(b.variables, v)
	return v
}

// has reports whether v is one of the builder's variables.
func (b *Builder) has(v Node) bool {
	return v.node != nil && v.ordinal < len(b.variables) && b.variables[v.ordinal] == v
}

// Derive names a function of the variables so that results report it, and returns it.
func (b *Builder) Derive(name string, value Node) Node {
	value = value.orMistake()
	b.declare(declaration{name: name, value: value})
	return value
}

func (b *Builder) declare(d declaration) {
	d.source = callerLine()
	b.declarations = append(b.declarations, d)
}

// refuse declares a mistake. It keeps some nodes, so that Build reports their mistakes too.
func (b *Builder) refuse(name string, nodes []Node, format string, a ...any) Node {
	value := mistaken(nodes, format, a...)
	b.declare(declaration{name: name, value: value})
	return value
}

// A sourceLine is the place in the user's code that a mistake is reported at.
type sourceLine struct {
	file string
	line int
}

// callerLine returns the innermost call from outside this package's own source.
func callerLine() sourceLine {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	here, _ := frames.Next()
	for {
		frame, more := frames.Next()
		if !more || path.Dir(frame.File) != path.Dir(here.File) || strings.HasSuffix(frame.File, "_test.go") {
			return sourceLine{frame.File, frame.Line}
		}
	}
}

func (s sourceLine) errorf(format string, a ...any) error {
	return fmt.Errorf("%s:%d: %s", path.Base(s.file), s.line, fmt.Sprintf(format, a...))
}
