package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/formula"
	"github.com/farrier/farrier/table"
)

// response returns the index of its column.
func (d *Dataset) response() int { return d.required[0] }

// The uses that the settings can ask of a column, as a message names them.
const (
	asResponse    = "the response"
	asWeights     = "the weights"
	asOffset      = "the offset"
	asExposure    = "the exposure"
	asTrials      = "the trials"
	asFailures    = "the failures"
	asEvent       = "the event"
	asExcluded    = "excluded"
	asPredictor   = "a predictor"
	asUnpenalized = "an unpenalised predictor"
)

// A request is what the settings ask of a table's columns, whether by a formula or by lists.
type request struct {
	formula.Uses // Dot says that the columns which nothing names are predictors too
	response     string
}

// newRequest leaves out what the settings ask of any block, and takes that out of them too.
// It fails if the formula names something that is in neither the table nor the block.
func (d *Dataset) newRequest(reader *table.Reader, s *Settings) (request, error) {
	f, err := s.parseFormula()
	r := request{formula.Uses{Named: s.Predictors, Dot: len(s.Predictors) == 0}, s.Response}
	if err != nil {
		return r, d.tableError(err)
	} else if f != nil {
		r = request{f.Uses(), f.Response()}
	}
	var inBlock []string
	if d.block != nil {
		inBlock, err = d.block.choose(reader, s, &r)
	}
	if err != nil || f == nil {
		return r, err
	} else if err := f.Check(append(reader.Columns(), inBlock...)); err != nil {
		return r, d.tableError(err)
	}
	return r, nil
}

// requestedUses returns the use of each column, which is empty if the settings do not name the column.
// A formula may make a predictor of a column of numbers that has another role, and that role is then its use.
func requestedUses(reader *table.Reader, s Settings, r request) ([]string, error) {
	optional := func(name string) []string { return []string{name}[:min(1, len(name))] }
	header := reader.Columns()
	uses := make([]string, len(header))
	for _, asked := range []struct {
		use   string
		names []string
	}{
		{asResponse, []string{r.response}}, {asWeights, optional(s.Weights)}, {asOffset, optional(s.Offset)},
		{asExposure, optional(s.Exposure)}, {asTrials, optional(s.Trials)}, {asFailures, optional(s.Failures)},
		{asEvent, optional(s.Event)},
		{asExcluded, s.Exclude}, {asPredictor, r.Named}, {asUnpenalized, s.Unpenalized},
	} {
		columns, err := findAll(reader, asked.names)
		if err != nil {
			return nil, err
		}
		predicts := asked.use == asPredictor || asked.use == asUnpenalized
		for _, j := range columns {
			switch before := uses[j]; {
			case before == "" || before == asPredictor || before == asked.use:
				uses[j] = asked.use
			case s.Formula == "" || !predicts || before == asResponse || before == asEvent || before == asExcluded:
				return nil, fmt.Errorf("%w: column %q is both %s and %s", ErrConflict, header[j], before, asked.use)
			}
		}
	}
	return uses, nil
}

// findAll returns the indices of some columns.
func findAll(reader *table.Reader, names []string) (columns []int, _ error) {
	for _, name := range names {
		j, err := reader.Find(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, j)
	}
	return columns, nil
}

// marks returns, for each column, whether it is among some that are known to exist.
func marks(reader *table.Reader, names []string) []bool {
	marked := make([]bool, len(reader.Columns()))
	for _, name := range names {
		if j, err := reader.Find(name); err == nil {
			marked[j] = true
		}
	}
	return marked
}

// assignRoles gives each column the part that the settings ask for, and tells the reader which to read and how.
func (d *Dataset) assignRoles(reader *table.Reader) error {
	if j := d.join(); j != nil {
		if err := j.begin(reader); err != nil {
			return err
		}
	}
	s, eventLevel := d.settings, ""
	r, err := d.newRequest(reader, &s)
	if err != nil {
		return err
	}
	if _, err := reader.Find(s.Event); err != nil && strings.Contains(s.Event, "=") {
		s.Event, eventLevel, _ = strings.Cut(s.Event, "=")
		eventLevel = strings.Trim(eventLevel, `= "'`) // R would write status == "dead"
	}
	uses, err := requestedUses(reader, s, r)
	if err != nil {
		return err
	}
	if err := d.choosePredictors(reader, r, uses); err != nil {
		return err
	}
	for _, required := range []struct {
		use  string
		role Role
	}{
		{asResponse, Response}, {asWeights, Weights}, {asOffset, Offset},
		{asExposure, Exposure}, {asTrials, Trials}, {asFailures, Failures}, {asEvent, Event},
	} {
		if j := slices.Index(uses, required.use); j >= 0 {
			d.columns[j].Role, d.columns[j].AlsoPredictor = required.role, d.inFormula[j]
			if required.role == Event {
				d.columns[j].EventLevel = eventLevel
			}
			d.required = append(d.required, j)
			reader.Require(j)
		}
	}
	if err := cmp.Or(d.declareCategories(reader, r, uses), d.findSets(reader)); err != nil {
		return err
	}
	d.selected = slices.Concat(d.candidates, d.required)
	return reader.Select(d.selected)
}

