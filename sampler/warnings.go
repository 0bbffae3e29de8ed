package sampler

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/nuts"
	"github.com/farrier/farrier/internal/markov"
)

// OneChainWarning is among the warnings of a run that has a single chain.
// It does not apply once that chain is pooled with others.
const OneChainWarning = "there is only one chain, so R-hat can compare only its two halves"

// warnings returns those about the model, the number of chains and the kernels' numerical incidents.
func (r *runner) warnings() []string {
	warnings := slices.Clone(r.plan.warnings)
	warn := func(format string, a ...any) { warnings = append(warnings, fmt.Sprintf(format, a...)) }
	if len(r.chains) == 1 {
		warn(OneChainWarning)
	}
	for k, u := range r.plan.updates {
		all := r.tally(k)
		if all.NaNs > 0 {
			warn("the density was NaN at %d points tried for %s; they were taken to be impossible",
				all.NaNs, kernel.Names(u.Variables))
		}
		if all.Rounded > 0 {
			warn("%d draws of %s were rounded to 1e-300 or 1e300, so what is derived from them may be wrong",
				all.Rounded, kernel.Names(u.Variables))
		}
	}
	earlier := 0
	for _, c := range r.chains {
		earlier += c.EarlierIncidents
	}
	if earlier > 0 {
		warn("before the run was resumed, %d points had a density of NaN or were rounded into the range of a float64",
			earlier)
	}
	return append(warnings, r.solverWarnings()...)
}

// solverWarnings returns one for each cause for which an ODE could not be solved after warm-up.
func (r *runner) solverWarnings() (warnings []string) {
	counts := map[string]int{}
	for _, c := range r.chains {
		for cause, count := range c.State.SolverFailures() {
			counts[cause] += count
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		warnings = append(warnings, fmt.Sprintf("an ODE could not be solved at %d points, "+
			"so part of the posterior may be missing: %s", counts[cause], cause))
	}
	return warnings
}

// ErrDiverged is wrapped, together with [ErrNotConverged], by the error of a run in which a [Diverger] diverged.
var ErrDiverged = errors.New("diverged")

// divergence describes the divergences after warm-up of the first update that had any. It is nil if none had.
func (r *runner) divergence() error {
	for k, u := range r.plan.updates {
		switch all := r.tally(k); {
		case all.Divergences == 0:
		case u.Kernel == "nuts":
			return fmt.Errorf("%d of %d NUTS transitions %w, even with small steps; look for a density with a wall or "+
				"a funnel, give its scales firmer priors, or use Slice for them",
				all.Divergences, all.Transitions, ErrDiverged)
		default:
			return fmt.Errorf("%d of %d transitions of the %s kernel for %s %w, "+
				"so part of the posterior may be missing",
				all.Divergences, all.Transitions, u.Kernel, kernel.Names(u.Variables), ErrDiverged)
		}
	}
	return nil
}

// tally returns the counts of update k, over all the chains.
func (r *runner) tally(k int) (all markov.Tally) {
	for _, c := range r.chains {
		all.Add(c.Tally(k))
	}
	return all
}

// A NUTSReport says how [NUTS] fared in one chain, after warm-up and before thinning.
type NUTSReport struct {
	Chain       int
	Transitions int
	// Divergences are trajectories that left the posterior. They show a region
	// that the sampler cannot enter, so even one means that the run has not converged.
	Divergences int
	Leapfrogs   int // gradients, in all
	MaxDepth    int // of the trees
	AtMaxDepth  int // transitions cut short at 1024 leapfrogs, which costs speed only
	// EBFMI is the share of the energy's variance that one transition covers
	// (Betancourt 2016). Below 0.3 the tails may be poorly explored.
	EBFMI     float64
	StepSize  float64
	Dense     bool // the metric has correlations
	Retunings int  // times that a divergence or very long trajectories made the chain warm up again
}

// nutsReports passes over any chain that is warming up again after a resume, since it has nothing to report.
func (r *runner) nutsReports() (reports []NUTSReport) {
	for _, c := range r.chains {
		for _, stepper := range c.Steppers {
			if s, ok := stepper.(*nuts.Stepper); ok && c.Rejoin == 0 {
				reports = append(reports, NUTSReport(s.Report(c.Number)))
			}
		}
	}
	return reports
}

// combine returns the sums of the counts that are printed, and their worst depth and E-BFMI.
func combine(reports []NUTSReport) NUTSReport {
	all := NUTSReport{EBFMI: math.Inf(1)}
	for _, r := range reports {
		all.Transitions += r.Transitions
		all.Divergences += r.Divergences
		all.AtMaxDepth += r.AtMaxDepth
		all.Retunings += r.Retunings
		all.MaxDepth = max(all.MaxDepth, r.MaxDepth)
		all.EBFMI = min(all.EBFMI, r.EBFMI)
	}
	return all
}

func (r NUTSReport) warnings() (warnings []string) {
	if r.AtMaxDepth > r.Transitions/20 {
		warnings = append(warnings, fmt.Sprintf("%d of %d NUTS transitions reached the greatest tree depth, "+
			"which is slow; the data may barely tell some variables apart", r.AtMaxDepth, r.Transitions))
	}
	if r.EBFMI < nuts.MinEBFMI {
		warnings = append(warnings, fmt.Sprintf("a chain's E-BFMI is %.2f, below %v, "+
			"so NUTS may miss the posterior's tails", r.EBFMI, nuts.MinEBFMI))
	}
	return warnings
}

func (r NUTSReport) describe() string {
	text := fmt.Sprintf("NUTS: %d divergences, tree depth at most %d, E-BFMI at least %.2f.",
		r.Divergences, r.MaxDepth, r.EBFMI)
	if r.Retunings > 0 {
		text += fmt.Sprintf(" Repeated warm-ups: %d.", r.Retunings)
	}
	return text
}
