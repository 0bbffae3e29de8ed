package dataset

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/table"
)

var errTextResponse = Advise("a response of two labels needs [Family] binomial, and one of more ordinal or multinomial")

// settleResponse puts the levels of a categorical response in the order of their codes, and checks the events.
func (d *Dataset) settleResponse(reader *table.Reader) error {
	s, j := d.settings, d.response()
	stored, err := d.takeStoredOrder(reader)
	switch c, event := &d.columns[j], Find(d.columns, Event); {
	case err != nil:
	case len(c.Levels) == 1:
		err = fmt.Errorf("the response has only one class: it is %s wherever it is given", names.Quote(c.Levels[0]))
	case s.hasTwoLabels():
		err = c.orderLabels(s.Positive)
	case s.family().Ordered && !stored:
		err = c.orderClasses(s.Order)
	case event >= 0:
		j, err = event, d.columns[event].settleEvents()
	}
	if err != nil {
		return d.columnError(j, err)
	}
	return nil
}

// takeStoredOrder puts a response's levels in the order that its file gives them, unless the settings give one.
// An ordinal response takes only an order that ranks them, and so do labels that order themselves, such as no and yes.
func (d *Dataset) takeStoredOrder(reader *table.Reader) (taken bool, _ error) {
	s, c := d.settings, &d.columns[d.response()]
	if !s.hasTwoLabels() && !s.family().Ordered || s.Positive != "" || len(s.Order) > 0 {
		return false, nil
	}
	categories, ranked, err := reader.Categories(d.response())
	var levels []string
	for _, name := range categories {
		if k := findLevel(c.Levels, name); k >= 0 && !slices.Contains(levels, c.Levels[k]) {
			levels = append(levels, c.Levels[k])
		}
	}
	if len(levels) == 0 || len(levels) < len(c.Levels) {
		return false, err
	}
	_, isTruth := censoredWords[table.Key(levels[0])]
	if !ranked && (s.family().Ordered || isTruth || allNumbers(levels)) {
		return false, nil
	}
	c.Levels = levels
	d.notes = append(d.notes, "the response's levels are in the order of its categories: "+names.List(levels))
	return true, nil
}

// settleEvents spells the level that marks an event as the table does.
func (c *Column) settleEvents() error {
	switch k := findLevel(c.Levels, c.EventLevel); {
	case c.EventLevel == "" && slices.Equal(c.Levels, []string{"1", "2"}):
		return Advise("the events are coded 1 and 2, and either could mean an event; "+
			"say which, as in [Event] %s=2 for the coding of R's survival package", c.Name)
	case c.EventLevel == "":
	case k < 0:
		return Advise("[Event] names the value %s, but the values are %s",
			names.Quote(c.EventLevel), names.List(c.Levels))
	default:
		c.EventLevel = c.Levels[k]
	}
	return nil
}

// orderLabels makes the positive label the second of a binomial response's two.
func (c *Column) orderLabels(positive string) error {
	switch {
	case len(c.Levels) > 2:
		format := "a binomial response has two values, and this has %d: %s; " +
			"if any of them means a missing value, name it in [MissingValues]; "
		if allNumbers(c.Levels) {
			return Advise(format+"a count of successes needs [Trials]", len(c.Levels), names.List(c.Levels))
		}
		return Advise(format+"more classes need [Family] multinomial or ordinal", len(c.Levels), names.List(c.Levels))
	case positive == "" || findLevel(c.Levels, positive) == 1:
	case findLevel(c.Levels, positive) == 0:
		slices.Reverse(c.Levels)
	default:
		return Advise("[Positive] is %s, but the response's values are %s", names.Quote(positive), names.List(c.Levels))
	}
	return nil
}

// orderClasses puts the levels of an ordinal response in the given order. Without one they
// must be numbers, which package table has sorted by value.
func (c *Column) orderClasses(order []string) error {
	if len(order) == 0 {
		if allNumbers(c.Levels) {
			return nil
		}
		return Advise("the response's levels are %s; list them from the lowest to the highest in [Order]",
			names.List(c.Levels))
	}
	var ordered []string
	for _, name := range order {
		switch k := findLevel(c.Levels, name); {
		case k < 0:
			return Advise("[Order] has %s, but the response's levels are %s", names.Quote(name), names.List(c.Levels))
		case slices.Contains(ordered, c.Levels[k]):
			return Advise("[Order] has %s twice", names.Quote(name))
		default:
			ordered = append(ordered, c.Levels[k])
		}
	}
	listed := func(level string) bool { return slices.Contains(ordered, level) }
	if lacking := slices.DeleteFunc(c.Levels, listed); len(lacking) > 0 {
		return Advise("[Order] lacks %s; list every level, or name in [MissingValues] any that means a missing value",
			names.List(lacking))
	}
	c.Levels = ordered
	return nil
}

func allNumbers(levels []string) bool {
	return !slices.ContainsFunc(levels, func(level string) bool {
		_, err := strconv.ParseFloat(level, 64)
		return err != nil
	})
}

// censoredWords says of each level that an event column may have whether it stands for censoring.
var censoredWords = map[string]bool{
	"1": false, "true": false, "t": false, "yes": false, "y": false,
	"0": true, "false": true, "f": true, "no": true, "n": true,
}

// isCensored reads a level of an event column.
func (c *Column) isCensored(level string) (bool, error) {
	if c.EventLevel != "" {
		return level != c.EventLevel, nil
	}
	censored, known := censoredWords[level]
	if !known {
		censored, known = censoredWords[table.Key(level)]
	}
	if !known {
		return false, Advise("%s is neither an event (1, true or yes) nor censoring (0, false or no); "+
			"name the value that marks an event, as in [Event] %s=VALUE", names.Quote(level), c.Name)
	}
	return censored, nil
}
