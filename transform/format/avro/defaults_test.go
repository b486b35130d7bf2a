package avro_test

import (
	"math"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/model/value"
)

func withDefault(schema, json string) string { return record("R", schema+`,"default":`+json) }

// noDefault stands for a default that fits no value of its type.
type noDefault struct{}

var fieldDefaults = []struct {
	schema, json string
	want         any
}{
	{`"long"`, `9007199254740993`, int64(1<<53 + 1)},
	{`"boolean"`, `true`, true},
	{`"float"`, `0.1`, float64(float32(0.1))},
	{`"double"`, `"-Infinity"`, math.Inf(-1)},
	{`"string"`, `"\u00ff\n"`, "ÿ\n"},
	{`"bytes"`, `"\u00ff\u0000"`, []byte{255, 0}},
	{enum(`"A","B"`), `"B"`, "B"},
	{decimal(4, 2), `"\u00ff"`, apd.New(-1, -2)},
	{variableScale, `{"scale":1,"value":"\u0005"}`, apd.New(5, -1)},
	{logical("long", "local-timestamp-millis"), `1500`, value.Timestamp{Seconds: 1, Nanos: 5e8, Local: true}},
	{debezium("string", "time.ZonedTimestamp"), `"1970-01-01T00:00:00Z"`, value.Timestamp{}},
	{`["null","int"]`, `null`, nil},
	{`["null","int"]`, `7`, int64(7)},
	{`["int","null"]`, `null`, nil},
	{`["int","long","string"]`, `4294967296`, value.Branch{Name: "long", Value: int64(1 << 32)}},
	{array(`"int"`), `[1]`, []any{int64(1)}},
	{`{"type":"map","values":"int"}`, `{"z":1,"a":2}`, value.Map{{Key: "z", Value: int64(1)}, {Key: "a", Value: int64(2)}}},
	{record("P", `"int"`, `"int","default":2`), `{"a":1}`, fields(int64(1), int64(2))},
	{`["null","R"]`, `{"a":null}`, fields(nil)},
	{`["null","R"]`, `{}`, noDefault{}},
	{`["null","int"]`, `"null"`, noDefault{}},
	{`"string"`, `null`, noDefault{}},
	{`"null"`, `""`, noDefault{}},
	{`"int"`, `2147483648`, noDefault{}},
	{`"int"`, `1.5`, noDefault{}},
	{`"float"`, `1e39`, noDefault{}},
	{`"bytes"`, `"\u0100"`, noDefault{}},
	{fixedUUID, `"short"`, noDefault{}},
	{enum(`"A"`), `"B"`, noDefault{}},
	{array(`"int"`), `[1,"2"]`, noDefault{}},
	{record("P", `"int"`), `{}`, noDefault{}},
}

func defaultOf(t tester, text string) any {
	t.Helper()
	if f := typeOf(t, text).Struct.Fields[0]; f.HasDefault {
		return f.Default
	}
	return noDefault{}
}

func TestDefaults(t *testing.T) {
	for _, c := range fieldDefaults {
		t.Run(c.schema+" "+c.json, func(t *testing.T) {
			expectValue(t, defaultOf(t, withDefault(c.schema, c.json)), nil, c.want)
		})
	}
}

func TestDefaultsDoNotBlowUp(t *testing.T) {
	// At each level both branches match until the very end.
	union := `["R",` + record("S", `["R","S"]`) + `]`
	nested := strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200)
	expectValue(t, defaultOf(t, withDefault(union, nested)), nil, noDefault{})
	expectValue(t, defaultOf(t, doubling(60, `,"default":{}`)), nil, noDefault{})
}
