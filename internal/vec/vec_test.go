package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A shape gives the sizes of one call. Each kernel uses the ones it needs.
type shape struct {
	length      int // of a vector
	rows, width int // of a block
	otherRows   int // of Cross's b, or picked by RankOneAt
	gap         int // stride less width
}

// A kernel has two ways to run on operands taken from an arena: through the
// package, and by its definition. Both return the scalar result, if there is one.
type kernel struct {
	name  string
	setUp func(m *arena, s shape) (call, definition func() float64)
}

func noResult(f func()) func() float64 {
	return func() float64 { f(); return 0 }
}

func plainDot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func plainAxpy(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] += a * x[i]
	}
}

var kernels = []kernel{
	{"Dot", func(m *arena, s shape) (_, _ func() float64) {
		x, y := m.vector(s.length), m.vector(s.length)
		return func() float64 { return Dot(x, y) }, func() float64 { return plainDot(x, y) }
	}},
	{"Sum", func(m *arena, s shape) (_, _ func() float64) {
		x := m.vector(s.length)
		return func() float64 { return Sum(x) }, func() float64 { return plainDot(x, ones(len(x))) }
	}},
	{"Axpy", func(m *arena, s shape) (_, _ func() float64) {
		dst, a, x := m.vector(s.length), m.value(), m.vector(s.length)
		return noResult(func() { Axpy(dst, a, x) }), noResult(func() { plainAxpy(dst, a, x) })
	}},
	{"AxpyDot", func(m *arena, s shape) (_, _ func() float64) {
		dst, a, x, next := m.vector(s.length), m.value(), m.vector(s.length), m.vector(s.length)
		return func() float64 { return AxpyDot(dst, a, x, next) }, func() float64 {
			plainAxpy(dst, a, x)
			return plainDot(dst, next)
		}
	}},
	{"Combine", func(m *arena, s shape) (_, _ func() float64) {
		dst, a, weights := m.vector(s.width), m.block(s.rows, s.width, s.gap), m.vector(s.rows)
		return noResult(func() { Combine(dst, a.data, a.stride, weights) }), noResult(func() {
			clear(dst)
			for i, w := range weights {
				plainAxpy(dst, w, a.row(i))
			}
		})
	}},
	{"RowDots", func(m *arena, s shape) (_, _ func() float64) {
		dst, a, x := m.vector(s.rows), m.block(s.rows, s.width, s.gap), m.vector(s.width)
		return noResult(func() { RowDots(dst, a.data, a.stride, x) }), noResult(func() {
			for i := range dst {
				dst[i] = plainDot(a.row(i), x)
			}
		})
	}},
	{"RankOneAt", func(m *arena, s shape) (_, _ func() float64) {
		a, weights, x := m.block(s.otherRows+1, s.width, s.gap), m.vector(s.rows), m.vector(s.width)
		rows := make([]int32, s.rows)
		for i := range rows {
			rows[i] = m.random.Int32N(int32(s.otherRows + 1))
		}
		return noResult(func() { RankOneAt(a.data, a.stride, rows, weights, x) }), noResult(func() {
			for i, row := range rows {
				plainAxpy(a.row(int(row)), weights[i], x)
			}
		})
	}},
	{"RankOne", func(m *arena, s shape) (_, _ func() float64) {
		a, weights, x := m.block(s.rows, s.width, s.gap), m.vector(s.rows), m.vector(s.width)
		return noResult(func() { RankOne(a.data, a.stride, weights, x) }), noResult(func() {
			for i, w := range weights {
				plainAxpy(a.row(i), w, x)
			}
		})
	}},
	{"Cross", func(m *arena, s shape) (_, _ func() float64) {
		dst := m.block(s.rows, s.otherRows, s.gap)
		a, b := m.block(s.rows, s.width, s.gap+1), m.block(s.otherRows, s.width, 2*s.gap)
		return noResult(func() {
				Cross(dst.data, dst.stride, a.data, a.stride, s.rows, b.data, b.stride, s.otherRows, s.width)
			}), noResult(func() {
				for i := range s.rows {
					for j := range s.otherRows {
						dst.row(i)[j] += plainDot(a.row(i), b.row(j))
					}
				}
			})
	}},
}

// An arena makes operands with reproducible values, each between two margins.
// The margins and the gaps between rows hold a signalling NaN: reading one spoils
// a result, and writing one changes its bits, even by arithmetic.
type arena struct {
	random   *rand.Rand
	integers bool // small ones, on which every order of addition is exact
	shift    int  // moves the operands in memory
	buffers  [][]float64
}

