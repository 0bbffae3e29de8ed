package plink

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/farrier/farrier/internal/subset"
)

// A Marker is a line of a .bim file.
type Marker struct {
	Chromosome, Name, Position string
	First, Second              string // the alleles; it is the first whose copies are counted
}

func (m Marker) place() string { return m.Chromosome + ":" + m.Position }

const unnamed = "."

// Markers is a list of markers. It holds the text of their file, which takes less memory than its fields would.
type Markers struct {
	text   string
	starts []int // of each marker's line
}

// MarkersHeader is the line with which [Markers.Write] names the fields. A .bim file may start with it.
const MarkersHeader = "#CHROM\tID\tCM\tPOS\tA1\tA2"

// ReadMarkers reads a .bim file, or one that [Markers.Write] wrote.
func ReadMarkers(path string) (m Markers, err error) {
	m.text, err = readText(path)
	if err != nil {
		return Markers{}, err
	}
	m.starts = make([]int, 0, strings.Count(m.text, "\n")+1)
	for line := range filledLines(m.text) {
		if _, n := splitMarker(line.text); n != fieldsInALine {
			return Markers{}, fmt.Errorf("%s, line %d: it has %d fields and needs %d, "+
				"with spaces or tabs between them: chromosome, name, centimorgans, position and two alleles",
				path, line.number, n, fieldsInALine)
		}
		if line.text != MarkersHeader+"\n" {
			m.starts = append(m.starts, line.start)
		}
	}
	if len(m.starts) == 0 {
		return Markers{}, fmt.Errorf("%s lists no markers", path)
	}
	return m, nil
}

// splitMarker returns the first fields of a line, and how many it has.
func splitMarker(line string) (fields [fieldsInALine]string, n int) {
	for field := range strings.FieldsSeq(line) {
		if n < len(fields) {
			fields[n] = field
		}
		n++
	}
	return fields, n
}

func (m Markers) fields(start int) [fieldsInALine]string {
	line, _, _ := strings.Cut(m.text[start:], "\n")
	fields, _ := splitMarker(line)
	return fields
}

// Len returns the number of markers.
func (m Markers) Len() int { return len(m.starts) }

// At returns a marker, counting from 0.
func (m Markers) At(j int) Marker { return m.startingAt(m.starts[j]) }

func (m Markers) startingAt(start int) Marker {
	f := m.fields(start)
	return Marker{Chromosome: f[0], Name: f[1], Position: f[3], First: f[4], Second: f[5]}
}

// Select returns some of the markers, in the given order.
func (m Markers) Select(indices []int) Markers { return Markers{m.text, subset.At(m.starts, indices)} }

// Labels returns a distinct label for each marker, which is its name if no other marker has that.
// Otherwise the alleles are added, as in rs12:A:G. A marker whose name is a dot is called by its
// chromosome, position and alleles, as in 1:10583:A:G. Labels that are still alike are numbered, as in rs12:A:G#2.
func (m Markers) Labels() []string {
	labels, uses := make([]string, m.Len()), make(map[string]int32, m.Len())
	for j := range labels {
		labels[j] = m.At(j).Name
		uses[labels[j]]++
	}
	for j, name := range labels {
		if uses[name] == 1 && name != unnamed {
			continue
		}
		marker := m.At(j)
		if name == unnamed {
			name = marker.place()
		}
		stem := name + ":" + marker.First + ":" + marker.Second
		labels[j] = stem
		for number := uses[stem] + 1; uses[labels[j]] > 0; number++ {
			labels[j], uses[stem] = fmt.Sprint(stem, "#", number), number
		}
		uses[labels[j]] = 1
	}
	return labels
}

// Write writes [MarkersHeader] and then the markers, with tabs between their fields.
func (m Markers) Write(w io.Writer) error {
	text := bufio.NewWriter(w) // it keeps its first error for Flush
	fmt.Fprintln(text, MarkersHeader)
	for _, start := range m.starts {
		fields := m.fields(start)
		fmt.Fprintln(text, strings.Join(fields[:], "\t"))
	}
	return text.Flush()
}
