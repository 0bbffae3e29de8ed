// Package markov is one Markov chain: a state, a stream of random numbers, and a stepper for each update
// of a plan. It finds the chain's starting point, takes its iterations and saves it.
//
// It knows nothing of threads, stored draws or convergence, which belong to package sampler.
package markov

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	exprand "golang.org/x/exp/rand" //nolint:staticcheck // deprecated, so only this file imports it

	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/model"
)

// A Chain is one Markov chain. It is not safe for concurrent use.
type Chain struct {
	Number    int
	Graph     *model.Graph
	Updates   []kernel.Update
	State     *model.State
	Generator *Generator
	Steppers  []kernel.Stepper // one for each update; nil until the chain starts

	Warmup    int
	Iteration int // counts from −Warmup, so that it is 0 when warm-up ends

	// These two are set when a chain is resumed without its tuning. See [Chain.WarmUpAgain].
	Rejoin           int // the iteration that it goes on from after that warm-up; otherwise 0
	EarlierIncidents int // those of the steppers that were lost

	rng      *rand.Rand
	tallies  []Tally // one for each update, less the incidents that its stepper holds
	retuning int     // the index of the stepper for which warm-up was last repeated, or −1
}

// A Tally counts what has gone wrong in an update.
type Tally struct {
	kernel.Incidents
	Transitions, Divergences int // of a [kernel.Diverger], since its own warm-up
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.NaNs += other.NaNs
	t.Rounded += other.Rounded
	t.Transitions += other.Transitions
	t.Divergences += other.Divergences
}

// New returns a chain that has not started. Its random numbers depend only on the seed and its number.
func New(g *model.Graph, updates []kernel.Update, seed uint64, number, warmup int) *Chain {
	generator := newGenerator(seed, number)
	return &Chain{
		Number: number, Graph: g, Updates: updates, State: g.NewState(),
		Generator: generator, rng: rand.New(generator),
		Warmup: warmup, Iteration: -warmup,
		tallies: make([]Tally, len(updates)), retuning: -1,
	}
}

// NewSteppers gives the chain new steppers, which have not been tuned.
func (c *Chain) NewSteppers() {
	c.Steppers = nil
	for _, u := range c.Updates {
		c.Steppers = append(c.Steppers, u.NewStepper(c.State, c.rng))
	}
}

// Step takes one iteration, which is a step of each update in turn.
// It reports whether any step diverged, apart from those that were still being tuned.
func (c *Chain) Step() (diverged bool, err error) {
	const lateStart, safeguarded = 10, 100 // iterations
	if c.Iteration == 0 {                  // a resumed chain that has warmed up again goes on from where it was
		c.Iteration, c.Rejoin = c.Rejoin, 0
	}
	if c.Iteration == 0 && !c.Retuned() { // the first warm-up tries absurd points, where a solver may well fail
		c.State.ClearSolverFailures()
	}
	c.Iteration++
	for k, stepper := range c.Steppers {
		if _, ok := stepper.(kernel.LateStarter); ok && c.withinFirst(lateStart) {
			continue
		}
		if s, ok := stepper.(kernel.Safeguarder); ok {
			s.SetSafeguard(c.withinFirst(safeguarded))
		}
		if err := stepper.Step(); err != nil {
			return false, err
		}
		if c.Iteration <= 0 && (!c.Retuned() || k == c.retuning) {
			if s, ok := stepper.(kernel.Adapter); ok {
				s.Adapt(c.Warmup+c.Iteration, c.Warmup)
			}
		} else if s, ok := stepper.(kernel.Diverger); ok {
			c.tallies[k].Transitions++
			if s.Diverged() {
				c.tallies[k].Divergences++
				diverged = true
			}
		}
	}
	return diverged, nil
}

// withinFirst reports whether the chain is within some iterations of its start, and in the first half of its warm-up.
func (c *Chain) withinFirst(iterations int) bool {
	return !c.Retuned() && c.Warmup+c.Iteration <= min(iterations, c.Warmup/2)
}

