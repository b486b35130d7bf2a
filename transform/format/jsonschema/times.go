package jsonschema

import "time"

const secondsPerDay = 86400

// parseDate reads an RFC 3339 full-date as days since the epoch.
// Package time's own parser allocates, and accepts text that RFC 3339 does not.
func parseDate(text []byte) (int64, bool) {
	if !hasShape(text, "0000-00-00") {
		return 0, false
	}
	month, day := time.Month(atoi(text[5:7])), atoi(text[8:])
	date := time.Date(atoi(text[:4]), month, day, 0, 0, 0, 0, time.UTC)
	_, gotMonth, gotDay := date.Date()
	return date.Unix() / secondsPerDay, gotMonth == month && gotDay == day
}

// clock is a time of day as RFC 3339 writes it.
type clock struct {
	seconds   int64
	nanos     int32
	offset    int64 // seconds east of UTC
	hasOffset bool
}

// parseClock refuses what a value cannot hold: a leap second, or a step finer than a nanosecond.
func parseClock(text []byte) (c clock, ok bool) {
	if len(text) < 8 || text[5] != ':' || !hasShape(text[6:8], "00") || text[6] > '5' {
		return c, false
	}
	if c.seconds, ok = parseHoursAndMinutes(text[:5]); !ok {
		return c, false
	}
	c.seconds += int64(atoi(text[6:8]))
	if text = text[8:]; len(text) > 1 && text[0] == '.' && isDigit(text[1]) {
		text = text[1:]
		for step := int32(1e8); len(text) > 0 && isDigit(text[0]); step, text = step/10, text[1:] {
			if step == 0 && text[0] != '0' {
				return c, false
			}
			c.nanos += step * int32(text[0]-'0')
		}
	}
	if c.hasOffset = len(text) > 0; !c.hasOffset || len(text) == 1 && text[0]|0x20 == 'z' {
		return c, true
	}
	if c.offset, ok = parseHoursAndMinutes(text[1:]); text[0] == '-' {
		c.offset = -c.offset
	}
	return c, ok && (text[0] == '+' || text[0] == '-')
}

func parseHoursAndMinutes(text []byte) (seconds int64, ok bool) {
	if !hasShape(text, "00:00") {
		return 0, false
	}
	hours, minutes := atoi(text[:2]), atoi(text[3:])
	return int64(hours*3600 + minutes*60), hours < 24 && minutes < 60
}

// parseDateTime reads an RFC 3339 date-time as an instant.
func parseDateTime(text []byte) (seconds int64, nanos int32, ok bool) {
	if len(text) < 11 || text[10]|0x20 != 't' {
		return 0, 0, false
	}
	days, dateOK := parseDate(text[:10])
	c, clockOK := parseClock(text[11:])
	return days*secondsPerDay + c.seconds - c.offset, c.nanos, dateOK && clockOK && c.hasOffset
}

// hasShape reports whether text is shape with any digit for each 0.
func hasShape(text []byte, shape string) bool {
	if len(text) != len(shape) {
		return false
	}
	for i, c := range text {
		if c != shape[i] && (shape[i] != '0' || !isDigit(c)) {
			return false
		}
	}
	return true
}

func atoi(digits []byte) int {
	n := 0
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}
