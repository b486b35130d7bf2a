package flink

import (
	"fmt"

	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/sql"
)

// timeTypes are the logical types that are written as SQL times. Flink takes most others as the integers that they are.
var timeTypes = map[string]string{"date": "DATE", "timestamp-millis": "TIMESTAMP(3)"}

// unwritable are the rest, each with the reason.
var unwritable = map[string]string{
	"timestamp-micros": "Flink would store milliseconds in it",
	"time-micros":      "Flink's TIME has no fraction",
	"time-millis":      "Flink's TIME has no fraction",
}

func storedType(t *model.Type, storage avro.Storage) string {
	if name, ok := timeTypes[storage.Logical]; ok && t.Kind == model.Int {
		return name
	}
	if storage.Type == "fixed" && t.Kind == model.Bytes {
		return fmt.Sprintf("VARBINARY(%d)", storage.Size)
	}
	return scalarType(t)
}

// store converts a scalar of the target's type to the type of its column.
func (t *translator) store(x term, target *model.Type) term {
	const year0, year10000 = -62167219200_000, 253402300800_000
	switch {
	case x.clock == nil || timeTypes[avro.StorageOf(target).Logical] == "":
		return x
	case target.Kind == model.Date:
		return x.apply(target, "(DATE '1970-01-01' + %s * INTERVAL '1' DAY)")
	}
	x = t.guard(x, "is outside the years 0 to 9999, and Flink would make it null", "%s NOT BETWEEN %d AND %d", int64(year0), int64(year10000-1))
	return x.apply(target, "CAST(TO_TIMESTAMP_LTZ(%s, 3) AS TIMESTAMP(3))")
}

// sinkType is the type that Flink derives from the target's schema. Without strict, all of it is nullable.
func sinkType(t *model.Type, strict bool) string {
	var name string
	switch t.Kind {
	case model.Record:
		name = rowType(sinkColumns(t, strict))
	case model.Array, model.Map:
		name = collectionType(t, sinkType(t.Elem, strict), strict)
	default:
		name = storedType(computed(t), avro.StorageOf(t))
	}
	return notNull(name, strict && !t.Nullable)
}

func sinkColumns(record *model.Type, strict bool) []string {
	var columns []string
	for _, f := range record.Struct.Fields {
		columns = append(columns, sql.Identifier(f.Name)+" "+sinkType(f.Type, strict))
	}
	return columns
}

// maxFields bounds the SQL for a schema whose named types, written out at each use, would multiply.
const maxFields = 10_000

// targetCheck finds what Flink cannot write.
type targetCheck struct {
	refuse  func(path, what string)
	entered map[*model.Struct]bool
	fields  int
}

func (c *targetCheck) visit(t *model.Type, path string) {
	switch storage := avro.StorageOf(t); {
	case t.Kind == model.Record:
		c.record(t, path)
	case t.Kind == model.Array:
		c.visit(t.Elem, path+"[]")
	case t.Kind == model.Map:
		c.visit(t.Elem, path+"{}")
	case unwritable[storage.Logical] != "":
		c.refuse(path, "writing "+t.Base()+" ("+unwritable[storage.Logical]+")")
	case computed(t) == nil, storage.Type == "fixed", t.Kind == model.Decimal && storage.Logical != "decimal":
		c.refuse(path, "writing "+describe(t))
	}
}

func (c *targetCheck) record(t *model.Type, path string) {
	if c.entered[t.Struct] {
		c.refuse(path, "the recursive type "+t.Name)
		return
	}
	c.entered[t.Struct] = true
	defer delete(c.entered, t.Struct)
	for _, f := range t.Struct.Fields {
		if c.fields++; c.fields == maxFields+1 {
			c.refuse("", fmt.Sprintf("a target with more than the limit of %d fields", maxFields))
		}
		if c.fields <= maxFields {
			c.visit(f.Type, join(path, f.Name))
		}
	}
}
