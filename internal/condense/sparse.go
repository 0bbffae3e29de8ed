package condense

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// An Entry is one large draw of one element.
type Entry struct {
	Index  int     // of the element in a list for one draw, and of the draw in a list for one element
	Value  float64 // less the centre of the element's grid, to within one part in 8000
	Active bool    // its shrinkage factor is below ½
}

// A list of entries, in order of index, is packed into bytes. Each has a varint, which is twice the
// step from the previous index plus 1 if it is active, and then the leading bytes of its value's float64.
// That rounding is far below the Monte Carlo error.
const (
	valueBytes  = 3
	droppedBits = 64 - 8*valueBytes
)

func (e Entry) head(previous int) uint64 {
	if e.Active {
		return uint64(e.Index-previous)<<1 | 1
	}
	return uint64(e.Index-previous) << 1
}

func (e Entry) pack(dst []byte, previous int) []byte {
	rounded := (math.Float64bits(e.Value) + 1<<(droppedBits-1)) >> droppedBits
	return append(binary.AppendUvarint(dst, e.head(previous)), byte(rounded), byte(rounded>>8), byte(rounded>>16))
}

// longHead reads the varint of a list's first entry. Its size is 0 if the entry is damaged.
func longHead(list []byte) (head uint64, size int) {
	head, size = binary.Uvarint(list)
	if size <= 0 || head > math.MaxUint32 || len(list) < size+valueBytes {
		return 0, 0
	}
	return head, size
}

func unpackValue(packed []byte) float64 {
	return math.Float64frombits((uint64(packed[2])<<16 | uint64(packed[1])<<8 | uint64(packed[0])) << droppedBits)
}

// A Reader unpacks a list of entries.
type Reader struct {
	Entry
	rest []byte
}

// Next moves to the next entry, and reports whether there is one.
func (r *Reader) Next() bool {
	if len(r.rest) <= valueBytes {
		return false
	}
	head, size := uint64(r.rest[0]), 1
	if head >= 0x80 {
		head, size = longHead(r.rest)
		if size == 0 {
			return false
		}
	}
	r.Index, r.Active, r.Value = r.Index+int(head>>1), head&1 == 1, unpackValue(r.rest[size:])
	r.rest = r.rest[size+valueBytes:]
	return true
}

// Sparse holds the large draws of a vector, element by element. Saved predictors hold its fields under these names.
type Sparse struct {
	Ends []int // by element: where its list ends in Data
	Data []byte
}

// Of returns a reader of the entries of element j.
func (s *Sparse) Of(j int) Reader {
	if j == 0 {
		return Reader{rest: s.Data[:s.Ends[0]]}
	}
	return Reader{rest: s.Data[s.Ends[j-1]:s.Ends[j]]}
}

// Unpack appends the draws and the values of element j's entries.
func (s *Sparse) Unpack(draws []int32, values []float64, j int) ([]int32, []float64) {
	for rest, draw := s.Of(j).rest, uint64(0); len(rest) > valueBytes; {
		head, size := uint64(rest[0]), 1
		if head >= 0x80 {
			head, size = longHead(rest)
			if size == 0 {
				break
			}
		}
		draw += head >> 1
		draws, values = append(draws, int32(draw)), append(values, unpackValue(rest[size:]))
		rest = rest[size+valueBytes:]
	}
	return draws, values
}

// Valid reports whether it has the given number of elements, each with finite values at some of the given draws.
func (s *Sparse) Valid(elements, draws int) bool {
	if len(s.Ends) != elements {
		return false
	}
	start := 0
	for j, end := range s.Ends {
		if end < start || end > len(s.Data) {
			return false
		}
		start = end
		for r := s.Of(j); r.Next(); {
			if r.Index >= draws || r.Value-r.Value != 0 {
				return false
			}
		}
	}
	return true
}

// Subset returns the entries of a range of the elements, at the draws whose new numbers are not negative.
// Those must increase. It takes an origin from each element's values, and multiplies them by a unit.
func (s *Sparse) Subset(from, to int, numbers []int, measure func(j int) (origin, unit float64)) *Sparse {
	kept := float64(slices.Max(numbers)+1) / float64(len(numbers)) * float64(to-from) / float64(len(s.Ends))
	subset := &Sparse{make([]int, 0, to-from), make([]byte, 0, int(min(1, 1.1*kept)*float64(len(s.Data))))}
	for j := from; j < to; j++ {
		origin, unit := measure(j)
		previous := 0
		for r := s.Of(j); r.Next(); {
			if number := numbers[r.Index]; number >= 0 {
				subset.Data = Entry{number, (r.Value - origin) * unit, r.Active}.pack(subset.Data, previous)
				previous = number
			}
		}
		subset.Ends = append(subset.Ends, len(subset.Data))
	}
	return subset
}

// transpose turns a list for each draw into a list for each element. It reads the draws twice: first for the sizes.
func transpose(elements int, draws iter.Seq2[int, []byte]) *Sparse {
	s, previous := &Sparse{Ends: make([]int, elements)}, make([]int32, elements)
	each := func(place func(j int, packed []byte)) {
		var scratch [binary.MaxVarintLen64 + valueBytes]byte
		clear(previous)
		for draw, list := range draws {
			for r := (Reader{rest: list}); r.Next() && r.Index < elements; {
				place(r.Index, Entry{draw, r.Value, r.Active}.pack(scratch[:0], int(previous[r.Index])))
				previous[r.Index] = int32(draw)
			}
		}
	}
	each(func(j int, packed []byte) { s.Ends[j] += len(packed) })
	total := 0
	for j, size := range s.Ends {
		s.Ends[j], total = total, total+size
	}
	s.Data = make([]byte, total)
	each(func(j int, packed []byte) { s.Ends[j] += copy(s.Data[min(total, s.Ends[j]):], packed) })
	return s
}
