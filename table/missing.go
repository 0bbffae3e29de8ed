package table

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// exportedMissing are what pandas, SPSS, databases and statistical offices write for a missing value.
// They match in this case only, since Nat is a name.
var exportedMissing = []string{"NaT", "#NULL!", "(null)", "<null>", "..", ":"}

// isLetterCode reports whether a cell is one of the missing values .a to .z of Stata, or .A to .Z and ._ of SAS.
func isLetterCode(cell []byte) bool {
	return len(cell) == 2 && cell[0] == '.' && ('a' <= cell[1]|0x20 && cell[1]|0x20 <= 'z' || cell[1] == '_')
}

// isExtraMissing reports whether a cell is missing in this file, beyond the words that [readAny] knows.
func (r *Reader) isExtraMissing(cell []byte) bool {
	if r.options.MissingValues != nil {
		return isOneOf(cell, r.options.MissingValues...)
	}
	return isLetterCode(cell) || slices.ContainsFunc(exportedMissing, func(s string) bool { return s == string(cell) })
}

// read is [readAny] with this file's missing values.
func (r *Reader) read(cell []byte) (reading, byte) {
	got, mark := readAny(cell)
	if (got.class == textCell || r.options.MissingValues != nil) && r.isExtraMissing(cell) {
		return missingReading, 0
	}
	if got.class == numberCell && slices.Contains(r.missingNumbers, got.value) {
		return missingReading, 0
	}
	return got, mark
}

// isLevelWord reports whether a cell that is missing among numbers is a level among categories.
func (r *Reader) isLevelWord(cell []byte) bool {
	if r.options.MissingValues != nil {
		return isOneOf(cell, missingWords...) && !r.isExtraMissing(cell)
	}
	return isOneOf(cell, "none")
}

// countMissingWord counts a missing value that could turn out to be a level.
func (r *Reader) countMissingWord(c *column, cell []byte) {
	switch {
	case r.options.MissingValues != nil:
	case c.kind == Number:
		r.writesNA = r.writesNA || string(cell) == "NA"
	case string(cell) == "NA", string(cell) == "Na", isLetterCode(cell):
		if rows := c.missingWords[string(cell)]; rows != nil { // unlike an assignment, this does not allocate
			*rows++
			return
		}
		if c.missingWords == nil {
			c.missingWords = map[string]*int{}
		}
		c.missingWords[string(cell)] = new(1)
	}
}

var (
	twoCapitals = regexp.MustCompile(`^[A-Z]{2}$`)
	genotype    = regexp.MustCompile(`^([ACGT]{2}|[AB]{2})$`)
	region      = regexp.MustCompile(`^(EU|EUR|EMEA|APAC|LATAM|ASIA|MENA|ANZ|ROW)$`)
	element     = regexp.MustCompile(`^(K|Li|Mg|Ca|Cl|Fe|Zn|Cu|Al|Mn)$`)
	extension   = regexp.MustCompile(`^\.\pL`)
)

// restoreLevels makes a level of each missing value that is written like the column's other levels:
// NA (North America, Namibia) among codes, Na among chemical elements, and .c among file extensions.
func (r *Reader) restoreLevels(j int) {
	c := &r.columns[j]
	if c.missingWords == nil {
		return
	}
	levels := c.levels.sorted()
	matches := func(pattern *regexp.Regexp) int {
		return countFunc(levels, func(l levelCount) bool { return pattern.MatchString(l.spellings[0]) })
	}
	for _, word := range slices.Sorted(maps.Keys(c.missingWords)) {
		var isLevel bool
		switch word {
		case "NA":
			codes := len(levels) > 1 && matches(twoCapitals) == len(levels) && matches(genotype) < len(levels)
			isLevel = matches(region) > 0 || codes && !r.writesNA
		case "Na":
			isLevel = matches(element) > 0
		default:
			isLevel = matches(extension) > 0
		}
		if !isLevel || c.levels.byKey[strings.ToLower(word)] != nil {
			continue
		}
		for range *c.missingWords[word] {
			r.gather(&c.levels, []byte(word))
			c.texts++
		}
		r.notef("%s is a level of %s, not a missing value, since it is written like the other levels",
			quote(word), quote(r.names[j]))
	}
}

// unbracket rewrites an accountant's negative number, such as (12.5) or $(1,200), with a minus sign.
// It returns any other cell as it is.
func (r *Reader) unbracket(cell []byte) (_ []byte, bracketed bool) {
	inner, closed := bytes.CutSuffix(cell, []byte{')'})
	if !closed || r.options.LiteralCells {
		return cell, false
	}
	before, after, opened := bytes.Cut(inner, []byte{'('})
	if !opened || bytes.ContainsAny(before, "0123456789") { // 12 (3) is no one number
		return cell, false
	}
	signed := slices.Concat([]byte{'-'}, before, trim(after))
	if classOf(signed) != numberCell {
		return cell, false
	}
	return signed, true
}

// ErrMissingCode is the cause of an [*Error] that [Options.MissingValues] would settle.
var ErrMissingCode = errors.New("say whether it is a missing value")

// A MissingCodeError is [ErrMissingCode] with the number that is in doubt.
type MissingCodeError float64

func (MissingCodeError) Error() string { return ErrMissingCode.Error() }

// Unwrap returns [ErrMissingCode].
func (MissingCodeError) Unwrap() error { return ErrMissingCode }

