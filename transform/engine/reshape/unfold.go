package reshape

import (
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// Unfold returns a plain value of type t, with each record in it that HoldsJSON replaced by that JSON.
// It serves expressions, which see such a record by its fields.
func Unfold(v any, t *model.Type) (any, error) {
	if t == nil {
		return v, nil
	}
	var err error
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			out[i], err = Unfold(v[i], t.Elem)
		}
		return out, err
	case value.Map:
		out := make(value.Map, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			out[i].Key = v[i].Key
			out[i].Value, err = Unfold(v[i].Value, t.Elem)
		}
		return out, err
	case value.Branch:
		if i := t.Branch(v.Name); i >= 0 {
			v.Value, err = Unfold(v.Value, t.Branches[i])
		}
		return v, err
	case value.Record:
		return unfoldRecord(v, t)
	}
	return v, nil
}

func unfoldRecord(v value.Record, t *model.Type) (any, error) {
	if t.Kind != model.Record {
		return v, nil
	}
	out := make(value.Record, len(v))
	for i, member := range v {
		out[i] = member
		if field := t.Struct.Index(member.Name); field >= 0 {
			var err error
			out[i].Value, err = Unfold(member.Value, t.Struct.Fields[field].Type)
			if err != nil {
				return nil, err
			}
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
