package horseshoe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/vec"
)

// A Family is the distribution of the response, given the predictor Xβ + offset.
type Family int

// The families. The last two have no σ: a chain neither reads nor writes [Point.Noise].
const (
	Gaussian         Family = iota // the predictor is the mean, and σ the standard deviation
	StudentT                       // it is the location, with scale σ and ν degrees of freedom
	Binomial                       // it is the log odds of a success
	NegativeBinomial               // it is the log of the mean μ, and the variance is μ + μ²/r
)

func (f Family) hasNoise() bool { return f == Gaussian || f == StudentT }

// observations are what a family other than the Gaussian needs to know about the rows.
// The vectors are padded with zeros.
type observations struct {
	family     Family
	count      int
	rowWeights []float64

	// Multiplied by the rows' weights. The negative binomial's failures are yet to be multiplied by r.
	successes, failures []float64
	tallies             []tally // of the negative binomial's counts

	flatStart []float64 // the flat coefficients that fit best alone; see fitFlat
}

// A tally is a distinct count, and the total weight of the rows that have it.
type tally struct{ count, weight float64 }

// maxTrials keeps the rounding error of a binomial log likelihood near 0.01 or less.
const maxTrials = 1e13

// observe checks the rows and records them.
func (d *Design) observe(p Problem) error {
	if err := p.validate(); err != nil {
		return err
	}
	d.family, d.count, d.exponent = p.Family, len(p.Response), float64(d.freedom)
	if p.RowWeights != nil {
		d.exponent += floats.Sum(p.RowWeights) - float64(d.count)
	}
	if d.family.hasNoise() && !(d.exponent > 0) {
		return fmt.Errorf("the rows' weights must add up to more than the %d coefficients with flat priors", p.Flat)
	}
	if d.family == Gaussian {
		return nil
	}
	d.rowWeights = paddedOrOnes(p.RowWeights, d.count)
	if d.family == StudentT {
		return nil
	}
	d.successes, d.failures = paddedOrOnes(p.Response, d.count), paddedOrOnes(p.Trials, d.count)
	if d.family == Binomial {
		floats.Sub(d.failures, d.successes)
	} else {
		d.tallies = tallyCounts(p.Response, d.rowWeights)
	}
	floats.Mul(d.successes, d.rowWeights)
	floats.Mul(d.failures, d.rowWeights)
	if total := floats.Sum(d.successes) + floats.Sum(d.failures); d.family == Binomial && total > maxTrials {
		return fmt.Errorf("the rows stand for %.3g trials in all, and the most is %.0e", total, maxTrials)
	}
	return nil
}

func (p Problem) validate() error {
	rows := len(p.Response)
	switch {
	case p.Family < Gaussian || p.Family > NegativeBinomial:
		return fmt.Errorf("there is no family %d", p.Family)
	case p.Family != Gaussian && p.Count != rows:
		return errors.New("only in the Gaussian family can the rows stand for more observations")
	case p.Family != Binomial && p.Trials != nil:
		return errors.New("only the binomial family has trials")
	}
	isCount := func(x float64) bool { return x >= 0 && x <= 1<<53 && x == math.Floor(x) }
	type rule struct {
		name   string
		values []float64
		holds  func(float64) bool
		want   string
	}
	response := rule{"response", p.Response, isCount, "a count"}
	if p.Family.hasNoise() {
		response.holds, response.want = finite, "finite"
	}
	for _, r := range []rule{
		response,
		{"number of trials", p.Trials, isCount, "a count"},
		{"offset", p.Offset, finite, "finite"},
		{"weight", p.RowWeights, func(x float64) bool { return x > 0 && finite(x) }, "positive and finite"},
	} {
		if r.values != nil && len(r.values) != rows {
			return fmt.Errorf("the %s has %d values for %d rows", r.name, len(r.values), rows)
		}
		if i := slices.IndexFunc(r.values, func(x float64) bool { return !r.holds(x) }); i >= 0 {
			return fmt.Errorf("the %s of row %d is %v, but must be %s", r.name, i+1, r.values[i], r.want)
		}
	}
	if p.Family == Binomial {
		for i, trials := range paddedOrOnes(p.Trials, rows)[:rows] {
			if p.Response[i] > trials {
				return fmt.Errorf("row %d has %v successes in %v trials", i+1, p.Response[i], trials)
			}
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// paddedOrOnes returns a padded copy of n values, which are all 1 if there are none.
func paddedOrOnes(values []float64, n int) []float64 {
	padded := make([]float64, vec.Padded(n))
	floats.AddConst(1, padded[:n])
	copy(padded, values)
	return padded
}

func tallyCounts(counts, weights []float64) []tally {
	totals := map[float64]float64{}
	for i, count := range counts {
		totals[count] += weights[i]
	}
	var tallies []tally
	for count, weight := range totals {
		tallies = append(tallies, tally{count, weight})
	}
	slices.SortFunc(tallies, func(a, b tally) int { return cmp.Compare(a.count, b.count) })
	return tallies
}
