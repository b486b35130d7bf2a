package iceberg

import (
	"fmt"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// literal takes a plain value that the plan has checked against the type.
func (t *translator) literal(v any, to *model.Type) term {
	typed := func(sql string) term { return t.as(term{sql: sql, nullable: v == nil}, to) }
	var parts []term
	switch v := v.(type) {
	case nil:
		return typed("NULL")
	case string:
		return term{sql: quote(v), typ: to}
	case bool:
		return term{sql: value.Text(v), typ: to}
	case []byte:
		return term{sql: fmt.Sprintf("X'%X'", v), typ: to}
	case value.Timestamp:
		if v.Nanos%1000 != 0 {
			return t.refuse("the value " + value.Show(v) + ", which is finer than microseconds,")
		}
	case value.Record:
		for _, f := range to.Struct.Fields {
			member, _ := v.Get(f.Name)
			parts = append(parts, t.literal(member, f.Type))
		}
		return typed(call("struct", parts...))
	case []any:
		for _, item := range v {
			parts = append(parts, t.literal(item, to.Elem))
		}
		return typed(call("array", parts...))
	case value.Map:
		for _, entry := range v {
			parts = append(parts, t.literal(entry.Key, to.Key), t.literal(entry.Value, to.Elem))
		}
		return typed(call("map", parts...))
	}
	return typed(quote(value.Text(v)))
}
