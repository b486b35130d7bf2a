package reshape_test

import (
	"slices"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
)

var (
	structure = protobuf("google.protobuf.Struct")
	anyValue  = protobuf("google.protobuf.Value")
	list      = protobuf("google.protobuf.ListValue")

	objects   = same(`{"a":["x",null]}`, `{}`, `{"a":{"b":[[],{},true,false,1.5,0,""]},"é\"\n":-2}`)
	arrays    = same(`[]`, `[1,"a",null,{"a":[]}]`)
	allValues = slices.Concat(objects, arrays, same(`null`, `0`, `""`, `false`, `"a"`))
)

func TestStructIsTheJSONThatItStandsFor(t *testing.T) {
	point := avro(record("P", "a long", "b ?string"))
	mirror := `{"type":"object","properties":{"fields":{"type":"object","additionalProperties":{"type":"object","properties":{
		"null_value":{"type":"string"},"number_value":{"type":"number"},"string_value":{"type":"string"},"bool_value":{"type":"boolean"},"struct_value":{},"list_value":{}}}}}}`
	run(t, map[string]change{
		"Struct to any":       {from: structure, to: anything, rows: objects},
		"Struct to an object": {from: structure, to: object, rows: objects},
		"Struct to text":      {from: structure, to: avro("?string"), rows: []string{`{"a":["x",null]}`, `"{\"a\":[\"x\",null]}"`}},
		"Struct to a map":     {from: structure, to: avro(mapOf("long")), rows: []string{`{"a":1}`, `{"a":1}`, `{"a":1.5}`, "error: x{}: 1.5"}},
		"Struct to a record":  {from: structure, to: point, rows: []string{`{"a":1}`, `{"a":1,"b":null}`, `{"a":1,"c":1}`, `error: "c" is a member`}},
		"Struct to Value":     {from: structure, to: anyValue, rows: objects},
		"Value to Struct":     {from: anyValue, to: structure, rows: append(same(`{"a":1}`), `1`, "error: 1 is not an object", `null`, "absent")},
		"Value to any": {from: anyValue, to: anything, rows: append(slices.Clone(allValues),
			`text {number_value: nan}`, "error: NaN is not a number that JSON can hold", `text {}`, "error: with nothing set")},
		"Value to a number":     {from: anyValue, to: avro("?long"), rows: append(same(`7`, `null`), `true`, `1`, `[]`, "error: x: ")},
		"Value to a union":      {from: anyValue, to: avro(union("null", "string", "double")), rows: []string{`"a"`, `{"string":"a"}`, `1`, `{"double":1}`, `null`, `null`}},
		"ListValue to an array": {from: list, to: jsonSchema(`{"type":"array"}`), rows: arrays},
		"nested in a record": {
			from: protobuf("In", "message In { repeated google.protobuf.Value v = 1; google.protobuf.Struct s = 2; }"), to: anything,
			rows: same(`{"v":[null,1],"s":{"a":"b"}}`),
		},

		"an object to Struct": {from: object, to: structure, rows: objects},
		"any to Struct":       {from: anything, to: structure, rows: append(slices.Clone(objects), `[1]`, "error: [1] is not an object", `{"a":9007199254740993}`, "error: would lose digits")},
		"any to Value":        {from: anything, to: anyValue, rows: allValues},
		"any to ListValue":    {from: anything, to: list, rows: arrays},
		"rounded":             {from: anything, to: anyValue, steps: "cast: x, round: half_even", big: true, rows: []string{`9007199254740993`, `9007199254740992`}},
		"to repeated Value":   {from: jsonSchema(`{"type":"array"}`), to: protobuf("repeated google.protobuf.Value"), rows: same(`[null,1,{}]`)},
		"a record to Struct":  {from: point, to: structure, rows: same(`{"a":1,"b":null}`)},
		"a union to Value":    {from: jsonSchema(`{"type":["string","integer","array"]}`), to: anyValue, rows: same(`"a"`, `1`, `[1]`)},
		"a string to Value":   {from: avro("string"), to: anyValue, rows: same(`"[1]"`)},

		"toJSON":               {from: structure, to: jsonString, steps: "set: x, expr: 'toJSON(x)'", rows: []string{`{"a":["x",null]}`, `"{\"a\":[\"x\",null]}"`}},
		"an expression to any": {from: structure, to: anything, steps: "set: x, expr: 'x == nil ? nil : x'", rows: objects},
		"fromJSON":             {from: jsonString, to: structure, steps: "set: x, expr: 'fromJSON(x)'\ncast: x", rows: []string{`"{\"fields\":[1]}"`, `{"fields":[1]}`}},

		"its fields stay in reach": {from: structure, to: jsonString, steps: `set: x, expr: 'x.fields["a"].string_value'`, rows: []string{`{"a":"b"}`, `"b"`}},
		"to a copy of its message": {from: structure, to: jsonSchema(mirror), rows: []string{`{"a":"b"}`, `{"fields":{"a":{"string_value":"b"}}}`}},
		"to itself":                {from: structure, to: structure, rows: objects},
	})
}

