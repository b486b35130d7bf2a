package flink

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

const maxPrecision = 38 // of Flink's decimals

func isTime(t *model.Type) bool { return t.Kind >= model.Date && t.Kind <= model.Duration }

// convert does what package cast does, or refuses.
func (t *translator) convert(x term, to *model.Type, o cast.Options) term {
	from := cmp.Or(x.clock, x.typ)
	var y term
	switch {
	case x.isNull():
		return x
	case isTime(from) || isTime(to):
		y = t.convertTime(x, to, o)
	case sql.IsText(from):
		y = t.fromText(x, to, o)
	case sql.IsExact(from) && sql.IsExact(to):
		y = t.convertNumber(x, to, o.Round)
	case from.Kind == model.Int && sql.IsText(to):
		y = t.fromText(x.as(value.StringType), to, o)
	case from.Kind == model.Bool && sql.IsText(to):
		y = t.fromText(x.apply(value.StringType, "LOWER(CAST(%s AS STRING))"), to, o)
	case from.Kind == model.Int && to.Kind == model.Bool:
		y = t.guard(x, "is neither 0 nor 1", "%s NOT BETWEEN 0 AND 1").apply(to, "(%s = 1)")
	case from.Kind == model.Int && from.Bits < 64 && to.Kind == model.Float && to.Bits == 64,
		from.Kind == model.Bool && to.Kind == model.Int,
		from.Kind == to.Kind && from.IsScalar() && from.Bits <= to.Bits:
		y = x.as(to)
	}
	if y.typ == nil {
		return t.refuse("a cast from %s to %s", from.Base(), to.Base())
	}
	return y
}

// fromText gives no term for a cast that it lacks. Flink's parsers trim, round and cut, so a pattern comes first.
func (t *translator) fromText(x term, to *model.Type, o cast.Options) term {
	like := func(pattern string) term {
		return t.guard(x, "is not a valid "+to.Base(), "NOT REGEXP(%s, %s)", quote(`\A`+pattern+`\z`))
	}
	switch {
	case to.Kind == model.String:
		return x.as(to)
	case to.Kind == model.Enum:
		return t.toEnum(x, to, o.Symbols)
	case to.Kind == model.UUID:
		return like(`\p{XDigit}{8}(-\p{XDigit}{4}){3}-\p{XDigit}{12}`).as(to)
	case to.Kind == model.Bool:
		return like(`(?i:true|false)`).as(to)
	case o.Round != "" || o.Unit != "":
	case to.Kind == model.Int && to.Bits >= 32: // the CAST fails on overflow
		return like(`[+-]?[0-9]+`).as(to)
	case to.Kind == model.Decimal:
		return like(fmt.Sprintf(`[+-]?(?=[0-9])0*[0-9]{0,%d}(\.[0-9]{0,%d}0*)?`, to.Precision-to.Scale, to.Scale)).as(to)
	}
	return term{}
}

func (t *translator) toEnum(x term, to *model.Type, symbols map[string]string) term {
	olds := slices.Sorted(maps.Keys(symbols))
	if x.typ.Kind != model.Enum { // the plan has checked each symbol of an enum
		var known []string
		for _, symbol := range slices.Concat(to.Symbols, olds) {
			known = append(known, quote(symbol))
		}
		x = t.guard(x, "is not a symbol of the target enum", "%s NOT IN (%s)", strings.Join(known, ", "))
	}
	if len(olds) == 0 {
		return x.as(to)
	}
	var cases strings.Builder
	for _, old := range olds {
		fmt.Fprintf(&cases, " WHEN %s THEN %s", quote(old), quote(symbols[old]))
	}
	return x.apply(to, "CASE %[1]s%[2]s ELSE %[1]s END", cases.String())
}

// digits returns how many an exact number can have before and after its point.
func digits(t *model.Type) (whole, scale int) {
	if t.Kind == model.Int {
		return len(fmt.Sprint(largest(t))), 0
	}
	return t.Precision - t.Scale, t.Scale
}

func largest(integer *model.Type) int64 { return math.MaxInt64 >> (64 - integer.Bits) }

