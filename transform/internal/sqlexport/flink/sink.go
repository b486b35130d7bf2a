package flink

import (
	"fmt"

	"github.com/migrate/migrate/transform/internal/avro"
	"github.com/migrate/migrate/transform/internal/model"
	"github.com/migrate/migrate/transform/internal/sqlexport"
)

// timeTypes are the logical types that Flink takes as SQL times, each with the way to one from its count.
// It takes all others as the integers that they are.
var timeTypes = map[string]struct {
	name, template string
	least, most    int64
}{
	"date":             {"DATE", "(DATE '1970-01-01' + %s * INTERVAL '1' DAY)", -1 << 31, 1<<31 - 1},
	"time-millis":      {"TIME(3)", "CAST(CAST(TO_TIMESTAMP_LTZ(%s, 3) AS TIMESTAMP(3)) AS TIME(3))", 0, 86400_000 - 1},
	"timestamp-millis": {"TIMESTAMP(3)", "CAST(TO_TIMESTAMP_LTZ(%s, 3) AS TIMESTAMP(3))", -62167219200_000, 253402300800_000 - 1}, // the years 0 to 9999
}

func storedType(t *model.Type, storage avro.Storage) string {
	if time, ok := timeTypes[storage.Logical]; ok && t.Kind == model.Int {
		return time.name
	}
	if storage.Type == "fixed" && t.Kind == model.Bytes {
		return fmt.Sprintf("VARBINARY(%d)", storage.Size)
	}
	return scalarType(t)
}

// store converts a scalar of the target's type to the type of its column.
func (t *translator) store(x term, target *model.Type) term {
	time, ok := timeTypes[avro.StorageOf(target).Logical]
	if !ok || x.clock == nil {
		return x
	}
	if target.Kind != model.Date {
		x = t.guard(x, "is out of Flink's range for "+time.name, "%s NOT BETWEEN %d AND %d", time.least, time.most)
	}
	return x.apply(target, time.template)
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
		columns = append(columns, sqlexport.Identifier(f.Name)+" "+sinkType(f.Type, strict))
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
	case storage.Logical == "timestamp-micros" || storage.Logical == "time-micros":
		c.refuse(path, "writing "+t.Base()+" (Flink would store milliseconds in it)")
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
