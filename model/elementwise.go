package model

import "github.com/farrier/farrier/internal/graph"

// The operations in this file act element by element. Their operands have one
// shape, or are scalars, or are rows or columns to broadcast.

// Add returns n + other.
func (n Node) Add(other Node) Node { return elementwise(graph.OpAdd, n, other) }

// Sub returns n − other.
func (n Node) Sub(other Node) Node { return elementwise(graph.OpSub, n, other) }

// Mul returns n × other, element by element.
func (n Node) Mul(other Node) Node { return elementwise(graph.OpMul, n, other) }

// Div returns n / other, element by element.
func (n Node) Div(other Node) Node { return elementwise(graph.OpDiv, n, other) }

// Plus is Add for a plain number.
func (n Node) Plus(c float64) Node { return n.Add(Const(c)) }

// Times is Mul for a plain number.
func (n Node) Times(c float64) Node { return n.Mul(Const(c)) }

// Neg returns −n.
func (n Node) Neg() Node { return n.Times(-1) }

// Complement returns 1 − n.
func (n Node) Complement() Node { return Const(1).Sub(n) }

// Square returns n².
func (n Node) Square() Node { return n.Mul(n) }

// Inv returns 1 / n, element by element.
func (n Node) Inv() Node { return Const(1).Div(n) }

// Pow returns n raised to the exponent.
func (n Node) Pow(exponent Node) Node { return elementwise(graph.OpPow, n, exponent) }

// Sqrt returns √n.
func (n Node) Sqrt() Node { return elementwise(graph.OpSqrt, n) }

// Abs returns |n|.
func (n Node) Abs() Node { return elementwise("Abs", n) }

// Exp returns eⁿ.
func (n Node) Exp() Node { return elementwise(graph.OpExp, n) }

// Expm1 returns eⁿ − 1, accurately near 0.
func (n Node) Expm1() Node { return elementwise("Expm1", n) }

// Log returns the natural logarithm of n.
func (n Node) Log() Node { return elementwise(graph.OpLog, n) }

// Log1p returns log(1 + n), accurately near 0.
func (n Node) Log1p() Node { return elementwise("Log1p", n) }

// Log1pExp returns log(1 + eⁿ), the softplus function, without overflow.
func (n Node) Log1pExp() Node { return elementwise("Log1pExp", n) }

// LogAddExp returns log(eⁿ + e^other) without overflow.
func (n Node) LogAddExp(other Node) Node { return elementwise(opLogAddExp, n, other) }

// Logit returns log(n / (1 − n)).
func (n Node) Logit() Node { return elementwise("Logit", n) }

// InvLogit returns 1 / (1 + e⁻ⁿ).
func (n Node) InvLogit() Node { return elementwise(graph.OpInvLogit, n) }

// NormalCDF returns Φ(n), the inverse of the probit link.
func (n Node) NormalCDF() Node { return elementwise("NormalCDF", n) }

// LogGamma returns log Γ(n), for n > 0.
func (n Node) LogGamma() Node { return elementwise("LogGamma", n) }

// Sin returns the sine of n.
func (n Node) Sin() Node { return elementwise("Sin", n) }

// Cos returns the cosine of n.
func (n Node) Cos() Node { return elementwise("Cos", n) }

// Atan returns the arctangent of n.
func (n Node) Atan() Node { return elementwise("Atan", n) }

// Tanh returns the hyperbolic tangent of n.
func (n Node) Tanh() Node { return elementwise("Tanh", n) }

// Min returns the smaller of n and other.
func (n Node) Min(other Node) Node { return elementwise("Min", n, other) }

// Max returns the larger of n and other.
func (n Node) Max(other Node) Node { return elementwise("Max", n, other) }

// Regularize returns n × slab / √(n² + slab²), which is about the smaller of the
// two. On a horseshoe's prior sd it gives the regularised horseshoe (Piironen and Vehtari 2017).
func (n Node) Regularize(slab Node) Node { return elementwise(graph.OpRegularize, n, slab) }

// Floor returns n rounded down.
func (n Node) Floor() Node { return elementwise(graph.OpFloor, n) }

// Less returns 1 where n < other, and 0 elsewhere.
func (n Node) Less(other Node) Node { return elementwise("Less", n, other) }

// Greater returns 1 where n > other, and 0 elsewhere.
func (n Node) Greater(other Node) Node { return other.Less(n) }

// Equal returns 1 where n = other, and 0 elsewhere.
func (n Node) Equal(other Node) Node { return elementwise("Equal", n, other) }

// Where returns then where the condition is not 0, and otherwise where it is.
func Where[T, O Arg](condition Node, then T, otherwise O) Node {
	return elementwise(graph.OpWhere, condition, Const(then), Const(otherwise))
}

func elementwise(op Op, args ...Node) Node {
	return operation(op, stretchAll(args), func(n *node) error {
		f := formulas[op]
		switch {
		case f.partials == nil:
			n.nonsmooth, n.continuous = n.variables, false
		case op == graph.OpWhere:
			n.nonsmooth = union(n.nonsmooth, args[0].variables)
			n.continuous = args[1].continuous || args[2].continuous
		}
		n.element, n.forward, n.backward = f.element, n.eachElement, f.backward
		err := n.broadcast()
		if n.size == 1 {
			n.forward = f.scalarForward
		} else if n.size >= 4 {
			n.vectorise(f)
		}
		return err
	})
}
