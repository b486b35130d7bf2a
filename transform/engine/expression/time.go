package expression

import (
	"time"

	"github.com/migrate/migrate/transform/model/value"
)

var timeOperators = map[string][]signature{
	"+": {fn(instant, shift(addInts), instant, duration), fn(local, shift(addInts), local, duration), fn(date, shift(addInts), date, integer)},
	"-": {
		fn(instant, shift(subtractInts), instant, duration), fn(local, shift(subtractInts), local, duration), fn(date, shift(subtractInts), date, integer),
		fn(duration, shift(subtractInts), instant, instant), fn(duration, shift(subtractInts), local, local), fn(integer, shift(subtractInts), date, date),
	},
}

// shift adds or subtracts times. A day of a duration is 24 hours; a month has no length.
func shift(op func(a, b int64) (int64, bool)) implementation {
	return func(_ *Machine, args []any) (any, error) {
		var a, b value.Scalar
		result := a.Set(args[0])
		if b.Set(args[1]) == result {
			result = value.DurationType
			if classOf(args[0]) == date {
				result = value.LongType
			}
		}
		if b.Months != 0 {
			return nil, refuse(args[1], "has months, which have no fixed length", "use days")
		}
		nanos, _ := op(int64(a.Nanos), int64(b.Nanos))
		carry, nanos := value.FloorDiv(nanos, 1e9)
		days, ok1 := multiplyInts(b.Days, value.SecondsPerDay)
		seconds, ok2 := addInts(b.Int, days)
		seconds, ok3 := op(a.Int, seconds)
		seconds, ok4 := addInts(seconds, carry)
		if !ok1 || !ok2 || !ok3 || !ok4 {
			return nil, refuse(args, "give a time that is out of range", "")
		}
		a.Int, a.Nanos = seconds, int32(nanos)
		return a.Plain(result), nil
	}
}

var timeFunctions = map[string][]signature{
	"year":   calendarPart(integer, func(t time.Time) any { return int64(t.Year()) }),
	"month":  calendarPart(integer, func(t time.Time) any { return int64(t.Month()) }),
	"day":    calendarPart(integer, func(t time.Time) any { return int64(t.Day()) }),
	"hour":   calendarPart(integer, func(t time.Time) any { return int64(t.Hour()) }),
	"minute": calendarPart(integer, func(t time.Time) any { return int64(t.Minute()) }),
	"second": calendarPart(integer, func(t time.Time) any { return int64(t.Second()) }),
	"time_of_day": calendarPart(clock, func(t time.Time) any {
		_, seconds := value.FloorDiv(t.Unix(), value.SecondsPerDay)
		return value.Time(seconds*1e9 + int64(t.Nanosecond()))
	}),
}

// calendarPart is a function of a wall-clock reading. An instant needs a zone to have one.
func calendarPart(result class, part func(time.Time) any) []signature {
	const farthest = 1 << 55 // seconds; package time wraps not far beyond
	cv := converter{from: date | instant | local, to: value.LocalTimestampType, keys: []string{"zone"}}
	s := cv.signature(func(m *Machine, args []any) (any, error) {
		v, err := cv.run(m, args)
		if err != nil {
			return nil, err
		}
		wall := v.(value.Timestamp)
		if wall.Seconds < -farthest || wall.Seconds > farthest {
			return nil, refuse(wall, "is too far from the present to have a date", "")
		}
		return part(time.Unix(wall.Seconds, int64(wall.Nanos)).UTC()), nil
	})
	s.result = result
	return []signature{s}
}
