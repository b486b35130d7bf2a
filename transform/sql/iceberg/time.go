package iceberg

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// Times are converted as counts since 1970, so the session's time zone plays no part.
const epoch = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"

var wallClock = &model.Type{Kind: model.Timestamp, Unit: model.Micros, Local: true}

func isDated(t *model.Type) bool   { return t.Kind == model.Date || t.Kind == model.Timestamp }
func isInstant(t *model.Type) bool { return t.Kind == model.Timestamp && !t.Local }

// unitOf is the finest step of a type, as a table holds it.
func unitOf(t *model.Type) model.Unit {
	if t.Kind == model.Date {
		return model.Days
	}
	return min(cmp.Or(t.Unit, model.Nanos), model.Micros)
}

func (t *translator) convertTime(x term, to *model.Type, o cast.Options) term {
	from := x.typ
	unit, _ := model.ParseUnit(o.Unit)
	if from.Unit == model.Nanos && x.column != nil {
		t.note("the table holds microseconds of this timestamp, where the job reads nanoseconds")
	}
	switch {
	case from.Kind == model.String && unit == model.NoUnit || from.Kind == model.String && o.Format != "":
		return t.parseTime(x, to, o)
	case from.Kind == model.Int:
		if from.Bits == 64 && from.Unsigned {
			x = t.convertNumber(x, value.LongType, "")
		}
		return t.timeAt(x, unit, to, o.Round)
	case to.Kind == model.Int:
		count, counted := countOf(x)
		return t.convert(t.recount(count, counted, unit, o.Round), to, cast.Options{})
	case from.Kind == model.Date && to.Kind == model.String && o.Format == "":
		if from.StoredAsText() && from.Annotation != "date" {
			return none // the job keeps Debezium's text, which ends in Z
		}
		return t.guard(x, fmt.Sprintf("year(%s) BETWEEN 1 AND 9999", x), t.as(x, to), misfit(to))
	case !isDated(from) || !isDated(to):
		return none
	case isInstant(from) != isInstant(to):
		x = t.rezone(x, o.Zone)
	}
	if x.typ.Kind == to.Kind && unitOf(x.typ) <= unitOf(to) {
		return x.becomes(to, "%s", x)
	}
	count, counted := countOf(x)
	return t.timeAt(count, counted, to, o.Round)
}

func countOf(x term) (term, model.Unit) {
	switch {
	case x.typ.Kind == model.Date:
		return x.becomes(value.LongType, "CAST(unix_date(%s) AS BIGINT)", x), model.Days
	case x.typ.Local:
		return x.becomes(value.LongType, "CAST(CAST(%s - %s AS DECIMAL(19,6)) * 1000000 AS BIGINT)", x, epoch), model.Micros
	}
	return x.becomes(value.LongType, "unix_micros(%s)", x), model.Micros
}

// timeAt makes a time of a count. Spark fails on overflow here, in or out of ANSI mode.
func (t *translator) timeAt(count term, unit model.Unit, to *model.Type, round string) term {
	if to.Unit == model.Nanos {
		round = "" // the job would keep what the table cannot
	}
	if unit > unitOf(to) || unit == model.Days {
		count, unit = t.recount(count, unit, unitOf(to), round), unitOf(to)
	}
	t.checks++
	switch {
	case to.Kind == model.Date:
		return count.becomes(to, "date_from_unix_date(%s)", t.convert(count, &model.Type{Kind: model.Int, Bits: 32}, cast.Options{}))
	case to.Local:
		return count.becomes(to, "(%s + %s * INTERVAL '%s' SECOND)", epoch, count, step(3*int(unit-model.Seconds)))
	case to.Unit == model.Nanos && unit < model.Nanos:
		t.note("a time after 2262 or before 1678 passes here, though a count of nanoseconds cannot hold it")
	}
	return count.becomes(to, "timestamp_%s(%s)", unit, count)
}

// roundUp says when a quotient %[1]s, cut towards zero, moves away from it. %[2]s is the remainder, and %[3]d the divisor.
var roundUp = map[string]string{
	"floor":     "%[2]s < 0",
	"half_up":   "2 * abs(%[2]s) >= %[3]d",
	"half_even": "2 * abs(%[2]s) + abs(%[1]s %% 2) > %[3]d",
}

func (t *translator) recount(count term, from, to model.Unit, round string) term {
	if from == to {
		return count
	}
	return t.with(count, func(n term) term {
		if from < to {
			by := from.Nanoseconds() / to.Nanoseconds()
			ok := fmt.Sprintf("%s BETWEEN -%d AND %[2]d", n, math.MaxInt64/by)
			return t.guard(n, ok, n.becomes(value.LongType, "(%s * %dL)", n, by), "is out of range in "+to.String())
		}
		by := to.Nanoseconds() / from.Nanoseconds()
		quotient, rest := n.becomes(value.LongType, "(%s div %d)", n, by), fmt.Sprintf("%s %% %dL", n, by)
		switch round {
		case "":
			return t.guard(n, rest+" = 0", quotient, "is no whole number of "+to.String())
		case "down":
			return quotient
		}
		return n.becomes(value.LongType, "(%s + IF(%s, IF(%s < 0, -1, 1), 0))", quotient, fmt.Sprintf(roundUp[round], quotient, rest, by), n)
	})
}

// rezone turns an instant into what the clocks of a zone showed, or the other way.
func (t *translator) rezone(x term, zone string) term {
	shift := func(from, to, wall string) string {
		return fmt.Sprintf("convert_timezone(%s, %s, %s)", quote(from), quote(to), wall)
	}
	count, unit := countOf(x)
	wall := x
	if !x.typ.Local {
		wall = t.timeAt(count, unit, wallClock, "")
	}
	if strings.Contains(zone, "/") {
		t.note("the rules of " + zone + " are those of Spark's Java, which may be of another release than the job's")
	}
	if isInstant(x.typ) {
		return x.becomes(wallClock, "%s", shift("UTC", zone, wall.sql))
	}
	utc := t.with(wall, func(wall term) term {
		// Spark moves a skipped time on, and takes the first of a repeated one. The second would have the next day's offset.
		first := shift(zone, "UTC", wall.sql)
		second := "(" + shift(zone, "UTC", wall.sql+" + INTERVAL '24' HOUR") + " - INTERVAL '24' HOUR)"
		ok := fmt.Sprintf("%[1]s = %[2]s AND (%[3]s = %[4]s OR %[5]s <> %[2]s)", shift("UTC", zone, first), wall, first, second, shift("UTC", zone, second))
		return t.guard(wall, ok, wall.becomes(wallClock, "%s", first), "is skipped or repeated in "+zone)
	})
	count, unit = countOf(utc)
	return t.timeAt(count, unit, &model.Type{Kind: model.Timestamp, Unit: model.Micros}, "")
}
