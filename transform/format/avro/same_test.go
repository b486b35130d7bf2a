package avro_test

import (
	"testing"

	"github.com/migrate/migrate/transform/format/avro"
)

func TestSameEncoding(t *testing.T) {
	const both, forward, neither = "both ways", "forward only", "neither way"
	a, b := record("A", `"int"`), record("B", `"int"`)
	for _, c := range []struct{ from, to, want string }{
		{`"int"`, `["null","int"]`, both},
		{`["null","int","string"]`, `["int","string"]`, both},
		{a, `{"type":"record","name":"Other","fields":[{"name":"x","type":"int"}]}`, both},
		{record("L", `["null","L"]`), record("M", `["null",`+record("N", `["null","M"]`)+`]`), both},
		{logical("int", "date"), debezium("int", "time.Date"), both},
		{doubling(60, ""), doubling(60, ""), both},
		{`"int"`, `"long"`, forward},
		{tinyInt, `"int"`, forward},
		{logical("long", "time-micros"), debezium("long", "time.MicroTime"), forward},
		{decimal(5, 2), decimal(6, 2), neither},
		{enum(`"A"`), enum(`"A","B"`), forward},
		{array(`["int"]`), array(`["int","null"]`), forward},
		{array(`["null","int","string"]`), array(`["null","int","string","bytes"]`), forward},
		{`"float"`, `"double"`, neither},
		{`"string"`, `"bytes"`, neither},
		{`"long"`, logical("long", "timestamp-millis"), neither},
		{logical("long", "timestamp-millis"), logical("long", "timestamp-micros"), neither},
		{logical("long", "timestamp-millis"), debezium("long", "time.Timestamp"), neither},
		{logical("long", "timestamp-nanos"), debezium("string", "time.ZonedTimestamp"), neither},
		{logical("string", "uuid"), fixedUUID, neither},
		{decimal(6, 2), decimal(6, 3), neither},
		{fixedDecimal(4, 4), fixedDecimal(5, 4), neither},
		{variableScale, logical("bytes", "big-decimal"), neither},
		{enum(`"A","B"`), enum(`"B","A"`), neither},
		{array(`"int"`), array(`["int"]`), neither},
		{array(`["null","int"]`), array(`["int","null"]`), neither},
		{array(`["int","string"]`), array(`["int","null","string"]`), neither},
		{"[" + a + "," + b + "]", "[" + b + "," + a + "]", neither},
		{a, record("A", `"int"`, `"int"`), neither},
		{record("L", `["null","L"]`, `"float"`), record("L", `["null","L"]`, `"double"`), neither},
	} {
		from, to := typeOf(t, c.from), typeOf(t, c.to)
		there, back := avro.Format.SameEncoding(from, to), avro.Format.SameEncoding(to, from)
		if there != (c.want != neither) || back != (c.want == both) {
			t.Errorf("%.200s to %.200s: %t, and back: %t; want %s", c.from, c.to, there, back, c.want)
		}
	}
}
