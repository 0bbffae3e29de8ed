package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/ode"
)

// ODE returns the solution, at the given times, of the ordinary differential equation y′ = slope(t, y), where y equals
// initial at the time start. The times must be in order, and none before start. A scalar y gives a vector, and a vector
// gives a matrix with a row for each time. It is [ODESolver.Solve] with the default settings.
//
// slope is called once, while the model is built, with nodes that stand for the time and the state. It may use any
// other nodes as parameters, and the gradient follows from its operations. What depends on t or y must not pass through
// [Map], [Call], [Recur], [Family.LogDensity], an unknown [Node.Lookup], [Node.Cholesky] or [Node.SolveLower].
//
// The solver stops at each jump or corner that Less, Greater, Floor, Abs, Min or Max makes in a piecewise linear
// function of t, so it cannot step over a pulse such as t.Less(end). Put any other sudden change among the times.
//
// Where the solver fails, the rows that it did not reach are NaN. Samplers reject such a point, and the run warns.
func ODE(initial Node, start float64, times []float64, slope func(t, y Node) Node) Node {
	return ODESolver{}.Solve(initial, start, times, slope)
}

// An ODESolver holds the settings for an [ODE]. The zero value has the defaults.
type ODESolver struct {
	// Stiff chooses an implicit Runge–Kutta method of order 4, in place of the explicit Dormand–Prince method of order
	// 5. Its steps cost several times as much, but need not be as short as the system's fastest time scale.
	Stiff bool

	// RelTol and AbsTol bound the estimated error of each step, in each element of y, by RelTol × |y| + AbsTol.
	// RelTol is 1e-6 by default. AbsTol is by default RelTol / 10,000, and if the largest element of the initial state
	// is smaller than 1 and not zero, it is scaled down by that.
	RelTol, AbsTol float64

	// MaxSteps is the number of steps after which the solver gives up, not counting one for each of the times.
	// The default is 20,000.
	MaxSteps int
}

// Solve is [ODE] with the solver's settings.
func (s ODESolver) Solve(initial Node, start float64, times []float64, slope func(t, y Node) Node) Node {
	initial = initial.orMistake()
	settings, err := s.settings()
	if err := cmp.Or(err, checkTimes(start, times), parameter{name: "the initial state"}.check(initial)); err != nil {
		return mistaken([]Node{initial}, "ODE: %v", err)
	}
	if slope == nil || initial.broken {
		return initial.refuse("ODE: it needs a function")
	}
	p := &odeProblem{settings: settings, start: start, times: slices.Clone(times), source: callerLine()}
	t, y := p.standIn(scalar), p.standIn(initial.shape)
	result := slope(t, y).orMistake()
	if result.broken {
		return firstMistake(result)
	}
	parameters, err := p.compile(t, y, result)
	if err != nil {
		return mistaken([]Node{initial}, "ODE: %v", err)
	}
	// The first operand is there so that the graph's fingerprint covers the times and the settings.
	fixed := []float64{indicator(s.Stiff), settings.RelTol, settings.AbsTol, float64(settings.MaxSteps), start}
	operands := append([]Node{Const(append(fixed, times...)), initial}, parameters...)
	return operation("ODE", operands, func(n *node) error {
		n.shape, n.tape, n.ode = initial.stacked(len(times)), &p.tape, p
		n.forward = func(f *frame) { f.ode.forward(f) }
		n.backward = func(f *frame) { f.ode.backward(f) }
		// A jump that depends on the state moves with every variable, and the adjoint does not follow that.
		everywhere := slices.Contains(result.nonsmooth, y)
		smooth := func(v Node) bool { return !everywhere && !slices.Contains(result.nonsmooth, v) }
		n.nonsmooth = union(n.nonsmooth, slices.DeleteFunc(slices.Clone(n.variables), smooth))
		if len(n.variables) > 0 {
			return nil
		}
		// The solution will be a constant, so a failure is a mistake in the model.
		f := n.newFrame([][]float64{nil, initial.values})
		return p.explain(f.ode.solve(&f))
	})
}

