package plink

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/farrier/farrier/compact"
)

// A Match says how some wanted markers were found in a fileset. Each list holds indices among those markers.
type Match struct {
	Swapped      []int // their alleles are in the other order, so the copies of the second were counted
	Moved        []int // the marker of that name is at another place, and was read all the same
	Absent       []int // there is no such marker, or none of the people has a call there, so every call is missing
	OtherAlleles []int // the marker of that name has other alleles, so every call is missing

	// OtherStrand counts those with other alleles that are the complements of the wanted ones. If there are any,
	// markers with the alleles A and T, or C and G, may be on the other strand too, which nothing can show.
	OtherStrand int
}

// ReadMatching is [Fileset.Read] with a column for each of the wanted markers, such as those of a fit. It counts the
// copies of their first alleles. Markers match by name and alleles. If their name is a dot, or either
// .bim file has it at several places, they match by chromosome, position and alleles.
// A chromosome may be spelled in any of PLINK's ways, such as X, chrX and 23.
func (f *Fileset) ReadMatching(ctx context.Context, people []int, wanted Markers) (*compact.Matrix, Match, error) {
	markers, match := f.Markers.find(wanted)
	x, err := f.read(ctx, people, markers, match.Swapped)
	if err != nil {
		return nil, Match{}, err
	}
	uncalled := func(k int) bool { return markers[k] != absent && !hasCall(x, k) }
	for k := range markers {
		if uncalled(k) {
			match.Absent = append(match.Absent, k)
		}
	}
	slices.Sort(match.Absent)
	match.Swapped, match.Moved = slices.DeleteFunc(match.Swapped, uncalled), slices.DeleteFunc(match.Moved, uncalled)
	return x, match, nil
}

func hasCall(x *compact.Matrix, marker int) bool {
	people, _ := x.Dims()
	for i := range people {
		if !math.IsNaN(x.At(i, marker)) {
			return true
		}
	}
	return false
}

// absent stands for the index of a marker that a fileset does not have.
const absent = -1

// mostAlike is the most markers that can share a name or a place and still be told apart by their alleles.
const mostAlike = 16

// humanNumbers are those that PLINK gives to the human chromosomes that have names.
var humanNumbers = map[string]string{
	"X": "23", "Y": "24", "XY": "25", "PAR1": "25", "PAR2": "25", "M": "26", "MT": "26",
}

// bare returns a chromosome's code in capitals, without the chr or the 0 that PLINK may put before it.
func bare(chromosome string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(chromosome), "CHR"), "0")
}

// An index lists the markers that have each key, as a linked list.
type index struct {
	ambiguous map[string]bool   // the names that do not say where a marker is
	numbers   map[string]string // of the chromosomes that have names; nil for another species
	first     map[string]int32  // these hold a marker's index plus 1, and 0 at the end of a list
	next      []int32
}

func newIndex(m, wanted Markers) index {
	x := index{ambiguous: map[string]bool{unnamed: true}, numbers: humanNumbers}
	x.survey(m)
	x.survey(wanted)
	x.first, x.next = make(map[string]int32, m.Len()), make([]int32, m.Len())
	for j := m.Len() - 1; j >= 0; j-- {
		key := x.key(m.At(j))
		x.next[j], x.first[key] = x.first[key], int32(j+1)
	}
	return x
}

// survey finds the ambiguous names and the species in the whole file from which some markers were selected.
func (x *index) survey(m Markers) {
	starts, chromosomes := make(map[string]int, m.Len()), map[string]bool{}
	for line := range filledLines(m.text) {
		marker := m.startingAt(line.start)
		if start, seen := starts[marker.Name]; seen && m.startingAt(start).place() != marker.place() {
			x.ambiguous[marker.Name] = true
		}
		starts[marker.Name], chromosomes[bare(marker.Chromosome)] = line.start, true
	}
	for name, number := range humanNumbers {
		if chromosomes[name] && chromosomes[number] { // as cattle have both X and 23
			x.numbers = nil
		}
	}
}

// place returns a marker's, in one spelling for both files.
func (x index) place(m Marker) string {
	code := bare(m.Chromosome)
	m.Chromosome = cmp.Or(x.numbers[code], code)
	return m.place()
}

func (x index) key(m Marker) string {
	if x.ambiguous[m.Name] {
		return x.place(m)
	}
	return m.Name
}

// candidates appends the markers that have another's key, or none if there are too many.
func (x index) candidates(dst []int, want Marker) []int {
	for j := x.first[x.key(want)]; j > 0; j = x.next[j-1] {
		dst = append(dst, int(j-1))
		if len(dst) > mostAlike {
			return dst[:0]
		}
	}
	return dst
}

// find returns the index of each wanted marker.
func (m Markers) find(wanted Markers) (found []int, match Match) {
	byKey := newIndex(m, wanted)
	var candidates []int
	found, taken := slices.Repeat([]int{absent}, wanted.Len()), make([]bool, m.Len())
	for k := range found {
		want, best, swapped := wanted.At(k), 0, false
		candidates = byKey.candidates(candidates[:0], want)
		for _, j := range candidates {
			have := m.At(j)
			same, swaps := have.hasAlleles(want.First, want.Second), have.hasAlleles(want.Second, want.First)
			// Of markers that share a place, prefer one of the same name, then one whose
			// alleles are as well known, then one not yet matched, and then one in order.
			score := 1 + points(8, have.Name == want.Name) + points(4, have.isKnown() == want.isKnown()) +
				points(2, !taken[j]) + points(1, same)
			if (same || swaps) && score > best {
				found[k], best, swapped = j, score, !same
			}
		}
		switch {
		case len(candidates) == 0:
			match.Absent = append(match.Absent, k)
		case found[k] == absent:
			match.OtherAlleles = append(match.OtherAlleles, k)
			have, a, b := m.At(candidates[0]), complements.Replace(want.First), complements.Replace(want.Second)
			match.OtherStrand += points(1, have.hasAlleles(a, b) || have.hasAlleles(b, a))
		default:
			taken[found[k]] = true
			if swapped {
				match.Swapped = append(match.Swapped, k)
			}
			if byKey.place(m.At(found[k])) != byKey.place(want) {
				match.Moved = append(match.Moved, k)
			}
		}
	}
	return found, match
}

func points(n int, earned bool) int {
	if earned {
		return n
	}
	return 0
}

var complements = strings.NewReplacer("A", "T", "T", "A", "C", "G", "G", "C")

// unknown recognises the 0 or dot that PLINK writes in place of an allele that nobody in the fileset has.
func unknown(allele string) bool { return allele == "0" || allele == "." }

func (m Marker) isKnown() bool { return !unknown(m.First) && !unknown(m.Second) }

// hasAlleles lets an unknown allele match any.
func (m Marker) hasAlleles(first, second string) bool {
	agree := func(a, b string) bool { return unknown(a) || unknown(b) || strings.EqualFold(a, b) }
	return agree(m.First, first) && agree(m.Second, second)
}
