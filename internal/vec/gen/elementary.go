package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
)

// Exponentials and logarithms, without branches. The reductions are those of Cody
// and Waite (1980), "Software Manual for the Elementary Functions".

// log 2 = ln2High + ln2Low, to twice the precision of a float64. Both are positive.
const (
	ln2High = 0x1.62e42fefa39efp-1
	ln2Low  = math.Ln2 - ln2High
)

// The layout of a float64.
const (
	fractionBits = 52
	exponentBias = 1023
	signBit      = 1 << 63
)

// Coefficients of polynomials, constant term first, from fit.py.
var (
	// exp(r) for |r| ≤ ½·log 2.
	expTerms = table(
		1, 1, 0.5000000000000001, 0.16666666666666669, 0.041666666666624164, 0.008333333333330065,
		0.0013888888917196719, 0.00019841269863040545, 2.4801521322368692e-05, 2.7557268480310024e-06,
		2.7620075879983367e-07, 2.5100375832561234e-08,
	)
	// (2·atanh(s) − 2s)/s³ in terms of s², for |s| ≤ 3 − √8.
	nearAtanhTerms = table(
		0.666666666666667, 0.39999999999899505, 0.28571428625975487, 0.2222221113479508,
		0.18182889125261723, 0.15331721600556042, 0.14616449685043406,
	)
	// The same for |s| ≤ ⅓.
	farAtanhTerms = table(
		0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864,
		0.18181789436132859, 0.15385570064958623, 0.13314144209654935, 0.12001072809590713,
		0.08800738486144674, 0.1616404561194353,
	)
)

// Exp is 0 below lowestPower and +Inf above highestPower.
const lowestPower, highestPower = -746, 710

// Adding rounder rounds to a whole number, and leaves that plus two biases in the last bits.
const rounder = 0x1p52 + 2*exponentBias

func exp() {
	avx2.begin("exp", "func(dst, x []float64)")
	mapping(4, []string{"dst"}, func(b []batch) []batch {
		x, result := b[0], b[1]
		x.set(build.VMINPD, number(highestPower), x) // A NaN passes through as the second operand.
		exponential(result, x, b[2])
		return []batch{result}
	})
}

// expAVX512 gives the same bits as exp, for a length that is a multiple of four vectors. One instruction does the
// scaling by 2ᵏ.
func expAVX512() {
	const vectors = 4
	avx512.begin("exp", "func(dst, x []float64)")
	var x, k, result batch
	for v := range vectors {
		x, k, result = append(x, zmm(v)), append(k, zmm(vectors+v)), append(result, zmm(2*vectors+v))
	}
	next := 3 * vectors
	held := func(from address) batch { // keeps a constant in a register of its own
		build.VBROADCASTSD(from, zmm(next))
		next++
		return slices.Repeat(batch{zmm(next - 1)}, vectors)
	}
	var c []batch
	for _, from := range append(table(highestPower, lowestPower, math.Log2E, rounder, ln2High, ln2Low), expTerms...) {
		c = append(c, held(from))
	}
	highest, lowest, log2E, round, high, low, terms := c[0], c[1], c[2], c[3], c[4], c[5], c[6:]
	p := newPass("dst", "x")
	consume(p.count, vectors*avx512.lanes, func() {
		for v := range vectors {
			build.VMINPD(p.elements(v * cacheLine)[1], highest[v], x[v]) // A NaN passes through, as in exp.
			build.VMOVAPD(round[v], k[v])
			build.VMOVAPD(terms[len(terms)-1][v], result[v])
		}
		x.set(build.VMAXPD, lowest, x)
		k.set(build.VFMADD231PD, x, log2E)
		k.set(build.VSUBPD, k, round)
		x.set(build.VFNMADD231PD, k, high)
		x.set(build.VFNMADD231PD, k, low)
		for _, term := range slices.Backward(terms[:len(terms)-1]) {
			result.set(build.VFMADD213PD, x, term)
		}
		result.set(build.VSCALEFPD, result, k)
		for v := range vectors {
			build.VMOVUPD(result[v], p.elements(v * cacheLine)[0])
		}
		advance(vectors*cacheLine, p.pointers...)
	})
	end()
}

func log() {
	avx2.begin("log", "func(dst, x []float64)")
	mapping(3, []string{"dst"}, func(b []batch) []batch {
		x, f, exponent, spare, subnormal := b[0], b[1], b[2], b[3], b[4]
		subnormal.compare(x, less, number(0x1p-1022))
		spare.set(build.VMULPD, x, number(0x1p52))
		x.choose(subnormal, spare, x)
		split(f, exponent, x, spare)
		subnormal.set(and, subnormal, number(52))
		exponent.set(build.VSUBPD, exponent, subnormal)

		result := x
		logShortfall(result, f, b[3], b[4], nearAtanhTerms)
		result.set(build.VFNMADD231PD, exponent, number(ln2Low))
		result.set(build.VSUBPD, f, result)
		result.set(build.VFMADD231PD, exponent, number(ln2High))
		return []batch{result}
	})
}