func (t *translator) decimal(whole, scale int) *model.Type {
	if whole+scale > maxPrecision {
		t.refuse("a number with more than %d digits", maxPrecision)
	}
	return &model.Type{Kind: model.Decimal, Precision: whole + scale, Scale: scale}
}

// convertNumber guards first, as Flink's CAST rounds, wraps an integer, and makes null of a decimal that is too large.
func (t *translator) convertNumber(x term, to *model.Type, round string) term {
	whole, scale := digits(x.typ)
	toWhole, toScale := digits(to)
	if scale > toScale {
		switch round {
		case "":
			x = t.guard(x, "would lose digits as "+to.Base(), "ROUND(%[1]s, %[2]d) <> %[1]s", toScale)
		case "half_up":
			whole++
			x = x.apply(t.decimal(whole, toScale), "ROUND(%s, %d)", toScale)
		case "down":
			x = x.apply(x.typ, "TRUNCATE(%s, %d)", toScale)
		default:
			return t.refuse("round: %s on a decimal", round)
		}
	}
	reason := "is out of range for " + to.Base()
	switch {
	case to.Kind == model.Decimal && whole > toWhole:
		x = t.guard(x, reason, "(%[1]s >= 1%[2]s OR %[1]s <= -1%[2]s)", strings.Repeat("0", toWhole))
	case to.Kind == model.Int && (x.typ.Bits > to.Bits || x.typ.Kind == model.Decimal && whole >= toWhole):
		x = t.guard(x, reason, "%s NOT BETWEEN %d AND %d", -largest(to)-1, largest(to))
	}
	return x.as(to)
}

// convertTime gives no term for a cast that needs a zone, a calendar or text.
func (t *translator) convertTime(x term, to *model.Type, o cast.Options) term {
	unit, _ := model.ParseUnit(o.Unit)
	switch from := x.clock; {
	case x.typ.Kind != model.Int:
	case from != nil && to.Kind == model.Int && unit != model.NoUnit:
		return t.convertNumber(t.recount(x, from.Unit, unit, o.Round), to, "")
	case from == nil && unit != model.NoUnit:
		return t.count(t.withinDay(t.recount(x, unit, to.Unit, o.Round), to), to)
	case from != nil && from.Kind == to.Kind && from.Local == to.Local && (to.Kind != model.Time || !strings.HasPrefix(o.Round, "half")):
		x = t.recount(x, from.Unit, to.Unit, o.Round)
		if from.Elapsed {
			x = t.withinDay(x, to)
		}
		return t.count(x, to)
	}
	return term{}
}

// withinDay guards a count of the target's unit, if the target is a time that stays within one day.
func (t *translator) withinDay(x term, to *model.Type) term {
	if to.Kind != model.Time || to.Elapsed {
		return x
	}
	return t.guard(x, "is not a time of day", "%s NOT BETWEEN 0 AND %d", model.Days.Nanoseconds()/to.Unit.Nanoseconds()-1)
}

// count marks an integer as a time. It takes the width that Avro stores, unless the time is one of an expression.
func (t *translator) count(x term, clock *model.Type) term {
	if clock.Wire != nil && computed(clock) != nil {
		x = t.convertNumber(x, computed(clock), "")
	}
	x.clock = clock
	return x
}

// recount changes the unit of a count.
func (t *translator) recount(x term, from, to model.Unit, round string) term {
	if from == to {
		return x
	}
	x = x.as(value.LongType)
	if from < to {
		factor := from.Nanoseconds() / to.Nanoseconds()
		x = t.guard(x, "is out of range in "+to.String(), "%s NOT BETWEEN %d AND %d", math.MinInt64/factor, math.MaxInt64/factor)
		return x.apply(x.typ, "(%s * %d)", factor)
	}
	factor := to.Nanoseconds() / from.Nanoseconds()
	switch round {
	case "":
		x = t.guard(x, "would lose digits in "+to.String(), "MOD(%s, %d) <> 0", factor)
	case "down":
	case "floor":
		return x.apply(x.typ, "(%[1]s / %[2]d - CASE WHEN MOD(%[1]s, %[2]d) < 0 THEN 1 ELSE 0 END)", factor)
	default:
		return t.refuse("round: %s on a time", round)
	}
	return x.apply(x.typ, "(%s / %d)", factor)
}
