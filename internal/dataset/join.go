package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/plink"
	"github.com/farrier/farrier/table"
)

// A join matches the rows of a table with the people of a .fam file, by IID, and by FID too if the table has one.
type join struct {
	people     []plink.Person
	fam, table string // for messages

	iid, fid int                  // the table's columns; fid is −1 if there is none
	byID     map[plink.Person]int // without FID if the table has none, and then −1 if several have the IID
	lines    []int                // by person: their line in the table, or 0
	matched  int

	otherIDs []int            // the columns that identify a person's sample and parents
	sex      int              // a column, or −1
	sexes    map[float64]bool // the numbers that it has for those who were matched

	strangers     []plink.Person // the rows that match nobody
	strangerLines []int
}

func newJoin(bed string, people []plink.Person, tableName string) *join {
	_, fam := plink.Paths(bed)
	return &join{people: people, fam: fam, table: tableName, lines: make([]int, len(people))}
}

// findColumn returns the column that has a key, or −1.
func findColumn(header []string, key string) int {
	return slices.IndexFunc(header, func(column string) bool { return table.Key(column) == key })
}

// IsPersonID reports whether a column is called FID or IID, as PLINK 1 or PLINK 2 writes it.
func IsPersonID(column string) bool { return table.Key(column) == "fid" || table.Key(column) == "iid" }

// begin finds the columns that PLINK defines.
func (j *join) begin(reader *table.Reader) error {
	header := reader.Columns()
	j.iid, j.fid = findColumn(header, "iid"), findColumn(header, "fid")
	j.sex, j.sexes, j.otherIDs = findColumn(header, "sex"), map[float64]bool{}, []int{findColumn(header, "sid")}
	if pat, mat := findColumn(header, "pat"), findColumn(header, "mat"); min(pat, mat) >= 0 {
		j.otherIDs = append(j.otherIDs, pat, mat) // either alone is more likely a trait
	}
	if j.iid < 0 {
		return &table.Error{File: j.table, Err: fmt.Errorf(
			"the header needs a column IID, with each person's identifier in %s; the columns are %s",
			j.fam, names.List(header))}
	}
	j.byID = make(map[plink.Person]int, len(j.people))
	for i := range j.people {
		if _, repeated := j.byID[j.key(i)]; repeated {
			j.byID[j.key(i)] = -1
		} else {
			j.byID[j.key(i)] = i
		}
	}
	return nil
}

// key returns what the table knows a person by.
func (j *join) key(person int) plink.Person {
	if j.fid < 0 {
		return plink.Person{IID: j.people[person].IID}
	}
	return j.people[person]
}

func (j *join) describe(p plink.Person) string {
	if j.fid < 0 {
		return "IID " + names.Quote(p.IID)
	}
	return fmt.Sprintf("FID %s with IID %s", names.Quote(p.FID), names.Quote(p.IID))
}

// match returns the person in the reader's current row, or −1 if they have no genotypes.
func (j *join) match(reader *table.Reader) (int, error) {
	p, line := plink.Person{IID: reader.Text(j.iid)}, reader.Line()
	if j.fid >= 0 {
		p.FID = reader.Text(j.fid)
	}
	person, found := j.byID[p]
	switch {
	case !found:
		j.strangers, j.strangerLines = append(j.strangers, p), append(j.strangerLines, line)
		return -1, nil
	case person < 0:
		return -1, j.errorf(line, "several people in %s have %s; add a column FID to say which this is",
			j.fam, j.describe(p))
	case j.lines[person] > 0:
		return -1, j.errorf(line, "%s is on line %d too; give each person one row", j.describe(p), j.lines[person])
	}
	j.lines[person] = line
	j.matched++
	if j.sex >= 0 {
		if number, err := strconv.ParseFloat(reader.Text(j.sex), 64); err == nil && number >= 0 {
			j.sexes[number] = true
		}
	}
	return person, nil
}

func (j *join) errorf(line int, format string, args ...any) error {
	return &table.Error{File: j.table, Line: line, Err: fmt.Errorf(format, args...)}
}

// finish fails if nobody was matched, or if somebody was not because their identifier has been rewritten.
// Those who are left would then be a biased sample, such as the people whose numbers have no leading zero.
func (j *join) finish() error {
	unmatched := map[plink.Person]int{}
	for i, line := range j.lines {
		if line == 0 {
			unmatched[loosely(j.key(i))] = i
		}
	}
	otherFamily := j.otherFamily()
	for k, p := range j.strangers {
		switch i, found := unmatched[loosely(p)]; {
		case otherFamily != "" && (found || j.matched == 0):
			return j.errorf(0, "%s", otherFamily)
		case found:
			return j.errorf(j.strangerLines[k], "%s is not in %s, but %s is. Identifiers must match exactly; "+
				"a spreadsheet drops leading zeros unless the column is imported as text",
				j.describe(p), j.fam, j.describe(j.key(i)))
		}
	}
	if j.matched > 0 {
		return nil
	} else if len(j.strangers) == 0 {
		return &table.Error{File: j.table, Err: errors.New("it has no rows")}
	}
	return j.errorf(0, "it has no person in common with %s: its first is %s, and the first there is %s",
		j.fam, j.describe(j.strangers[0]), j.describe(j.key(0)))
}

// otherFamily describes the first row that matches nobody only because it has another FID, or returns "".
func (j *join) otherFamily() string {
	byIID := map[string][]int{}
	for i, p := range j.people {
		byIID[p.IID] = append(byIID[p.IID], i)
	}
	for k, p := range j.strangers {
		if same := byIID[p.IID]; len(same) == 1 && j.lines[same[0]] == 0 && loosely(p) != loosely(j.key(same[0])) {
			return fmt.Sprintf("IID %s has FID %s on line %d of the table, but FID %s in the .fam file; "+
				"correct the column FID, or delete it to join on IID alone",
				names.Quote(p.IID), names.Quote(p.FID), j.strangerLines[k], names.Quote(j.people[same[0]].FID))
		}
	}
	return ""
}

// loosely returns a form of an identifier that spreadsheets and data frames leave alone, as they do not 007 or 7.0.
func loosely(p plink.Person) plink.Person {
	plain := func(id string) string {
		if number, err := strconv.ParseFloat(id, 64); err == nil {
			return strconv.FormatFloat(number, 'g', 15, 64) // a spreadsheet keeps 15 digits
		}
		return table.Key(id)
	}
	return plink.Person{FID: plain(p.FID), IID: plain(p.IID)}
}

// warnings counts the people who are on one side only. It is told what becomes of those who have no row.
// It names no file, since a run's results must not change when its data move.
func (j *join) warnings(fate string) (warnings []string) {
	if first := slices.Index(j.lines, 0); first >= 0 && fate != "" {
		warnings = append(warnings, fmt.Sprintf("%d of the %d people in the .fam file have no row in the table, "+
			"so %s; the first is %s", len(j.people)-j.matched, len(j.people), fate, j.describe(j.key(first))))
	}
	if n := len(j.strangers); n > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%d of the %d people in the table have no genotypes, so they are left out; the first is %s, on line %d",
			n, n+j.matched, j.describe(j.strangers[0]), j.strangerLines[0]))
	}
	if otherFamily := j.otherFamily(); otherFamily != "" {
		warnings = append(warnings, otherFamily)
	}
	return warnings
}
