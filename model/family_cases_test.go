package model_test

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/dist"
	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/model"
)

// A span is the range from which a test takes a parameter.
type span struct {
	low, high float64
	whole     bool
}

var (
	anyReal = span{low: -1, high: 1}
	size    = span{low: 0.7, high: 3}
	chance  = span{low: 0.2, high: 0.8}
	tries   = span{3, 12, true}
)

func (r span) draw(s source) float64 {
	if r.whole {
		return math.Round(s.between(r.low, r.high))
	}
	return s.between(r.low, r.high)
}

// A univariateCase pairs a family with its distribution in package dist.
type univariateCase struct {
	kind   model.Kind
	spans  []span
	family func(p []model.Node) model.Family
	want   func(p []float64) dist.Univariate
}

type node = model.Node

func case1(kind model.Kind, f func(node) model.Family, want func(a float64) dist.Univariate, a span) univariateCase {
	return univariateCase{kind, []span{a},
		func(p []node) model.Family { return f(p[0]) }, func(p []float64) dist.Univariate { return want(p[0]) }}
}

func case2(
	kind model.Kind, f func(_, _ node) model.Family, want func(a, b float64) dist.Univariate, a, b span,
) univariateCase {
	return univariateCase{kind, []span{a, b},
		func(p []node) model.Family { return f(p[0], p[1]) },
		func(p []float64) dist.Univariate { return want(p[0], p[1]) }}
}

func case3(
	kind model.Kind, f func(_, _, _ node) model.Family, want func(a, b, c float64) dist.Univariate, a, b, c span,
) univariateCase {
	return univariateCase{kind, []span{a, b, c},
		func(p []node) model.Family { return f(p[0], p[1], p[2]) },
		func(p []float64) dist.Univariate { return want(p[0], p[1], p[2]) }}
}

var univariateCases = []univariateCase{
	case2(graph.KindNormal, model.Normal,
		func(a, b float64) dist.Univariate { return dist.Normal{Location: a, Scale: b} }, anyReal, size),
	case1(graph.KindHalfNormal, model.HalfNormal,
		func(a float64) dist.Univariate { return dist.HalfNormal{Scale: a} }, size),
	case2(graph.KindLogNormal, model.LogNormal,
		func(a, b float64) dist.Univariate { return dist.LogNormal{Location: a, Scale: b} }, anyReal, chance),
	case2(graph.KindCauchy, model.Cauchy,
		func(a, b float64) dist.Univariate { return dist.Cauchy{Location: a, Scale: b} }, anyReal, size),
	case2(graph.KindHalfCauchy, model.HalfCauchyFrom,
		func(a, b float64) dist.Univariate { return dist.HalfCauchy{Location: a, Scale: b} }, anyReal, size),
	case3(graph.KindStudentT, model.StudentT,
		func(a, b, c float64) dist.Univariate { return dist.StudentT{DF: a, Location: b, Scale: c} },
		size, anyReal, size),
	case2(graph.KindHalfStudentT, model.HalfStudentT,
		func(a, b float64) dist.Univariate { return dist.HalfStudentT{DF: a, Scale: b} }, size, size),
	case2(graph.KindLaplace, model.Laplace,
		func(a, b float64) dist.Univariate { return dist.Laplace{Location: a, Scale: b} }, anyReal, size),
	case2(graph.KindLogistic, model.Logistic,
		func(a, b float64) dist.Univariate { return dist.Logistic{Location: a, Scale: b} }, anyReal, size),
	case2(graph.KindBeta, model.Beta,
		func(a, b float64) dist.Univariate { return dist.Beta{Shape1: a, Shape2: b} }, size, size),
	case2(graph.KindGamma, model.Gamma,
		func(a, b float64) dist.Univariate { return dist.Gamma{Shape: a, Rate: b} }, size, size),
	case2(graph.KindInverseGamma, model.InverseGamma,
		func(a, b float64) dist.Univariate { return dist.InverseGamma{Shape: a, Scale: b} }, size, size),
	case1(graph.KindExponential, model.Exponential,
		func(a float64) dist.Univariate { return dist.Exponential{Rate: a} }, size),
	case2(graph.KindWeibull, model.Weibull,
		func(a, b float64) dist.Univariate { return dist.Weibull{Shape: a, Scale: b} }, size, size),
	case2(graph.KindUniform, model.Uniform,
		func(a, b float64) dist.Univariate { return dist.Uniform{Min: a, Max: b} }, span{low: -2, high: -1}, size),
	case1(graph.KindHorseshoeMarginal, model.HorseshoeMarginal,
		func(a float64) dist.Univariate { return dist.Horseshoe{Tau: a} }, size),
	case1(graph.KindShrinkage, model.Shrinkage,
		func(a float64) dist.Univariate { return dist.Shrinkage{Tau: a} }, size),
	case1(graph.KindBernoulli, model.Bernoulli,
		func(a float64) dist.Univariate { return dist.Bernoulli{P: a} }, chance),
	case1(graph.KindBernoulliLogit, model.BernoulliLogit,
		func(a float64) dist.Univariate { return dist.BernoulliLogit{LogOdds: a} }, anyReal),
	case2(graph.KindBinomial, model.Binomial,
		func(a, b float64) dist.Univariate { return dist.Binomial{Trials: a, P: b} }, tries, chance),
	case2(graph.KindBinomialLogit, model.BinomialLogit,
		func(a, b float64) dist.Univariate { return dist.BinomialLogit{Trials: a, LogOdds: b} }, tries, anyReal),
	case3(graph.KindBetaBinomial, model.BetaBinomial,
		func(a, b, c float64) dist.Univariate { return dist.BetaBinomial{Trials: a, Shape1: b, Shape2: c} },
		tries, size, size),
	case1(graph.KindPoisson, model.Poisson, func(a float64) dist.Univariate { return dist.Poisson{Mean: a} }, size),
	case1(graph.KindPoissonLog, model.PoissonLog,
		func(a float64) dist.Univariate { return dist.PoissonLog{LogMean: a} }, span{low: -1, high: 4}),
	case2(graph.KindNegativeBinomial, model.NegativeBinomial,
		func(a, b float64) dist.Univariate { return dist.NegativeBinomial{Mean: a, Dispersion: b} }, size, size),
	case2(graph.KindNegativeBinomialLog, model.NegativeBinomialLog,
		func(a, b float64) dist.Univariate { return dist.NegativeBinomialLog{LogMean: a, Dispersion: b} },
		span{low: -1, high: 4}, size),
	case2(graph.KindDiscreteUniform, model.DiscreteUniform,
		func(a, b float64) dist.Univariate { return dist.DiscreteUniform{Min: a, Max: b} }, span{-3, 1, true}, tries),
}

