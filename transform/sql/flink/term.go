package flink

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// term is a SQL expression, with the guards without which it could give a wrong value.
type term struct {
	sql string // needs no parentheses as an operand
	typ *model.Type
	// clock is set if the term is an integer that counts a date, time or duration. Times stay
	// integers until they are stored, which keeps Flink's time zones and precisions out of play.
	clock    *model.Type
	nullable bool
	guards   []guard
}

// guard fails the job with its message for a record of which the SQL condition is true.
type guard struct{ when, message string }

var (
	null    = term{sql: "NULL", typ: &model.Type{Kind: model.Null}, nullable: true}
	intType = &model.Type{Kind: model.Int, Bits: 32}
)

func (x term) isNull() bool { return x.typ.Kind == model.Null }

func (x term) equal(y term) bool { return x.sql == y.sql && slices.Equal(x.guards, y.guards) }

// apply puts the term into a SQL template, as its first argument. The result is null if the term is.
func (x term) apply(typ *model.Type, format string, args ...any) term {
	x.sql, x.typ, x.clock = fmt.Sprintf(format, slices.Concat([]any{x.sql}, args)...), typ, nil
	return x
}

// combine is apply for two terms.
func combine(typ *model.Type, format string, x, y term) term {
	x = x.apply(typ, format, y.sql)
	x.nullable, x.guards = x.nullable || y.nullable, slices.Concat(x.guards, y.guards)
	return x
}

// as is a plain CAST, where the SQL type differs.
func (x term) as(typ *model.Type) term {
	if !x.isNull() && scalarType(x.typ) == scalarType(typ) {
		return x.apply(typ, "%s")
	}
	return x.apply(typ, "CAST(%s AS %s)", scalarType(typ))
}

// only limits the term's guards to the records for which it is evaluated.
func (x term) only(condition string) term {
	x.guards = slices.Clone(x.guards)
	for i, g := range x.guards {
		x.guards[i].when = condition + " AND " + g.when
	}
	return x
}

// choose takes a condition that is never null, and two terms of one type.
func choose(condition string, x, y term) term {
	typed := y
	if y.isNull() {
		typed = x
	}
	x, y = x.only(condition), y.only("NOT ("+condition+")")
	typed.sql = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", condition, x.sql, y.sql)
	typed.nullable, typed.guards = x.nullable || y.nullable, slices.Concat(x.guards, y.guards)
	return typed
}

// coalesce takes two terms of one type.
func coalesce(x, y term) term {
	switch {
	case x.isNull():
		y.guards = slices.Concat(x.guards, y.guards)
		return y
	case y.isNull() || !x.nullable:
		return x
	case y.guards == nil:
		x.sql = fmt.Sprintf("COALESCE(%s, %s)", x.sql, y.sql)
	default: // Flink's COALESCE evaluates every argument, and the second could fail
		x.guards = slices.Concat(x.guards, y.only(x.sql+" IS NULL").guards)
		x.sql = fmt.Sprintf("CASE WHEN %[1]s IS NULL THEN %[2]s ELSE %[1]s END", x.sql, y.sql)
	}
	x.nullable = y.nullable
	return x
}

// scalarType names the SQL type in which a scalar is computed.
func scalarType(t *model.Type) string {
	switch t.Kind {
	case model.Int:
		if t.Bits == 64 {
			return "BIGINT"
		}
		return "INT"
	case model.Enum, model.UUID:
		return "STRING"
	default:
		return strings.ToUpper(t.Base())
	}
}

// quote returns a string literal. One with control characters takes SQL's Unicode escapes, and so stays on its line.
func quote(text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + text + "'"
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || r == '\\' {
			fmt.Fprintf(&b, `\%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return "U&'" + b.String() + "'"
}

func integer(n int64) term {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return term{sql: strconv.FormatInt(n, 10), typ: value.LongType}
	}
	return term{sql: strconv.FormatInt(n, 10), typ: intType}
}

// literal takes a plain scalar that is not a time.
func (t *translator) literal(v any) term {
	switch v := v.(type) {
	case nil:
		return null
	case bool:
		return term{sql: strings.ToUpper(strconv.FormatBool(v)), typ: value.BoolType}
	case int64:
		return integer(v)
	case string:
		return term{sql: quote(v), typ: value.StringType}
	case []byte:
		return term{sql: "CAST(x'" + hex.EncodeToString(v) + "' AS BYTES)", typ: value.BytesType}
	case float64:
		return term{sql: "CAST(" + quote(strings.Replace(strconv.FormatFloat(v, 'g', -1, 64), "Inf", "Infinity", 1)) + " AS DOUBLE)", typ: value.DoubleType}
	case *apd.Decimal:
		scale := max(-int(v.Exponent), 0)
		return term{sql: v.Text('f'), typ: t.decimal(max(int(v.NumDigits())+int(v.Exponent), 1), scale)}
	}
	return t.refuse("the value %s", value.Show(v))
}
