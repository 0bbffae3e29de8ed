package plink

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// PLINK 2 wrote this fileset of 35 people and 6 markers, from the genotypes that testdata/make.py describes.
const made = "testdata/made.bed"

func copies(person, marker int) float64 {
	return []float64{0, 1, 2, math.NaN()}[(person*person+person*marker+2*marker)%5%4]
}

func TestReadAnyPeopleAndMarkers(t *testing.T) {
	f, err := Open(made)
	require.NoError(t, err)
	assert.Equal(t, Person{"F34", "I34"}, f.People[34])
	assert.Equal(t, Marker{Chromosome: "1", Name: "rs6", Position: "600", First: "A", Second: "G"}, f.Markers.At(5))

	rapid.Check(t, func(t *rapid.T) {
		var people []int
		for range rapid.IntRange(1, 4).Draw(t, "runs") {
			first := rapid.IntRange(0, 34).Draw(t, "first")
			for i := range rapid.IntRange(1, 35-first).Draw(t, "length") {
				people = append(people, first+i)
			}
		}
		markers := rapid.SliceOfN(rapid.IntRange(0, 5), 1, 8).Draw(t, "markers")
		x, err := f.Read(t.Context(), people, markers)
		require.NoError(t, err)
		for i, person := range people {
			for j, marker := range markers {
				require.Equal(t, fmt.Sprint(copies(person, marker)), fmt.Sprint(x.At(i, j)))
			}
		}
	})
	_, err = f.Read(t.Context(), []int{35}, nil)
	assert.ErrorContains(t, err, "person 35 is not from 0 to 34")
}

// altered copies the fileset with one file changed.
func altered(t *testing.T, extension string, change func(string) string) string {
	stem := filepath.Join(t.TempDir(), "x")
	for _, e := range []string{".bed", ".bim", ".fam"} {
		content, err := os.ReadFile("testdata/made" + e)
		require.NoError(t, err)
		if e == extension {
			content = []byte(change(string(content)))
		}
		require.NoError(t, os.WriteFile(stem+e, content, 0o600))
	}
	return stem + ".bed"
}

func replacing(oldNew ...string) func(string) string { return strings.NewReplacer(oldNew...).Replace }

func withoutFirstLine(text string) string { return text[strings.Index(text, "\n")+1:] }

