package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/persist"
)

// A Space gives some continuous variables coordinates that range over all the reals, as kernels that follow gradients
// need. A positive variable, for example, has its logarithm as its coordinate. A Space is immutable, and may be shared.
//
// Inside, it is a second graph, in which each variable is a function of its coordinates and the density includes the
// Jacobian of that function.
type Space struct {
	graph      *Graph
	transforms []transform
	inputs     []Node // the model's variables that this graph reads

	// One vector holds the coordinates of all the transforms, and another their tuning parameters. With a variable
	// for each transform, a long chain of them would have a quadratic number of dependencies.
	coordinates, tunings Node
}

// A transform is the invertible map between one variable and its coordinates.
type transform struct {
	variable Node
	value    Node      // the variable, as a function of the coordinates
	inverse  Node      // the coordinates, as a function of the model's variables
	centring *centring // nil unless the map is tuned during warm-up
}

// Space returns coordinates for the given variables, with all other variables held fixed. The coordinates follow the
// order in which the variables were declared.
func (g *Graph) Space(variables ...Node) (*Space, error) {
	if len(variables) == 0 {
		return nil, errors.New("there are no variables")
	}
	for _, v := range variables {
		if !g.source.has(v) {
			return nil, errors.New("a node is not a variable of this graph")
		}
		if len(g.variable(v).factors) == 0 {
			return nil, fmt.Errorf("%s is predictive, and not part of the density", v.name)
		}
	}
	r := rewriter{Builder: Builder{variables: g.Variables()}, replaced: map[Node]Node{}}
	r.coordinates, r.tunings = r.leaf("", vector(0)), r.leaf("", vector(0))
	s := &Space{coordinates: r.coordinates, tunings: r.tunings}
	for _, f := range g.factors {
		switch {
		case slices.Contains(variables, f.Value):
			if f.Domain == Integers {
				return nil, fmt.Errorf("%s is discrete", f.Name)
			}
			if f.Domain == Semicontinuous {
				return nil, fmt.Errorf("%s can be exactly 0, so it is not continuous", f.Name)
			}
			t := r.reparameterise(f)
			r.replaced[t.variable] = t.value
			r.declarations = append(r.declarations, declaration{value: t.value}, declaration{value: t.inverse})
			s.transforms = append(s.transforms, t)
		case f.dependsOn(variables...):
			r.addFactor(f.Value, r.family(f), f.Count)
		}
	}
	if len(r.jacobians) > 0 {
		r.addFactor(zero.Repeat(len(r.jacobians)), termFamily(Concat(r.jacobians...)), 0)
	}
	s.graph = r.graph()
	s.inputs = slices.DeleteFunc(g.Variables(), func(v Node) bool { return s.graph.variable(v).inDensity == nil })
	return s, nil
}

// Len returns the number of coordinates.
func (s *Space) Len() int { return s.coordinates.size }

// A rewriter builds the graph of a Space.
type rewriter struct {
	Builder
	replaced  map[Node]Node
	jacobians []Node // scalars to add to the log density

	coordinates, tunings Node
}

// extend lengthens a variable that is not yet in a graph, and returns its new part.
func extend(pool Node, part shape) Node {
	start := pool.size
	pool.size += part.size
	return pool.pick(part, func(i int) int { return start + i })
}

// replace returns n as a function of the coordinates.
func (r *rewriter) replace(n Node) Node {
	return cached(r.replaced, n, func() Node {
		clone := *n.node
		clone.args, clone.variables, clone.nonsmooth = nil, nil, nil
		for _, arg := range n.args {
			clone.addArg(r.replace(arg))
		}
		if slices.Equal(clone.args, n.args) {
			return n
		}
		return Node{&clone}
	})
}

func (r *rewriter) family(f *Factor) Family {
	return f.family.mapNodes(func(n Node, _ int) Node { return r.replace(n) })
}

func (r *rewriter) addFactor(value Node, f Family, count int) {
	r.declarations = append(r.declarations, declaration{value: value, family: &f, role: Term, count: count})
}

func (r *rewriter) addJacobian(logs Node) {
	if logs.rank > 0 {
		logs = logs.Sum()
	}
	r.jacobians = append(r.jacobians, logs)
}

