package cast

import (
	"math"

	"github.com/migrate/migrate/transform/model"
)

// Fused is the plain range of a conversion, as arithmetic on the counts of codec.DecodeCount.
// It declines every other value, which Apply then converts or refuses.
type Fused struct {
	// FromText says that the source is text, whose count ParseCount gives.
	FromText bool

	least, most int64 // of the counts that it takes
	times       int64
	table       []int64 // in place of times
}

// Apply converts a count.
func (f *Fused) Apply(n int64) (int64, bool) {
	if n < f.least || n > f.most {
		return 0, false
	}
	if f.table != nil {
		return f.table[n], true
	}
	return n * f.times, true
}

// countDigits is how many digits always fit a count.
const countDigits = 18

// ParseCount reads text that is only a few digits.
func ParseCount(text []byte) (int64, bool) {
	var n int64
	for _, c := range text {
		digit := c - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	return n, len(text) > 0 && len(text) <= countDigits
}

// scaled multiplies the counts whose product is within the limits.
func scaled(times int64, limits intRange) *Fused {
	below := int64(min(limits.below, math.MaxInt64))
	above := int64(min(limits.above, math.MaxInt64))
	return &Fused{least: -below / times, most: above / times, times: times}
}

// lookedUp replaces each count by its entry in the table.
func lookedUp(table []int64) *Fused {
	return &Fused{most: int64(len(table)) - 1, table: table}
}

// fuseDecimal is for a target that has all the places of a source with that scale.
func fuseDecimal(scale int, to *model.Type) *Fused {
	if scale == model.AnyScale || to.Scale == model.AnyScale || to.Scale < scale || to.Scale-scale > countDigits {
		return nil
	}
	digits := countDigits
	if to.Precision > 0 {
		digits = min(digits, to.Precision)
	}
	largest := powersOfTen[digits].low - 1
	return scaled(int64(powersOfTen[to.Scale-scale].low), intRange{largest, largest})
}

// fuseUnits is for a change to a unit that is no coarser, where t is the date or timestamp on either side.
func fuseUnits(t *model.Type, from, to model.Unit, limits intRange) *Fused {
	if t.Kind != model.Date && t.Kind != model.Timestamp || from > to {
		return nil
	}
	if to == model.Days { // a moment counts seconds, so not every count of days is one
		limits = intRange{min(limits.below, math.MaxInt32), min(limits.above, math.MaxInt32)}
	}
	return scaled(from.Nanoseconds()/to.Nanoseconds(), limits)
}

// anyCount is the range of a count.
var anyCount = intRange{math.MaxInt64, math.MaxInt64}