// log1p adds to the log of u, the rounded 1+x, the rounding error over u.
func log1p() {
	avx2.begin("log1p", "func(dst, x []float64)")
	mapping(2, []string{"dst"}, func(b []batch) []batch {
		x, u, f, exponent, lost, result, spare := b[0], b[1], b[2], b[3], b[4], b[5], b[6]
		u.set(build.VADDPD, x, number(1))
		split(f, exponent, u, spare)
		lost.set(build.VSUBPD, u, number(1))
		lost.set(build.VSUBPD, x, lost)
		lost.set(build.VDIVPD, lost, u)
		lost.set(build.VMINPD, lost, number(1)) // Drops the NaN of u = 0 or +Inf.
		lost.set(build.VFMADD231PD, exponent, number(ln2Low))

		logShortfall(result, f, u, spare, nearAtanhTerms)
		result.set(build.VSUBPD, result, lost)
		result.set(build.VSUBPD, f, result)
		result.set(build.VFMADD231PD, exponent, number(ln2High))
		x.set(and, x, word(signBit)) // Keeps the sign of −0.
		result.set(or, result, x)
		return []batch{result}
	})
}

// softplus uses small = exp(−|x|): the value is max(x, 0) + log(1+small), and the
// slope is 1/(1+small), times small if x is negative.
func softplus() {
	avx2.begin("softplus", "func(value, slope, x []float64)")
	mapping(3, []string{"value", "slope"}, func(b []batch) []batch {
		x, small, value, slope, spare := b[0], b[1], b[2], b[3], b[4]
		spare.set(or, x, word(signBit))
		exponential(small, spare, value)
		logShortfall(value, small, slope, spare, farAtanhTerms)
		value.set(build.VSUBPD, small, value)
		spare.set(build.VMAXPD, x, number(0))
		value.set(build.VADDPD, value, spare)

		one := number(1)
		spare.set(build.VADDPD, small, one)
		slope.choose(x, small, one)
		slope.set(build.VDIVPD, slope, spare)
		return []batch{value, slope}
	})
}

// exponential sets result to exp(x) for x ≤ highestPower, as 2ᵏ·exp(r) where
// x = k·log 2 + r. It overwrites x and k.
func exponential(result, x, k batch) {
	x.set(build.VMAXPD, number(lowestPower), x)
	k.horner(x, table(rounder, math.Log2E))
	result.set(build.VSUBPD, k, number(rounder))
	x.set(build.VFNMADD231PD, result, number(ln2High))
	x.set(build.VFNMADD231PD, result, number(ln2Low))
	result.horner(x, expTerms)

	// 2ᵏ may be out of range, but its halves are not. The last product overflows or
	// underflows as it should.
	half := x
	half.shift(build.VPSRLQ, k, 1)
	k.set(build.VPSUBQ, k, half)
	for _, power := range []batch{half, k} {
		power.shift(build.VPSLLQ, power, fractionBits)
		result.set(build.VMULPD, result, power)
	}
}

// split writes an x that is not subnormal as (1+f)·2^exponent with √½ ≤ 1+f < √2. Where log(x) is infinite or NaN the
// exponent takes that value, and f is finite.
func split(f, exponent, x, mask batch) {
	rootHalf := math.Float64bits(1 / math.Sqrt2)
	f.set(build.VPADDQ, x, word(math.Float64bits(1)-rootHalf))
	exponent.shift(build.VPSRLQ, f, fractionBits)
	f.set(and, f, word(1<<fractionBits-1))
	f.set(build.VPADDQ, f, word(rootHalf))
	f.set(build.VSUBPD, f, number(1))
	// A small integer in the last bits of 2⁵² adds itself to that number.
	exponent.set(or, exponent, number(0x1p52))
	exponent.set(build.VSUBPD, exponent, number(0x1p52+exponentBias))

	mask.compare(x, equal, number(math.Inf(1)))
	exponent.choose(mask, x, exponent)
	zero := number(0)
	mask.compare(x, notAtLeast, zero)
	exponent.set(or, exponent, mask)
	mask.compare(x, equal, zero)
	exponent.choose(mask, number(math.Inf(-1)), exponent)
}

// logShortfall sets result to f − log(1+f), which is small enough that its rounding
// errors barely reach the logarithm. With s = f/(2+f), log(1+f) = 2·atanh(s) and
// 2s = f − s·f. It overwrites s and z.
func logShortfall(result, f, s, z batch, atanhTerms []address) {
	s.set(build.VADDPD, f, number(2))
	s.set(build.VDIVPD, f, s)
	z.set(build.VMULPD, s, s)
	result.horner(z, atanhTerms)
	result.set(build.VFNMADD213PD, z, f)
	result.set(build.VMULPD, result, s)
}
