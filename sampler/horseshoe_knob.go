package sampler

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/horseshoe"
	"github.com/farrier/farrier/model"
)

// A knob is a scalar variable through which the horseshoe kernel moves σ or φ.
// Turning it adds to its logarithm or, if the graph exponentiates it, to the
// variable itself. Either way log σ and log φ follow linearly.
type knob struct {
	variable         model.Node
	inLogs           bool
	onNoise, onScale float64 // the derivatives of log σ and log φ
}

// findKnobs picks a variable that moves σ, and another that moves φ but not σ.
func (m *horseshoeMatch) findKnobs(free []model.Node) {
	for _, v := range free {
		switch k, ok := m.knobFor(v); {
		case !ok:
		case k.onNoise != 0 && m.noiseKnob == nil:
			m.noiseKnob = &k
		case k.onNoise == 0 && k.onScale != 0 && m.scaleKnob == nil:
			m.scaleKnob = &k
		}
	}
}

func (m *horseshoeMatch) knobFor(v model.Node) (k knob, ok bool) {
	if v.Len() != 1 || m.likelihood.Params[0].DependsOn(v) {
		return k, false
	}
	k = knob{variable: v, inLogs: !nonNegative(m.graph, v)}
	exponent := func(p product) (sum float64, ok bool) {
		involved, _ := p.involving(v)
		for _, factor := range involved {
			exponentiated := factor.base.Op() == model.OpExp && factor.base.Args()[0] == v
			if k.inLogs && !exponentiated || !k.inLogs && factor.base != v {
				return 0, false
			}
			sum += factor.exponent
		}
		return sum, true
	}
	var scaleOK bool
	k.onNoise, ok = exponent(m.noise)
	k.onScale, scaleOK = exponent(m.scale)
	// λ's scale must stay valid as the knob turns, even if it cancels out of φ.
	_, localOK := exponent(factorise(m.graph.Prior(m.locals).Params[1]))
	return k, ok && scaleOK && localOK
}

func (m *horseshoeMatch) knobs() []model.Node {
	var variables []model.Node
	for _, k := range []*knob{m.scaleKnob, m.noiseKnob} {
		if k != nil {
			variables = append(variables, k.variable)
		}
	}
	return variables
}

// knobPrior is one chain's view of σ and φ in the graph. Their prior is every
// factor that involves a knob, except those that the kernel accounts for itself.
type knobPrior struct {
	*horseshoeMatch
	tally
	state   *model.State
	factors []*model.Factor

	noiseStart, scaleStart float64 // the knobs' values when the step began
	climbing               bool
}

// maxClimb bounds a step's change in log σ and log φ while climbing. If other
// variables start far from the data, a slice can reach absurdly large scales.
const maxClimb = 3

func (p *knobPrior) setClimbing(on bool) { p.climbing = on }

func (m *horseshoeMatch) newKnobPrior(state *model.State) *knobPrior {
	knobs := m.knobs()
	own := []*model.Factor{m.likelihood, m.graph.Prior(m.coefficients), m.graph.Prior(m.locals)}
	factors := slices.DeleteFunc(m.graph.Factors(), func(f *model.Factor) bool {
		involved := func(n model.Node) bool { return n.DependsOn(knobs...) }
		return slices.Contains(own, f) || !involved(f.Value) && !slices.ContainsFunc(f.Params, involved)
	})
	return &knobPrior{horseshoeMatch: m, state: state, factors: factors}
}

func (p *knobPrior) globals() horseshoe.Globals {
	globals := horseshoe.Globals{FreeNoise: p.noiseKnob != nil, FreeScale: p.scaleKnob != nil, LogPrior: p.logDensity}
	if globals.FreeNoise {
		globals.Power = p.noiseKnob.onScale / p.noiseKnob.onNoise
	}
	return globals
}

// begin notes where the knobs stand, and returns σ and φ.
func (p *knobPrior) begin() (noise, scale float64) {
	if p.noiseKnob != nil {
		p.noiseStart = p.state.Value(p.noiseKnob.variable, 0)
	}
	if p.scaleKnob != nil {
		p.scaleStart = p.state.Value(p.scaleKnob.variable, 0)
	}
	return p.noise.value(p.state, 0), p.scale.value(p.state, 0)
}

// turn sets the knobs so that log σ and log φ have the given changes since
// begin, and returns the log Jacobian of doing so, up to a constant.
func (p *knobPrior) turn(noiseShift, scaleShift float64) (logJacobian float64) {
	if k := p.noiseKnob; k != nil {
		by := noiseShift / k.onNoise
		logJacobian += k.turn(p.state, p.noiseStart, by)
		scaleShift -= by * k.onScale
	}
	if k := p.scaleKnob; k != nil {
		logJacobian += k.turn(p.state, p.scaleStart, scaleShift/k.onScale)
	}
	return logJacobian
}

func (k *knob) turn(state *model.State, from, by float64) (logJacobian float64) {
	if k.inLogs {
		state.Set(k.variable, from+by)
		return 0
	}
	x := from * math.Exp(by)
	if state.Set(k.variable, x); x == 0 || !finite(x) {
		return math.Inf(-1)
	}
	return by
}

func (p *knobPrior) logDensity(noiseShift, scaleShift float64) float64 {
	if p.climbing && max(math.Abs(noiseShift), math.Abs(scaleShift)) > maxClimb {
		return math.Inf(-1)
	}
	sum := p.turn(noiseShift, scaleShift)
	if math.IsInf(sum, -1) {
		return sum
	}
	for _, f := range p.factors {
		sum += p.state.FactorLogDensity(f)
	}
	if math.IsNaN(sum) {
		p.nans++
	}
	return sum
}
