package avro_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	hamba "github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

func TestTypes(t *testing.T) {
	const connect = `"connect.name":"org.apache.kafka.connect.data.`
	for _, c := range [][2]string{
		{`{"type":"string","avro.java.string":"String"}`, "string"},
		{`["null"]`, "null"},
		{`["long"]`, "long"},
		{`["int",{"type":"null"},"string"]`, "nullable union<int,string>"},
		{`{"type":"error","name":"E","fields":[]}`, "record"},
		{logical("long", "timestamp-nanos"), "timestamp-nanos"},
		{logical("long", "local-timestamp-nanos"), "local-timestamp-nanos"},
		{logical("bytes", "big-decimal"), "decimal"},
		{fixedUUID, "uuid"},
		{fixedDecimal(3, 6), "decimal(6,0)"},
		{fixedDecimal(16, 38), "decimal(38,0)"},

		{fixedDecimal(3, 7), "fixed(3)"},
		{decimal(2, 3), "bytes"},
		{decimal(0, 0), "bytes"},
		{decimal(2e9, 0), "bytes"},
		{logical("bytes", "decimal"), "bytes"},
		{logical("int", "timestamp-millis"), "int"},
		{logical("string", "unheard-of"), "string"},
		{`{"type":"long","logicalType":7}`, "long"},
		{`{"type":"fixed","name":"F","size":15,"logicalType":"uuid"}`, "fixed(15)"},

		{tinyInt, "int8"},
		{`{"type":"int","connect.type":"int16"}`, "int16"},
		{`{"type":"long",` + connect + `Timestamp"}`, "timestamp-millis"},
		{`{"type":"bytes",` + connect + `Decimal","connect.parameters":{"scale":"2"}}`, "decimal(64,2)"},
		{`{"type":"bytes",` + connect + `Decimal","connect.parameters":{"scale":"2","connect.decimal.precision":"9"}}`, "decimal(9,2)"},
		{`{"type":"bytes",` + connect + `Decimal"}`, "bytes"},
		{debezium("int", "time.Time"), "time-millis"},
		{debezium("long", "time.NanoTime"), "time-nanos"},
		{debezium("long", "time.Timestamp"), "local-timestamp-millis"},
		{debezium("long", "time.NanoTimestamp"), "local-timestamp-nanos"},
		{debezium("string", "data.Uuid"), "uuid"},
		{debezium("string", "time.ZonedTime"), "string"},
		{debezium("double", "time.MicroDuration"), "double"},
		{`{"type":"long","connect.name":"io.debezium.time.Timestamp","logicalType":"timestamp-millis"}`, "timestamp-millis"},
		{`["null",` + variableScale + `]`, "nullable decimal"},
		{record("io.debezium.data.VariableScaleDecimal", `"int"`, `"string"`), "record"},
	} {
		if got := typeOf(t, c[0]).String(); got != c[1] {
			t.Errorf("%s is %s, want %s", c[0], got, c[1])
		}
	}
}

func TestNamesDocsAndAliases(t *testing.T) {
	// The oracle turns hamba's check of names off, but the product runs with it on.
	hamba.SkipNameValidation = false
	defer func() { hamba.SkipNameValidation = true }()

	got := typeOf(t, `{"type":"record","name":"Value","namespace":"db-1.public","doc":"Row","aliases":["Old","x.Y"],"fields":[
		{"name":"état-1","aliases":["any thing"],"doc":"State","type":
			{"type":"enum","name":"State","aliases":["Value"],"symbols":["ON-HOLD","_hex_41"],"default":"ON-HOLD"}},
		{"name":"bare","type":{"type":"fixed","name":"Bare","namespace":"","size":1}},
		{"name":"again","type":"Bare"},
		{"name":"self","type":["null",{"type":"Value"}]}]}`)
	f := got.Struct.Fields
	summary := fmt.Sprintln(got.Name, got.Doc, got.Aliases, f[0].Name, f[0].Aliases, f[0].Doc,
		f[0].Type.Name, f[0].Type.Symbols, f[0].Type.DefaultSymbol, f[1].Type.Name, f[2].Type.Name)
	const want = "db-1.public.Value Row [db-1.public.Old x.Y] état-1 [any thing] State db-1.public.State [ON-HOLD _hex_41] ON-HOLD Bare Bare\n"
	if summary != want {
		t.Errorf("got  %swant %s", summary, want)
	}
	if f[3].Type.Struct != got.Struct || !f[3].Type.Nullable || got.Nullable {
		t.Error("self is not a nullable use of the record")
	}
}

