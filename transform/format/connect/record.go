package connect

import (
	"slices"

	"github.com/migrate/migrate/transform/model"
)

// Record is a struct that stands for one value.
//
// It is known by its short name and its fields, since Confluent's Protobuf converter keeps nothing
// else of it: there it is a message nested in the one that uses it.
type Record struct {
	Name   string
	Fields []Field
	Means  *model.Type
}

// Field is a member of a Record. The converters differ in its width and in how it is left out.
type Field struct {
	Name string
	Kind model.Kind
}

// VariableScaleDecimal and Variant are the names of the records that are no time.
const (
	VariableScaleDecimal = "VariableScaleDecimal"
	Variant              = "Variant"
)

func integers(names ...string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Field{name, model.Int}
	}
	return fields
}

var (
	day     = integers("year", "month", "day")
	clock   = integers("hour", "minute", "second", "nanos", "precision")
	offset  = integers("offsetSeconds")
	zone    = []Field{{"zoneId", model.String}}
	special = []Field{{"specialValue", model.String}}
)

// Records lists Debezium's, and Confluent's Variant.
var Records = []*Record{
	{VariableScaleDecimal, []Field{{"scale", model.Int}, {"value", model.Bytes}}, &model.Type{Kind: model.Decimal, Scale: model.AnyScale}},
	{Variant, []Field{{"metadata", model.Bytes}, {"value", model.Bytes}}, &model.Type{Kind: model.Any}},
	{"StructuredDate", slices.Concat(day, special), &model.Type{Kind: model.Date, Unit: model.Days}},
	{"StructuredTime", clock, &model.Type{Kind: model.Time, Unit: model.Nanos}},
	{"StructuredZonedTime", slices.Concat(clock, offset), &model.Type{Kind: model.Time, Unit: model.Nanos}},
	{"StructuredTimestamp", slices.Concat(day, clock, special), &model.Type{Kind: model.Timestamp, Unit: model.Nanos, Local: true}},
	{"StructuredZonedTimestamp", slices.Concat(day, clock, offset, zone, special), &model.Type{Kind: model.Timestamp, Unit: model.Nanos}},
	{
		"StructuredDuration", integers("years", "months", "days", "hours", "minutes", "seconds", "nanos", "precision"),
		&model.Type{Kind: model.Duration, Unit: model.Nanos},
	},
}

// Describes reports whether t is this record, with its fields in any order.
func (r *Record) Describes(t *model.Type) bool {
	if t.Kind != model.Record || t.ShortName() != r.Name || len(t.Struct.Fields) != len(r.Fields) {
		return false
	}
	for _, f := range r.Fields {
		i := t.Struct.Index(f.Name)
		if i < 0 || t.Struct.Fields[i].Type.Kind != f.Kind {
			return false
		}
	}
	return true
}

// Entries reports whether t is an array of records of a key and a value, and where in them those are.
// The converters write a map so if the format's own cannot hold its keys, and Protobuf's always does.
func Entries(t *model.Type) (key, value int, ok bool) {
	if t.Kind != model.Array || t.Elem.Kind != model.Record || len(t.Elem.Struct.Fields) != 2 {
		return 0, 0, false
	}
	entry := t.Elem.Struct
	key, value = entry.Index("key"), entry.Index("value")
	return key, value, key >= 0 && value >= 0 && entry.Fields[key].Type.IsScalar()
}

// IsMapAndEntries reports whether one of two types is a map, and the other an array of entries.
func IsMapAndEntries(a, b *model.Type) bool {
	if a.Kind != model.Map {
		a, b = b, a
	}
	_, _, ok := Entries(b)
	return ok && a.Kind == model.Map
}
