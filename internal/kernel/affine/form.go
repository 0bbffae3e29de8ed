package affine

import (
	"cmp"
	"slices"
)

// A Form is an offset plus some terms, which are in the order of their unknowns. Forms are immutable.
type Form struct {
	Offset Coefficient
	Terms  []Term
}

// A Term is a coefficient times an unknown.
type Term struct {
	Unknown int32
	Coefficient
}

func single(unknown int) Form { return Form{Terms: []Term{{int32(unknown), Constant(1)}}} }

// spend counts some terms against the budget, and reports whether it still holds.
func (e *Expander) spend(terms int) bool {
	e.budget -= terms
	return !e.TooDense()
}

// TooDense reports whether the budget of terms has run out. If so, the forms are meaningless.
func (e *Expander) TooDense() bool { return e.budget < 0 }

// Scale multiplies a form by a coefficient.
func (e *Expander) Scale(f Form, by Coefficient) Form {
	if by == Constant(1) {
		return f
	}
	if by.Scale == 0 || !e.spend(len(f.Terms)) {
		return Form{}
	}
	scaled := Form{e.multiply(f.Offset, by), slices.Clone(f.Terms)}
	for k, term := range f.Terms {
		scaled.Terms[k].Coefficient = e.multiply(term.Coefficient, by)
	}
	return scaled
}

// Sum adds some forms.
func (e *Expander) Sum(forms ...Form) (sum Form) {
	var terms []Term
	for _, f := range forms {
		if !e.spend(len(f.Terms)) {
			return Form{}
		}
		sum.Offset, terms = e.add(sum.Offset, f.Offset), append(terms, f.Terms...)
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.Unknown, b.Unknown) })
	sum.Terms = terms[:0]
	for _, term := range terms {
		if last := len(sum.Terms) - 1; last >= 0 && sum.Terms[last].Unknown == term.Unknown {
			sum.Terms[last].Coefficient = e.add(sum.Terms[last].Coefficient, term.Coefficient)
		} else {
			sum.Terms = append(sum.Terms, term)
		}
	}
	sum.Terms = slices.DeleteFunc(sum.Terms, func(t Term) bool { return t.Scale == 0 })
	return sum
}

// Difference returns a − b.
func (e *Expander) Difference(a, b Form) Form { return e.Sum(a, e.Scale(b, Constant(-1))) }
