package jsonschema

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/migrate/migrate/transform/model"
)

const connectDecimal = "org.apache.kafka.connect.data.Decimal"

// The types that Kafka Connect names in connect.type.
var connectNumbers = map[string]model.Type{
	"int8": {Kind: model.Int, Bits: 8}, "int16": {Kind: model.Int, Bits: 16},
	"int32": {Kind: model.Int, Bits: 32}, "int64": {Kind: model.Int, Bits: 64},
	"float32": {Kind: model.Float, Bits: 32}, "float64": {Kind: model.Float, Bits: 64},
}

// The dates and times that Kafka Connect and Debezium write as integers, by title.
var connectTimes = map[string]model.Type{
	"org.apache.kafka.connect.data.Date":      {Kind: model.Date, Unit: model.Days},
	"org.apache.kafka.connect.data.Time":      {Kind: model.Time, Unit: model.Millis},
	"org.apache.kafka.connect.data.Timestamp": {Kind: model.Timestamp, Unit: model.Millis},
	"io.debezium.time.Date":                   {Kind: model.Date, Unit: model.Days},
	"io.debezium.time.Time":                   {Kind: model.Time, Unit: model.Millis, Elapsed: true},
	"io.debezium.time.MicroTime":              {Kind: model.Time, Unit: model.Micros, Elapsed: true},
	"io.debezium.time.NanoTime":               {Kind: model.Time, Unit: model.Nanos, Elapsed: true},
	"io.debezium.time.Timestamp":              {Kind: model.Timestamp, Unit: model.Millis, Local: true},
	"io.debezium.time.MicroTimestamp":         {Kind: model.Timestamp, Unit: model.Micros, Local: true},
	"io.debezium.time.NanoTimestamp":          {Kind: model.Timestamp, Unit: model.Nanos, Local: true},
}

var stringFormats = map[string]model.Type{
	"date-time": {Kind: model.Timestamp, Unit: model.Nanos},
	"date":      {Kind: model.Date, Unit: model.Days},
	"time":      {Kind: model.Time, Unit: model.Nanos},
	"uuid":      {Kind: model.UUID},
}

// The formats that Debezium gives by title.
var debeziumFormats = map[string]string{
	"io.debezium.time.ZonedTimestamp": "date-time",
	"io.debezium.time.IsoTimestamp":   "date-time",
	"io.debezium.data.Uuid":           "uuid",
}

// numberType is for c, which is classInteger or classNumber.
func numberType(ps parts, c class) *model.Type {
	title := ps.annotation("title").text()
	if t := connectDecimalType(ps, false); t != nil {
		return t
	}
	w := &wire{classes: classInteger, draft4: slices.ContainsFunc(ps, func(p *part) bool {
		return p.DraftVersion == 4 && declaredClasses(p.Schema)&classFraction == 0
	})}
	// Flink declares integers as "number", so Connect's annotations come before the type.
	t, annotated := connectTimes[title]
	if w.ticks = annotated; !annotated {
		t, annotated = connectNumbers[ps.annotation("connect.type").text()]
	}
	integer := &model.Type{Kind: model.Int, Bits: 64, Unbounded: true, Wire: &wire{classes: classInteger, draft4: w.draft4}}
	switch {
	case annotated && t.Kind == model.Float:
		w.classes, t.Finite, t.Stored = c, true, plainDecimal()
	case annotated:
		t.Stored = integer
	case c == classInteger:
		return integer
	default:
		return plainDecimal()
	}
	t.Wire, t.Annotation = w, ps.annotation("connect.type").text()
	if w.ticks {
		t.Annotation = title
	}
	return &t
}

func plainDecimal() *model.Type {
	return &model.Type{Kind: model.Decimal, Scale: model.AnyScale, Wire: &wire{classes: classNumber}}
}

// connectDecimalType returns nil unless the parts describe Connect's Decimal with its scale.
func connectDecimalType(ps parts, packed bool) *model.Type {
	scale, err := strconv.Atoi(ps.annotation("connect.parameters", "scale").text())
	if ps.annotation("title").text() != connectDecimal || err != nil || scale < 0 || scale > maxDigits {
		return nil
	}
	t := &model.Type{Kind: model.Decimal, Scale: scale, Wire: &wire{classes: classNumber | classString, packed: packed}}
	t.Stored, t.Annotation = anyType(), connectDecimal
	if precision, err := strconv.Atoi(ps.annotation("connect.parameters", "connect.decimal.precision").text()); err == nil {
		t.Precision = max(precision, 0)
	}
	return t
}

func stringType(ps parts) *model.Type {
	if values, listed := ps.values(); listed {
		var symbols []string
		for _, v := range values {
			if symbol, ok := v.(string); ok {
				symbols = append(symbols, symbol)
			}
		}
		return enumType(symbols)
	}
	if t := connectDecimalType(ps, true); t != nil {
		return t
	}
	t, formatted := stringFormats[cmp.Or(ps.annotation("format").text(), debeziumFormats[ps.annotation("title").text()])]
	switch {
	case formatted:
		t.Annotation = cmp.Or(ps.annotation("format").text(), ps.annotation("title").text())
	case ps.annotation("contentEncoding").text() == "base64", ps.annotation("connect.type").text() == "bytes",
		ps.annotation("media", "binaryEncoding").text() == "base64":
		t.Kind, t.Annotation = model.Bytes, "base64"
	default:
		return plainString()
	}
	t.Wire, t.Stored = &wire{classes: classString}, plainString()
	return &t
}

func plainString() *model.Type {
	return &model.Type{Kind: model.String, Wire: &wire{classes: classString}}
}

func enumType(symbols []string) *model.Type {
	w := &wire{classes: classString, symbols: map[string]int{}}
	t := &model.Type{Kind: model.Enum, Wire: w, Stored: plainString(), Annotation: "enum"}
	for _, symbol := range symbols {
		if _, repeated := w.symbols[symbol]; !repeated {
			w.symbols[symbol] = len(t.Symbols)
			t.Symbols = append(t.Symbols, symbol)
		}
	}
	return t
}

// widen returns one type for the values of two scalars that JSON writes alike, so that no branch need be guessed.
func widen(a, b *model.Type) *model.Type {
	classes := wireOf(a).classes | wireOf(b).classes
	switch {
	case a.Kind == model.Enum && b.Kind == model.Enum:
		return enumType(slices.Concat(a.Symbols, b.Symbols))
	case a.Kind == b.Kind && sameScalar(a, b):
		return b
	case a.Kind == b.Kind && sameScalar(b, a):
		return a
	case classes == classString:
		return plainString()
	case classes&classString == 0:
		return plainDecimal()
	}
	return anyType()
}
