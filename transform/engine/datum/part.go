package datum

import (
	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// Part is what the casts of a plan say of one place in a value that a Builder makes.
type Part struct {
	Options *cast.Options // nil: those of the nearest place around it that has any
	IfNull  any
	// Inner has a record's fields, a union's branches, an array's element, or a map's key and value.
	Inner []*Part
}

// position is a Part, or nil, with the options in force there.
type position struct {
	part    *Part
	options *cast.Options
}

func (p position) inner(i int) position {
	if p.part == nil {
		return p
	}
	p.part = p.part.Inner[i]
	if p.part.Options != nil {
		p.options = p.part.Options
	}
	return p
}

func (p position) replacesNull() bool { return p.part != nil && p.part.IfNull != nil }

// withOptions returns a container in which each scalar that the options say how to write is that JSON.
func (b *Builder) withOptions(v any, untyped *model.Type, at position) (any, error) {
	var failure error
	each := func(v any) any {
		written, err := b.withOptions(v, untyped, at)
		if failure == nil {
			failure = err
		}
		return written
	}
	switch v := v.(type) {
	case nil:
		return nil, nil
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = each(item)
		}
		return out, failure
	case value.Record:
		out := make(value.Record, len(v))
		for i, m := range v {
			out[i] = value.Member{Name: m.Name, Value: each(m.Value)}
		}
		return out, failure
	case value.Map:
		out := make(value.Map, len(v))
		for i, e := range v {
			out[i] = value.Entry{Key: e.Key, Value: each(e.Value)}
		}
		return out, failure
	case value.Branch:
		v.Value = each(v.Value)
		return v, failure
	}
	e := b.encoderFor(v, untyped, at)
	if e.err != nil || e.Uses == nil {
		return v, e.err
	}
	err := b.run(e, v)
	return value.JSON(b.scalar.Bytes), err
}