// An otherCase is a family that has no univariate distribution in package dist.
type otherCase struct {
	name string
	kind model.Kind
	// declare declares the parameters. Those that may differ by draw have some
	// rows, or are shared if that is 0.
	declare func(m *model.Builder, rows int) (model.Family, []node)
	// want is the log density of a draw.
	want func(x []float64, p [][]float64) float64
	// A count family has some draws. For another, within is a prior with its support.
	draws  [][]float64
	within func(p []node) model.Family
	width  int  // 0 for single numbers
	square bool // a draw is a 4 × 4 matrix
}

func scalars(m *model.Builder, name string, rows int, prior model.Family) node {
	if rows == 0 {
		return m.Var(name, prior)
	}
	return m.Vec(name, rows, prior)
}

func vectors(m *model.Builder, name string, rows, width int, prior model.Family) node {
	if rows == 0 {
		return m.Vec(name, width, prior)
	}
	return m.Mat(name, rows, width, prior)
}

func always(f model.Family) func([]node) model.Family { return func([]node) model.Family { return f } }

func improperCase(kind model.Kind, f model.Family, want func(x float64) float64) otherCase {
	return otherCase{
		name: string(kind), kind: kind, within: always(f),
		declare: func(m *model.Builder, _ int) (model.Family, []node) {
			m.Var("unused", model.Flat())
			return f, nil
		},
		want: func(x []float64, _ [][]float64) float64 { return want(x[0]) },
	}
}

func paretoCase(name string, d model.Distribution) otherCase {
	return otherCase{
		name: name, kind: graph.KindCustom,
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			p := []node{scalars(m, "least", rows, model.FlatPositive()),
				scalars(m, "shape", rows, model.FlatPositive())}
			return model.Custom(d, p...), p
		},
		want: func(x []float64, p [][]float64) float64 { // log(x / least) is exponential
			return dist.Exponential{Rate: p[1][0]}.LogDensity(math.Log(x[0]/p[0][0])) - math.Log(x[0])
		},
		within: func(p []node) model.Family { return model.Truncated(model.Flat(), p[0], inf) },
	}
}

