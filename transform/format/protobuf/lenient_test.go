package protobuf

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

const (
	int16Meta   = `[(confluent.field_meta) = {params: [{key: "connect.type", value: "int16"}]}]`
	decimalMeta = `[(confluent.field_meta) = {params: [{value: "9", key: "precision"}, {value: "2", key: "scale"}]}]`
	// mapEntry makes a text one that is printed anew, as Java's serializer registers it.
	mapEntry = `message Tags { repeated ByEntry by = 1; message ByEntry { option map_entry = true; string key = 1; string value = 2; } }`
)

func fieldsOf(t *testing.T, doc codec.Document) string {
	t.Helper()
	root, err := doc.Root("")
	check(t, err)
	var fields []string
	for _, f := range root.Type().Struct.Fields {
		fields = append(fields, f.Name+": "+describe(f))
	}
	return strings.Join(fields, "; ")
}

func TestWhatTheRegistryHoldsAndProtocRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"field_meta with no import": {`message M { int32 a = 1 ` + int16Meta + `; }`, "a: implicit int16 = 0"},
		"a package under io.confluent": {
			`package io.confluent.shop; import "confluent/type/decimal.proto"; message M { confluent.type.Decimal a = 1 ` + decimalMeta + `; }`,
			"a: optional decimal(9,2)",
		},
		"field_meta by its short name": {
			`package confluent; message M { int32 a = 1 [(field_meta).params = {key: "connect.type", value: "int8"}]; }`, "a: implicit int8 = 0",
		},
		"a built-in type with no import": {`message M { google.protobuf.Timestamp a = 1; }`, "a: optional timestamp-nanos"},
		"unknown options": {
			`option (acme.owner) = "x"; option speed = 1;
			message M { option (acme.table) = {name: "m"}; int32 a = 1 [(acme.rules).int32.gt = 0, deprecated = true]; }`, "a: implicit int = 0",
		},
		"an import that only options need": {`import "acme/rules.proto"; message M { bool a = 1 [(acme.pii) = true]; }`, "a: implicit boolean = false"},
		"a repeated import":                {`import "google/type/date.proto"; import "google/type/date.proto"; message M { google.type.Date a = 1; }`, "a: optional date"},
		"one JSON name for two fields":     {`message M { int32 user_id = 1; int64 userId = 2; }`, "user_id: implicit int = 0; userId: implicit long = 0"},
		"enums that share a symbol": {
			`message M { A a = 1; B b = 2; } enum A { NONE = 0; X = 1; } enum B { X = 0; NONE = 1; }`, `a: implicit enum = "NONE"; b: implicit enum = "X"`,
		},
		"symbols that differ in case": {`message M { E a = 1; } enum E { ON = 0; On = 1; }`, `a: implicit enum = "ON"`},
		"an alias without the option": {`message M { E a = 1; } enum E { A = 0; B = 0; }`, `a: implicit enum = "A"`},
		"an enum that starts at 1":    {`message M { E a = 1; } enum E { A = 1; B = 2; }`, `a: implicit enum = "A"`},
		"a reserved field in use":     {`message M { reserved 1; reserved "a"; int32 a = 1; }`, "a: implicit int = 0"},
		"a packed string":             {`message M { repeated string a = 1 [packed = true]; }`, "a: implicit array<string> = []"},
		"a variant":                   {`import "confluent/type/variant.proto"; message M { confluent.type.Variant a = 1; }`, "a: optional record"},
		"a variant with no import":    {`message M { confluent.type.Variant a = 1; }`, "a: optional record"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{proto3 + c.text, proto3 + c.text + mapEntry} {
				doc := mustParse(t, text)
				if got := fieldsOf(t, doc); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
				if mustParse(t, doc.Text()).Canonical() != doc.Canonical() {
					t.Error("its own text is another schema")
				}
			}
		})
	}
}

func TestWhatHasTwoReadingsIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`message M { E a = 1; } enum E { A = 1; B = 0; }`:                                  "could mean A, the first symbol of E, or B, whose number is 0",
		`message M { int32 a = 1; string b = 1; }`:                                         "fields a and b both have the same tag 1",
		`message M { E a = 1; } enum E { A = 0; A = 1; }`:                                  "already defined",
		`message M { int32 a = 1 [default = 5]; }`:                                         "default values are not allowed in proto3",
		`import "gone.proto"; message M { Gone a = 1; }`:                                   `1:26: the import "gone.proto" is neither built in nor among the schema's references, and may declare the type Gone`,
		`import public "gone.proto";`:                                                      `the import "gone.proto" is neither built in`,
		`import "loop.proto"; message M {}`:                                                `"loop.proto" leads back to itself`,
		`message M { int32 a = 1 [(confluent.field_meta) = {parms: []}]; }`:                "parms",
		`package p; import "gone.proto"; import "money.proto"; message M { Money a = 1; }`: "may declare the type Money",
		`message M { int32 a_b = 1; int32 aB = 2; repeated XEntry x = 3;
			message XEntry { option map_entry = true; string key = 2; string value = 1; } }`: "key = 1 and value = 2",
	} {
		_, err := Format.Parse(codec.Source{Text: proto3 + text, Refs: []codec.Source{
			{Name: "money.proto", Text: proto3 + `message Money {}`}, {Name: "loop.proto", Text: proto3 + `import "loop.proto";`},
		}})
		wantError(t, err, want)
	}
}

func TestAnImportThatIsNotFoundIsNamed(t *testing.T) {
	warnings := mustParse(t, proto3+`import "acme/rules.proto"; message M {}`).(codec.Warner).Warnings()
	if len(warnings) != 1 || !strings.Contains(warnings[0], "acme/rules.proto") {
		t.Errorf("got %q", warnings)
	}
}

func TestFieldMetaIsTheSameWithItsImportAndWithout(t *testing.T) {
	const message = `message M { int32 a = 1 ` + int16Meta + `; }`
	if mustParse(t, proto3+message).Canonical() != mustParse(t, proto3+`import "confluent/meta.proto";`+message).Canonical() {
		t.Error("the import changed the schema")
	}
}

func TestOneFileUnderTwoNamesDeclaresItsTypesOnce(t *testing.T) {
	const money = proto3 + `message Money {}`
	doc := mustParse(t, proto3+`import "../common/money.proto"; import "line.proto"; message M { Money a = 1; Line b = 2; }`,
		codec.Source{Name: "../common/money.proto", Text: money},
		codec.Source{Name: "money.proto", Text: money},
		codec.Source{Name: "line.proto", Text: proto3 + `import "money.proto"; message Line { Money price = 1; }`})
	if got := fieldsOf(t, doc); got != "a: optional record; b: optional record" {
		t.Error(got)
	}
}

func TestADescriptorNeedsNoJSONNames(t *testing.T) {
	text := mustParse(t, proto3+`message M { int32 user_id = 1; string _full__name = 2; map<string, int32> by_day = 3; }`)
	descriptor := protodesc.ToFileDescriptorProto(Descriptor(text))
	for _, m := range append(descriptor.GetMessageType(), descriptor.GetMessageType()[0].GetNestedType()...) {
		for _, f := range m.GetField() {
			f.JsonName = nil
		}
	}
	data, err := proto.Marshal(descriptor)
	check(t, err)
	if binary := mustParse(t, base64.StdEncoding.EncodeToString(data)); binary.Canonical() != text.Canonical() {
		t.Errorf("got another schema:\n%s", binary.Text())
	}
}

func TestAnEnumWithNoZeroIsItsFirstSymbolWhenLeftOut(t *testing.T) {
	root, err := mustParse(t, proto3+`message M { E a = 1; } enum E { A = 3; B = 4; }`).Root("")
	check(t, err)
	enum := root.Type().Struct.Fields[0].Type
	for _, c := range []struct {
		payload string
		want    value.Scalar
		written string
	}{
		{"", value.Scalar{Int: 0}, "08 03"},
		{"08 04", value.Scalar{Int: 1}, "08 04"},
		{"08 00", value.Scalar{Int: 0, Undeclared: true}, "08 00"},
	} {
		tree, ref, err := subject{Root: root}.read(unhex(t, c.payload))
		check(t, err)
		var got value.Scalar
		check(t, Format.Decoder(enum)(tree.Span(tree.Nodes[ref].Kid), &got))
		takeApart(tree, ref, root.Type())
		written, err := root.Write(nil, tree, ref)
		check(t, err)
		if got.Int != c.want.Int || got.Undeclared != c.want.Undeclared || !bytes.Equal(written, unhex(t, c.written)) {
			t.Errorf("%q is read as %+v and written as % x", c.payload, got, written)
		}
	}
}

func TestAllBuiltInFilesLink(t *testing.T) {
	if files := builtInNames(); files["google.protobuf.Any"] == "" || files["confluent.field_meta"] == "" {
		t.Errorf("got %v", files)
	}
}
