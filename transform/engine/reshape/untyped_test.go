package reshape_test

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
)

func TestUntypedJSONIsCheckedAgainstTheTarget(t *testing.T) {
	point := record("P", "a long", "b ?string", `c int = 7`)
	tagged := func(name string) string { return record(name, "kind "+enum(name+"Kind", name), "n long") }
	run(t, map[string]change{
		"to an array": {from: anything, to: avro(array("long")), rows: []string{
			`[1,2]`, `[1,2]`, ` [ 1 , 2 ] `, `[1,2]`, `[]`, `[]`, `1`, "error: x: 1 is not an array", `[1.5]`, "error: x[]: 1.5", `[null]`, "error: x[]: is null", `null`, "error: is null",
		}},
		"to an untyped array": {from: anything, to: jsonSchema(`{"type":"array"}`), rows: same(`[1,2]`, `[[1,2],null]`)},
		"to a record": {from: anything, to: avro(point), rows: []string{
			`{"c":1,"\u0061":2,"b":"\"}"}`, `{"a":2,"b":"\"}","c":1}`, `{}`, "error: x.a: is required", `{"a":1,"z":2}`, `error: "z" is a member`, `[]`, "error: is not an object",
			`{"a":1}`, `{"a":1,"b":null,"c":7}`,
		}},
		"an open object to a record": {from: object, to: avro(point), rows: same(`{"a":1,"b":"x","c":2}`)},
		"a record to an open object": {from: avro(point), to: object, rows: same(`{"a":1,"b":"x","c":2}`)},
		"unknown members dropped":    {from: object, to: avro(point), steps: "cast: x", rest: "  unknown: drop\n", rows: []string{`{"a":1,"z":2,"c":1}`, `{"a":1,"b":null,"c":1}`}},
		"unknown members carried":    {from: object, to: jsonSchema(`{"type":"object","properties":{"a":{"type":"integer"}}}`), rows: []string{`{"z":[1],"a":1}`, `{"a":1,"z":[1]}`}},
		"to a message": {
			from: anything, to: protobuf("M", "message M { int32 a = 1; optional string b = 2; repeated M more = 3; google.type.Decimal d = 4; google.protobuf.Value v = 5; }"),
			rows: []string{`{"b":null,"more":[{"a":1}],"d":1.50,"v":null}`, `{"more":[{"a":1}],"d":{"value":"1.50"},"v":null}`},
		},
		"to a map with other keys": {
			from: anything, to: protobuf("map<int32, string>"), rows: []string{`{"1":"a"}`, `{"1":"a"}`, `{"1":"a","01":"b"}`, "error: x{key}: 1 is the key of two entries"},
		},
		"options of the whole and of a part": {
			from: anything, to: protobuf("M", "message M { google.protobuf.Timestamp a = 1; google.protobuf.Timestamp b = 2; }"),
			steps: "cast: x, unit: seconds\ncast: x.b, unit: millis", rows: []string{`{"a":1,"b":1}`, `{"a":"1970-01-01T00:00:01Z","b":"1970-01-01T00:00:00.001Z"}`},
		},
		"to a branch of its kind": {from: anything, to: avro(union("null", "string", "int", "long", "double", "boolean", array("long"), point)), rows: []string{
			`"1"`, `{"string":"1"}`, `1`, `{"long":1}`, `1.5`, `{"double":1.5}`, `false`, `{"boolean":false}`, `null`, `null`, `[1]`, `{"array":[1]}`,
			`{"a":1,"c":1}`, `{"P":{"a":1,"b":null,"c":1}}`, `{"b":"x"}`, "error: fits no branch",
		}},
		"to the branch that an enum names": {from: anything, to: avro(union(tagged("A"), tagged("B"))), rows: []string{`{"n":1,"kind":"B"}`, `{"B":{"kind":"B","n":1}}`}},
		"never to one of two that fit":     {from: anything, to: avro(union(record("A", "n long"), record("B", "n long"))), rows: []string{`{"n":1}`, "error: fits more than one branch"}},
	})
}