// Retune goes back to the start of warm-up if a [kernel.Retuner] asks for that, and reports whether it did.
// Each chain decides alone, so its draws still do not depend on which others run.
func (c *Chain) Retune() bool {
	for k, stepper := range c.Steppers {
		if s, ok := stepper.(kernel.Retuner); ok && s.Retune() {
			c.retuning = k
			c.Iteration = -c.Warmup
			c.tallies[k] = Tally{}
			return true
		}
	}
	return false
}

// Retuned reports whether the chain has ever gone back to the start of warm-up at a stepper's request.
func (c *Chain) Retuned() bool { return c.retuning >= 0 }

// CanDiverge reports whether any of the steppers is a [kernel.Diverger].
func (c *Chain) CanDiverge() bool {
	return slices.ContainsFunc(c.Steppers, func(s kernel.Stepper) bool {
		_, ok := s.(kernel.Diverger)
		return ok
	})
}

// Tally returns that of update k.
func (c *Chain) Tally(k int) Tally {
	tally := c.tallies[k]
	if k < len(c.Steppers) {
		if s, ok := c.Steppers[k].(kernel.IncidentCounter); ok {
			tally.Incidents = *s.Counts()
		}
	}
	return tally
}

// Total returns the sum of the updates' tallies.
func (c *Chain) Total() (total Tally) {
	for k := range c.Updates {
		total.Add(c.Tally(k))
	}
	return total
}

// Persist saves or restores all that the chain's later iterations depend on, apart from its generator.
// The chain must have its steppers.
func (c *Chain) Persist(a *persist.Archive) {
	a.Int(&c.Iteration, &c.Rejoin, &c.EarlierIncidents, &c.retuning)
	c.State.Persist(a)
	for k, stepper := range c.Steppers {
		a.Int(&c.tallies[k].Transitions, &c.tallies[k].Divergences)
		if s, ok := stepper.(kernel.IncidentCounter); ok {
			a.Int(&s.Counts().NaNs, &s.Counts().Rounded)
		}
		if s, ok := stepper.(kernel.Persister); ok {
			s.Persist(a)
		}
	}
}

// Unsaveable returns the index of the first stepper that tunes itself and cannot save its tuning, or −1.
func (c *Chain) Unsaveable() int {
	return slices.IndexFunc(c.Steppers, func(stepper kernel.Stepper) bool {
		_, adapts := stepper.(kernel.Adapter)
		_, persists := stepper.(kernel.Persister)
		return adapts && !persists
	})
}

// WarmUpAgain resumes a chain whose steppers could not be restored. It begins a new warm-up from the saved
// values of the variables, after which the chain is to go on from the given iteration.
func (c *Chain) WarmUpAgain(values []float64, rejoin, earlierIncidents int) {
	c.State = c.Graph.NewState()
	c.NewSteppers()
	kernel.SetAll(c.State, c.Graph.Variables(), values)
	c.Iteration, c.retuning = -c.Warmup, -1
	c.Rejoin, c.EarlierIncidents = rejoin, earlierIncidents
	clear(c.tallies)
}

// A Generator is the state of a chain's stream of random numbers.
type Generator = exprand.PCGSource

// NewRand returns the random numbers of the chain with the given seed and number.
func NewRand(seed uint64, chain int) *rand.Rand { return rand.New(newGenerator(seed, chain)) }

// newGenerator returns a chain's generator. All 128 bits of its state are hashed from
// the seed and the chain's number, so streams are unrelated and a chain does not
// depend on which others run.
func newGenerator(seed uint64, chain int) *Generator {
	key := binary.BigEndian.AppendUint64(nil, seed)
	hash := sha256.Sum256(binary.BigEndian.AppendUint64(key, uint64(chain)))
	var s Generator
	_ = s.UnmarshalBinary(hash[:16]) // it fails only on fewer than 16 bytes
	return &s
}
