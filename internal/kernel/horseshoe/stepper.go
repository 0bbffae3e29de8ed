package horseshoe

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/family"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/horseshoe/gaussian"
	"github.com/farrier/farrier/internal/kernel/horseshoe/match"
	"github.com/farrier/farrier/internal/kernel/horseshoe/move"
	"github.com/farrier/farrier/internal/kernel/horseshoe/state"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/model"
)

// A sampler advances a point.
type sampler interface {
	// Step makes one iteration. Between steps the caller may change anything in p.
	Step(p *state.Point) error
	// Adapt learns from iteration number done of a warm-up.
	// At the end of a window it may also move p, the point that the iteration left.
	Adapt(p *state.Point, done, total int)
	// Persist saves or restores the sampler between iterations.
	Persist(a *persist.Archive)
}

// A stepper carries values between the graph's state and a sampler's point.
type stepper struct {
	*hyperprior
	chain         sampler
	point, before state.Point // the second is a shallow copy, from the start of the iteration
	columns       []model.Node
	scaled        []float64 // λ or η as the graph has it; those of the point are standard. Empty if they are the same

	offset match.Offset
	zeros  []float64 // for the coefficients that are set aside while an offset is read

	rowScales, predictor []float64 // empty unless a point's residuals give the likelihood's whole predictor
}

func newStepper(m *match.Match, values *model.State) *stepper {
	vector := func(variables ...model.Node) []float64 { return make([]float64, kernel.TotalLen(variables)) }
	offset := m.HeldOffset()
	s := &stepper{
		hyperprior: newHyperprior(m, values), columns: m.Columns(), offset: offset, zeros: vector(offset.Entangled...),
		point: state.Point{
			Locals: vector(m.Locals), Mixers: vector(m.Mixers...), Coefficients: vector(m.Columns()...),
			PriorMeans: vector(m.Normal...), PriorSDs: vector(m.Normal...), Offset: make([]float64, offset.Len()),
			Condition: func(l family.Likelihood) { m.Likelihood.Condition(l, values) },
		},
	}
	if m.Mixers != nil || !kernel.Equals(m.Graph.Prior(m.Locals).Params[1], 1) {
		s.scaled = vector(m.Locals)
	}
	l := m.Likelihood
	if rows := len(l.Given().Kept); rows == l.Value.Len() && rows == l.Predictor.Len() && rows > 1 && m.Held == nil {
		s.rowScales, s.predictor = m.RowConstants(values), vector(l.Predictor)
	}
	return s
}

func (s *stepper) Step() error {
	s.load()
	if err := s.chain.Step(&s.point); err != nil {
		return fmt.Errorf("cannot sample %s: %w", s.culprit(err).Name(), err)
	}
	// The moves square φ/σ, so they cannot follow a posterior that reaches this far.
	if ratio := s.point.Scale / s.point.Noise; !(ratio > 1e-100 && ratio < 1e100) && len(s.Hyperparameters()) > 0 {
		return fmt.Errorf("cannot sample %s: %w", kernel.Names(s.Hyperparameters()), kernel.ErrBeyondFloat)
	}
	s.store()
	return nil
}

func (s *stepper) Adapt(done, total int) {
	s.chain.Adapt(&s.point, done, total)
	if move.EndsWindow(done, total) {
		s.store()
	}
}

func (s *stepper) Persist(a *persist.Archive) {
	s.chain.Persist(a)
}

// load reads the point from the graph's state.
func (s *stepper) load() {
	p := &s.point
	s.begin(p)
	s.before = *p
	s.standardise(p.Locals, s.Locals)
	for _, eta := range s.Mixers {
		s.standardise(p.Mixers, eta)
		floats.Mul(p.Locals, p.Mixers)
	}
	next := 0
	for _, v := range s.columns {
		next += copy(p.Coefficients[next:], s.values.Values(v))
	}
	next = 0
	for _, v := range s.Normal {
		params := s.Graph.Prior(v).Params
		for i := range v.Len() {
			p.PriorMeans[next], p.PriorSDs[next] = s.values.Value(params[0], i), s.values.Value(params[1], i)
			next++
		}
	}
	s.loadOffset()
}

// loadOffset reads what the held variables add to the mean.
func (s *stepper) loadOffset() {
	for _, v := range s.offset.Entangled {
		s.values.Set(v, s.zeros[:v.Len()]...)
	}
	s.offset.Read(s.point.Offset, s.values)
	if s.offset.Entangled != nil {
		s.storeCoefficients()
	}
}

func (s *stepper) storeCoefficients() { kernel.SetAll(s.values, s.columns, s.point.Coefficients) }

// store writes the point to the graph's state.
func (s *stepper) store() {
	p := &s.point
	s.follow(&s.before, p)
	s.storeCoefficients()
	s.storeLocals()
	if len(p.Residuals) > 0 && len(s.predictor) > 0 { // which spares the log density a pass over X
		vec.Mul(s.predictor, p.Residuals, s.rowScales)
		vec.Sub(s.predictor, s.values.Values(s.Likelihood.Value), s.predictor)
		s.values.SetComputed(s.Likelihood.Predictor, s.predictor)
	}
}

func (s *stepper) storeLocals() {
	p := &s.point
	if len(s.scaled) == 0 {
		s.values.Set(s.Locals, p.Locals...)
		return
	}
	for _, eta := range s.Mixers {
		copy(s.scaled, p.Mixers)
		s.setScaled(eta)
	}
	copy(s.scaled, p.Locals)
	floats.Div(s.scaled[:len(p.Mixers)], p.Mixers)
	s.setScaled(s.Locals)
}

// standardise divides a half-Cauchy variable by its scale.
func (s *stepper) standardise(dst []float64, v model.Node) {
	copy(dst, s.values.Values(v))
	scales := s.values.Values(s.Graph.Prior(v).Params[1])
	for j := range s.scaled {
		dst[j] /= kernel.At(scales, j)
	}
}

// setScaled is the inverse of standardise, and reads s.scaled.
func (s *stepper) setScaled(v model.Node) {
	scales := s.values.Values(s.Graph.Prior(v).Params[1])
	for j := range s.scaled {
		s.scaled[j] *= kernel.At(scales, j)
	}
	s.values.Set(v, s.scaled...)
}

// A regressionStepper also chooses starting points.
type regressionStepper struct {
	*stepper
	regression Chain
}

func (s regressionStepper) Disperse() {
	s.load()
	s.regression.Disperse(&s.point)
	s.store()
}

// A meansStepper samples the normal-means model, in which there is one coefficient for each row.
type meansStepper struct {
	*stepper
	means *gaussian.Means
}

func newMeansStepper(s *stepper, rowScales, weights []float64, rng *rand.Rand) meansStepper {
	means := gaussian.NewMeans(rowScales, weights, s.prior(), rng)
	s.chain, s.zeros = means, make([]float64, len(weights))
	return meansStepper{s, means}
}

// Step takes from the response whatever the mean adds to β. β is drawn afresh, so its old value is not needed.
func (s meansStepper) Step() error {
	s.values.Set(s.Coefficients, s.zeros...)
	offsets := s.values.Values(s.Likelihood.Predictor)
	floats.SubTo(s.means.Response, s.values.Values(s.Likelihood.Value), offsets)
	return s.stepper.Step()
}