var malformedSchemas = []struct{ text, want string }{
	{"", "1:1: not valid JSON"},
	{"int", "1:1: not valid JSON"},
	{"{\n  \"é\" 1}", "2:7: not valid JSON"},
	{`"int" "int"`, "1:7: not valid JSON"},
	{`["int",]`, "1:7: not valid JSON: a comma follows the last item"},
	{`"int" /* open`, "not valid JSON"},
	{`[null]`, "1:2: expected a type"},
	{`{"type":["int"]}`, `1:1: this object needs a "type"`},
	{"[\"int\",\n \"strng\"]", `2:2: unknown type "strng"`},
	{`[]`, "at least one branch"},
	{`["int",["long"]]`, "1:8: a union cannot hold another"},
	{`["long",` + logical("long", "timestamp-nanos") + `]`, `1:9: the union has "long" twice`},
	{`{"type":"array"}`, `"items" is missing`},
	{record("R", `"array","items":"int"`), `"array" needs an object of its own`},
	{`{"type":"record","fields":[]}`, `needs a "name"`},
	{record("int"), `needs a "name"`},
	{`{"type":"record","name":"R"}`, `needs a list of "fields"`},
	{`{"type":"record","name":"R","fields":["a"]}`, "1:39: this field needs a name"},
	{`{"type":"record","name":"R","fields":[{"name":"a"}]}`, `1:39: "type" is missing`},
	{record("R", `"int"},{"name":"a","type":"int"`), `1:65: the field "a" is declared twice`},
	{record("R", record("R")), `1:58: the type "R" is defined twice`},
	{enum(""), `needs a list of "symbols"`},
	{enum(`"A","A"`), `the symbol "A" is declared twice`},
	{`{"type":"fixed","name":"F","size":1.5}`, `needs a "size"`},
}

func TestMalformedSchemas(t *testing.T) {
	for _, c := range malformedSchemas {
		t.Run(c.want, func(t *testing.T) {
			_, err := avro.Format.Parse(codec.Source{Text: c.text})
			expectError(t, err, c.want)
			if _, ok := errors.AsType[*codec.SyntaxError](err); !ok {
				t.Errorf("the error is a %T", err)
			}
		})
	}
}

func TestSchemasMayNestUpToTheLimit(t *testing.T) {
	text := `"int"`
	for i := range model.MaxDepth {
		text = `["null",` + record(fmt.Sprint("R", i), text) + `]`
	}
	parse(t, text)
	for _, text := range []string{array(text), strings.Repeat("[", 1<<24)} {
		_, err := avro.Format.Parse(codec.Source{Text: text})
		expectError(t, err, codec.ErrTooDeep.Error())
	}
}

const commented = `/* Licence [ { " */ {
	"name": "R", "type": "record", // "fields": [
	"doc": "http://example.com/* */", "fields": []
} // the end`

func document(t *testing.T, src codec.Source) codec.Document {
	t.Helper()
	doc, err := avro.Format.Parse(src)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestCommentsAndLayoutChangeNothing(t *testing.T) {
	const clean = `{"type":"record","name":"R","doc":"http://example.com/* */","fields":[]}`
	for _, text := range []string{commented, strings.ReplaceAll(commented, "\n", "\r\n")} {
		doc := document(t, codec.Source{Text: text})
		if doc.Text() != text || doc.Canonical() != document(t, codec.Source{Text: clean}).Canonical() {
			t.Errorf("the text is %s and the canonical form %s", doc.Text(), doc.Canonical())
		}
	}
}

func TestTheCanonicalFormKeepsWhatMatters(t *testing.T) {
	canonical := func(text string, refs ...codec.Source) string {
		return document(t, codec.Source{Text: text, Refs: refs}).Canonical()
	}
	a, b := codec.Source{Text: record("A")}, codec.Source{Text: record("B")}
	if canonical(`["A","B"]`, a, b) != canonical(`["A","B"]`, b, a) {
		t.Error("the order of references counts")
	}
	if canonical(`"A"`, a) == canonical(`"A"`, codec.Source{Text: record("A", `"int"`)}) {
		t.Error("references do not count")
	}
	if canonical(withDefault(`"long"`, "9007199254740992")) == canonical(withDefault(`"long"`, "9007199254740993")) {
		t.Error("the last digit of a default does not count")
	}
}

func TestTheRootGoesByItsName(t *testing.T) {
	doc := document(t, codec.Source{Text: record("shop.Order")})
	for name, ok := range map[string]bool{"": true, "Order": true, "shop.Order": true, "Item": false} {
		if _, err := doc.Root(name); (err == nil) != ok {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestImports(t *testing.T) {
	text := record("shop.Order", `"Customer"`, array(`["null","pay.Money","Order"]`), `"Customer"`, `"Later"`, record("Later"))
	if got := avro.Format.Imports(text); !slices.Equal(got, []string{"shop.Customer", "pay.Money"}) {
		t.Errorf("got %q", got)
	}
	if got := avro.Format.Imports(`{"type":"fixed","name":"F","size":1,"fields":[{"type":"Unused"}]}`); got != nil {
		t.Errorf("got %q from a property that means nothing", got)
	}
	if got := avro.Format.Imports(`["Open"`); got != nil {
		t.Errorf("got %q from text that does not parse", got)
	}
}