func TestUntypedJSONNeedsAStep(t *testing.T) {
	found := change{from: anything, to: avro(array("long")), steps: "set: 'x[]', expr: '1'"}.load().Findings
	if len(found) == 0 || found[0].Rule != "needs-cast" {
		t.Errorf("got %v", found)
	}
}

func TestEntriesAreAMap(t *testing.T) {
	entries := func(key, value string) side {
		return avro(array(record("io.confluent.connect.avro.MapEntry", "key "+key, "value "+value)))
	}
	converted := protobuf("repeated XEntry", "message XEntry { string key = 1; int32 value = 2; }")
	const two = `[{"key":1,"value":"a"},{"key":2,"value":"b"}]`
	optionalKeys := []string{
		`[{"key":"k","value":1}]`, `{"k":1}`, `[]`, `{}`, `[{"key":null,"value":1}]`, "error: x{key}: is null",
		`[{"key":"k","value":1},{"key":"l","value":1},{"key":"k","value":2}]`, `error: x{key}: "k" is the key of two entries`,
	}
	run(t, map[string]change{
		"optional keys":          {from: entries("?string", "int"), to: avro(mapOf("long")), rows: optionalKeys},
		"with one step":          {from: entries("?string", "int"), to: avro(mapOf("long")), steps: "cast: x, to: map<long>", rows: optionalKeys},
		"to Protobuf":            {from: entries("int", "string"), to: protobuf("map<int32, string>"), rows: []string{two, `{"1":"a","2":"b"}`}},
		"to JSON":                {from: entries("int", "string"), to: jsonSchema(`{"type":"object","additionalProperties":{"type":"string"}}`), rows: []string{two, `{"1":"a","2":"b"}`}},
		"with the cast's option": {from: entries("int", "double"), to: avro(mapOf("long")), steps: "cast: x, round: down", rows: []string{`[{"key":1,"value":1.5}]`, `{"1":1}`}},
		"from a map":             {from: protobuf("map<int32, string>"), to: entries("long", "?string"), rows: []string{`{"1":"a","2":"b"}`, two}},
		"as Protobuf's converter writes them": {from: converted, to: protobuf("map<string, int32>"), rows: []string{
			`[{"key":"k"},{"value":2}]`, `{"":2,"k":0}`, `[{"value":1},{"key":"","value":2}]`, "error: is the key of two entries",
		}},
		"a key that is written in two ways": {
			from: jsonSchema(`{"type":"array","items":{"type":"object","properties":{"key":{"type":"string"},"value":{}},"required":["key","value"]}}`), to: object,
			rows: []string{`[{"key":"a","value":1},{"key":"\u0061","value":2}]`, "error: is the key of two entries", `[{"key":"a","value":1,"z":0}]`, `error: "z" is a field`},
		},
		"steps inside the values": {
			from: entries("string", record("V", "a int")), to: avro(mapOf(record("V", "b long"))),
			steps: "cast: x\nrename: 'x[].value.a', to: 'x{}.b'", rows: []string{`[{"key":"k","value":{"a":1}}]`, `{"k":{"b":1}}`},
		},
		"and the other way": {
			from: avro(mapOf(record("V", "user_id int"))), to: entries("string", record("V", "userId long")),
			rows: []string{`{"k":{"user_id":1}}`, `[{"key":"k","value":{"userId":1}}]`},
		},
	})
}

func TestDeepJSONIsCarried(t *testing.T) {
	deep := strings.Repeat("[", 300) + strings.Repeat("]", 300)
	run(t, map[string]change{"to Value": {from: anything, to: anyValue, rows: same(deep)}})
}

func TestTextThatJSONCannotHoldIsNotReplaced(t *testing.T) {
	c := change{from: avro(record("P", "a string")), to: anything}
	_, err := c.runner(t).Apply(t.Context(), &transcode.Record{Value: append(c.from.prefix(), "\x02\xff"...)})
	if err == nil || !strings.Contains(err.Error(), `x.a: "\xff" is not valid UTF-8`) {
		t.Errorf("got %v", err)
	}
}