func TestFaultyFilesets(t *testing.T) {
	for want, c := range map[string]struct {
		extension string
		change    func(string) string
	}{
		"not a PLINK 1 .bed file":       {".bed", func(string) string { return "chr1\t100\t200\n" }},
		"starts with the bytes []":      {".bed", func(string) string { return "" }},
		"individual-major":              {".bed", func(s string) string { return s[:2] + "\x00" + s[3:] }},
		"need 57; it is truncated":      {".bed", func(s string) string { return s[:len(s)-1] }},
		"need 48; the three files":      {".bim", withoutFirstLine},
		"line 3: it has 5 fields":       {".bim", replacing("rs3\t", "")},
		"line 2: it has 7 fields":       {".fam", replacing("I1\t", "Ann Lee\t")},
		`IID "I1" are on line 2 too`:    {".fam", replacing("F2\tI2", "F1\tI1")},
		"has no header":                 {".fam", func(s string) string { return "FID IID PAT MAT SEX Y\n" + s }},
		"of more people than the 34 in": {".fam", withoutFirstLine},
	} {
		f, err := Open(altered(t, c.extension, c.change))
		if err == nil {
			_, err = f.Read(t.Context(), nil, nil)
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestAPersonWhoIsOnlyPadding(t *testing.T) {
	last := lastByte{people: 4}
	last.add(bytes.Repeat([]byte{0b00_10_11_00, 0b00_11_00_10}, 50), 1)
	assert.True(t, last.readsPadding())
	last.people = 3
	assert.False(t, last.readsPadding() || last.hidesPeople())
}

func markersOf(t *testing.T, text string) Markers {
	path := filepath.Join(t.TempDir(), "x.bim")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	m, err := ReadMarkers(path)
	require.NoError(t, err)
	return m
}

func TestLabelsAreDistinct(t *testing.T) {
	m := markersOf(t, "\ufeff1 a 0 1 A G\r\n1 b 0 2 A G\r\n1 b 0 2 T G\r\n\r\nX . 0 3 C T\r1 b 0 9 A G\n1 b 0 9 A G")
	want := []string{"a", "b:A:G", "b:T:G", "X:3:C:T", "b:A:G#2", "b:A:G#3"}
	assert.Equal(t, want, m.Labels())

	var written strings.Builder
	require.NoError(t, m.Write(&written))
	assert.Equal(t, want, markersOf(t, written.String()).Labels())
}

func TestReadMatching(t *testing.T) {
	f, err := Open(altered(t, ".bim", replacing("rs4\t0\t400\tA", "rs4\t0\t400\t0", "rs5", ".", "rs6", "rs1")))
	require.NoError(t, err)
	wanted := markersOf(t, `
		1 rs2 0 200 g a
		1 rs9 0 900 A G
		1 rs3 0 300 T C
		1 rs4 0 400 G C
		1 .   0 500 A G
		1 rs1 0 600 A G
		1 rs1 0 100 A G
		1 rs3 0 300 A C`)
	x, match, err := f.ReadMatching(t.Context(), nil, wanted)
	require.NoError(t, err)
	assert.Equal(t, Match{Swapped: []int{0, 3}, Absent: []int{1}, OtherAlleles: []int{2, 7}, OtherStrand: 1}, match)
	for i := range f.People {
		none := math.NaN()
		for j, want := range []float64{
			2 - copies(i, 1), none, none, 2 - copies(i, 3), copies(i, 4), copies(i, 5), copies(i, 0), none,
		} {
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(x.At(i, j)), "person %d, column %d", i, j)
		}
	}
}

func TestAKnownAlleleIsPreferredAtASplitSite(t *testing.T) {
	site := markersOf(t, "1 rs1 0 100 0 G\n1 rs1 0 100 A G")
	found, _ := site.find(markersOf(t, "1 rs1 0 100 A G\n1 rs1 0 100 T G"))
	assert.Equal(t, []int{1, 0}, found)
}

func TestAPlaceholderForANameMatchesOnlyByPlace(t *testing.T) {
	list := func(from, to, step int) Markers {
		var text strings.Builder
		for j := from; j < to; j++ {
			fmt.Fprintln(&text, "1 NA 0", j*step, "A G")
		}
		return markersOf(t, text.String())
	}
	found, match := list(0, 40, 1).find(list(38, 41, 1))
	assert.Equal(t, []int{38, 39, absent}, found)
	assert.Equal(t, Match{Absent: []int{2}}, match)

	found, _ = list(0, 1, 1).find(list(0, 40, 1))
	assert.Equal(t, []int{0, absent}, found[:2])

	_, match = list(0, 40, 0).find(list(0, 40, 0))
	assert.Len(t, match.Absent, 40, "nothing tells these apart")
}

func TestANameAtSeveralPlacesMatchesOnlyByPlace(t *testing.T) {
	both, second := markersOf(t, "1 rs3 0 300 A G\n1 rs3 0 700 A G"), markersOf(t, "1 rs3 0 700 A G")
	found, match := second.find(both)
	assert.Equal(t, []int{absent, 0}, found)
	assert.Equal(t, Match{Absent: []int{0}}, match)

	found, _ = second.find(both.Select([]int{0}))
	assert.Equal(t, []int{absent}, found, "a submodel does not take the other marker either")
	found, _ = both.find(markersOf(t, "1 rs3 0 500 A G"))
	assert.Equal(t, []int{absent}, found)

	found, match = second.find(markersOf(t, "1 rs3 0 300 A G\n1 rs3 0 300 A G"))
	assert.Equal(t, []int{0, 0}, found, "two probes of one site match it, even in another build")
	assert.Equal(t, Match{Moved: []int{0, 1}}, match)
}

func TestSpellingsOfAChromosome(t *testing.T) {
	numbered := markersOf(t, "1 . 0 5 A G\n10 . 0 5 A G\n23 . 0 5 A G\n24 . 0 5 A G\n25 . 0 5 A G\n26 . 0 5 A G")
	for _, codes := range []string{"chr1 chr10 chrX chrY PAR1 chrM", "01 10 0X 0Y XY 0M", "Chr1 10 x chr24 25 MT"} {
		named := markersOf(t, strings.ReplaceAll(codes+" ", " ", " . 0 5 A G\n"))
		found, match := named.find(numbered)
		assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, found, codes)
		assert.Zero(t, match)
	}
	cattle := markersOf(t, "23 . 0 9 A G\nX . 0 5 A G")
	found, _ := cattle.find(markersOf(t, "chr23 . 0 5 A G\nchr23 . 0 9 A G"))
	assert.Equal(t, []int{absent, 0}, found)
}

func TestAMarkerWithoutCallsIsAbsent(t *testing.T) {
	f, err := Open(altered(t, ".bed", func(s string) string { // a byte of U is four missing calls
		return s[:3] + strings.Repeat("U", 8) + "\x15" + s[12:]
	}))
	require.NoError(t, err)
	_, match, err := f.ReadMatching(t.Context(), nil, markersOf(t, "1 rs1 0 1 G A\n1 rs9 0 9 A G\n1 rs2 0 200 G A"))
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, match.Absent)
	assert.Equal(t, []int{2}, match.Swapped)
	assert.Empty(t, match.Moved)
}
