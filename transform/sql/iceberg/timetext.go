package iceberg

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
)

const (
	isoDate  = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
	isoClock = "T([01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}"
	isoZone  = "(Z|[+-][0-9]{2}:[0-9]{2})"
)

// parseTime pins the text's form first, as Spark's parsers take much that the job does not.
func (t *translator) parseTime(x term, to *model.Type, o cast.Options) term {
	var parsed term
	var ok string
	switch {
	case o.Format != "":
		form, known := formOf(o.Format)
		if !known {
			return none
		}
		parsed, ok = x.becomes(wallClock, "to_timestamp_ntz(%s, %s)", x, quote(o.Format)), matches(x, form)
	case o.Zone != "":
		return none
	case to.Kind == model.Date:
		parsed, ok = t.try(x, to), matches(x, isoDate)
	default:
		parsed, ok = t.try(x, stored(to)), isoTimestamp(x, to, o.Round)
	}
	parsed = t.guard(x, fmt.Sprintf("IF(%s, %s IS NOT NULL, false)", ok, parsed), parsed, misfit(to))
	return t.convert(parsed, to, cast.Options{Round: o.Round, Zone: o.Zone})
}

// isoTimestamp allows digits beyond microseconds, which Spark cuts off, only where the plan does the same.
func isoTimestamp(x term, to *model.Type, round string) string {
	form := func(fraction string) string {
		if to.Local {
			return matches(x, isoDate+isoClock+fraction)
		}
		return matches(x, isoDate+isoClock+fraction+isoZone)
	}
	exact, finer := form("([.][0-9]{1,6}0{0,3})?"), form("([.][0-9]{1,9})?")
	switch {
	case to.Unit == model.Nanos:
	case round == "floor":
		return finer
	case round == "down":
		return fmt.Sprintf("IF(%s < '1971', %s, %s)", x, exact, finer)
	}
	return exact
}

var (
	// patternPart is what Spark and the job read alike: numbers of fixed width, and literal text.
	patternPart = regexp.MustCompile(`yyyy|MM|dd|HH|mm|ss|S{1,6}|'[^']+'|[-./:, _]`)
	longerRun   = regexp.MustCompile(`y{5}|MMM|ddd|HHH|mmm|sss|S{7}|''`)
)

// formOf returns a regular expression for the texts of a pattern.
func formOf(pattern string) (form string, ok bool) {
	form = patternPart.ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == "HH":
			return "([01][0-9]|2[0-3])"
		case strings.Contains("yMdmsS", part[:1]):
			return fmt.Sprintf("[0-9]{%d}", len(part))
		}
		return regexp.QuoteMeta(strings.Trim(part, "'"))
	})
	return form, patternPart.ReplaceAllString(pattern, "") == "" && !longerRun.MatchString(pattern)
}
