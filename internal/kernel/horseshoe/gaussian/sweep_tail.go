package gaussian

import (
	"math"
	"math/bits"
	"slices"

	"github.com/farrier/farrier/internal/kernel/horseshoe/move"
	"github.com/farrier/farrier/internal/kernel/horseshoe/state"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/internal/vec"
)

// TailSweep renews only the columns in the upper tail of the prior, where λ is above a floor F. Those few are what
// holds T back, so renewing them makes another scale move worthwhile, at a small part of a whole sweep's cost.
//
// Each update is a Metropolis-Hastings step with βⱼ integrated out. A column in the tail proposes a λ from the prior,
// which mostly takes it out. Any other proposes, with a small probability qⱼ, to enter with the density F/λ². If it
// does not, X is not read. Warm-up raises qⱼ by as much as the column's evidence can raise its odds of being in the
// tail, so nearly every exit is accepted, and one sweep renews the tail. That is the idea of Griffin, Łatuszyński
// and Steel (2021), "In search of lost mixing time", for a continuous prior.
type TailSweep struct {
	*State
	move.Untuned
	Floor      float64 // in s
	LeastLocal float64 // F is never below this, which bounds the work when T strays upward

	marks  []uint64 // scratch space: a bit for each column
	chosen []int32
}

// tailFloor is the s above which a column has much say about T.
const tailFloor = 0.25

// NewTailSweep returns the move for a floor in s.
func NewTailSweep(s *State, floor float64) *TailSweep {
	m := &TailSweep{State: s, Floor: floor}
	m.Retune()
	return m
}

func (m *TailSweep) floor() float64 { return max(m.Floor/m.Ratio(), m.LeastLocal) }

// Step implements [move.Move].
func (m *TailSweep) Step() error {
	const batch = state.Batch / 4
	s, floor := m.State.State, m.floor()
	rate := 16 * floor * s.Local.Density(4*floor) / plainBoost // which matches the prior at λ = 4F
	plainChance, ratio := -math.Expm1(-rate*plainBoost), s.Ratio()
	previous, change := 0, 0.0
	for columns := range slices.Chunk(m.choose(floor, rate), batch) {
		count := len(columns)
		priors, normals, uniforms := s.Draws.Locals(count), s.Draws.Normals(count), s.Draws.Uniforms(2*count)
		// These are read together, so that the waits for memory overlap.
		var locals, coefficients, squares [batch]float64
		var boosts [batch]int32
		for i, j := range columns {
			locals[i], coefficients[i] = s.Locals[j], s.Coefficients[j]
			squares[i], boosts[i] = m.Squares[j], m.Boosts[j]
		}
		m.X.Fetch(columns)
		for i, column := range columns {
			j, chance := int(column), plainChance
			if boosts[i] != plainBoost {
				chance = -math.Expm1(-rate * float64(boosts[i]))
			}
			// The odds are the Metropolis-Hastings ratio, but for the likelihood.
			local, proposed, odds := locals[i], priors[i], 1.0
			if local <= floor {
				proposed = floor / uniforms[count+i]
				odds = s.Local.Density(proposed) * proposed * proposed / (chance * floor)
			} else if proposed <= floor {
				odds = chance * floor / (s.Local.Density(local) * local * local)
			}
			old, square := coefficients[i], squares[i]
			e := state.Evidence{Information: square, Score: m.X.AddDot(m.Residual, -change, previous, j) + square*old}
			previous, change = j, 0
			if e.Prefers(ratio*s.Effective(proposed), ratio*s.Effective(local), s.Noise, uniforms[i]/odds) {
				local = proposed
			} else if local <= floor {
				continue
			}
			s.Locals[j], s.Coefficients[j] = local, e.Coefficient(s.Noise, ratio*s.Effective(local), normals[i])
			change = s.Coefficients[j] - old
		}
	}
	m.X.Put(m.Residual, -change, previous)
	m.X.Finish(m.Residual)
	return nil
}

// choose lists the columns that are in the tail or propose to enter it, in the order of their updates.
//
// A column proposes to enter with qⱼ = 1 − exp(−rate·boostⱼ), which is the chance that a Poisson
// process has an event in its stretch of a line. So only the gaps between events need to be drawn.
func (m *TailSweep) choose(floor, rate float64) []int32 {
	if m.marks == nil {
		m.marks = make([]uint64, (m.Shrunk+63)/64)
	}
	vec.MarkAbove(m.marks, m.Locals, floor)
	for j := 0; ; j++ {
		j += columnsWithin(m.Boosts[j:], int64(min(m.Rng.ExpFloat64()/rate, 1<<62)))
		if j == m.Shrunk {
			break
		}
		m.marks[j/64] |= 1 << (j % 64)
	}
	m.chosen = m.chosen[:0]
	for k, word := range m.marks {
		for ; word != 0; word &= word - 1 {
			m.chosen = append(m.chosen, int32(64*k+bits.TrailingZeros64(word)))
		}
	}
	if m.Order == state.Backward {
		slices.Reverse(m.chosen)
	}
	return m.chosen
}

// columnsWithin returns how many of the first boosts add up to no more than a gap.
func columnsWithin(boosts []int32, gap int64) (count int) {
	for ; count+8 <= len(boosts); count += 8 {
		b := (*[8]int32)(boosts[count:])
		sum := int64(b[0]+b[1]+b[2]+b[3]) + int64(b[4]+b[5]+b[6]+b[7])
		if sum > gap {
			break
		}
		gap -= sum
	}
	for ; count < len(boosts) && int64(boosts[count]) <= gap; count++ {
		gap -= int64(boosts[count])
	}
	return count
}

// plainBoost is that of a column whose evidence never raises its odds. Whole numbers make the quickest scan.
const plainBoost = 4

// maxBoost lets four be added in an int32.
const maxBoost = 1 << 28

func plainBoosts(columns int) []int32 { return slices.Repeat([]int32{plainBoost}, columns) }

// chooseBoosts takes the largest likelihood of any s, which for a z score above 1 is exp((z² − 1)/2) / z.
// It allows for a z somewhat above the usual one.
func (s *State) chooseBoosts() {
	const margin = 0.2
	sum := 0.0
	for j, square := range s.Window.squaredScores {
		z := max(1, math.Sqrt(square)+margin)
		s.Boosts[j] = int32(min(plainBoost*math.Exp((z*z-1)/2)/z, maxBoost))
		sum += min(float64(s.Boosts[j])/plainBoost, 1/s.Window.Typical.Ratio)
	}
	s.Window.Typical.Boost = max(1, sum/float64(s.Shrunk))
}

// Retune implements [move.Move].
func (m *TailSweep) Retune() { m.LeastLocal = max(m.Floor/(2*m.Window.Typical.Ratio), 1) }

// Persist implements [move.Move].
func (m *TailSweep) Persist(a *persist.Archive) { a.Float(&m.Floor, &m.LeastLocal) }

// Cost implements [move.Move].
func (m *TailSweep) Cost() float64 {
	p := float64(m.Shrunk)
	return min((1+m.Window.Typical.Boost)*m.columnsAbove(m.Floor), p)*(m.X.Work()+300) + 6*p
}
