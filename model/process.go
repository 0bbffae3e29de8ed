package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/num"
)

// A ProcessKernel is the covariance function of a stationary Gaussian process, with its parameters.
// Those are scalars: sd is that of the process at any point, and length is the distance over which it changes.
type ProcessKernel struct {
	sd, length Node
	// correlation is a function of the distance r, and logSpectrum is the log of its Fourier transform in one
	// dimension, if it has one (Rasmussen and Williams 2006, section 4.2).
	correlation func(r Node) Node
	logSpectrum func(frequency Node) Node
}

func newKernel(sd, length Node) ProcessKernel {
	check := func(name string, n Node) Node {
		if err := (parameter{name: name, valid: positive}).check(n); err != nil {
			return n.refuse("a kernel's %v", err)
		}
		if n.size > 1 {
			return n.refuse("a kernel's %s is %s, not a scalar", name, n.describe())
		}
		return n.Sum()
	}
	return ProcessKernel{sd: check("sd", sd), length: check("length", length)}
}

// SquaredExponential has the covariance sd² exp(−r² / (2 length²)) at a distance r. Its functions are very smooth.
func SquaredExponential[S, L Arg](sd S, length L) ProcessKernel {
	k := newKernel(Const(sd), Const(length))
	k.correlation = func(r Node) Node { return r.Square().Mul(k.length.Square().Inv().Times(-0.5)).Exp() }
	k.logSpectrum = func(frequency Node) Node {
		return k.length.Log().Plus(num.LogSqrt2Pi).Sub(frequency.Mul(k.length).Square().Times(0.5))
	}
	return k
}

// Matern has the covariance sd² p(z) exp(−z), where z = √(2 smoothness) r / length. The smoothness is 0.5, 1.5 or 2.5,
// for which p(z) is 1, 1 + z or 1 + z + z²/3, and the functions have no, one or two derivatives.
func Matern[S, L Arg](smoothness float64, sd S, length L) ProcessKernel {
	k := newKernel(Const(sd), Const(length))
	if !slices.Contains([]float64{0.5, 1.5, 2.5}, smoothness) {
		k.length = k.length.refuse("Matern's smoothness is %v; it must be 0.5, 1.5 or 2.5", smoothness)
	}
	rate := Const(math.Sqrt(2 * smoothness)).Div(k.length)
	k.correlation = func(r Node) Node {
		z := r.Mul(rate)
		switch smoothness {
		case 0.5:
			return z.Neg().Exp()
		case 1.5:
			return z.Plus(1).Mul(z.Neg().Exp())
		}
		return z.Square().Times(1. / 3).Add(z).Plus(1).Mul(z.Neg().Exp())
	}
	// The spectrum is 2√π Γ(ν + ½)/Γ(ν) / rate · (1 + (ω/rate)²)^−(ν + ½).
	k.logSpectrum = func(frequency Node) Node {
		scale := math.Log(2*math.SqrtPi) + logGamma(smoothness+0.5) - logGamma(smoothness)
		return frequency.Div(rate).Square().Log1p().Times(-smoothness - 0.5).Sub(rate.Log().Plus(-scale))
	}
	return k
}

// Periodic has the covariance sd² exp(−2 sin²(π r / period) / length²). It is for points on a line.
func Periodic[P, S, L Arg](period P, sd S, length L) ProcessKernel {
	k := newKernel(Const(sd), Const(length))
	k.correlation = func(r Node) Node {
		return r.Times(math.Pi).Div(Const(period)).Sin().Square().Mul(k.length.Square().Inv().Times(-2)).Exp()
	}
	return k
}

// Matrix returns the covariance of the process at some points. They are a constant vector, or the rows of a constant
// matrix. Add it to that of other processes, or of noise, to make the covariance of a [MultivariateNormal].
func (k ProcessKernel) Matrix(points Node) Node {
	points = k.checkPoints(points)
	if points.broken {
		return points
	}
	n := points.rows()
	distances := make([]float64, n*n)
	for i := range distances {
		a, b := row(points.values, points.columns, i/n), row(points.values, points.columns, i%n)
		distances[i] = floats.Distance(a, b, 2)
	}
	return k.correlation(constant(distances, matrix(n, n))).Mul(k.sd.Square())
}

func (k ProcessKernel) checkPoints(points Node) Node {
	points = points.orMistake()
	switch {
	case k.correlation == nil:
		return points.refuse("a ProcessKernel must come from SquaredExponential, Matern or Periodic")
	case points.values == nil || !num.AllFinite(points.values):
		return points.refuse("the points of a Gaussian process must be constant and finite")
	case k.logSpectrum == nil && points.columns > 1:
		return points.refuse("a Periodic kernel needs points on a line, not %s", points.describe())
	}
	return points
}

// GaussianProcess is the distribution of a process with mean 0 at some points, which are as in [ProcessKernel.Matrix].
// It adds 10⁻⁸ sd² to each variance, so that points may be close together. Its cost grows as the cube of their number.
func GaussianProcess[P Arg](kernel ProcessKernel, points P) Family {
	covariance := kernel.Matrix(Const(points))
	if !covariance.broken {
		covariance = covariance.Add(Identity(covariance.columns).Mul(kernel.sd.Square().Times(1e-8)))
	}
	return MultivariateNormal(0, covariance)
}

// BasisProcess returns an approximate Gaussian process at the points x, as a sum of some number of sine waves (Solin
// and Särkkä 2020). It declares their standard Normal weights under the name. Its cost is linear in the points.
//
// The waves vanish at the ends of an interval that is the range of x widened by a factor, such as 1.5. The interval
// should reach about twice the kernel's length beyond the points, and there should be at least two waves for each
// length that fits in half of it. A Matern kernel needs more waves.
func (b *Builder) BasisProcess(name string, kernel ProcessKernel, x []float64, waves int, widening float64) Node {
	switch points := kernel.checkPoints(Const(x)); {
	case points.broken:
		return b.Derive(name, points)
	case kernel.logSpectrum == nil:
		return b.refuse(name, nil, "%s: a Periodic kernel has no basis approximation; use GaussianProcess", name)
	case waves < 1 || !(widening > 1 && num.Finite(widening)) || slices.Min(x) == slices.Max(x):
		const format = "%s needs at least 1 wave, a widening above 1, and points that differ; it has %d and %v"
		return b.refuse(name, nil, format, name, waves, widening)
	}
	middle, half := (slices.Min(x)+slices.Max(x))/2, widening*(slices.Max(x)-slices.Min(x))/2
	basis, frequencies := mat.NewDense(len(x), waves, nil), make([]float64, waves)
	for j := range frequencies {
		frequencies[j] = float64(j+1) * math.Pi / (2 * half)
		for i, point := range x {
			basis.Set(i, j, math.Sin(frequencies[j]*(point-middle+half))/math.Sqrt(half))
		}
	}
	amplitudes := kernel.logSpectrum(Const(frequencies)).Times(0.5).Exp().Mul(kernel.sd)
	return MatVec(basis, b.Vec(name, waves, Normal(0, 1)).Mul(amplitudes))
}
