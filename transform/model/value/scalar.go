// Package value holds data that has been decoded, in two forms.
//
// Scalar is the form on the hot path: one reusable struct that formats decode
// into, casts change in place and formats encode from, with no allocation.
//
// Plain Go values are the form for expressions, defaults, examples and reports:
//
//	null       nil                string, uuid, enum   string
//	boolean    bool               bytes                []byte
//	integer    int64; a uint64 above its range is an *apd.Decimal
//	float      float64; a 32-bit float is widened exactly
//	decimal    *apd.Decimal       date, time           Date, Time
//	timestamp  Timestamp          duration             Duration
//	any        JSON               array                []any
//	record     Record             map                  Map
//	union      Branch
//
// A scalar of a record may also be an Annotated, which holds one of these.
package value

import (
	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/model"
)

// Scalar is one decoded value that is not null. Its type, which the holder
// knows, says which fields count:
//
//	Bool       Int, 0 or 1
//	Int        Int; the bit pattern if the type is unsigned; or Wide, and Decimal
//	Float      Float
//	Decimal    Decimal, finite; its exponent is minus the scale
//	String     Bytes, not checked to be UTF-8
//	Bytes      Bytes
//	UUID       Bytes, as text
//	Enum       Int, the index into Symbols; or Undeclared, and Int is the number on the wire
//	Date       Int, days since 1970-01-01
//	Time       Int, seconds since midnight, and Nanos
//	Timestamp  Int, seconds since the epoch, and Nanos
//	Duration   Months, Days, Int seconds and Nanos
//	Any        Bytes, as JSON text
//
// Nanos is always in [0, 1e9), so a negative time rounds Int down.
// A Time is negative, or passes 24 hours, only if its type is Elapsed or its producer broke the type.
type Scalar struct {
	Int        int64
	Nanos      int32
	Undeclared bool
	// Wide says that a value of an Unbounded integer type is beyond a long, and so in Decimal.
	Wide bool
	// Spelled says that Bytes is the text to store, for a type that is StoredAsText.
	// The other fields then mean nothing.
	Spelled      bool
	Months, Days int64
	Float        float64
	Decimal      apd.Decimal
	// Bytes may point into the record, so it is never written through.
	Bytes []byte
	// Scratch is where a decoder or cast builds new Bytes. It only appends, since
	// Bytes may point into it. The Scalar's owner truncates it between values.
	Scratch []byte
}

// Reset makes s ready for another value, and keeps its memory.
func (s *Scalar) Reset() {
	s.Scratch = s.Scratch[:0]
	s.Undeclared = false
	s.Wide = false
	s.Spelled = false
}

// SetTicks sets Int and Nanos to n steps of a unit of a second or less.
func (s *Scalar) SetTicks(n int64, unit model.Unit) {
	step := unit.Nanoseconds()
	perSecond := 1e9 / step
	seconds, rest := n/perSecond, n%perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+perSecond
	}
	s.Int, s.Nanos = seconds, int32(rest*step)
}

// Ticks is the inverse of SetTicks. It reports false if the time is not a whole
// number of steps, or if their count overflows.
func (s *Scalar) Ticks(unit model.Unit) (int64, bool) {
	step := unit.Nanoseconds()
	perSecond := 1e9 / step
	if int64(s.Nanos)%step != 0 {
		return 0, false
	}
	seconds, rest := s.Int, int64(s.Nanos)/step
	if seconds < 0 && rest > 0 {
		// Step towards zero first, so that the least int64 is reachable.
		seconds, rest = seconds+1, rest-perSecond
	}
	whole := seconds * perSecond
	if whole/perSecond != seconds {
		return 0, false
	}
	n := whole + rest
	return n, (rest >= 0) == (n >= whole)
}
