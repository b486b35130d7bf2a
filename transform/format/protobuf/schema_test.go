package protobuf

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func describe(f *model.Field) string {
	text := [...]string{"required", "optional", "implicit"}[f.Presence] + " " + f.Type.String()
	if f.HasDefault {
		text += " = " + string(value.AppendJSON(nil, f.Default))
	}
	if f.Oneof != "" {
		text += " in " + f.Oneof
	}
	return text
}

func TestFieldTypes(t *testing.T) {
	param := func(key, v string) string {
		return fmt.Sprintf(`(confluent.field_meta).params = {key: %q, value: %q}`, key, v)
	}
	for _, c := range []struct{ syntax, field, want string }{
		{proto3, "sint32 f = 1;", "implicit int = 0"},
		{proto3, "fixed64 f = 1;", "implicit uint64 = 0"},
		{proto3, "bool f = 1;", "implicit boolean = false"},
		{proto3, "bytes f = 1;", `implicit bytes = ""`},
		{proto3, "E f = 1;", `implicit enum = "A"`},
		{proto3, "optional string f = 1;", "optional string"},
		{proto3, "oneof o { float f = 1; }", "optional float in o"},
		{proto3, "M f = 1;", "optional record"},
		{proto3, "repeated double f = 1;", "implicit array<double> = []"},
		{proto3, "map<uint32, M> f = 1;", "implicit map<uint32,record> = {}"},
		{proto3, "google.protobuf.Timestamp f = 1;", "optional timestamp-nanos"},
		{proto3, "google.protobuf.Timestamp f = 1 [" + param("flink.type", "timestamp") + "];", "optional local-timestamp-nanos"},
		{proto3, "google.protobuf.Duration f = 1;", "optional duration"},
		{proto3, "google.protobuf.UInt64Value f = 1;", "optional uint64"},
		{proto3, "google.type.Date f = 1;", "optional date"},
		{proto3, "google.type.TimeOfDay f = 1;", "optional time-nanos"},
		{proto3, "confluent.type.Decimal f = 1;", "optional decimal"},
		{proto3, "confluent.type.Decimal f = 1 [" + param("precision", "9") + "," + param("scale", "2") + "];", "optional decimal(9,2)"},
		{proto3, "int32 f = 1 [" + param("connect.type", "int16") + "];", "implicit int16 = 0"},
		{proto3, "google.protobuf.Int32Value f = 1 [" + param("connect.type", "int8") + "];", "optional int8"},
		{proto2, "required int64 f = 1;", "required long"},
		{proto2, "optional E f = 1 [default = B];", `optional enum = "B"`},
		{proto2, `required string f = 1 [default = "x"];`, `required string = "x"`},
		{proto2, "optional uint64 f = 1 [default = 18446744073709551615];", "optional uint64 = 18446744073709551615"},
		{proto2, "repeated group F = 1 {}", "implicit array<record> = []"},
		{edition, "int32 f = 1;", "optional int"},
		{edition, "int32 f = 1 [features.field_presence = LEGACY_REQUIRED];", "required int"},
	} {
		text := c.syntax + imports + "message M {" + c.field + "} enum E { A = 0; B = 5; }"
		if got := describe(newSubject(t, text).Type().Struct.Fields[0]); got != c.want {
			t.Errorf("%s is %s, want %s", c.field, got, c.want)
		}
		agreesWithItsDescriptor(t, text)
	}
}

func TestABorrowedWellKnownNameIsARecord(t *testing.T) {
	s := newSubject(t, proto3+"package google.type; message M { Date d = 1; } message Date { string text = 1; }")
	if kind := s.Type().Struct.Fields[0].Type.Kind; kind != model.Record {
		t.Errorf("got %s", kind)
	}
}

func TestBuiltInImportsNeedNoReference(t *testing.T) {
	text := proto3 + `import "a.proto"; import "google/protobuf/struct.proto";`
	for _, f := range txtar.Parse(builtInArchive).Files {
		text += fmt.Sprintf("import %q;", f.Name)
	}
	if got := Format.Imports(text); !slices.Equal(got, []string{"a.proto"}) {
		t.Errorf("imports are %v", got)
	}
	ref := codec.Source{Name: "a.proto", Text: proto3}
	redundant := codec.Source{Name: "google/type/date.proto", Text: proto3}
	if mustParse(t, text, ref).Canonical() != mustParse(t, text, ref, redundant).Canonical() {
		t.Error("a reference to a built-in file changed the schema")
	}
}

