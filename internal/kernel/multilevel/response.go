package multilevel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/family"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/model"
)

// A response is the likelihood of the rows in one chain, at the chain's linear predictor.
//
// It also has a Gaussian form, in which row i observes targets[i] with the precision precisions[i]/σ². That is exact
// for Gaussian noise, and for Student-t noise given its latent weights. For the other families it is an approximation.
type response struct {
	*problem
	family  family.Likelihood // nil for Gaussian noise
	concave family.LogConcave // nil if the Gaussian form is exact

	eta                 []float64 // less the response, if there is a σ; the targets are then 0
	precisions, targets []float64
	version             int // changes with the precisions

	// The sums, since the last approximation, of η, of the log likelihood's slope and of its curvature.
	etas, slopes, curvatures []float64
	observed                 float64

	work, other []float64 // scratch space
}

// A shifted likelihood depends on η only through its difference from a number for each row, which other kernels move.
type shifted interface{ Shifts() []float64 }

func newResponse(p *problem) *response {
	vector := func() []float64 { return make([]float64, len(p.weights)) }
	l := &response{problem: p, eta: vector(), precisions: slices.Clone(p.guesses), work: vector(), other: vector()}
	l.version = 1
	l.family, _ = p.likelihood.Family.NewLikelihood(p.rows) // the problem has checked the error
	if p.isExact() {
		return l
	}
	l.concave = l.family.(family.LogConcave)
	l.targets, l.etas, l.slopes, l.curvatures = slices.Clone(p.estimates), vector(), vector(), vector()
	return l
}

// unshift sets dst to η less any shifts.
func unshift(l family.Likelihood, dst, eta []float64) {
	if s, ok := l.(shifted); ok {
		vec.Sub(dst, eta, s.Shifts())
	} else {
		copy(dst, eta)
	}
}

// readPredictor sets dst to the graph's linear predictor, in the form of l.eta.
func (l *response) readPredictor(dst []float64, state *model.State) {
	values := state.Values(l.likelihood.Predictor)
	if len(values) == len(l.kept) {
		copy(dst, values)
	} else {
		for row, i := range l.kept {
			dst[row] = values[i]
		}
	}
	clear(dst[len(l.kept):])
	if l.concave == nil {
		vec.Sub(dst, dst, l.rows.Y)
	}
}

// read takes η and the family's parameters from the graph.
func (l *response) read(state *model.State) {
	l.readPredictor(l.eta, state)
	if l.family != nil {
		l.readParameters(state)
		l.likelihood.Condition(l.family, state)
	}
}

// sigma returns the first row's σ, or 1 if the family has none.
func (l *response) sigma(state *model.State) float64 {
	if l.concave != nil {
		return 1
	}
	return state.Value(l.likelihood.Sigma, l.kept[0])
}

// readParameters reports whether σ and the shape are in their range.
func (l *response) readParameters(state *model.State) bool {
	p := family.Parameters{Sigma: l.sigma(state), Shape: 1}
	if l.likelihood.Family.Shape != "" {
		p.Shape = state.Value(l.likelihood.Shape, 0)
	}
	l.family.Set(p)
	return p.Sigma > 0 && p.Shape > 0
}

// ofParameters returns the log likelihood as a function of the state's σ and shape, with no latent weights.
func (l *response) ofParameters(state *model.State) float64 {
	if !l.readParameters(state) {
		return math.NaN()
	}
	return l.family.LogLikelihood(l.eta) + l.family.(family.Shaped).LogConstant()
}

// at returns the log likelihood as a function of η, with no latent weights.
func (l *response) at(state *model.State, eta []float64) float64 {
	if l.family != nil {
		return l.family.LogLikelihood(eta)
	}
	vec.Mul(l.work, l.precisions, eta)
	sigma := l.sigma(state)
	return -vec.Dot(l.work, eta) / (2 * sigma * sigma)
}

// drawWeights draws the latent weights of a family that has them.
func (l *response) drawWeights(rng *rand.Rand) {
	if l.family != nil && l.concave == nil {
		l.family.(family.Mixture).DrawWeights(rng, l.precisions, l.work, l.eta)
		l.version++
	}
}

// residuals returns those of the Gaussian form times their precisions, until the
// next call. If that form is exact, it also returns their weighted sum of squares.
func (l *response) residuals() (weighted []float64, squares float64) {
	if l.concave == nil {
		vec.Mul(l.work, l.precisions, l.eta)
		squares = vec.Dot(l.work, l.eta) + l.within
	} else {
		unshift(l.family, l.work, l.eta)
		vec.Sub(l.work, l.work, l.targets)
		vec.Mul(l.work, l.work, l.precisions)
	}
	return l.work, squares
}

// observe notes the present η for the next approximation.
func (l *response) observe() {
	l.observed++
	unshift(l.family, l.work, l.eta)
	vec.Add(l.etas, l.etas, l.work)
	l.concave.Gradient(l.work, l.eta)
	vec.Add(l.slopes, l.slopes, l.work)
	l.concave.Curvature(l.work, l.eta)
	vec.Add(l.curvatures, l.curvatures, l.work)
}

// approximate gives each row's Gaussian form the mean slope and the mean curvature of the true log likelihood, over the
// points observed since it was last called. From one point, that is Newton's method. From many, it is the condition for
// the best Gaussian approximation (Opper and Archambeau 2009), which suits a skewed posterior better than a mode.
func (l *response) approximate() {
	const least = 1e-12
	if l.isRotated() {
		vec.Affine(l.curvatures, l.guesses, max(vec.Sum(l.curvatures)/vec.Sum(l.guesses), 1e-6), 0)
	}
	for i := range l.rows.Count {
		l.precisions[i] = max(l.curvatures[i]/l.observed, least*l.guesses[i])
		l.targets[i] = (l.etas[i] + l.slopes[i]/l.precisions[i]) / l.observed
	}
	clear(l.etas)
	clear(l.slopes)
	clear(l.curvatures)
	l.observed = 0
	l.version++
}

func (l *response) persist(a *persist.Archive) {
	if l.concave != nil {
		a.Floats(l.precisions, l.targets, l.etas, l.slopes, l.curvatures)
		a.Float(&l.observed)
	}
	if a.Restoring() {
		l.version++
	}
}