const margin = 16

var poison = math.Float64frombits(0x7ff0_0000_0000_0bad)

func newArena(seed uint64, integers bool, shift int) *arena {
	return &arena{random: rand.New(rand.NewPCG(seed, 0)), integers: integers, shift: shift}
}

func (m *arena) value() float64 {
	if m.integers {
		return float64(m.random.IntN(2001) - 1000)
	}
	return 2*m.random.Float64() - 1
}

type matrix struct {
	data          []float64
	stride, width int
}

func (a matrix) row(i int) []float64 {
	if a.width == 0 {
		return nil
	}
	return a.data[i*a.stride:][:a.width]
}

// block returns a matrix in the shortest slice that holds it.
func (m *arena) block(rows, width, gap int) matrix {
	size := 0
	if rows > 0 && width > 0 {
		size = rows*(width+gap) - gap
	}
	start := margin + m.shift*(len(m.buffers)+1)%Pad
	buffer := slices.Repeat([]float64{poison}, start+size+margin)
	m.buffers = append(m.buffers, buffer[start-margin:])
	a := matrix{buffer[start : start+size : start+size], width + gap, width}
	for i := range rows {
		for j := range width {
			a.row(i)[j] = m.value()
		}
	}
	return a
}

func (m *arena) vector(n int) []float64 { return m.block(1, n, 0).data }

// outcome runs f and returns its result followed by all of the arena's memory.
func (m *arena) outcome(f func() float64) []float64 {
	result := []float64{f()}
	return append(result, slices.Concat(m.buffers...)...)
}

// run returns the outcome of the kernel under one instruction set.
func (k kernel) run(set instructionSet, m *arena, s shape) []float64 {
	defer activate(active)
	activate(set)
	call, _ := k.setUp(m, s)
	return m.outcome(call)
}

func requireClose(t require.TestingT, want, got []float64, tolerance float64, s shape) {
	require.Equal(t, len(want), len(got))
	for i := range want {
		if math.Float64bits(want[i]) != math.Float64bits(got[i]) && !(math.Abs(want[i]-got[i]) <= tolerance) {
			require.Failf(t, "outcomes differ", "at %d: want %v, got %v, for %+v", i, want[i], got[i], s)
		}
	}
}

// forEachForm runs a subtest for every kernel under every instruction set that
// this processor has.
func forEachForm(t *testing.T, test func(t *testing.T, k kernel, set instructionSet)) {
	for set := range bestInstructionSet() + 1 {
		for _, k := range slices.Concat(kernels, packedKernels, sparseKernels, centredKernels) {
			t.Run(set.String()+"/"+k.name, func(t *testing.T) { test(t, k, set) })
		}
	}
}

func TestKernelsEqualTheirDefinitionsOnIntegers(t *testing.T) {
	// Every small size, then sizes past the edges of Cross's cache blocks.
	var shapes []shape
	for width := 0; width <= 136; width += Pad {
		for rows := range 10 {
			n := len(shapes)
			shapes = append(shapes, shape{length: n, rows: rows, width: width, otherRows: n % 13, gap: n % 3})
		}
	}
	shapes = append(shapes,
		shape{length: 1001, rows: 5, width: 2*crossWidth + Pad, otherRows: 2*crossBlock/crossWidth + 7, gap: 1},
		shape{length: 4096, rows: 71, width: 24, otherRows: crossBlock/24 + 5},
	)
	forEachForm(t, func(t *testing.T, k kernel, set instructionSet) {
		for i, s := range shapes {
			m := newArena(uint64(i), true, 0)
			_, definition := k.setUp(m, s)
			requireClose(t, m.outcome(definition), k.run(set, newArena(uint64(i), true, i), s), 0, s)
		}
	})
}

func TestKernelsMatchPureGoAtAnyAlignment(t *testing.T) {
	forEachForm(t, func(t *testing.T, k kernel, set instructionSet) {
		rapid.Check(t, func(t *rapid.T) {
			s := shape{
				length:    rapid.IntRange(0, 1100).Draw(t, "length"),
				rows:      rapid.IntRange(0, 70).Draw(t, "rows"),
				width:     Pad * rapid.IntRange(0, 35).Draw(t, "width/Pad"),
				otherRows: rapid.IntRange(0, 20).Draw(t, "otherRows"),
				gap:       rapid.IntRange(0, 9).Draw(t, "gap"),
			}
			seed, shift := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, Pad-1).Draw(t, "shift")
			got := k.run(set, newArena(seed, false, 0), s)
			m := newArena(seed, false, 0)
			_, definition := k.setUp(m, s)
			requireClose(t, m.outcome(definition), got, 1e-11, s)
			requireClose(t, k.run(portable, newArena(seed, false, 0), s), got, 1e-12, s)
			requireClose(t, got, k.run(set, newArena(seed, false, shift), s), 0, s)
		})
	})
}