// A Position links one chain's [State] to the coordinates of a [Space]. A kernel calls [Position.Read] to get the
// coordinates, explores with [Position.Gradient], and calls [Position.Write] to move the state to the point that it
// accepts. These methods do not allocate.
type Position struct {
	space    *Space
	outer    *State // the chain's state, of the model's graph
	inner    *State // a state of the space's graph
	gradient *Gradient
	adapters []*centringAdapter
	moved    bool // the map between variables and coordinates has changed since the last Read

	trial, slopes []float64 // scratch space for Probe
}

// NewPosition returns the position of a state, which must be of the graph that the space was made from.
func (s *Space) NewPosition(state *State) *Position {
	p := &Position{space: s, outer: state, inner: s.graph.NewState(), moved: true}
	p.inner.countFailuresIn(state)
	for _, t := range s.transforms {
		if t.centring != nil {
			n := t.variable.size
			p.adapters = append(p.adapters, &centringAdapter{
				centring: t.centring, x: make([]float64, n), g: make([]float64, n), sums: make([]probeSums, n),
			})
		}
	}
	p.gradient = p.inner.NewGradient(s.coordinates)
	// A Jacobian may depend on no coordinate, and Gradient must still agree with LogDensity.
	for _, f := range s.graph.factors {
		if !f.Value.DependsOn(s.coordinates) && !f.dependsOn(s.coordinates) {
			p.gradient.factors = append(p.gradient.factors, factorStep{Factor: f})
		}
	}
	if p.adapters != nil {
		p.trial, p.slopes = make([]float64, s.Len()), make([]float64, s.Len())
	}
	return p
}

// Read sets the coordinates to those of the state, and reports true. If nothing
// has changed since the last Read or Write, it leaves them and reports false.
func (p *Position) Read(coordinates []float64) (changed bool) {
	changed, p.moved = p.moved, false
	for _, v := range p.space.inputs {
		if values := p.outer.Values(v); !slices.Equal(values, p.inner.Values(v)) {
			p.inner.Set(v, values...)
			changed = true
		}
	}
	if changed {
		for _, t := range p.space.transforms {
			coordinates = coordinates[copy(coordinates, p.inner.Values(t.inverse)):]
		}
	}
	return changed
}

// Forget makes the next Read set the coordinates, whatever has changed.
func (p *Position) Forget() { p.moved = true }

// Write sets the state's variables to the point with the given coordinates. It follows a Read.
func (p *Position) Write(coordinates []float64) {
	p.place(coordinates)
	for _, t := range p.space.transforms {
		values := p.inner.Values(t.value)
		p.outer.Set(t.variable, values...)
		p.inner.Set(t.variable, values...)
	}
}

func (p *Position) place(coordinates []float64) { p.inner.Set(p.space.coordinates, coordinates...) }

// LogDensity returns the log density of the coordinates, up to a constant: −∞ or
// NaN where the point is impossible. It follows a Read, and leaves the state as it is.
func (p *Position) LogDensity(coordinates []float64) float64 {
	p.place(coordinates)
	p.gradient.forward()
	return withoutPole(p.inner.LogDensity())
}

// Gradient is LogDensity, and also fills dst with the derivatives.
func (p *Position) Gradient(dst, coordinates []float64) (logDensity float64) {
	p.place(coordinates)
	return withoutPole(p.gradient.Eval(dst))
}

// withoutPole rejects an infinite density, which only rounding can reach.
func withoutPole(logDensity float64) float64 {
	if math.IsInf(logDensity, 1) {
		return math.NaN()
	}
	return logDensity
}

// Persist saves or restores the position and its tuning through a
// sampler.Archive. It leaves out the state that the position was made from.
func (p *Position) Persist(a *persist.Archive) {
	p.inner.Persist(a)
	a.Bool(&p.moved)
	for _, t := range p.adapters {
		a.Float(&t.probes)
		for i := range t.sums {
			sum := &t.sums[i]
			a.Float(&sum.x, &sum.g, &sum.gg, &sum.dxdx, &sum.dxdg, &sum.dgdg)
		}
	}
}

// StateSize returns roughly the bytes that a [Position] takes: a state, and its derivatives.
func (s *Space) StateSize() int64 { return 2 * s.graph.StateSize() }