func TestReferences(t *testing.T) {
	const order = proto3 + `import "a.proto"; import "b.proto"; message Order { A a = 1; B b = 2; }`
	withMoney := func(text string) []codec.Source {
		money := []codec.Source{{Name: "common/money.proto", Text: text}}
		return []codec.Source{
			{Name: "a.proto", Text: proto3 + `import "common/money.proto"; message A { Money m = 1; }`, Refs: money},
			{Name: "b.proto", Text: proto3 + `import "common/money.proto"; message B { Money m = 1; }`, Refs: money},
		}
	}
	const money = proto3 + "message Money { int32 units = 1; }"
	doc := mustParse(t, order, withMoney(money)...)
	if !slices.Equal(doc.Roots(), []string{"Order"}) {
		t.Errorf("roots are %v", doc.Roots())
	}
	if mustParse(t, order, withMoney(inBase64(t, Descriptor(mustParse(t, money))))...).Canonical() != doc.Canonical() {
		t.Error("a reference in base64 differs from its text")
	}
	if mustParse(t, "// note\n"+order, withMoney(money+"\n/* more */")...).Canonical() != doc.Canonical() {
		t.Error("comments changed the schema")
	}
	if mustParse(t, order, withMoney(strings.Replace(money, "int32", "int64", 1))...).Canonical() == doc.Canonical() {
		t.Error("another version of a reference left the schema the same")
	}
	_, err := Format.Parse(codec.Source{Text: order, Refs: withMoney(proto3 + "\nmessage {")})
	wantError(t, err, "in the import common/money.proto: 2:9: syntax error")
	if _, ok := errors.AsType[*codec.SyntaxError](err); ok {
		t.Error("a place in an import was given as one in the schema")
	}
}

func TestBadSchemas(t *testing.T) {
	descriptor := func(text string) string {
		f := new(descriptorpb.FileDescriptorProto)
		check(t, prototext.Unmarshal([]byte(text), f))
		data, err := proto.Marshal(f)
		check(t, err)
		return base64.StdEncoding.EncodeToString(data)
	}
	for text, want := range map[string]string{
		proto3 + "\nmessage M { int32 a = 1 }":                               "2:25: syntax error",
		proto3 + "\nmessage M { Gone a = 1; }":                               "2:13: field M.a: unknown type Gone",
		proto3 + "\nimport \"/etc/hostname\"; message M { Host a = 1; }":     `2:8: the import "/etc/hostname" is neither built in nor`,
		proto3 + "option (o) = " + strings.Repeat("{a:", 5000):               "limit of 1000 levels",
		proto3 + strings.Repeat("message M {", 32) + strings.Repeat("}", 32): "nesting depth must be less than 32",
		`edition = "2024";`: "2024",
		"AAAA":              "neither .proto text nor a file descriptor",
		descriptor(`message_type {name: "M" field {name: "a" number: 0 type: TYPE_BOOL label: LABEL_OPTIONAL}}`): "descriptor is not valid",
		descriptor(`message_type {name: "M" nested_type {name: "AEntry" options {map_entry: true}}
			field {name: "a" number: 1 type_name: ".M.AEntry" type: TYPE_MESSAGE label: LABEL_REPEATED}}`): "descriptor is not valid",
		proto3 + imports + `message M { confluent.type.Decimal d = 1 [(confluent.field_meta).params = {key: "scale", value: "x"}]; }`: `field M.d: the scale`,
	} {
		_, err := Format.Parse(codec.Source{Text: text})
		wantError(t, err, want)
	}
}

func TestChainOfTypesBeyondTheLimit(t *testing.T) {
	var text strings.Builder
	for i := range model.MaxDepth {
		fmt.Fprintf(&text, "message M%d { M%d next = 1; }\n", i, i+1)
	}
	doc := mustParse(t, proto3+text.String()+"message M1000 {}")
	_, err := doc.Root("M0")
	wantError(t, err, "limit of 1000 levels")
	_, err = doc.Root("M1")
	check(t, err)
}

func TestRootNames(t *testing.T) {
	doc := mustParse(t, proto3+"package p; message A { message In {} } message B { message In {} }")
	for name, want := range map[string]string{"": "p.A", "B": "p.B", "p.B": "p.B", "A.In": "p.A.In", ".p.B.In": "p.B.In"} {
		root, err := doc.Root(name)
		check(t, err)
		if root.Type().Name != want {
			t.Errorf("%q is %s, want %s", name, root.Type().Name, want)
		}
	}
	_, err := doc.Root("In")
	wantError(t, err, "ambiguous; name one of p.A.In, p.B.In")
	_, err = doc.Root("C")
	wantError(t, err, `no message "C"`)
	_, err = mustParse(t, proto3).Root("")
	wantError(t, err, "declares no message")
}

