package reshape

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// Unfold returns a plain value of type t, with each record in it that HoldsJSON replaced by that JSON.
// It serves expressions, which see such a record by its fields. Where t is nil or says less, a record's own type counts.
// It fails as datum.CheckForJSON does.
func Unfold(v any, t *model.Type) (any, error) {
	if err := datum.CheckForJSON(v); err != nil {
		return nil, err
	}
	if t == nil && !isFolded(v) {
		return v, nil
	}
	return unfold(v, t)
}

// isFolded reports whether a value has a record in it that says that it HoldsJSON.
func isFolded(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, isFolded)
	case value.Map:
		return slices.ContainsFunc(v, func(e value.Entry) bool { return isFolded(e.Value) })
	case value.Branch:
		return isFolded(v.Value)
	case value.Record:
		return slices.ContainsFunc(v, func(m value.Member) bool { return m.Of != nil && HoldsJSON(m.Of) || isFolded(m.Value) })
	}
	return false
}

func unfold(v any, t *model.Type) (any, error) {
	if t == nil {
		t = value.AnyType
	}
	var err error
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			out[i], err = unfold(v[i], t.Elem)
		}
		return out, err
	case value.Map:
		out := make(value.Map, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			out[i].Key = v[i].Key
			out[i].Value, err = unfold(v[i].Value, t.Elem)
		}
		return out, err
	case value.Branch:
		var branch *model.Type
		if i := t.Branch(v.Name); i >= 0 {
			branch = t.Branches[i]
		}
		v.Value, err = unfold(v.Value, branch)
		return v, err
	case value.Record:
		return unfoldRecord(v, t)
	}
	return v, nil
}

func unfoldRecord(v value.Record, t *model.Type) (any, error) {
	if len(v) > 0 && v[0].Of != nil {
		t = v[0].Of
	}
	out := slices.Clone(v)
	for i, member := range v {
		var field *model.Type
		if t.Kind == model.Record {
			if at := t.Struct.Index(member.Name); at >= 0 {
				field = t.Struct.Fields[at].Type
			}
		}
		var err error
		out[i].Value, err = unfold(member.Value, field)
		if err != nil {
			return nil, err
		}
	}
	switch wellKnownOf(t) {
	case protoStruct, protoList:
		return out[0].Value, nil
	case protoValue:
		return unfoldValue(out, t)
	case variant:
		metadata, _ := out.Get("metadata")
		data, _ := out.Get("value")
		var metadataBytes, dataBytes value.Scalar
		metadataBytes.Set(metadata)
		dataBytes.Set(data)
		text, err := appendVariant(nil, metadataBytes.Bytes, dataBytes.Bytes, new(value.Scalar))
		return value.JSON(text), err
	default:
		return out, nil
	}
}

func unfoldValue(v value.Record, t *model.Type) (any, error) {
	if len(v) == 0 {
		return nil, errNoKind()
	}
	if v[0].Name == t.Struct.Fields[nullField].Name {
		return nil, nil
	}
	if number, ok := v[0].Value.(float64); ok {
		return number, checkFinite(number)
	}
	return v[0].Value, nil
}
