package iceberg

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// floatDigits is how many decimal digits survive a trip through a float of each width.
var floatDigits = map[int]int{32: 6, 64: 15}

func isNumber(t *model.Type) bool { return sql.IsExact(t) || t.Kind == model.Float }

func isSingle(t *model.Type) bool  { return t.Kind == model.Float && t.Bits == 32 }
func isDecimal(t *model.Type) bool { return t.Kind == model.Decimal }

// holds reports whether one of the types is, or has inside it, such a scalar.
func holds(types []*model.Type, such func(*model.Type) bool) bool {
	return slices.ContainsFunc(types, func(t *model.Type) bool { return slices.ContainsFunc(t.Leaves(), such) })
}

// digits counts those of an exact type, before and after its point.
func digits(t *model.Type) (whole, scale int) {
	if t.Kind == model.Int {
		_, most := limits(t)
		return len(strconv.FormatUint(most, 10)), 0
	}
	return t.Precision - t.Scale, t.Scale
}

func limits(integer *model.Type) (least int64, most uint64) {
	if integer.Unsigned {
		return 0, math.MaxUint64 >> (64 - integer.Bits)
	}
	return math.MinInt64 >> (64 - integer.Bits), math.MaxInt64 >> (64 - integer.Bits)
}

// roomy is a decimal that holds the whole digits of a type, with as many places as Spark has and can still round up from.
func roomy(t *model.Type) *model.Type {
	whole, _ := digits(t)
	whole = max(whole, 1)
	return decimalType(maxPrecision, max(maxPrecision-whole-1, 0))
}

func (t *translator) convertNumber(x term, to *model.Type, round string) term {
	switch {
	case to.Kind == model.Float:
		return t.toFloat(x, to, round)
	case x.typ.Kind == model.Float || stored(x.typ) == nil:
		x = t.asDecimal(x, to, round)
	}
	c, _ := cast.Find(x.typ, to, cast.Options{Round: round}) // any two numbers have one
	_, have := digits(x.typ)
	_, want := digits(to)
	return t.with(x, func(x term) term {
		fitted, ok := x, ""
		switch {
		case have <= want:
		case round == "":
			ok = fmt.Sprintf("%s %% %s = 0 AND ", x, step(want))
		default:
			fitted = rounded(x, want, round)
		}
		switch {
		case !c.CanFail:
			return t.as(fitted, to)
		case to.Kind == model.Int:
			least, most := limits(to)
			ok += fmt.Sprintf("%s BETWEEN %d AND %d", fitted, least, most)
		default:
			ok += t.try(fitted, to).sql + " IS NOT NULL"
		}
		return t.guard(x, ok, t.as(fitted, to), misfit(to))
	})
}

func (t *translator) try(x term, to *model.Type) term {
	return x.becomes(to, "try_cast(%s AS %s)", x, t.typeName(to))
}

// step is the least decimal with that many places.
func step(places int) string {
	if places == 0 {
		return "1"
	}
	return "0." + strings.Repeat("0", places-1) + "1"
}

var roundings = map[string]string{
	"half_up": "round(%s, %d)", "half_even": "bround(%s, %d)", "floor": "floor(%s, %d)",
	"down": "IF(%s < 0, ceil(%[1]s, %d), floor(%[1]s, %d))",
}

func rounded(x term, places int, mode string) term {
	whole, _ := digits(x.typ)
	return x.becomes(decimalType(whole+1+places, places), roundings[mode], x, places)
}

// wholeFloats is the size up to which a float holds every integer.
func wholeFloats(float *model.Type) float64 {
	return math.Exp2(map[int]float64{32: 24, 64: 53}[float.Bits])
}

// asDecimal reads a float by its shortest form, or a decimal that a table holds in a type of its own choosing.
func (t *translator) asDecimal(x term, to *model.Type, round string) term {
	var limit string
	if x.typ.Kind == model.Float {
		// From here on, a whole float is not its shortest form.
		limit = fmt.Sprintf(" AND abs(%s) < %g", x, wholeFloats(x.typ))
		if x.typ.Bits == 32 {
			x = t.as(t.as(x, value.StringType), value.DoubleType)
		}
	}
	d := t.try(x, roomy(to))
	ok := fmt.Sprintf("%s = %s%s", d, x, limit)
	// What has too many places even for d is tiny, and all but floor make zero of it.
	if _, places := digits(to); round != "" && round != "floor" {
		ok += fmt.Sprintf(" OR abs(%s) < %s", x, step(min(places+1, maxPrecision)))
	}
	return t.guard(x, ok, d, misfit(to))
}

func (t *translator) toFloat(x term, to *model.Type, round string) term {
	f := t.as(x, to)
	switch from := x.typ; {
	case round != "" && round != "half_even":
		return none
	case from.Kind == model.Float && round == "":
		shortest := t.as(t.as(f, value.StringType), from)
		return t.guard(x, fmt.Sprintf("(%[1]s = %[2]s OR %[1]s = %[3]s AND abs(%[1]s) < %[4]g)", x, t.as(f, from), shortest, wholeFloats(to)), f, misfit(to))
	case from.Kind == model.Float:
		return t.guard(x, fmt.Sprintf("abs(%s) <> float('Infinity') OR %[1]s = %s", f, x), f, misfit(to))
	case from.Kind == model.Int && round != "", from.Kind == model.Decimal && from.Precision > 0 && from.Precision <= floatDigits[to.Bits]:
		return f
	case from.Kind == model.Int:
		safe := int64(1) << map[int]int{32: 24, 64: 53}[to.Bits]
		return t.guard(x, fmt.Sprintf("%s BETWEEN -%d AND %[2]d", x, safe), f, misfit(to))
	case to.Bits == 32:
		return none
	case round != "":
		return f
	case stored(from) == nil:
		// The column is a double already, or a decimal that Spark would compare as one.
		return t.guard(x, fmt.Sprintf("typeof(%s) = 'double'", x), f, misfit(to))
	}
	return t.guard(x, fmt.Sprintf("%s = %s AND abs(%s) < %g", t.try(f, x.typ), x, f, wholeFloats(to)), f, misfit(to))
}

// parseNumber takes plain digits only, and no more of them than Spark reads without rounding.
func (t *translator) parseNumber(x term, to *model.Type, round string) term {
	const integer = "[+-]?[0-9]+"
	switch {
	case to.Kind == model.Float:
		ok := fmt.Sprintf("%s AND length(%s) <= %d", matches(x, integer+"([.][0-9]+)?"), x, floatDigits[to.Bits])
		return t.guard(x, ok, t.as(x, to), misfit(to))
	case to.Kind == model.Int && round == "":
		least, most := limits(to)
		return t.guard(x, fmt.Sprintf("%s AND %s BETWEEN %d AND %d", matches(x, integer), t.try(x, to), least, most), t.as(x, to), misfit(to))
	}
	d := t.try(x, roomy(to))
	ok := fmt.Sprintf("%s AND %s IS NOT NULL", matches(x, fmt.Sprintf("%s([.](?=.)[0-9]{0,%d})?", integer, d.typ.Scale)), d)
	return t.convertNumber(t.guard(x, ok, d, misfit(to)), to, round)
}