func selected(t *testing.T, doc codec.Document, indexes string) string {
	t.Helper()
	data := unhex(t, indexes)
	root, n, err := doc.Select(append(data, 0x08, 0x01))
	check(t, err)
	if n != len(data) {
		t.Errorf("%s took %d bytes", indexes, n)
	}
	return doc.Roots()[root]
}

func wantSelector(t *testing.T, doc codec.Document, name, want string) {
	t.Helper()
	root, err := doc.Root(name)
	check(t, err)
	if !bytes.Equal(root.Selector(), unhex(t, want)) {
		t.Errorf("%s is selected by % x, want %s", name, root.Selector(), want)
	}
}

func TestMessageIndexes(t *testing.T) {
	doc := mustParse(t, proto3+"enum E { A = 0; } message First {} message Second { enum F { B = 0; } message Inner {} }")
	for indexes, want := range map[string]string{"00": "First", "02 00": "First", "02 02": "Second", "04 02 00": "Second.Inner"} {
		if got := selected(t, doc, indexes); got != want {
			t.Errorf("%s selects %s, want %s", indexes, got, want)
		}
	}
	wantSelector(t, doc, "First", "00")
	wantSelector(t, doc, "Second", "02 02")
	wantSelector(t, doc, "Inner", "04 02 00")
	for _, indexes := range []string{"", "01 00", "02", "02 04", "02 01", "04 00 00", "04 02 80", "fe ff ff ff 0f 00"} {
		_, _, err := doc.Select(unhex(t, indexes))
		wantError(t, err, "message indexes")
	}
}

func TestMapEntriesTakeAnIndexOnlyWhereTheyAreDeclared(t *testing.T) {
	const nested = "message A {} message B {} }"
	text := mustParse(t, proto3+"message M { map<string, int32> tags = 1;"+nested)
	wantSelector(t, text, "B", "04 00 02")
	if got := selected(t, text, "04 00 02") + selected(t, text, "04 00 04"); got != "M.BM.B" {
		t.Errorf("selected %s", got)
	}
	spelledOut := mustParse(t, proto3+`message M { repeated .M.TagsEntry tags = 1;
		message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; }`+nested)
	for _, doc := range []codec.Document{spelledOut, mustParse(t, inBase64(t, Descriptor(text)))} {
		wantSelector(t, doc, "B", "04 00 04")
		if got := selected(t, doc, "04 00 02"); got != "M.A" {
			t.Errorf("selected %s", got)
		}
		if doc.Canonical() != text.Canonical() {
			t.Errorf("this is not the same schema:\n%s", doc.Text())
		}
	}
}

func TestSameEncoding(t *testing.T) {
	const base = `message M { int32 a = 1; repeated M b = 2; string c = 3; E d = 4; google.protobuf.Int64Value e = 5; } enum E { X = 0; Y = 1; }`
	typeOf := func(text string) *model.Type { return newSubject(t, edition+imports+text).Type() }
	if !Format.SameEncoding(typeOf(base), typeOf(strings.ReplaceAll(base, "M", "Renamed"))) {
		t.Error("a message's name is not part of its encoding")
	}
	for _, change := range [][2]string{
		{"a = 1", "a = 9"}, {"a = 1", "z = 1"}, {"int32", "sint32"}, {"Y = 1", "Y = 2"}, {"Y = 1", "Z = 1"},
		{"a = 1", "a = 1 [features.field_presence = IMPLICIT]"}, {"int32 a = 1;", "oneof o { int32 a = 1; }"},
		{"b = 2", "b = 2 [features.message_encoding = DELIMITED]"}, {"c = 3", "c = 3 [features.utf8_validation = NONE]"},
		{"X = 0;", "option features.enum_type = CLOSED; X = 0;"}, {"google.protobuf.Int64Value", "int64"}, {"Int64", "UInt64"},
	} {
		if Format.SameEncoding(typeOf(strings.Replace(base, change[0], change[1], 1)), typeOf(base)) {
			t.Errorf("%q passes for %q", change[1], change[0])
		}
	}
}

func TestCorpus(t *testing.T) {
	dir := os.Getenv("MIGRATE_CORPUS")
	if dir == "" {
		t.Skip("MIGRATE_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(dir, "proto", "pairs", "*", "*.proto"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no schemas in %s: %v", dir, err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		agreesWithItsDescriptor(t, string(text))
	}
}