func multinormal(x, mean, covariance []float64) float64 {
	n := len(x)
	sigma, residual := mat.NewDense(n, n, covariance), mat.NewVecDense(n, floats.SubTo(make([]float64, n), x, mean))
	var solved mat.VecDense
	if err := solved.SolveVec(sigma, residual); err != nil {
		return nan
	}
	return -(mat.Dot(residual, &solved) + math.Log(mat.Det(sigma)) + float64(n)*math.Log(2*math.Pi)) / 2
}

func declareMultinormal(m *model.Builder, rows int) (model.Family, []node) {
	mean := vectors(m, "mean", rows, 3, model.Flat())
	covariance := model.Covariance(m.Vec("sd", 3, model.FlatPositive()), m.Mat("omega", 3, 3, model.LKJ(3, 1)))
	return model.MultivariateNormal(mean, covariance), []node{mean, covariance}
}

func wishartCase(kind model.Kind, family func(df, scale node) model.Family, want wishartDensity) otherCase {
	return otherCase{
		name: string(kind), kind: kind, width: 16, square: true, within: always(model.Wishart(4, model.Identity(4))),
		declare: func(m *model.Builder, _ int) (model.Family, []node) {
			df := m.Var("df", model.Truncated(model.Flat(), 3, inf))
			scale := m.Mat("scale", 4, 4, model.Wishart(4, model.Identity(4)))
			return family(df, scale), []node{df, scale.Cholesky()}
		},
		want: func(x []float64, p [][]float64) float64 { return want(dist.Wishart{DF: p[0][0], Cholesky: p[1]}, x) },
	}
}

type wishartDensity func(d dist.Wishart, x []float64) float64

func logGamma(x float64) float64 { return math.Log(math.Gamma(x)) }

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