func TestStackOperandsStayOnTheStack(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		var (
			x, y, z [8]float64
			a, b    [64]float64
			rows    [8]int32
		)
		Axpy(x[:], Dot(y[:], z[:]), y[:])
		AxpyDot(x[:], 2, y[:], z[:])
		Combine(x[:], a[:], 8, y[:])
		RowDots(x[:], a[:], 8, y[:])
		RankOneAt(a[:], 8, rows[:], x[:], y[:])
		RankOne(a[:], 8, x[:], y[:])
		Cross(b[:], 8, a[:], 8, 8, a[:], 8, 7, 8)
		Add(x[:], y[:], z[:])
		Sub(x[:], y[:], z[:])
		Mul(x[:], y[:], z[:])
		Div(x[:], y[:], z[:])
		MulAdd(x[:], y[:], z[:])
		Affine(x[:], y[:], Sum(z[:]), 1)
		Exp(x[:], y[:])
		Log(x[:], y[:])
		Log1p(x[:], y[:])
		Softplus(x[:], y[:], z[:])
	}))
}

func TestBadShapesPanic(t *testing.T) {
	v := func(n int) []float64 { return make([]float64, n) }
	for name, c := range map[string]struct {
		message string
		call    func()
	}{
		"Dot":                 {badLength, func() { Dot(v(3), v(4)) }},
		"Axpy":                {badLength, func() { Axpy(v(4), 1, v(3)) }},
		"AxpyDot x":           {badLength, func() { AxpyDot(v(4), 1, v(3), v(4)) }},
		"AxpyDot next":        {badLength, func() { AxpyDot(v(4), 1, v(4), v(3)) }},
		"Combine width":       {badWidth, func() { Combine(v(4), v(64), 8, v(2)) }},
		"Combine short":       {badBlock, func() { Combine(v(8), v(15), 8, v(2)) }},
		"RowDots width":       {badWidth, func() { RowDots(v(2), v(64), 16, v(9)) }},
		"RowDots short":       {badBlock, func() { RowDots(v(1), v(7), 8, v(8)) }},
		"RowDots overflow":    {badBlock, func() { RowDots(v(5), v(64), math.MaxInt/2+1, v(8)) }},
		"RankOneAt length":    {badLength, func() { RankOneAt(v(64), 8, []int32{0}, v(2), v(8)) }},
		"RankOne width":       {badWidth, func() { RankOne(v(64), 8, v(2), v(7)) }},
		"RankOne overlapping": {badBlock, func() { RankOne(v(64), 7, v(2), v(8)) }},
		"RankOne backwards":   {badBlock, func() { RankOne(v(64), -8, v(2), v(8)) }},
		"Cross width":         {badWidth, func() { Cross(v(4), 2, v(16), 8, 2, v(16), 8, 2, -8) }},
		"Cross rows":          {badBlock, func() { Cross(v(4), 2, v(16), 8, -1, v(16), 8, 2, 8) }},
		"Cross short dst":     {badBlock, func() { Cross(v(3), 2, v(16), 8, 2, v(16), 8, 2, 8) }},
		"Cross short a":       {badBlock, func() { Cross(v(4), 2, v(15), 8, 2, v(16), 8, 2, 8) }},
		"Cross short b":       {badBlock, func() { Cross(v(4), 2, v(16), 8, 2, v(15), 8, 2, 8) }},
	} {
		require.PanicsWithValue(t, c.message, c.call, name)
	}
	require.Panics(t, func() { RankOneAt(v(72)[:64], 8, []int32{8, 0}, v(2), v(8)) }, "a row past the end")
	require.Panics(t, func() { RankOneAt(v(64), 8, []int32{0, -1}, v(2), v(8)) }, "a negative row")
}

func TestPadded(t *testing.T) {
	for n, want := range map[int]int{0: 0, 1: 8, 7: 8, 8: 8, 9: 16, 1001: 1008} {
		require.Equal(t, want, Padded(n))
	}
}

func TestInstructionSet(t *testing.T) {
	t.Log("instruction set:", InstructionSet())
	require.Contains(t, []string{"go", "neon", "avx2", "avx512"}, InstructionSet())
}
