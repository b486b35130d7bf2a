package flink

import (
	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// constant takes a plain value that the plan has checked against the type.
func (t *translator) constant(v any, to *model.Type) term {
	var parts []term
	part := func(v any, to *model.Type) {
		x := t.store(t.constant(v, to), to)
		parts = append(parts, x.apply(to, "CAST(%s AS %s)", sinkType(to, false)))
	}
	switch v := v.(type) {
	case nil:
		return null
	case value.Record:
		for _, f := range to.Struct.Fields {
			member, _ := v.Get(f.Name)
			part(member, f.Type)
		}
		return t.construct("ROW(%s)", parts, to)
	case []any:
		for _, item := range v {
			part(item, to.Elem)
		}
		return t.construct("ARRAY[%s]", parts, to)
	case value.Map:
		for _, entry := range v {
			parts = append(parts, t.literal(entry.Key))
			part(entry.Value, to.Elem)
		}
		return t.construct("MAP[%s]", parts, to)
	}
	if isTime(to) {
		return t.timeConstant(v, to)
	}
	return t.literal(v).as(computed(to))
}

func (t *translator) timeConstant(v any, to *model.Type) term {
	toCount, err := cast.Find(to, value.LongType, cast.Options{Unit: to.Unit.String()})
	var s value.Scalar
	if s.Set(v) == nil || err != nil || toCount.Run(&s) != nil {
		return t.refuse("the value %s", value.Show(v))
	}
	x := integer(s.Int).as(computed(to))
	x.clock = to
	return x
}