// settings checks the settings, and fills in the defaults.
func (s ODESolver) settings() (ode.Settings, error) {
	s.RelTol, s.MaxSteps = cmp.Or(s.RelTol, 1e-6), cmp.Or(s.MaxSteps, 20_000)
	var err error
	switch {
	case !(s.RelTol >= 1e-12 && s.RelTol <= 0.01):
		err = fmt.Errorf("RelTol is %v; it must be from 1e-12 to 0.01, or 0 for the default", s.RelTol)
	case s.AbsTol < 0 || !num.Finite(s.AbsTol):
		err = fmt.Errorf("AbsTol is %v; it must be positive and finite, or 0 for the default", s.AbsTol)
	case s.MaxSteps < 0:
		err = fmt.Errorf("MaxSteps is %d; it must be positive, or 0 for the default", s.MaxSteps)
	}
	return ode.Settings{Stiff: s.Stiff, RelTol: s.RelTol, AbsTol: s.AbsTol, MaxSteps: s.MaxSteps}, err
}

func checkTimes(start float64, times []float64) error {
	switch {
	case !num.Finite(start):
		return fmt.Errorf("the start is %v; it must be finite", start)
	case len(times) == 0:
		return errors.New("there are no times")
	}
	for i, t := range times {
		switch {
		case !num.Finite(t - start):
			return fmt.Errorf("the time at position %d is %v; it must be finite", i, t)
		case t < start:
			return fmt.Errorf("the time at position %d is %v, which is before the start at %v", i, t, start)
		case i > 0 && t < times[i-1]:
			return fmt.Errorf("the time at position %d is %v, but follows %v; sort the times", i, t, times[i-1])
		}
	}
	return nil
}

// firstMistake returns a node with nothing but the first mistake in a broken one.
func firstMistake(n Node) Node {
	for {
		k := slices.IndexFunc(n.args, func(arg Node) bool { return arg.broken })
		if k < 0 {
			return Node{&node{broken: true, mistake: n.mistake}}
		}
		n = n.args[k]
	}
}

// An odeProblem is what all the states share of an ODE node.
type odeProblem struct {
	// The tape computes the slope. It loads the time, then the state, and then the parameters, which come from the
	// node's operands.
	tape
	clock

	settings ode.Settings
	start    float64
	times    []float64
	source   sourceLine
}

// The time and then the state follow the constants that every tape starts with.
const timeRegister, stateRegister = oneRegister + 1, oneRegister + 2

// standIn returns a variable that stands for the time or the state. Build reports it if it gets into a graph.
func (p *odeProblem) standIn(s shape) Node {
	v := new(Builder).leaf("", s)
	v.mistake = p.source.errorf("ODE: the time or the state is used outside the function that gives the slope")
	return v
}

// compile writes the slope onto the tape, and returns the nodes that serve it as parameters. Whatever depends on
// neither t nor y is left to the graph, which computes it once for each solution.
func (p *odeProblem) compile(t, y, slope Node) (parameters []Node, err error) {
	if slope.shape != y.shape {
		return nil, fmt.Errorf("the state is %s, but its slope is %s", y.describe(), slope.describe())
	}
	tracer := newTracer(y.serial)
	tracer.varying = []Node{t, y}
	tracer.element(t, 0)
	for i := range y.size {
		tracer.element(y, i)
	}
	tracer.trace(slope)
	parameters = tracer.inputs[len(tracer.varying):]
	for _, n := range parameters {
		if n.DependsOn(t, y) {
			return nil, fmt.Errorf("the time or the state passes through %v, which cannot be compiled; "+
				"write that part with element-wise operations, selections, sums and products", n.op)
		}
	}
	if slices.ContainsFunc(tracer.registers, math.IsNaN) {
		return nil, errors.New("a constant in the slope is NaN")
	}
	p.tape = tracer.tape
	p.clock = p.findClock()
	p.assemble(p.linear)
	if slope.DependsOn(t) { // a solution at rest would otherwise take steps long enough to miss a smooth pulse
		p.settings.LongestStep = (p.times[len(p.times)-1] - p.start) / 50
	}
	return parameters, nil
}

// parameters returns the loads of the parameters' elements.
func (p *odeProblem) parameters() []load { return p.loads[1+len(p.outputs):] }
