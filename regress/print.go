package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/farrier/farrier/diagnostics"
)

// How many coefficients String shows, and how much of a name.
const minShown, maxShown, maxNameLength = 10, 15, 28

// Ranked returns the coefficients with those that matter most first: those
// whose interval excludes zero, and then by their effect per standard deviation
// of the predictor.
func (r *Result) Ranked() []Coefficient {
	ranked := slices.Clone(r.Coefficients)
	slices.SortStableFunc(ranked, func(a, b Coefficient) int {
		switch {
		case a.ExcludesZero() == b.ExcludesZero():
			return cmp.Compare(math.Abs(b.Mean)*b.ColumnSD, math.Abs(a.Mean)*a.ColumnSD)
		case a.ExcludesZero():
			return -1
		}
		return 1
	})
	return ranked
}

// String returns the verdict on convergence and a table of the predictors that
// matter most. It fits on a screen however many there are.
func (r *Result) String() string {
	ranked := r.Ranked()
	distinct := 0
	for distinct < len(ranked) && ranked[distinct].ExcludesZero() {
		distinct++
	}
	if len(ranked) > maxShown {
		ranked = ranked[:min(max(distinct, minShown), maxShown)]
	}
	hidden := len(r.Coefficients) - len(ranked)
	more := fmt.Sprintf("(%d more)", hidden)
	width := max(len("intercept"), len(more))
	for i, c := range ranked {
		ranked[i].Name = displayName(c.Name)
		width = max(width, utf8.RuneCountInString(ranked[i].Name))
	}

	var text strings.Builder
	fmt.Fprintln(&text, r.Summary.Verdict())
	fmt.Fprintf(&text, "%d rows. Predictors whose 90%% interval excludes zero (*): %d of %d.\n\n",
		r.Observations, distinct, len(r.Coefficients))
	table := tabwriter.NewWriter(&text, 0, 0, 0, ' ', tabwriter.AlignRight)
	row := func(mark, name string, s diagnostics.Summary, shrinkage string) {
		digits := significantDigits(s)
		fmt.Fprintf(table, "%s %-*s\t  %.*g\t  %.3g\t  %.*g\t  %.*g\t%s\n",
			mark, width, name, digits, s.Mean, s.SD, digits, s.Q5, digits, s.Q95, shrinkage)
	}
	fmt.Fprint(table, "\t  mean\t  sd\t  5%\t  95%\t  shrinkage\t\n")
	for i, c := range ranked {
		mark := " "
		if i < distinct {
			mark = "*"
		}
		row(mark, c.Name, c.Summary, fmt.Sprintf("%.2f\t", c.Shrinkage))
	}
	if hidden > 0 {
		fmt.Fprintf(table, "  %-*s\t\t\t\t\t\n", width, more)
	}
	fmt.Fprint(table, "\t\t\t\t\t\n")
	row(" ", "intercept", r.Intercept, "")
	row(" ", "sigma", r.Sigma, "")
	row(" ", "tau", r.Tau, "")
	_ = table.Flush() // a strings.Builder cannot fail

	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// significantDigits returns enough digits to tell the ends of an interval apart.
func significantDigits(s diagnostics.Summary) int {
	if ratio := math.Abs(s.Mean) / s.SD; ratio > 100 && s.SD > 0 {
		return int(min(15, 3+math.Log10(ratio)))
	}
	return 4
}

// displayName shortens a name from the data, and replaces what a terminal would not simply show.
func displayName(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	if len(runes) > maxNameLength {
		return string(runes[:maxNameLength/2]) + "…" + string(runes[len(runes)-maxNameLength/2+1:])
	}
	return string(runes)
}
