package diagnostics

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A draw is a value and its position in the slice that it came from.
type draw struct {
	value float64
	index int
}

// A sorter is scratch space for a radix sort of floats.
//
// It sorts words that pack an index under a 32-bit key, the leading bits of the
// value's distance from the smallest, counted in representable floats. That
// scale suits offset, skewed and heavy-tailed draws alike. The few values that
// share a key are then put in order by comparison.
type sorter struct {
	words, spare []uint64
}

const (
	indexBits = 32
	digitBits = 11 // three digits cover a key
	digitMask = 1<<digitBits - 1
)

// sort returns values in increasing order, in dst's memory. There must be at
// least one value, fewer than 2³², and no NaN.
func (s *sorter) sort(dst []draw, values []float64) []draw {
	words, spare := resize(s.words, len(values)), resize(s.spare, len(values))
	s.words, s.spare = words, spare

	lowest, highest := uint64(math.MaxUint64), uint64(0)
	for i, v := range values {
		place := ordinal(v)
		words[i] = place
		lowest, highest = min(lowest, place), max(highest, place)
	}
	shift := bits.LeadingZeros64(highest-lowest) & 63

	var counts [3][1 << digitBits]uint32
	for i, place := range words {
		key := (place - lowest) << shift >> indexBits
		words[i] = key<<indexBits | uint64(i)
		counts[0][key&digitMask]++
		counts[1][key>>digitBits&digitMask]++
		counts[2][key>>(2*digitBits)]++
	}
	for digit := range counts {
		scatter(spare, words, &counts[digit], indexBits+digit*digitBits)
		words, spare = spare, words
	}

	dst = resize(dst, len(values))
	for i, word := range words {
		index := int(uint32(word))
		dst[i] = draw{values[index], index}
	}
	orderWithinKeys(dst, words)
	return dst
}

// ordinal maps floats to integers in the same order.
func ordinal(x float64) uint64 {
	b := math.Float64bits(x)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// scatter copies src to dst in stable order of the digit that starts at bit
// shift. It uses up counts, the histogram of that digit.
func scatter(dst, src []uint64, counts *[1 << digitBits]uint32, shift int) {
	var start uint32
	for digit, count := range counts {
		counts[digit] = start
		start += count
	}
	for _, word := range src {
		digit := word >> (shift & 63) & digitMask
		dst[counts[digit]] = word
		counts[digit]++
	}
}

// orderWithinKeys sorts each run of draws that share a key and are out of order.
func orderWithinKeys(draws []draw, words []uint64) {
	for i := 1; i < len(draws); i++ {
		if draws[i-1].value <= draws[i].value {
			continue
		}
		key, first := words[i]>>indexBits, i
		for first > 0 && words[first-1]>>indexBits == key {
			first--
		}
		for i < len(words) && words[i]>>indexBits == key {
			i++
		}
		slices.SortFunc(draws[first:i], func(a, b draw) int { return cmp.Compare(a.value, b.value) })
	}
}
