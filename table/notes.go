package table

import (
	"fmt"
	"slices"
)

// A remark is a way of writing cells that the reader converts, and so reports.
type remark uint8

const (
	truthValues remark = iota
	percentages
	currency
	thousands
	oddMissing
)

var remarkTexts = [...]string{
	truthValues: "TRUE and FALSE are read as 1 and 0",
	percentages: "percentages are divided by 100",
	currency:    "currency signs are dropped",
	thousands:   "thousands separators are dropped",
	oddMissing:  "placeholders are read as missing values",
}

// remarks has a bit for each remark.
type remarks uint8

func (r *Reader) remark(c *column, m remark, cell []byte) {
	c.noted |= 1 << m
	r.examples[m].keepFirst(r.scanner.line, cell)
}

// An occurrences counts the rows of one unusual sort.
type occurrences struct{ rows, firstLine int }

func (o *occurrences) add(line int) {
	if o.rows++; o.rows == 1 {
		o.firstLine = line
	}
}

func (r *Reader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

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
	addRows(r.emptyRows, "skipped %s", "empty row")
	addRows(r.repeatedHeaders, "skipped %s", "repeated header")
	addRows(r.longRows, "a quoted cell runs over several lines in %s", "row")
	addRows(r.totalRows, "kept %s labelled like a total or an average", "row")
	for m, text := range remarkTexts {
		var names []string
		for _, j := range r.selected {
			if r.columns[j].noted&(1<<m) != 0 {
				names = append(names, r.names[j])
			}
		}
		if example := r.examples[m]; len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s in %s, such as %s on line %d", text, list(names), quote(example.cell), example.line))
		}
	}
	return notes
}
