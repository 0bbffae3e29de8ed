package model

import (
	"errors"
	"fmt"

	"github.com/farrier/farrier/internal/ode"
	"github.com/farrier/farrier/internal/persist"
)

// This file keeps count of the points at which an ODE could not be solved. Samplers take those points to be impossible,
// which would cut a piece off the posterior if they are not, so a run must be able to tell the user.

var odeErrors = [...]error{ode.ErrTooManySteps, ode.ErrSingular}

// odeFailures has a count for each of odeErrors.
type odeFailures [len(odeErrors)]int

func (f *odeFailures) count(err error) {
	for k, cause := range odeErrors {
		if errors.Is(err, cause) {
			f[k]++
		}
	}
}

// explain adds advice to an error of the solver.
func (p *odeProblem) explain(err error) error {
	const tooMany = "the solver needed more than %d steps; %s MaxSteps in an ODESolver"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ode.ErrSingular):
		return fmt.Errorf("%w; keep the parameters to where the solution exists", err)
	case p.settings.Stiff:
		return fmt.Errorf(tooMany, p.settings.MaxSteps, "raise")
	}
	return fmt.Errorf(tooMany, p.settings.MaxSteps, "set Stiff or raise")
}

// SolverFailures counts the points at which an [ODE] could not be solved, in the state or in a [Position] made from it.
// Each key names the line that declared the equation, the cause and a remedy.
func (s *State) SolverFailures() map[string]int {
	counts := map[string]int{}
	for system := range s.odeSystems {
		for k, count := range system.failures {
			if count > 0 {
				counts[system.source.errorf("%v", system.explain(odeErrors[k])).Error()] += count
			}
		}
	}
	return counts
}

// ClearSolverFailures sets the counts of [State.SolverFailures] to zero.
func (s *State) ClearSolverFailures() {
	for system := range s.odeSystems {
		*system.failures = odeFailures{}
	}
}

// odeSystems yields the system of each ODE node.
func (s *State) odeSystems(yield func(*odeSystem) bool) {
	for id := range s.cells {
		if system := s.cells[id].ode; system != nil && !yield(system) {
			return
		}
	}
}

// countFailuresIn makes the state add its failures to the counts of the state that its graph was derived from.
func (s *State) countFailuresIn(outer *State) {
	counts := map[*odeProblem]*odeFailures{}
	for system := range outer.odeSystems {
		counts[system.odeProblem] = system.failures
	}
	for system := range s.odeSystems {
		system.failures = counts[system.odeProblem]
	}
}

func (s *State) persistFailures(a *persist.Archive) {
	for system := range s.odeSystems {
		for k := range system.failures {
			a.Int(&system.failures[k])
		}
	}
}
