package vec

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// DrawBlock is the number that the length of every batch of draws is a multiple of.
const DrawBlock = 2 * streamLanes

const streamLanes = 8

// A Stream makes random draws in batches. It runs eight xoshiro256++ generators
// side by side (Blackman and Vigna 2021, "Scrambled linear pseudorandom number
// generators"), and element i of a batch comes from generator i mod 8.
//
// Every instruction set gives the same uniforms, and the same other draws up to
// rounding. Splitting a batch in two does not change its draws. A Stream must come
// from [NewStream] and is not safe for concurrent use. A copy repeats the original.
type Stream struct {
	state streamState
}

// A streamState holds word w of generator g at [w][g].
type streamState = [4][streamLanes]uint64

// NewStream returns a stream seeded from rng.
func NewStream(rng *rand.Rand) Stream {
	var s Stream
	for lane := range streamLanes {
		for word := range s.state {
			s.state[word][lane] = rng.Uint64()
		}
		s.state[0][lane] |= 1 // A generator whose words are all zero stays so.
	}
	return s
}

// Uniforms fills dst with uniform draws from the midpoints of 2⁵² equal parts of
// (0, 1), so a draw u is never 0, ½ or 1, and 1−u is exact and as likely as u.
// The length of dst must be a multiple of [DrawBlock].
func (s *Stream) Uniforms(dst []float64) {
	if len(dst)%DrawBlock != 0 {
		panic(badDraws)
	}
	if s.state[0][0]|s.state[1][0]|s.state[2][0]|s.state[3][0] == 0 {
		panic(badStream)
	}
	switch active {
	case avx512:
		uniformsAVX512(dst, &s.state)
	case avx2:
		uniformsAVX2(dst, &s.state)
	default:
		uniformsGo(dst, &s.state)
	}
}

// HalfCauchys fills dst with standard half-Cauchy draws, tan(πu/2) for uniform u.
// They lie between 1.7e-16 and 5.8e15, with a relative error below 1e-15. The
// length of dst must be a multiple of [DrawBlock].
func (s *Stream) HalfCauchys(dst []float64) {
	s.Uniforms(dst)
	tangents(dst)
}

// Normals fills dst with standard normal draws. They are never zero, lie within
// ±8.58, and have a relative error below 1e-15. The length of dst must be a
// multiple of [DrawBlock].
func (s *Stream) Normals(dst []float64) {
	s.Uniforms(dst)
	boxMuller(dst)
}

func uniformsGo(dst []float64, state *streamState) {
	for lane := range streamLanes {
		s0, s1, s2, s3 := state[0][lane], state[1][lane], state[2][lane], state[3][lane]
		for i := uint(lane); i < uint(len(dst)); i += streamLanes {
			dst[i] = uniformOf(bits.RotateLeft64(s0+s3, 23) + s0)
			s2 ^= s0
			s3 ^= s1
			s0, s1, s2, s3 = s0^s3, s1^s2, s2^s1<<17, bits.RotateLeft64(s3, 45)
		}
		state[0][lane], state[1][lane], state[2][lane], state[3][lane] = s0, s1, s2, s3
	}
}

// uniformOf returns (k+½)/2⁵², exactly, where k is the top 52 bits of word.
func uniformOf(word uint64) float64 {
	return math.Float64frombits(word>>(64-fractionBits)|oneBits) - (1 - 0x1p-53)
}