// choosePredictors lists the candidates, and leaves out the columns that have no use.
func (d *Dataset) choosePredictors(reader *table.Reader, r request, uses []string) error {
	d.columns, d.named, d.inFormula = make([]Column, len(uses)), make([]bool, len(uses)), make([]bool, len(uses))
	if d.settings.Formula != "" {
		d.inFormula = marks(reader, r.Named)
	}
	removed, groupings := marks(reader, r.Removed), marks(reader, r.Groupings)
	unpenalized := marks(reader, d.settings.Unpenalized)
	for j, name := range reader.Columns() {
		d.columns[j] = Column{Name: name, Role: Predictor, Unpenalized: unpenalized[j], Grouping: groupings[j]}
		d.named[j] = uses[j] == asPredictor || uses[j] == asUnpenalized
		isKey := d.join() != nil && (j == d.join().iid || j == d.join().fid)
		isOtherID := d.join() != nil && slices.Contains(d.join().otherIDs, j)
		inDot := r.Dot && !removed[j] && !isKey && !isOtherID && (uses[j] == "" || d.named[j])
		if unpenalized[j] && d.settings.Formula != "" && (groupings[j] || !inDot && !d.inFormula[j]) {
			return fmt.Errorf("%w: %w", ErrConflict,
				Advise("[Unpenalized] names %q, which is not one of the formula's predictors", name))
		}
		if d.named[j] {
			reader.Include(j)
		}
		switch {
		case d.named[j] || inDot:
			d.candidates = append(d.candidates, j)
			d.columns[j].Unpenalized = unpenalized[j] || d.join() != nil && !groupings[j] // as a covariate
		case uses[j] == "" && isKey:
			d.columns[j].leaveOut(JoinKey)
		case uses[j] == "" && isOtherID && r.Dot:
			d.columns[j].leaveOut(table.Identifier.String())
		case uses[j] == "" || uses[j] == asExcluded:
			d.columns[j].leaveOut(Excluded)
		}
	}
	return nil
}

// declareCategories tells the reader which columns are categorical whatever they hold.
func (d *Dataset) declareCategories(reader *table.Reader, r request, uses []string) error {
	var numeric []int
	for _, j := range d.required {
		if role := d.columns[j].Role; role == Event || role == Response && d.settings.hasLevels() {
			reader.Categorize(j)
		} else {
			numeric = append(numeric, j)
		}
	}
	columns, err := findAll(reader, slices.Concat(d.settings.Categorical, r.Categorical))
	for _, j := range columns {
		if slices.Contains(numeric, j) {
			return fmt.Errorf("%w: column %q is both %s, which must be numeric, and categorical",
				ErrConflict, d.columns[j].Name, uses[j])
		}
		reader.Categorize(j)
		if d.columns[j].Grouping {
			reader.Group(j)
		}
	}
	return err
}

// findSets spells the sets' columns as the table does. With a formula, any other member is taken for a term.
func (d *Dataset) findSets(reader *table.Reader) error {
	d.sets = map[string][]string{}
	for _, set := range slices.Sorted(maps.Keys(d.settings.Sets)) {
		for _, member := range d.settings.Sets[set] {
			switch j, err := reader.Find(member); {
			case err != nil && d.block.column(member) >= 0:
				member = d.block.names[d.block.column(member)]
			case err != nil && d.settings.Formula == "":
				return err
			case err != nil:
			case !d.columns[j].Predicts():
				return fmt.Errorf("%w: %w", ErrConflict,
					Advise("[Sets] %s has the column %q, which is not a predictor", set, d.columns[j].Name))
			default:
				member, d.named[j] = d.columns[j].Name, true
				reader.Include(j)
			}
			d.sets[set] = append(d.sets[set], member)
		}
	}
	return nil
}