var otherCases = []otherCase{
	improperCase(graph.KindFlat, model.Flat(), func(float64) float64 { return 0 }),
	improperCase(graph.KindFlatPositive, model.FlatPositive(), func(float64) float64 { return 0 }),
	improperCase(graph.KindLogFlat, model.LogFlat(), func(x float64) float64 { return -math.Log(x) }),
	improperCase(graph.KindTruncated, model.Truncated(model.LogFlat(), 2, 5), func(x float64) float64 {
		return -math.Log(x)
	}),
	wishartCase("Wishart", model.Wishart, dist.Wishart.LogDensity),
	wishartCase("InverseWishart", model.InverseWishart, func(d dist.Wishart, x []float64) float64 {
		return dist.InverseWishart(d).LogDensity(x)
	}),
	{
		name: "HiddenMarkov", kind: "HiddenMarkov", width: 2, within: always(model.Flat()),
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			flat := model.Dirichlet([]int{1, 1})
			initial, mean := vectors(m, "initial", rows, 2, flat), vectors(m, "mean", rows, 2, model.Flat())
			transitions := m.Mat("transitions", 2, 2, flat)
			return model.HiddenMarkov(2, initial, transitions, model.Normal(mean, 1), model.Normal(0, 1)),
				[]node{initial, mean, transitions.Flatten().Repeat(max(1, rows))}
		},
		want: func(x []float64, p [][]float64) float64 {
			sum := 0.0
			for path, transition := range p[2] {
				first, second := x[0]-indicator(path/2 == 0)*p[1][0], x[1]-indicator(path%2 == 0)*p[1][1]
				sum += p[0][path/2] * transition * math.Exp(-(first*first+second*second)/2) / (2 * math.Pi)
			}
			return math.Log(sum)
		},
	},
	paretoCase("Custom", pareto{}),
	paretoCase("Custom with a gradient", smoothPareto{}),
	{
		name: "CustomDiscrete", kind: graph.KindCustom, draws: [][]float64{{0}, {1}, {5}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			p := scalars(m, "p", rows, model.Uniform(0, 1))
			return model.CustomDiscrete(geometric{}, p), []node{p}
		},
		want: func(x []float64, p [][]float64) float64 {
			return dist.NegativeBinomial{Mean: 1/p[0][0] - 1, Dispersion: 1}.LogDensity(x[0])
		},
	},
	{
		name: "Categorical", kind: graph.KindCategorical, draws: [][]float64{{0}, {1}, {2}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			w := vectors(m, "w", rows, 3, model.FlatPositive())
			return model.Categorical(w), []node{w}
		},
		want: func(x []float64, p [][]float64) float64 { return math.Log(p[0][int(x[0])] / floats.Sum(p[0])) },
	},
	{
		name: "CategoricalLogit", kind: graph.KindCategoricalLogit, draws: [][]float64{{0}, {1}, {2}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			w := vectors(m, "w", rows, 3, model.Flat())
			return model.CategoricalLogit(w), []node{w}
		},
		want: func(x []float64, p [][]float64) float64 { return p[0][int(x[0])] - floats.LogSumExp(p[0]) },
	},
	{
		name: "OrderedLogistic", kind: graph.KindOrderedLogistic, draws: [][]float64{{0}, {1}, {2}, {3}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			p := []node{scalars(m, "location", rows, model.Flat()), m.Vec("cuts", 3, model.Ordered(model.Flat()))}
			return model.OrderedLogistic(p[0], p[1]), p
		},
		want: func(x []float64, p [][]float64) float64 {
			cuts, k := slices.Concat([]float64{-inf}, p[1], []float64{inf}), int(x[0])
			return math.Log(logistic(cuts[k+1]-p[0][0]) - logistic(cuts[k]-p[0][0]))
		},
	},
	{
		name: "ProportionalHazards", kind: graph.KindProportionalHazards,
		draws: [][]float64{{0}, {0.3}, {0.5}, {1}, {4}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			p := []node{scalars(m, "logRatio", rows, model.Flat()), vectors(m, "logBaseline", rows, 3, model.Flat())}
			return model.ProportionalHazards(p[0], p[1], []float64{0.5, 2}, nil), p
		},
		want: func(x []float64, p [][]float64) float64 {
			baseline := model.Const(p[1]).Exp().Constant()
			d := dist.ProportionalHazards{LogRatio: p[0][0], Baseline: baseline, Knots: []float64{0.5, 2}}
			return d.LogDensity(x[0])
		},
	},
	{
		name: "Multinomial", kind: graph.KindMultinomial, width: 3, draws: [][]float64{{1, 1, 3}, {0, 5, 0}, {2, 3, 0}},
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			w := vectors(m, "w", rows, 3, model.FlatPositive())
			return model.Multinomial(5, w), []node{w}
		},
		want: func(x []float64, p [][]float64) float64 {
			sum := logGamma(6)
			for k, count := range x {
				sum += count*math.Log(p[0][k]/floats.Sum(p[0])) - logGamma(count+1)
			}
			return sum
		},
	},
	{
		name: "Dirichlet", kind: graph.KindDirichlet, width: 3, within: always(model.Dirichlet([]int{1, 1, 1})),
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			c := vectors(m, "c", rows, 3, model.FlatPositive())
			return model.Dirichlet(c), []node{c}
		},
		want: func(x []float64, p [][]float64) float64 {
			sum := logGamma(floats.Sum(p[0]))
			for k, c := range p[0] {
				sum += (c-1)*math.Log(x[k]) - logGamma(c)
			}
			return sum
		},
	},
	{
		name: "MultivariateNormal", kind: graph.KindMultivariateNormal, width: 3, within: always(model.Flat()),
		declare: declareMultinormal,
		want:    func(x []float64, p [][]float64) float64 { return multinormal(x, p[0], p[1]) },
	},
	{
		name: "Mixture of vectors", kind: graph.KindMixture, width: 3, within: always(model.Flat()),
		declare: func(m *model.Builder, rows int) (model.Family, []node) {
			f, p := declareMultinormal(m, rows)
			w := vectors(m, "w", rows, 2, model.Dirichlet([]int{1, 1}))
			return model.Mixture(w, model.MultivariateNormal(0, model.Identity(3)), f), append(p, w)
		},
		want: func(x []float64, p [][]float64) float64 {
			standard := math.Exp(-floats.Dot(x, x)/2) / math.Pow(2*math.Pi, 1.5)
			return math.Log(p[2][0]*standard + p[2][1]*math.Exp(multinormal(x, p[0], p[1])))
		},
	},
	{
		name: "LKJ", kind: graph.KindLKJ, width: 16, square: true, within: always(model.LKJ(4, 1)),
		declare: func(m *model.Builder, _ int) (model.Family, []node) {
			shape := m.Var("shape", model.FlatPositive())
			return model.LKJ(4, shape), []node{shape}
		},
		want: func(x []float64, p [][]float64) float64 { return dist.LKJ{Size: 4, Shape: p[0][0]}.LogDensity(x) },
	},
}
