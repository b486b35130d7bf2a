package jsonschema

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func (format) Encoder(t *model.Type) codec.Encode {
	switch w := wireOf(t); {
	case w.packed:
		return encodePackedDecimal
	case w.ticks && t.Kind != model.Date:
		return ticksEncoder(t)
	case w.ticks:
		return encodeInt
	}
	switch t.Kind {
	case model.Bool:
		return encodeBool
	case model.Int:
		return encodeInt
	case model.Float:
		return floatEncoder(t.Bits)
	case model.Decimal:
		return encodeDecimal
	case model.String, model.UUID:
		return encodeString
	case model.Bytes:
		return encodeBytes
	case model.Enum:
		return enumEncoder(t)
	case model.Date, model.Time, model.Timestamp:
		return timeEncoder(t)
	default:
		return encodeAny
	}
}

func unwritable(v any, reason string) error {
	return &codec.DataError{Value: value.Show(v), Reason: reason}
}

func encodeBool(dst []byte, v *value.Scalar) ([]byte, error) {
	return strconv.AppendBool(dst, v.Int != 0), nil
}

func encodeInt(dst []byte, v *value.Scalar) ([]byte, error) {
	return strconv.AppendInt(dst, v.Int, 10), nil
}

func ticksEncoder(t *model.Type) codec.Encode {
	return func(dst []byte, v *value.Scalar) ([]byte, error) {
		ticks, ok := v.Ticks(t.Unit)
		if !ok {
			return dst, unwritable(v.Plain(t), "does not fit "+t.Base())
		}
		return strconv.AppendInt(dst, ticks, 10), nil
	}
}

func floatEncoder(bits int) codec.Encode {
	return func(dst []byte, v *value.Scalar) ([]byte, error) {
		if math.IsNaN(v.Float) || math.IsInf(v.Float, 0) {
			return dst, unwritable(v.Float, "is not a number that JSON can hold")
		}
		notation := byte('f')
		if size := math.Abs(v.Float); size != 0 && size < 1e-6 || size >= 1e21 {
			notation = 'e'
		}
		return strconv.AppendFloat(dst, v.Float, notation, -1, bits), nil
	}
}

func encodeString(dst []byte, v *value.Scalar) ([]byte, error) {
	if !utf8.Valid(v.Bytes) {
		return dst, unwritable(string(v.Bytes), "is not valid UTF-8, which JSON needs")
	}
	return appendQuoted(dst, v.Bytes), nil
}

func encodeBytes(dst []byte, v *value.Scalar) ([]byte, error) { return appendBase64(dst, v.Bytes), nil }

func appendBase64(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}

func enumEncoder(t *model.Type) codec.Encode {
	quoted := make([][]byte, len(t.Symbols))
	for i, symbol := range t.Symbols {
		quoted[i] = appendQuoted(nil, []byte(symbol))
	}
	return func(dst []byte, v *value.Scalar) ([]byte, error) {
		if v.Undeclared {
			return dst, unwritable(v.Int, "is an enum number without a symbol, which JSON needs")
		}
		return append(dst, quoted[v.Int]...), nil
	}
}

// timeEncoder writes RFC 3339, in UTC, with no trailing zeros in the fraction.
func timeEncoder(t *model.Type) codec.Encode {
	const year0, year10000 = -62167219200, 253402300800
	layout, step, first, end := time.RFC3339Nano, int64(1), int64(year0), int64(year10000)
	reason := "is outside the years 0000 to 9999, which JSON Schema's formats allow"
	switch t.Kind {
	case model.Date:
		layout, step, first, end = time.DateOnly, secondsPerDay, year0/secondsPerDay, year10000/secondsPerDay
	case model.Time:
		layout, first, end, reason = "15:04:05.999999999Z07:00", 0, secondsPerDay, "is not a time of day"
	default:
	}
	return func(dst []byte, v *value.Scalar) ([]byte, error) {
		if v.Int < first || v.Int >= end {
			return dst, unwritable(v.Plain(t), reason)
		}
		return append(time.Unix(v.Int*step, int64(v.Nanos)).UTC().AppendFormat(append(dst, '"'), layout), '"'), nil
	}
}

// encodeAny checks the text by itself, since `1,"a":2` would pass as part of an object.
func encodeAny(dst []byte, v *value.Scalar) ([]byte, error) {
	if !json.Valid(v.Bytes) {
		return dst, unwritable(string(v.Bytes), "is not valid JSON")
	}
	return append(dst, v.Bytes...), nil
}
