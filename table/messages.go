package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/names"
)

// Error is a fault in a file, or a failure to read it.
type Error struct {
	File   string
	Line   int    // from 1; 0 if the fault is in no one line
	Column int    // from 1; 0 if the fault is in no one column
	Name   string // the column's name, if it has one
	Err    error  // the cause
}

// Error gives the place and then the cause.
func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	if e.Column > 0 {
		place += fmt.Sprintf(", column %d", e.Column)
	}
	if e.Name != "" {
		place += " (" + quote(e.Name) + ")"
	}
	return place + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// noColumn is the column index of a fault that is in no one column.
const noColumn = -1

func (r *Reader) errorf(line, column int, format string, args ...any) error {
	e := &Error{File: r.file, Line: line, Column: column + 1, Err: fmt.Errorf(format, args...)}
	if column >= 0 && column < len(r.names) {
		e.Name = r.names[column]
	}
	return e
}

// quote makes text from the file short and safe enough for a terminal.
func quote[T string | []byte](text T) string { return names.Quote(string(text)) }

func list(texts []string) string { return names.List(texts) }

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// A remark is a way of writing cells that the reader converts, and so reports.
type remark uint8

const (
	truthValues remark = iota
	percentages
	currency
	thousands
	brackets
	oddMissing
	nones
	barePercentages
	numerals
	unlisted
)

var remarkTexts = [...]string{
	truthValues:     "TRUE and FALSE are read as 1 and 0",
	percentages:     "percentages are divided by 100",
	currency:        "currency signs are dropped",
	thousands:       "thousands separators are dropped",
	brackets:        "numbers in parentheses are negative",
	oddMissing:      "placeholders are read as missing values",
	nones:           "the word none is a level, not a missing value,",
	barePercentages: "plain numbers are taken as fractions, where there were percentages before,",
	numerals:        "numbers that are stored as text or as a categorical are read as categories",
	unlisted:        "numbers that usually mean a missing value are read as data, since they are not listed,",
}

// remarks has a bit for each remark.
type remarks uint16

func (r *Reader) remark(c *column, m remark, cell []byte) {
	c.noted |= 1 << m
	r.examples[m].keepFirst(r.scanner.line, cell)
}

func (r *Reader) remarkMissing(c *column, cell []byte) {
	usual := string(cell) == "NA" || string(cell) == "NaN" || c.kind == Number && isOneOf(cell, "na", "nan")
	if !usual {
		r.remark(c, oddMissing, cell)
	}
}

// remarked returns the remarks that hold for a column, now that more is known of its kind.
func (c *column) remarked() remarks {
	switch {
	case c.kind == Categorical:
		return c.noted
	case c.kind != Number && c.kind != Empty:
		return 0
	case c.nones > 0:
		return c.noted&^(1<<nones) | 1<<oddMissing
	}
	return c.noted
}

// An occurrences counts the rows of one unusual sort.
type occurrences struct{ rows, firstLine int }

func (o *occurrences) add(line int) {
	o.rows++
	o.firstLine = cmp.Or(o.firstLine, line)
}

func (r *Reader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// OmitEmptyRowsNote leaves empty rows out of [Reader.Notes], for a caller that restores them with [Reader.Passed].
func (r *Reader) OmitEmptyRowsNote() { r.omitsEmptyRowsNote = true }

// Notes describes, in a few lines for the user, what has been skipped or converted
// so far. Missing values and columns that are not numeric are the caller's to report.
func (r *Reader) Notes() []string {
	notes := slices.Clone(r.notes)
	if r.mark == ',' {
		notes = append(notes, "numbers are read with a decimal comma")
	}
	addRows := func(o occurrences, format, noun string) {
		if o.rows > 0 {
			notes = append(notes, fmt.Sprintf(format+", first on line %d", count(o.rows, noun), o.firstLine))
		}
	}
	if !r.omitsEmptyRowsNote {
		addRows(r.emptyRows, "skipped %s", "empty row")
	}
	addRows(r.repeatedHeaders, "skipped %s", "repeated header")
	if lines := r.totals.lines; len(lines) > 0 {
		addRows(occurrences{len(lines), lines[0]}, "skipped %s of totals", "row")
	}
	addRows(r.longRows, "a quoted cell runs over several lines in %s", "row")
	addRows(r.totalRows, "kept %s labelled like a total or an average", "row")
	for m, text := range remarkTexts {
		var names []string
		for _, j := range r.selected {
			if r.columns[j].remarked()&(1<<m) != 0 {
				names = append(names, r.names[j])
			}
		}
		if example := cmp.Or(r.examples[m], r.examples[nones]); len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s in %s, %s", text, list(names), example.suchAs()))
		}
	}
	if r.sheet != nil {
		notes = append(notes, r.sheet.notes()...)
	}
	return append(notes, r.levelNotes()...)
}

// levelNotes names the columns in which spellings were joined, or a level looks like a typing error or a total.
func (r *Reader) levelNotes() (notes []string) {
	var joined, totals, example, typos []string
	for _, j := range r.selected {
		c := &r.columns[j]
		if c.kind != Categorical || c.expected != nil {
			continue
		}
		if c.use != asCategories && strings.Contains(strings.ToLower(c.total), "total") {
			totals = append(totals, r.names[j])
		}
		for key := range c.levels.byKey {
			if bare := strings.TrimRight(key, ".,;:"); bare != key && c.levels.byKey[bare] != nil {
				typos = append(typos, key)
			}
		}
		if len(c.levels.byCell) == len(c.levels.byKey) {
			continue
		}
		levels := c.levels.sorted()
		if i := slices.IndexFunc(levels, func(l levelCount) bool { return len(l.spellings) > 1 }); i >= 0 {
			joined = append(joined, r.names[j])
			if example == nil {
				example = levels[i].spellings
			}
		}
	}
	if len(joined) > 0 {
		notes = append(notes, "different spellings are read as one level in "+list(joined)+", such as "+list(example))
	}
	slices.Sort(typos)
	if len(typos) > 0 {
		notes = append(notes, "kept apart levels that differ from another only by a mark at the end: "+list(typos))
	}
	if len(totals) > 0 {
		notes = append(notes, "kept rows labelled like a total in "+list(totals))
	}
	return notes
}
