package cast

import (
	"cmp"
	"strconv"

	"github.com/migrate/migrate/transform/model/value"
)

const formatRemedy = "give the cast a format, or clean the value in a set step"

var (
	notISO         = &fault{"is not %s in ISO 8601", formatRemedy}
	notISODuration = &fault{"is not a duration in ISO 8601, such as P1DT2H", malformed.remedy}
)

// parseISO reads a date, and perhaps a time of day and an offset. A space may stand for the T.
func parseISO(text []byte) (reading, *fault) {
	in := scanner{text}
	var rd reading
	days, ok := in.isoDate()
	if ok && (in.skip("T") || in.skip("t") || in.skip(" ")) {
		if rd.wall, ok = in.isoClock(); ok && !in.done() {
			rd.offset, ok = in.isoOffset()
			rd.hasOffset = true
		}
	}
	if !ok || !in.done() {
		return rd, notISO
	}
	rd.wall.seconds += days * value.SecondsPerDay
	return rd, nil
}

func parseISOClock(text []byte) (reading, *fault) {
	in := scanner{text}
	wall, ok := in.isoClock()
	if !ok || !in.done() {
		return reading{}, notISO
	}
	return reading{wall: wall}, nil
}

// pair reads a separator and two digits.
func (in *scanner) pair(separator string) (int64, bool) {
	if !in.skip(separator) {
		return 0, false
	}
	return in.number(2, 2)
}

func (in *scanner) isoDate() (int64, bool) {
	sign, most := in.sign(), 4
	if sign != 0 {
		most = 9
	}
	year, hasYear := in.number(4, most)
	month, hasMonth := in.pair("-")
	day, hasDay := in.pair("-")
	days, exists := daysSinceEpoch(cmp.Or(sign, 1)*year, month, day)
	return days, hasYear && hasMonth && hasDay && exists
}

func (in *scanner) isoClock() (moment, bool) {
	hour, hasHour := in.pair("")
	minute, ok := in.pair(":")
	var second, nanos int64
	if ok && in.skip(":") {
		if second, ok = in.pair(""); ok && in.skip(".") {
			nanos, ok = in.fraction(1, 9)
		}
	}
	seconds, exists := secondsSinceMidnight(hour, minute, second)
	return moment{seconds, int32(nanos)}, hasHour && ok && exists
}

// isoOffset reads Z, +02, +0200, +02:00 or +02:00:30.
func (in *scanner) isoOffset() (int64, bool) {
	if in.skip("Z") || in.skip("z") {
		return 0, true
	}
	if len(in.rest) > 3 && in.rest[3] == ':' {
		return in.offset(":", 2, 3)
	}
	return in.offset("", 1, 2)
}

// durationParts are the designators of a duration in their order, and what each adds to.
var durationParts = [...]struct {
	letter string
	total  int // months, days or seconds
	scale  int64
}{{"Y", 0, 12}, {"M", 0, 1}, {"W", 1, 7}, {"D", 1, 1}, {"H", 2, 3600}, {"M", 2, 60}, {"S", 2, 1}}

// parseISODuration reads P1Y2M3W4DT5H6M7.8S. The whole, and each part, may have a sign.
func parseISODuration(text []byte) (value.Duration, bool) {
	const firstOfClock = 4
	in := scanner{text}
	overall := cmp.Or(in.sign(), 1)
	var totals [3]int64
	var nanos int64
	ok, found := in.skip("P"), false
	for i, part := range durationParts {
		if i == firstOfClock {
			if !in.skip("T") {
				break
			}
			found = false
		}
		before := in
		n, fraction, isNumber := in.durationNumber(overall, part.letter == "S")
		if !isNumber || !in.skip(part.letter) {
			in = before
			continue
		}
		total, fits := mulAdd(n, part.scale, totals[part.total])
		totals[part.total], nanos, ok, found = total, fraction, ok && fits, true
	}
	carry, nanos := value.FloorDiv(nanos, 1e9)
	seconds, fits := mulAdd(totals[2], 1, carry)
	return value.Duration{Months: totals[0], Days: totals[1], Seconds: seconds, Nanos: int32(nanos)}, ok && fits && found && in.done()
}

func (in *scanner) durationNumber(overall int64, fractional bool) (n, nanos int64, ok bool) {
	sign := overall * cmp.Or(in.sign(), 1)
	width := in.digitsAhead(20)
	digits := string(in.rest[:width])
	if in.rest = in.rest[width:]; sign < 0 {
		digits = "-" + digits
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if ok = err == nil; ok && fractional && in.skip(".") {
		nanos, ok = in.fraction(1, 9)
	}
	return n, sign * nanos, ok
}
