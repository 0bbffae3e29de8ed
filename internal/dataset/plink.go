package dataset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/internal/subset"
	"github.com/farrier/farrier/plink"
	"github.com/farrier/farrier/table"
)

// missingInPLINK is what its tables write for a missing value.
var missingInPLINK = []float64{-9}

// isPLINK reports whether the input is a .bed file.
func (in Input) isPLINK() bool { return strings.EqualFold(filepath.Ext(in.Path), ".bed") }

// checkTable refuses a table that cannot be joined to the input.
func (in Input) checkTable() error {
	switch {
	case in.Table != "" && !in.isPLINK():
		if _, err := os.Stat(in.Path); err != nil && in.Reader == nil {
			return err
		}
		return fmt.Errorf("%w: %w", ErrConflict,
			Advise("[Table] goes with a PLINK .bed file, which %s is not", in.Path))
	case in.isPLINK() && in.IsStream():
		return fmt.Errorf("%s must be a file, with its .bim and .fam files beside it", in.Path)
	case in.Table == "-" || Input{Path: in.Table}.IsStream():
		return Advise("[Table] must be a file, and %s is a stream", in.Table)
	}
	return nil
}

func (in Input) needsTable(columns string) error {
	advice := Advise("%s has only genotypes; give [Table] a file with %s", in.Path, columns)
	return fmt.Errorf("%w: %w", ErrConflict, advice)
}

// openPLINK is [Open] for a .bed file. The source is its table, and has one hash for all four files.
func openPLINK(ctx context.Context, in Input, hash string) (*Source, error) {
	if in.Table == "" {
		return nil, in.needsTable("a column IID, the response and any covariates")
	}
	bim, fam := plink.Paths(in.Path)
	files, all := []string{in.Path, bim, fam, in.Table}, sha256.New()
	var sum string
	for _, path := range files {
		var err error
		sum, err = Input{Path: path}.Scan(ctx, nil)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(all, sum)
	}
	whole := fmt.Sprintf("%x", all.Sum(nil))
	if err := checkHash(strings.Join(files[:3], ", ")+" and "+in.Table, hash, whole); err != nil {
		return nil, err
	}
	s, err := Open(ctx, Input{Path: in.Table}, "")
	if err == nil {
		s.bed, s.SHA256, s.tableSum = in.Path, whole, sum
	}
	return s, err
}

// readPLINK reads the people and the markers of a source. The first pass over its table joins them.
func readPLINK(s *Source) (*block, error) {
	files, err := plink.Open(s.bed)
	if err != nil {
		return nil, err
	}
	bim, _ := plink.Paths(s.bed)
	b := &block{
		Block: Block{Format: PLINK}, file: bim, noun: "marker", names: files.Markers.Labels(), markers: files.Markers,
		read: files.Read, bytes: func(rows, columns int) int64 { return int64(rows+3) / 4 * int64(columns) },
		people: newJoin(s.bed, files.People, s.Name),
	}
	var renamed []string
	for j, label := range b.names {
		if strings.Contains(label, ":") && label != files.Markers.At(j).Name {
			renamed = append(renamed, label)
		}
	}
	if len(renamed) > 0 {
		const note = "markers that share a name or have none are labelled with their alleles: "
		b.notes = append(b.notes, note+names.List(renamed))
	}
	return b, nil
}

// join returns nil unless the table is joined to a .fam file.
func (d *Dataset) join() *join {
	if d.block == nil {
		return nil
	}
	return d.block.people
}

// matchRow joins the current row of the first pass to its person, if the table has people.
func (d *Dataset) matchRow(reader *table.Reader) error {
	if d.join() == nil {
		return nil
	}
	person, err := d.join().match(reader)
	if b := d.block; person >= 0 {
		b.lines, b.rows = append(b.lines, reader.Line()), append(b.rows, person)
	}
	return err
}

// settleCases reads a binomial response of 0, 1 and 2 as PLINK does: missing, control and case.
func (d *Dataset) settleCases() {
	c := &d.columns[d.response()]
	if d.join() != nil && d.settings.hasTwoLabels() && slices.Equal(c.Levels, []string{"0", "1", "2"}) {
		c.Levels, c.Codes = c.Levels[1:], []float64{0}
		d.notes = append(d.notes, "the response is read as PLINK codes it: 2 is a case, 1 a control and 0 missing")
	}
}

// settleSex reads a covariate called sex as PLINK does, if it is coded 1 and 2: 0 is missing, here and in new data.
func (d *Dataset) settleSex() {
	j := d.join()
	if j == nil || j.sex < 0 || d.columns[j.sex].Role != Predictor || !j.sexes[2] {
		return
	}
	c := &d.columns[j.sex]
	for number := range j.sexes {
		if !slices.Contains([]float64{0, 1, 2}, number) && !slices.Contains(c.Codes, number) &&
			!slices.ContainsFunc(d.settings.MissingValues, spells(number)) {
			return
		}
	}
	c.Levels, c.Codes = slices.DeleteFunc(c.Levels, spells(0)), append(c.Codes, 0)
	if j.sexes[0] {
		d.notes = append(d.notes, names.Quote(c.Name)+" is read as PLINK codes it: 1 is male, 2 female and 0 missing")
	}
}

func spells(number float64) func(text string) bool {
	return func(text string) bool { return isLevel(text, fmt.Sprint(number)) }
}

// checkLabels refuses a covariate that has the label of a fitted marker.
func (d *Dataset) checkLabels() error {
	if d.join() == nil {
		return nil
	}
	covariates := map[string]int{}
	for j, c := range d.columns {
		if c.Predicts() {
			covariates[c.Name] = j
		}
	}
	for _, k := range d.block.chosen {
		if j, clashes := covariates[d.block.names[k]]; clashes {
			return d.columnError(j, Advise("a marker of %s has this name too; "+
				"rename the column, or leave it out with [Exclude], which keeps the marker", d.block.file))
		}
	}
	return nil
}

