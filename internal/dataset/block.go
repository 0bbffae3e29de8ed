package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/farrier/farrier/compact"
	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/internal/subset"
	"github.com/farrier/farrier/internal/sysinfo"
	"github.com/farrier/farrier/plink"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/svmlight"
	"github.com/farrier/farrier/table"
)

// A Block sums up the predictors that are not in the table: the markers of a PLINK fileset, or the columns of
// an svmlight file, whose table is its labels. They follow the table's predictors, and none has a [Column].
type Block struct {
	Format  string        `json:"format"`
	Columns int           `json:"columns"`
	Base    svmlight.Base `json:"base,omitempty"`
}

// The formats of a block.
const (
	PLINK    = "plink"
	SVMLight = "svmlight"
)

// A block is a [Block] as it is being read.
type block struct {
	Block
	file, noun string // for messages
	notes      []string

	// The rows of the table that have one in the block.
	lines []int // in order
	rows  []int // in the block, for each of those lines

	// The columns. Once the settings have been applied, names has only the chosen ones.
	names       []string
	chosen      []int
	unpenalized []int          // among the chosen
	asked       map[string]int // the index plus 1 of those that the settings name, by that name in lower case

	read  func(ctx context.Context, rows, columns []int) (*compact.Matrix, error)
	bytes func(rows, columns int) int64 // that read will take, if that can be known

	people  *join // nil unless the format is PLINK
	markers plink.Markers
	labels  []byte // the table of an svmlight file
}

// rowOf returns the row that goes with a line of the table, if there is one. A nil block has one for every line.
func (b *block) rowOf(line int) (row int, found bool) {
	if b == nil {
		return 0, true
	}
	k, found := slices.BinarySearch(b.lines, line)
	if !found {
		return 0, false
	}
	return b.rows[k], true
}

// column returns the index of the column that the settings mean by a name, or −1. The table's own names come first.
func (b *block) column(name string) int {
	if b == nil {
		return -1
	}
	return b.asked[strings.ToLower(strings.TrimSpace(name))] - 1
}

// findAsked looks up the names that the table does not have, in one pass over the block's.
func (b *block) findAsked(reader *table.Reader, asked []string) {
	b.asked = map[string]int{}
	spelt := map[string]string{}
	for _, name := range asked {
		if _, err := reader.Find(name); err != nil {
			name = strings.TrimSpace(name)
			spelt[strings.ToLower(name)] = name
		}
	}
	for j := 0; j < len(b.names) && len(spelt) > 0; j++ {
		key := strings.ToLower(b.names[j])
		if name, found := spelt[key]; found && (b.asked[key] == 0 || name == b.names[j]) {
			b.asked[key] = j + 1
		}
	}
}

// choose applies what the settings say of the block's columns, and takes their names out of the settings and the
// request, which then speak of the table alone. It returns those names. All are chosen unless the predictors name some.
func (b *block) choose(reader *table.Reader, s *Settings, r *request) (taken []string, _ error) {
	listed := slices.Concat(s.Predictors, s.Exclude, s.Unpenalized, s.Categorical)
	members := slices.Concat(slices.Collect(maps.Values(s.Sets))...)
	b.findAsked(reader, slices.Concat(listed, members, r.Named, r.Removed))
	for _, name := range listed {
		if _, err := reader.Find(name); err != nil && b.column(name) < 0 {
			return nil, fmt.Errorf("%w; and %s has no such %s", err, b.file, b.noun)
		}
	}
	take := func(list *[]string) (marked []bool, some bool) {
		marked = make([]bool, len(b.names))
		*list = slices.DeleteFunc(slices.Clone(*list), func(name string) bool {
			j := b.column(name)
			if j >= 0 {
				marked[j], some, taken = true, true, append(taken, b.names[j])
			}
			return j >= 0
		})
		return marked, some
	}
	if _, some := take(&s.Categorical); some {
		return nil, fmt.Errorf("%w: %w", ErrConflict,
			Advise("[Categorical] names %s, but a %s of %s is a number", names.Quote(taken[0]), b.noun, b.file))
	}
	take(&r.Categorical) // the formula makes these factors itself
	take(&r.Removed)
	named, someNamed := take(&r.Named)
	excluded, _ := take(&s.Exclude)
	unpenalized, _ := take(&s.Unpenalized)
	all := r.Dot || s.Formula == "" && !someNamed
	for j, name := range b.names {
		switch wanted := named[j] || unpenalized[j]; {
		case wanted && excluded[j]:
			return nil, fmt.Errorf("%w: column %q is both %s and %s", ErrConflict, name, asExcluded, asPredictor)
		case !wanted && (excluded[j] || !all):
			continue
		case unpenalized[j]:
			b.unpenalized = append(b.unpenalized, len(b.chosen))
		}
		b.chosen = append(b.chosen, j)
	}
	if len(b.chosen) == 0 {
		return nil, Advise("no %s of %s would be fitted; "+
			"in a [Formula], a dot stands for them all, as in y ~ . + s(age)", b.noun, b.file)
	}
	b.Columns = len(b.chosen)
	return slices.Compact(slices.Sorted(slices.Values(taken))), nil
}

// loadBlock joins the table's observations to the block's rows, and makes the regression of them. They
// are in the block's order, so the table's order changes nothing. If they would outgrow the memory, it reads none.
func (d *Dataset) loadBlock(ctx context.Context) error {
	b, l := d.block, d.loader
	var observations []observation
	err := d.each(ctx, d.newFilter(d.fitted, d.fitted), func(o observation) error {
		o.X = slices.Clone(o.X)
		observations = append(observations, o)
		return nil
	})
	if err != nil {
		return err
	} else if len(observations) == 0 {
		return d.Blame(errors.New("no row is left to fit"))
	}
	slices.SortFunc(observations, func(a, b observation) int { return a.blockRow - b.blockRow })
	held, rows := d.newRowList(), make([]int, len(observations))
	for i, o := range observations {
		held.add(o)
		rows[i] = o.blockRow
	}
	for _, k := range b.unpenalized {
		l.options.Unpenalized = append(l.options.Unpenalized, l.predictors+k)
	}
	l.options.Names = append(l.options.Names, subset.At(b.names, b.chosen)...)
	l.width, b.names = l.width+b.Columns, l.options.Names[l.predictors:]
	if b.Format == PLINK {
		b.markers = b.markers.Select(b.chosen)
	}
	l.blockBytes, l.memory = b.bytes(len(rows), b.Columns), cmp.Or(l.memory, sysinfo.Memory())
	if l.need() > l.memory {
		return nil
	}
	x, err := b.read(ctx, rows, b.chosen)
	if err != nil {
		return err
	}
	b.read, b.bytes, b.chosen = nil, nil, nil // to free what they hold
	data := held.data()
	data.X, l.blockBytes = Beside(data.X, x), x.Bytes()
	d.held, d.lines = &data, held.lines
	l.stream, err = regress.NewStreamOf(ctx, data, l.options)
	return err
}
