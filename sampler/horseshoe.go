package sampler

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/horseshoe"
	"github.com/farrier/farrier/model"
)

// ErrExactFit ends a run of the [Horseshoe] kernel when σ falls to the level of
// rounding error, because the response has no noise in it.
var ErrExactFit = horseshoe.ErrExactFit

func (m *horseshoeMatch) update() (Update, error) {
	state := m.graph.NewState()
	spreads, weights := make([]float64, m.likelihood.Value.Len()), make([]float64, m.coefficients.Len())
	for i := range spreads {
		spreads[i] = m.spreads.value(state, i)
	}
	for j := range weights {
		weights[j] = m.weights.value(state, j)
	}
	update := Update{
		Kernel: "horseshoe", Warmup: 500,
		Variables: slices.Concat([]model.Node{m.coefficients, m.locals}, m.knobs(), m.normal, m.flat),
		Reason:    fmt.Sprintf("%s has a horseshoe prior, and %s is Normal and linear in it", m.coefficients.Name(), m.likelihood.Name),
	}
	if m.normalMeans {
		update.NewStepper = func(state *model.State, rng *rand.Rand) Stepper {
			s := m.newStepper(state)
			means := horseshoe.NewMeans(rng, spreads, weights, s.globals())
			s.chain = means
			return &meansStepper{s, means, make([]float64, len(weights))}
		}
		return update, nil
	}
	design, err := horseshoe.NewDesign(m.problem(state, spreads, weights))
	if err != nil {
		return update, fmt.Errorf("cannot sample %s: %w", m.coefficients.Name(), err)
	}
	update.NewStepper = func(state *model.State, rng *rand.Rand) Stepper {
		s := m.newStepper(state)
		chain := design.NewChain(rng, s.globals())
		s.chain = chain
		return &regressionStepper{s, chain}
	}
	return update, nil
}

// columns returns the variables in the mean, in the order of the kernel's columns.
func (m *horseshoeMatch) columns() []model.Node {
	return slices.Concat([]model.Node{m.coefficients}, m.normal, m.held, m.flat)
}

// problem reads the regression off a state in which every variable is zero,
// dividing each row by its relative sd.
func (m *horseshoeMatch) problem(zero *model.State, spreads, weights []float64) horseshoe.Problem {
	response := m.likelihood.Value.Constant()
	for i := range response {
		response[i] = (response[i] - zero.Value(m.likelihood.Params[0], i)) / spreads[i]
	}
	columns := m.columns()
	var one jacobian
	return horseshoe.Problem{
		Response: response, Count: m.likelihood.Count,
		Weights: weights, Normal: totalLen(m.normal), Held: totalLen(m.held), Flat: totalLen(m.flat),
		Column: func(dst []float64, j int) {
			k := 0
			for ; j >= columns[k].Len(); k++ {
				j -= columns[k].Len()
			}
			one.starts, one.rows, one.slopes = one.starts[:0], one.rows[:0], one.slopes[:0]
			one.appendColumn(zero, m.likelihood, columns[k], j)
			for i, row := range one.rows {
				dst[row] = one.slopes[i] / spreads[row]
			}
		},
	}
}

// A horseshoeStepper carries values between the graph's state and the kernel's point.
type horseshoeStepper struct {
	*knobPrior
	chain interface {
		Step(*horseshoe.Point) error
		Adapt(p *horseshoe.Point, done, total int)
	}
	point      horseshoe.Point
	variables  []model.Node // as columns returns them
	localScale model.Node   // of λ's prior; the kernel's λ is standard
	scaled     []float64    // λ as the graph has it

	noiseBefore, scaleBefore float64
}

func (m *horseshoeMatch) newStepper(state *model.State) *horseshoeStepper {
	normal := totalLen(m.normal)
	return &horseshoeStepper{
		knobPrior: m.newKnobPrior(state), variables: m.columns(), localScale: m.graph.Prior(m.locals).Params[1],
		scaled: make([]float64, m.locals.Len()),
		point: horseshoe.Point{
			Locals: make([]float64, m.locals.Len()), Coefficients: make([]float64, totalLen(m.columns())),
			PriorMeans: make([]float64, normal), PriorSDs: make([]float64, normal),
		},
	}
}

func (s *horseshoeStepper) Step() error {
	s.load()
	if err := s.chain.Step(&s.point); err != nil {
		culprit := s.coefficients
		if failure, ok := errors.AsType[*horseshoe.ScaleError](err); ok && failure.Noise {
			culprit = s.noiseKnob.variable
		} else if ok {
			culprit = s.scaleKnob.variable
		}
		return fmt.Errorf("cannot sample %s: %w", culprit.Name(), err)
	}
	// The kernel squares φ/σ, so it cannot follow a posterior that reaches this far.
	if ratio := s.point.Scale / s.point.Noise; !(ratio > 1e-100 && ratio < 1e100) && len(s.knobs()) > 0 {
		return fmt.Errorf("cannot sample %s: %w", names(s.knobs()), errBeyondFloat)
	}
	s.store()
	return nil
}

func (s *horseshoeStepper) Adapt(done, total int) {
	s.chain.Adapt(&s.point, done, total)
	s.store()
}

func (s *horseshoeStepper) load() {
	p := &s.point
	s.noiseBefore, s.scaleBefore = s.begin()
	p.Noise, p.Scale = s.noiseBefore, s.scaleBefore
	scales := s.state.Values(s.localScale)
	for j, local := range s.state.Values(s.locals) {
		p.Locals[j] = local / at(scales, j)
	}
	next := 0
	for _, v := range s.variables {
		next += copy(p.Coefficients[next:], s.state.Values(v))
	}
	next = 0
	for _, v := range s.normal {
		params := s.graph.Prior(v).Params
		for i := range v.Len() {
			p.PriorMeans[next], p.PriorSDs[next] = s.state.Value(params[0], i), s.state.Value(params[1], i)
			next++
		}
	}
}

func (s *horseshoeStepper) store() {
	p := &s.point
	s.turn(math.Log(p.Noise/s.noiseBefore), math.Log(p.Scale/s.scaleBefore))
	coefficients := p.Coefficients
	for _, v := range s.variables {
		if !slices.Contains(s.held, v) {
			s.state.Set(v, coefficients[:v.Len()]...)
		}
		coefficients = coefficients[v.Len():]
	}
	scales := s.state.Values(s.localScale)
	for j, local := range p.Locals {
		s.scaled[j] = local * at(scales, j)
	}
	s.state.Set(s.locals, s.scaled...)
}

type regressionStepper struct {
	*horseshoeStepper
	regression *horseshoe.Chain
}

func (s *regressionStepper) disperse() {
	s.load()
	s.regression.Disperse(&s.point)
	s.store()
}

type meansStepper struct {
	*horseshoeStepper
	means *horseshoe.Means
	zeros []float64
}

// Step takes from the response whatever the mean adds to β. The kernel draws β
// afresh, so its old value is not needed.
func (s *meansStepper) Step() error {
	s.state.Set(s.coefficients, s.zeros...)
	offsets := s.state.Values(s.likelihood.Params[0])
	for j, y := range s.state.Values(s.likelihood.Value) {
		s.means.Response[j] = y - offsets[j]
	}
	return s.horseshoeStepper.Step()
}
