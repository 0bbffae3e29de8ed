package sampler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/farrier/farrier/model"
)

// Horseshoe is the collapsed kernel for sparse linear regression. It applies to
//
//	λ ~ HalfCauchy(…)
//	β ~ Normal(0, λ × …)
//	y ~ Normal(Xβ + …, …)
//
// where y is observed and is β's only child, β is λ's only child, and the mean
// is β itself or is linear in all its variables with constant slopes. The three
// scales may be any products of constant vectors, scalars and their square roots.
//
// It also moves the global scale τ and the noise σ, whatever their priors, and
// other coefficients with Flat or Normal priors, such as an intercept. Any of
// these can be given to another kernel instead.
type Horseshoe struct{}

// Prepare implements [Kernel].
func (Horseshoe) Prepare(g *model.Graph, variables []model.Node) ([]Update, error) {
	candidates := horseshoeCandidates(g, variables)
	if len(candidates) == 0 {
		return nil, errors.New("none has a Normal prior whose sd depends on HalfCauchy local scales")
	}
	match, err := matchHorseshoe(g, candidates[0], variables)
	if err != nil {
		return nil, err
	}
	update, err := match.update()
	return []Update{update}, err
}

// maxNormalCoefficients bounds the other coefficients that the kernel integrates out at every step.
const maxNormalCoefficients = 64

// A horseshoeMatch is the proof that the kernel applies, with the parts that it found.
type horseshoeMatch struct {
	graph                *model.Graph
	coefficients, locals model.Node
	likelihood           *model.Factor

	noise, scale     product // σ and φ, from scalars
	spreads, weights product // their constant vectors
	noiseKnob        *knob   // nil if the kernel does not move σ
	scaleKnob        *knob

	normalMeans        bool // the mean is β plus something free of it
	normal, held, flat []model.Node
}

// localScaleCandidates returns the half-Cauchy variables of v's length in the sd of its Normal prior.
func localScaleCandidates(g *model.Graph, v model.Node) []model.Node {
	prior := g.Prior(v)
	if prior.Kind != model.KindNormal {
		return nil
	}
	return slices.DeleteFunc(prior.Params[1].Variables(), func(local model.Node) bool {
		return g.Prior(local).Kind != model.KindHalfCauchy || local.Len() != v.Len()
	})
}

// horseshoeCandidates returns the variables that have candidate local scales.
// The longest come first, since they gain most from moving together with τ and σ.
func horseshoeCandidates(g *model.Graph, variables []model.Node) []model.Node {
	candidates := slices.DeleteFunc(slices.Clone(variables), func(v model.Node) bool { return len(localScaleCandidates(g, v)) == 0 })
	slices.SortStableFunc(candidates, func(a, b model.Node) int { return b.Len() - a.Len() })
	return candidates
}

// matchHorseshoe matches the structure around the coefficients, claiming only free variables.
func matchHorseshoe(g *model.Graph, coefficients model.Node, free []model.Node) (match *horseshoeMatch, err error) {
	for _, locals := range localScaleCandidates(g, coefficients) {
		match = &horseshoeMatch{graph: g, coefficients: coefficients, locals: locals}
		if err = match.prove(free); err == nil {
			return match, nil
		}
	}
	return nil, err
}

func (m *horseshoeMatch) prove(free []model.Node) error {
	g, beta, lambda := m.graph, m.coefficients, m.locals
	prior, localPrior, children := g.Prior(beta), g.Prior(lambda), g.Children(beta)
	local, rest := factorise(prior.Params[1]).involving(lambda)
	switch {
	case !slices.Contains(free, lambda):
		return fmt.Errorf("%s has another kernel", lambda.Name())
	case !isZero(prior.Params[0]):
		return errors.New("its prior mean is not 0")
	case !isZero(localPrior.Params[0]):
		return fmt.Errorf("the location of %s is not 0", lambda.Name())
	case !slices.Equal(local, product{{lambda, 1}}):
		return fmt.Errorf("its prior sd is not a multiple of %s", lambda.Name())
	case len(g.Children(lambda)) != 1:
		return fmt.Errorf("%s has other children", lambda.Name())
	case len(children) != 1 || children[0].Kind != model.KindNormal || children[0].Value.Op() != model.OpConst:
		return errors.New("it must have exactly one child, a Normal observation")
	case children[0].Params[1].DependsOn(beta):
		return fmt.Errorf("the sd of %s depends on it", children[0].Name)
	}
	m.likelihood = children[0]

	isConstant := func(n model.Node) bool { return n.Op() == model.OpConst }
	m.weights, m.scale = rest.times(factorise(localPrior.Params[1]), 1).split(isConstant)
	m.spreads, m.noise = factorise(m.likelihood.Params[1]).split(isConstant)
	for _, factor := range slices.Concat(m.scale, m.noise) {
		if factor.base.Len() > 1 {
			return fmt.Errorf("a scale varies by element with %s", names(factor.base.Variables()))
		}
	}
	if m.likelihood.Count != m.likelihood.Value.Len() { // the missing rows have the same sd as these
		m.noise, m.spreads = m.noise.times(m.spreads, 1), nil
	}
	m.findKnobs(free)
	return m.sortCoefficients(free)
}

// sortCoefficients decides what to do with the other variables in the mean.
func (m *horseshoeMatch) sortCoefficients(free []model.Node) error {
	mean := m.likelihood.Params[0]
	if m.normalMeans = m.coefficients.Len() == m.likelihood.Value.Len() && isShifted(mean, m.coefficients); m.normalMeans {
		return nil
	}
	if linearityIn(mean, mean.Variables()) != fixedSlopes {
		return fmt.Errorf("the mean of %s is not linear in %s with constant slopes", m.likelihood.Name, names(mean.Variables()))
	}
	for _, v := range mean.Variables() {
		prior := m.graph.Prior(v)
		ours := slices.Contains(free, v) && len(m.graph.Children(v)) == 1 && !m.likelihood.Params[1].DependsOn(v)
		switch {
		case v == m.coefficients:
		case v.Len() > 1 && len(localScaleCandidates(m.graph, v)) > 0: // another horseshoe
			m.held = append(m.held, v)
		case ours && prior.Kind == model.KindFlat:
			m.flat = append(m.flat, v)
		case ours && prior.Kind == model.KindNormal && totalLen(m.normal)+v.Len() <= maxNormalCoefficients &&
			!prior.Params[0].DependsOn(m.knobs()...) && !prior.Params[1].DependsOn(m.knobs()...):
			m.normal = append(m.normal, v)
		default:
			m.held = append(m.held, v)
		}
	}
	return nil
}

// isShifted reports whether n is the variable v plus terms that are free of it.
func isShifted(n, v model.Node) bool {
	if args := n.Args(); n.Op() == model.OpAdd {
		return isShifted(args[0], v) && !args[1].DependsOn(v) || isShifted(args[1], v) && !args[0].DependsOn(v)
	}
	return n == v
}