// codePattern matches the numbers that surveys and instruments write for a missing value.
var codePattern = regexp.MustCompile(`^(-[789]|-?(9+[789]|77+|88+)|-?99+\.9+|-999\.25)$`)

// A span is the range of a column's values, apart from those that could be codes.
type span struct{ low, high float64 }

// A code is a value such as −999 that lay outside its column's span when it was read.
type code struct {
	value float64
	occurrences
}

func (c code) text() string { return formatNumber(c.value) }

// nines reports whether a code is of the most usual sort, which is rarely a measurement.
func (c code) nines() bool {
	return strings.Trim(strings.TrimSuffix(c.text(), ".25"), "-.9") == "" && c.value != -9
}

// extend takes a value that lies outside the span of the i-th selected column.
// It counts the value if it could be a code, and otherwise widens the span.
func (r *Reader) extend(i int, value float64) {
	c, s := &r.columns[r.selected[i]], &r.spans[i]
	k := slices.IndexFunc(c.suspects, func(c code) bool { return c.value == value })
	if k < 0 && couldBeCode(value) {
		k, c.suspects = len(c.suspects), append(c.suspects, code{value: value})
	}
	if k >= 0 {
		c.suspects[k].add(r.scanner.line)
	} else {
		s.low, s.high = min(s.low, value), max(s.high, value)
	}
}

func couldBeCode(value float64) bool {
	size := math.Abs(value)
	if size == 1e20 || size == 1e30 || value == math.MinInt16 || value == math.MinInt32 {
		return true // the fill values of gridded data
	}
	// The last digits before the point rule out most numbers at less cost than the pattern.
	return size < 1e15 && int64(size)%10 >= 7 && (size > 99 || size == math.Floor(size)) &&
		(int64(size)%100 >= 77 || size < 10) && codePattern.MatchString(formatNumber(value))
}

// SuspectsCodes reports whether the rows so far have a value that may turn out to be among a [Type]'s Codes.
func (r *Reader) SuspectsCodes() bool {
	for i, j := range r.selected {
		if slices.ContainsFunc(r.columns[j].suspects, r.spans[i].isApart) {
			return true
		}
	}
	return false
}

// distance measures how far outside a code lies, in lengths of the span.
func (s span) distance(c code) float64 { return max(s.low-c.value, c.value-s.high) / (s.high - s.low) }

// isApart reports whether a code is far outside the span, or negative where no other value is.
func (s span) isApart(c code) bool {
	const far = 3
	if c.value > 0 {
		return s.distance(c) > far && c.value > far*s.high
	}
	return s.low >= 0 || s.distance(c) > far && c.value < far*s.low
}

// checkReserved refuses a number that was taken for missing by convention alone, if it could be a measurement.
func (r *Reader) checkReserved(i int) error {
	j := r.selected[i]
	c, low := &r.columns[j], r.spans[i].low
	got, _ := readAny([]byte(c.reserved.cell))
	if r.options.MissingValues != nil || !(low < got.value+1) {
		return nil
	}
	return r.errorf(c.reserved.line, j, "%s usually means a missing value here, but other values go down to %s; %w",
		c.reserved.cell, formatNumber(low), MissingCodeError(got.value))
}

// settleCodes finds, after the last row, the codes for missing values in the i-th selected column.
func (r *Reader) settleCodes(i int) error {
	const (
		fewest  = 5 // other values
		veryFar = 10
	)
	j, s := r.selected[i], r.spans[i]
	c, others := &r.columns[j], r.rows
	for _, suspect := range c.suspects {
		others -= suspect.rows
	}
	endsInNine := func(x float64) bool { return x > 9 && strings.HasSuffix(formatNumber(x), "99") }
	prices := (s.low == 0 || endsInNine(s.low)) && endsInNine(s.high) // such as 199, 299 and 999
	if others < fewest || !(s.low < s.high) || prices {
		return nil
	}
	isCertain := func(c code) bool {
		return s.isApart(c) && (c.rows > 1 || c.nines() && (s.distance(c) > veryFar || c.value < 0))
	}
	certain := slices.ContainsFunc(c.suspects, isCertain)
	for _, suspect := range c.suspects {
		switch ambiguous := suspect.nines() && math.Abs(suspect.value) > 100; {
		case !s.isApart(suspect):
		case certain && c.expected == nil:
			c.codes = append(c.codes, suspect.value)
		case certain || ambiguous:
			return r.errorf(suspect.firstLine, j, "%s could be a code, since the other values lie from %s to %s; %w",
				suspect.text(), formatNumber(s.low), formatNumber(s.high), MissingCodeError(suspect.value))
		}
	}
	slices.Sort(c.codes)
	return nil
}

func (r *Reader) noteCodes() {
	var names []string
	cells, first := 0, code{occurrences: occurrences{firstLine: math.MaxInt}}
	for _, j := range r.selected {
		c := &r.columns[j]
		for _, found := range c.suspects {
			if c.expected == nil && slices.Contains(c.codes, found.value) {
				names, cells = append(names, r.names[j]), cells+found.rows
				if found.firstLine < first.firstLine {
					first = found
				}
			}
		}
	}
	if cells > 0 {
		r.notef("codes apart from the other values are read as missing in %s of %s, such as %s on line %d",
			count(cells, "cell"), list(slices.Compact(names)), first.text(), first.firstLine)
	}
}
