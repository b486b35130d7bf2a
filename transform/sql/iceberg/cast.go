package iceberg

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// convert does what a cast of the plan does. It may fail for a value that the cast takes, but gives no other result.
func (t *translator) convert(x term, to *model.Type, o cast.Options) term {
	if x.typ.Kind == model.Null {
		return t.literal(nil, to)
	}
	what := fmt.Sprintf("the cast from %s to %s", x.typ.Base(), to.Base())
	c, err := cast.Find(x.typ, to, o)
	if err != nil {
		return t.refuse(what)
	}
	result := t.with(x, func(x term) term { return t.conversion(x, to, o, c) })
	if result.typ == nil {
		if c.Uses != nil {
			what += " with this " + strings.Join(c.Uses, " and ")
		}
		return t.refuse(what)
	}
	return result
}

// none is what a conversion gives if it has no SQL form.
var none term

func (t *translator) conversion(x term, to *model.Type, o cast.Options, c cast.Conversion) term {
	from := x.typ
	if o.Encoding == "" && (from.StoredAsText() || to.StoredAsText() && from.Kind == model.String) {
		o.Encoding = "base64" // text that stays text keeps its characters, and a table holds the bytes that they stand for
	}
	switch {
	case stored(to) == nil:
		return none
	case o.Encoding == "" && from.Kind != to.Kind && (from.Kind == model.Bytes && from.Unhonoured != "" || to.Kind == model.Bytes && to.Unhonoured != ""):
		return none
	case isDated(from) || isDated(to):
		return t.convertTime(x, to, o)
	case slices.Contains(c.Uses, "unit") || slices.Contains(c.Uses, "format"):
		return none
	case to.Kind == model.Enum:
		return t.toEnum(x, to, o.Symbols)
	case c.Implicit && stored(from) != nil && stored(from).Base() == stored(to).Base():
		return x.becomes(to, "%s", x)
	case c.Implicit:
		return t.as(x, to)
	case sql.IsText(from):
		return t.fromText(x, to, o)
	case to.Kind == model.String:
		return t.toText(x, o.Encoding)
	case from.Kind == model.Bytes && to.Kind == model.Bytes:
		return t.sized(x, to)
	case from.Kind == model.Bool && isNumber(to):
		return t.as(x, to)
	case isNumber(from) && to.Kind == model.Bool:
		return t.guard(x, x.sql+" IN (0, 1)", x.becomes(to, "(%s = 1)", x), "is neither 0 nor 1")
	case isNumber(from) && isNumber(to):
		return t.convertNumber(x, to, o.Round)
	}
	return none
}

func misfit(to *model.Type) string { return "does not convert to " + to.Base() }

func (t *translator) toEnum(x term, to *model.Type, symbols map[string]string) term {
	closed := x.typ.Kind == model.Enum && !x.typ.OpenEnum
	known := to.Symbols
	if x.typ.Kind == model.Enum {
		known = x.typ.Symbols
	} else if !sql.IsText(x.typ) {
		x = t.as(x, value.StringType)
	}
	var cases []string
	for _, old := range slices.Sorted(maps.Keys(symbols)) {
		cases, known = append(cases, "WHEN "+quote(old)+" THEN "+quote(symbols[old])), appendOnce(slices.Clip(known), old)
	}
	result := x.becomes(to, "%s", x)
	if cases != nil {
		result = x.becomes(to, "CASE %s %s ELSE %[1]s END", x, strings.Join(cases, " "))
	}
	if closed {
		return result
	}
	return t.guard(x, oneOf(x, known), result, "is not a symbol of the target enum")
}

func oneOf(x term, symbols []string) string {
	quoted := make([]string, len(symbols))
	for i, symbol := range symbols {
		quoted[i] = quote(symbol)
	}
	return x.sql + " IN (" + strings.Join(quoted, ", ") + ")"
}

// fromText checks the form itself: Spark takes spaces, "yes" for true, and "1d" for a double.
func (t *translator) fromText(x term, to *model.Type, o cast.Options) term {
	const hexDigit = "[0-9a-fA-F]"
	same := x.becomes(to, "%s", x)
	switch to.Kind {
	case model.String:
		if x.typ.OpenEnum {
			return t.guard(x, oneOf(x, x.typ.Symbols), same, "is no symbol of the source enum")
		}
		return same
	case model.Bool:
		return t.guard(x, matches(x, "(?i:true|false)"), t.as(x, to), misfit(to))
	case model.UUID:
		return t.guard(x, matches(x, fmt.Sprintf("%[1]s{8}(-%[1]s{4}){3}-%[1]s{12}", hexDigit)), same, misfit(to))
	case model.Bytes:
		raw := t.as(x, value.BytesType)
		switch {
		case x.typ.Kind == model.UUID:
			raw = x.becomes(value.BytesType, "unhex(replace(%s, '-', ''))", x)
		case o.Encoding == "hex":
			raw = t.guard(x, matches(x, "("+hexDigit+"{2})*+"), x.becomes(raw.typ, "unhex(%s)", x), "is not hexadecimal")
		case o.Encoding == "base64":
			raw = x.becomes(raw.typ, "try_to_binary(%s, 'base64')", x)
			raw = t.guard(x, t.toText(raw, o.Encoding).sql+" = "+x.sql, raw, "is not padded, standard base64")
		}
		return t.sized(raw, to)
	default:
		return t.parseNumber(x, to, o.Round)
	}
}

func (t *translator) sized(x term, to *model.Type) term {
	if to.Size == 0 {
		return x
	}
	return t.with(x, func(x term) term {
		return t.guard(x, fmt.Sprintf("length(%s) = %d", x, to.Size), x.becomes(to, "%s", x), misfit(to))
	})
}

func (t *translator) toText(x term, encoding string) term {
	const mostPlainPlaces = 6 // beyond them, Spark may write an exponent
	text := t.as(x, value.StringType)
	switch from := x.typ; {
	case from.Kind == model.Bool || from.Kind == model.Int:
		return text
	case from.Kind == model.Decimal && x.column != nil && stored(from) != nil && from.Scale <= mostPlainPlaces:
		return text // not a computed one, whose trailing zeros would differ
	case from.Kind != model.Bytes:
		return none
	case encoding == "hex":
		return x.becomes(text.typ, "lower(hex(%s))", x)
	case encoding == "base64":
		return x.becomes(text.typ, "replace(base64(%s), %s, '')", x, quote("\r\n"))
	}
	return t.guard(x, call("is_valid_utf8", text), text, "is not valid UTF-8")
}
