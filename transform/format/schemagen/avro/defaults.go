package avro

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	avroformat "github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schemagen"
	"github.com/migrate/migrate/transform/format/schemagen/jsontree"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func fieldDefault(f *schemagen.Field) (any, bool) {
	if f.HasDefault && f.Default == nil && f.Type.HoldsNull() {
		return nil, true
	}
	v, ok := f.ConvertedDefault()
	if !ok {
		return nil, f.Presence == model.Optional
	}
	return v, true
}

// setDefault gives a field's JSON a default, or takes it away if Avro cannot write the value.
func (w *writer) setDefault(field *jsontree.Node, v any, t *schemagen.Type) {
	switch n := w.literal(v, t); {
	case n == nil:
		field.Delete("default")
	case field.Get("default") == nil || field.Get("default").String() != n.String():
		field.Set("default", n)
	}
}

// literal returns the JSON of a default, or nil.
func (w *writer) literal(v any, t *schemagen.Type) *jsontree.Node {
	n := jsontree.Object()
	add := func(name string, v any, t *schemagen.Type) bool {
		member := w.literal(v, t)
		n.Set(name, member)
		return member != nil
	}
	switch v := v.(type) {
	case nil:
		return jsontree.Null()
	case schemagen.Chosen:
		return w.literal(v.Value, v.Branch)
	case []any:
		n = jsontree.Array()
		for _, item := range v {
			element := w.literal(item, t.Elem)
			if element == nil {
				return nil
			}
			n.Append(element)
		}
	case value.Map:
		for _, e := range v {
			if !add(value.Text(e.Key), e.Value, t.Elem) {
				return nil
			}
		}
	case value.Record:
		for _, f := range t.Record.Fields {
			member, _ := v.Get(f.Name)
			if !add(f.Name, member, f.Type) {
				return nil
			}
		}
	default:
		return w.scalarLiteral(v, t)
	}
	return n
}

// scalarLiteral has the format encode a value, since a default is that of the type under the logical one.
func (w *writer) scalarLiteral(v any, t *schemagen.Type) *jsontree.Node {
	if f, ok := v.(float64); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return jsontree.Literal(string(value.AppendFloat(nil, f, t.Bits)))
	}
	if t.Kind == model.Enum || t.Kind == model.Bool || t.Kind == model.Float {
		return jsontree.Literal(string(value.AppendJSON(nil, v)))
	}
	parsed := t.Source
	if t.New || !w.editing {
		doc, err := avroformat.Format.Parse(codec.Source{Text: scalar(t, "").String()})
		if err != nil {
			return nil
		}
		root, _ := doc.Root("") // every schema has this one
		parsed = root.Type()
	}
	var s value.Scalar
	s.Set(v)
	span, err := avroformat.Format.Encoder(parsed)(nil, &s)
	if err != nil {
		return nil
	}
	number, size := binary.Varint(span)
	switch stored := cmp.Or(parsed.Stored, parsed); {
	case stored.Kind == model.Int:
		return jsontree.Literal(strconv.FormatInt(number, 10))
	case stored.Kind == model.String:
		return jsontree.String(string(span[size:]))
	case stored.Kind == model.Bytes && stored.Size > 0:
		return codePoints(span)
	case stored.Kind == model.Bytes:
		return codePoints(span[size:])
	}
	// Debezium's VariableScaleDecimal is a record.
	unscaled := value.AppendUnscaled(nil, &s.Decimal, value.UnscaledSize(&s.Decimal))
	return jsontree.Object().Set("scale", jsontree.Int(int(-s.Decimal.Exponent))).Set("value", codePoints(unscaled))
}

// codePoints writes bytes as a string that has a character from 0 to 255 for each.
func codePoints(data []byte) *jsontree.Node {
	text := []byte{'"'}
	for _, b := range data {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			text = append(text, `\u00`...)
			text = append(text, "0123456789abcdef"[b>>4], "0123456789abcdef"[b&0xf])
		} else {
			text = append(text, b)
		}
	}
	return jsontree.Literal(string(text) + `"`)
}
