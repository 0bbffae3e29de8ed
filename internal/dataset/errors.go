package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/sampler"
)

// This file has the errors that a setting would overcome. They name the fields of [Settings] in brackets.
// The command gives Worded a function that puts its flags in their place: see cmd/farrier/messages.go.

// These errors are returned wrapped in others, which say where the trouble is.
var (
	ErrConflict    = errors.New("contradictory settings")
	ErrDataChanged = errors.New("the data have changed")
)

// An adviceError is one that needs no type of its own.
type adviceError struct {
	format string
	args   []any
}

// Advise returns an error whose format names some settings in brackets.
func Advise(format string, args ...any) error { return &adviceError{format, args} }

func (e *adviceError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *adviceError) Worded(sprintf func(string, ...any) string) string {
	return sprintf(e.format, e.args...)
}

// A FamilyError is that of a setting which the family does not take. It wraps [ErrConflict].
type FamilyError struct {
	Setting string   // the name of the field
	Needs   []string // the families that take it
	Has     regress.Family
}

func (e *FamilyError) Unwrap() error { return ErrConflict }

func (e *FamilyError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *FamilyError) Worded(sprintf func(string, ...any) string) string {
	return sprintf("%v: ["+e.Setting+"] needs [Family] %s, not %s", ErrConflict, strings.Join(e.Needs, " or "), e.Has)
}

// A DistinctValuesError refuses a column of identifiers or dates that was named as a predictor.
type DistinctValuesError struct {
	Column string
	Err    error // says what the column holds
}

func (e *DistinctValuesError) Unwrap() error { return e.Err }

func (e *DistinctValuesError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *DistinctValuesError) Worded(sprintf func(string, ...any) string) string {
	return sprintf("%v; to give each value an effect of its own, use [Categorical] %s", e.Err, names.Quote(e.Column))
}

// A MissingValuesError refuses a table of which more rows would be left out than the treatment allows.
type MissingValuesError struct {
	Treatment        Missing // DropFew or Mean
	Incomplete, Rows int
	Gaps             string // counts the missing values in the worst few columns
	Worst            Column // the one with the most
}

func (e *MissingValuesError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *MissingValuesError) Worded(sprintf func(string, ...any) string) string {
	format := "%d of the %d rows have a missing value (%s), which is over a fifth; choose [Missing] drop"
	if e.Worst.TakesMean() {
		format += " or [Missing] mean"
	}
	format += ", or [Exclude] the columns"
	if e.Worst.Role == Predictor {
		format += "; [Missing] indicator keeps the rows"
	}
	if e.Treatment == Mean {
		format = "%d of the %d rows lack a value that no mean can stand for (%s); " +
			"[Exclude] the columns, or leave those rows out with [Missing] mean-or-drop"
	}
	text := sprintf(format, e.Incomplete, e.Rows, e.Gaps)
	switch { // the worst column may have no missing values in truth
	case e.Worst.Codes != nil && e.Worst.Codes[0] != 0: // PLINK's 0 is missing whatever the settings
		text += sprintf(" (%v in %s was taken for a code; if it is data, give [MissingValues] NA)",
			e.Worst.Codes[0], names.Quote(e.Worst.Name))
	case e.Worst.Levels != nil:
		text += sprintf(" (if a word such as NA is a level there, list only the true ones in [MissingValues])")
	}
	return text
}

// A WeightingError refuses weights that could be either counts or relative weights.
type WeightingError struct {
	Reason string
	Rows   int
	Sum    float64 // of the weights, which is the number of observations if they are counts
}

func (e *WeightingError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *WeightingError) Worded(sprintf func(string, ...any) string) string {
	return sprintf("%s. If they count copies, so that there are %.6g observations, give [Weighting] counts; "+
		"if they only say how much each of the %d rows matters, as in a survey, give [Weighting] relative",
		e.Reason, e.Sum, e.Rows)
}

// A SizeError refuses work on a table or a run folder for its size, and says what would let it go ahead.
type SizeError struct {
	*sampler.TooLargeError
	CanShrink     bool // the fit's settings can still be changed
	GrowsWithRows bool // every row is kept, so fewer rows would help as well as fewer columns
	OverLimit     bool // the cause is the caller's limit, and not the machine
	Rows, Width   int  // of the table, or 0
}

func (e *SizeError) Unwrap() error { return e.TooLargeError }

func (e *SizeError) Error() string { return e.Worded(fmt.Sprintf) }

// Worded makes the message with sprintf.
func (e *SizeError) Worded(sprintf func(string, ...any) string) string {
	var remedies []string
	settings := slices.DeleteFunc(slices.Clone(e.Shrink), func(name string) bool { return name == "Keep" }) // no flag
	if e.CanShrink && len(settings) > 0 {
		remedies = append(remedies, "reduce ["+strings.Join(settings, "] or [")+"]")
	} else if e.CanShrink {
		remedies = append(remedies, "fit fewer columns, with [Predictors] or [Exclude]")
	}
	if e.GrowsWithRows {
		remedies = append(remedies, "fewer rows")
	}
	if e.OverLimit {
		remedies = append(remedies, "raise [MaxMemory] to that")
	}
	text := sprintf("%s; "+strings.Join(remedies, ", or "), e.Shortfall())
	if e.Width > 0 {
		text += sprintf(" (for %d rows of %d numbers)", e.Rows, e.Width)
	}
	return text
}

// MarkShrinkable turns a sampler's refusal of a regression into a [SizeError], and returns any other error as it is.
func MarkShrinkable(err error) error {
	if tooLarge, ok := errors.AsType[*sampler.TooLargeError](err); ok {
		return &SizeError{TooLargeError: tooLarge, CanShrink: true}
	}
	return err
}