// readPLINK is [NewData.Read] for a .bed file. It gives a row for each person, with their identifiers kept.
func (n *NewData) readPLINK(ctx context.Context, in Input, options table.Options, use func(NewRow) error) error {
	if n.Coding.block.Format != PLINK {
		return fmt.Errorf("%s is a PLINK file, but the run was not fitted to one, so it knows no alleles", in.Path)
	}
	files, err := plink.Open(in.Path)
	if err != nil {
		return err
	}
	n.Keep = slices.DeleteFunc(slices.Clone(n.Keep), IsPersonID) // they are always kept
	rows, err := n.readCovariates(ctx, in, files.People, options)
	if err != nil {
		return err
	}
	people := []int{}
	for i, row := range rows {
		if row.X != nil {
			people = append(people, i)
		}
	}
	if len(people) > 0 {
		err = n.readMarkers(ctx, in.Path, files, people)
	}
	n.Kept = append([]string{"FID", "IID"}, n.Kept...)
	for i := 0; i < len(rows) && err == nil; i++ {
		kept := append([]string{files.People[i].FID, files.People[i].IID}, make([]string, len(n.Keep))...)
		copy(kept[2:], rows[i].Kept)
		rows[i].Kept = kept
		err = use(rows[i])
	}
	return err
}

// readCovariates returns a row for each person, from the table if there is one.
func (n *NewData) readCovariates(
	ctx context.Context, in Input, people []plink.Person, options table.Options,
) ([]NewRow, error) {
	needed := slices.Clone(n.Keep)
	for _, c := range n.columns {
		needed = append(needed, c.Name)
	}
	rows, fate := make([]NewRow, len(people)), "their predictions are empty"
	for i := 0; i < len(rows) && len(n.columns) == 0; i++ {
		rows[i].X, fate = make([]float64, n.Coding.Width), ""
	}
	if in.Table == "" && len(needed) > 0 {
		return nil, in.needsTable("the columns IID and " + names.List(needed))
	} else if in.Table == "" {
		return rows, nil
	}
	n.file, n.people, options.SoleColumn = in.Table, newJoin(in.Path, people, in.Table), ""
	_, err := Input{Path: in.Table}.Scan(ctx, n.readTable(options, func(row NewRow) error {
		rows[row.person] = row
		return nil
	}))
	if err != nil {
		return nil, err
	}
	n.Warnings = append(n.Warnings, n.people.warnings(fate)...)
	return rows, n.people.finish()
}

// MarkerCounts say how the markers that a fit uses were found in new data.
type MarkerCounts struct {
	Used         int `json:"used"`
	Swapped      int `json:"swapped"`       // their alleles were in the other order, which is allowed for
	Missing      int `json:"missing"`       // they are not there or have no calls, so everybody has the fit's mean
	OtherAlleles int `json:"other_alleles"` // they have other alleles, so everybody has the fit's mean
}

// readMarkers reads the genotypes of some people at the markers that the fit uses.
func (n *NewData) readMarkers(ctx context.Context, bed string, files *plink.Fileset, people []int) error {
	c := n.Coding.block
	used := c.used
	if len(used) == 0 { // as in a submodel of covariates alone; any marker can fill the columns
		x, err := files.Read(ctx, people, []int{0})
		if err == nil {
			n.Block = x.Columns(make([]int, c.Columns))
		}
		return err
	}
	x, match, err := files.ReadMatching(ctx, people, c.markers.Select(used))
	if err != nil {
		return err
	}
	places := make([]int, c.Columns) // a column that the fit does not use may hold anything
	for k, j := range used {
		places[j] = k
	}
	n.Block = x.Columns(places)
	n.Markers = MarkerCounts{len(used), len(match.Swapped), len(match.Absent), len(match.OtherAlleles)}

	bim, _ := plink.Paths(bed)
	list := func(markers []int) string { return names.List(subset.At(c.names, subset.At(used, markers))) }
	if len(match.Absent)+len(match.OtherAlleles) == len(used) {
		return fmt.Errorf("%s has none of the fit's markers with their alleles (%s): "+
			"%d are missing and %d have other alleles",
			bim, list(subset.All(len(used))), len(match.Absent), len(match.OtherAlleles))
	}
	const takeMean = "so everybody gets the fit's mean there, and the predictions are worse than their intervals say"
	if len(match.Absent) > 0 {
		n.warn("%d of the fit's %d markers are missing from %s or have no calls, %s: %s",
			len(match.Absent), len(used), bim, takeMean, list(match.Absent))
	}
	if len(match.OtherAlleles) > 0 {
		n.warn("%d of the fit's %d markers have other alleles in %s, %s: %s",
			len(match.OtherAlleles), len(used), bim, takeMean, list(match.OtherAlleles))
	}
	if match.OtherStrand > 0 {
		n.warn("%d of those are on the other strand, so A/T and C/G markers may be too, and be counted in reverse; "+
			"put both filesets on one strand, as with plink --flip", match.OtherStrand)
	}
	if len(match.Moved) > 0 {
		n.warn("%d of the fit's %d markers are at another position in %s, and were matched by name all the same: %s",
			len(match.Moved), len(used), bim, list(match.Moved))
	}
	if len(match.Swapped) > 0 {
		n.warn("%d of the fit's %d markers have their alleles swapped in %s, "+
			"so they were flipped to count the fit's allele", len(match.Swapped), len(used), bim)
	}
	return nil
}