func TestOtherWellKnownTypes(t *testing.T) {
	mask, decimal, dateTime := protobuf("google.protobuf.FieldMask"), protobuf("google.type.Decimal"), protobuf("google.type.DateTime")
	instant := protobuf("google.protobuf.Timestamp")
	const noon = `{"year":2024,"month":2,"day":29,"hours":12`
	run(t, map[string]change{
		"FieldMask to text": {from: mask, to: jsonString, rows: []string{`"a.b,userId"`, `"a.b,user_id"`, `""`, `""`, `text {paths: "a,b"}`, "error: has a comma"}},
		"text to FieldMask": {from: jsonString, to: mask, rows: append(same(`"a.b,c"`, `""`), `"a,,b"`, "error: is empty")},

		"Decimal to a number": {from: decimal, to: jsonSchema(`{"type":"number"}`), rows: []string{`{"value":"+1.50e1"}`, `15.0`, `{}`, `0`, `{"value":"NaN"}`, "error: is not a decimal"}},
		"a number to Decimal": {from: jsonSchema(`{"type":"number"}`), to: decimal, rows: []string{`-1.50`, `{"value":"-1.50"}`}},

		"DateTime to an instant": {from: dateTime, to: instant, rows: []string{
			noon + `,"utc_offset":"3600s"}`, `"2024-02-29T11:00:00Z"`, noon + `}`, "error: has no offset", noon + `,"time_zone":{"id":"UTC"}}`, "error: names a time zone",
			`{"year":2023,"month":2,"day":29}`, "error: [2023,2,29] are not the parts of a date",
		}},
		"DateTime to text":       {from: dateTime, to: jsonString, rows: []string{noon + `,"utc_offset":"-1800s"}`, `"2024-02-29T12:00:00-00:30"`, noon + `}`, `"2024-02-29T12:00:00"`}},
		"an instant to DateTime": {from: instant, to: dateTime, rows: []string{`"2024-02-29T12:00:00Z"`, noon + `,"utc_offset":"0s"}`}},
		"a local time to DateTime": {
			from: jsonSchema(`{"type":"integer","title":"io.debezium.time.Timestamp"}`), to: dateTime, rows: []string{`1709208000000`, noon + `}`},
		},

		"a wrapper":          {from: protobuf("google.protobuf.Int64Value"), to: avro("?long"), rows: []string{`"0"`, `0`, `null`, `null`}},
		"Duration":           {from: protobuf("google.protobuf.Duration"), to: jsonString, rows: []string{`"-1.500s"`, `"PT-1.500S"`}},
		"Empty to an object": {from: protobuf("google.protobuf.Empty"), to: object, rows: same(`{}`)},
		"Any is its type and its bytes": {
			from: protobuf("google.protobuf.Any"), to: avro(record("A", "type_url string", "value bytes")),
			rows: []string{`text {type_url: "t/a.B" value: "\x08\x01"}`, `{"type_url":"t/a.B","value":"CAE="}`},
		},
	})
}

// Connect's Protobuf converter writes a key that is one number or string as a wrapper.
func TestAWrapperAsTheWholeRecord(t *testing.T) {
	wrapper := side{"PROTOBUF", ".proto", `syntax = "proto3"; package google.protobuf; message Int64Value { int64 value = 1; }`}
	number := side{"JSON", ".json", `{"type":"integer"}`}
	for _, c := range []change{
		{from: wrapper, to: number, rows: []string{"\x08\x07", "7"}},
		{from: number, to: wrapper, rows: []string{"7", "\x08\x07"}},
	} {
		result := must(c.runner(t).Apply(t.Context(), &transcode.Record{Value: append(c.from.prefix(), c.rows[0]...)}))
		if got := string(result.Value[len(c.to.prefix()):]); got != c.rows[1] {
			t.Errorf("got %q, want %q", got, c.rows[1])
		}
	}
}
