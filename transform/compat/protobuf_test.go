package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
)

const both = "backward forward"

var protobufNestings = map[string]string{
	"root":   `message Order { %s }`,
	"field":  `message Order { optional Inner x = 1; } message Inner { %s }`,
	"list":   `message Order { repeated Inner x = 1; message Inner { %s } }`,
	"map":    `message Order { map<string, Inner> x = 1; } message Inner { %s }`,
	"unused": `message Order {} message Other { message Inner { %s } }`,
}

func TestProtobufRulesHoldAtAnyDepth(t *testing.T) {
	const types = ` enum E { Z = 0; } message A {} message B {}`
	for name, tc := range map[string]struct{ syntax, old, new, want string }{
		"add a field":                {"3", `int32 a = 1;`, `int32 a = 1; string b = 2;`, both},
		"rename a field":             {"3", `int32 a = 1;`, `int32 b = 1;`, both},
		"add an enum":                {"3", ``, `enum F { X = 0; }`, both},
		"change enum constants":      {"3", `enum F { X = 0; Y = 1; } F f = 1;`, `enum F { W = 0; V = 2; } F f = 1;`, both},
		"add a message":              {"3", ``, `message C {}`, backward},
		"reorder messages":           {"3", `message C {} message D {}`, `message D {} message C {}`, both},
		"add a map":                  {"3", ``, `map<string, string> m = 1;`, both},
		"add a oneof":                {"3", ``, `oneof o { int32 a = 1; int32 b = 2; }`, both},
		"add a member":               {"3", `oneof o { int32 a = 1; }`, `oneof o { int32 a = 1; int32 b = 2; }`, backward},
		"replace a oneof's members":  {"3", `oneof o { int32 a = 1; }`, `oneof o { int32 b = 2; }`, ""},
		"rename a oneof":             {"3", `oneof o { int32 a = 1; int32 b = 2; }`, `oneof p { int32 a = 1; int32 b = 2; }`, both},
		"move a member out":          {"3", `oneof o { int32 a = 1; int32 b = 2; }`, `oneof o { int32 a = 1; } int32 b = 2;`, backward},
		"one field into a oneof":     {"3", `int32 a = 1;`, `oneof o { int32 a = 1; }`, both},
		"two fields into a oneof":    {"3", `int32 a = 1; optional int32 b = 2;`, `oneof o { int32 a = 1; int32 b = 2; }`, forward},
		"merge two oneofs":           {"3", `oneof o { int32 a = 1; } oneof p { int32 b = 2; }`, `oneof o { int32 a = 1; int32 b = 2; }`, forward},
		"drop an optional field":     {"3", `optional int32 a = 1;`, ``, both},
		"label of a string":          {"3", `optional string a = 1;`, `repeated string a = 1;`, both},
		"label of a number":          {"3", `optional int32 a = 1;`, `repeated int32 a = 1;`, ""},
		"label on one side only":     {"3", `int32 a = 1;`, `repeated int32 a = 1;`, both},
		"required made optional":     {"2", `required int32 a = 1;`, `optional int32 a = 1;`, ""},
		"add a required field":       {"2", ``, `required int32 a = 1;`, ""},
		"scalar to message":          {"3", `bytes a = 1;`, `A a = 1;`, ""},
		"scalar to map":              {"3", `string a = 1;`, `map<string, string> a = 1;`, ""},
		"map to message":             {"3", `map<string, string> a = 1;`, `repeated A a = 1;`, ""},
		"another message":            {"3", `A a = 1;`, `B a = 1;`, ""},
		"map key within its group":   {"3", `map<int32, A> a = 1;`, `map<int64, A> a = 1;`, both},
		"map key out of its group":   {"3", `map<int32, A> a = 1;`, `map<string, A> a = 1;`, ""},
		"map value out of its group": {"3", `map<int32, float> a = 1;`, `map<int32, double> a = 1;`, ""},
	} {
		for where, nesting := range protobufNestings {
			t.Run(name+" in "+where, func(t *testing.T) {
				file := `syntax = "proto` + tc.syntax + `";` + nesting + types
				r := checked(t, protobuf, Options{}, fmt.Sprintf(file, tc.old), fmt.Sprintf(file, tc.new))
				if got := allowing(r, backward, forward); got != tc.want {
					t.Errorf("allowed by %q, want %q\n%+v", got, tc.want, r.Comparisons)
				}
			})
		}
	}
}

func TestProtobufScalarsChangeOnlyWithinTheirGroup(t *testing.T) {
	groupOf := map[string]string{}
	for _, group := range []string{"int32 int64 uint32 uint64 bool E", "sint32 sint64", "string bytes", "fixed32 sfixed32", "fixed64 sfixed64", "float", "double"} {
		for _, name := range strings.Fields(group) {
			groupOf[name] = group
		}
	}
	for from := range groupOf {
		for to := range groupOf {
			const body = `enum E { Z = 0; } %s a = 1;`
			r := checked(t, protobuf, Options{}, message(fmt.Sprintf(body, from)), message(fmt.Sprintf(body, to)))
			if want := groupOf[from] == groupOf[to]; r.Allows(backward) != want {
				t.Errorf("%s to %s: backward is %v", from, to, !want)
			}
		}
	}
}

func TestProtobufFilesAreComparedWhole(t *testing.T) {
	const header = `syntax = "proto3";`
	for name, tc := range map[string]struct{ old, new, want string }{
		"package":            {`package a; message M {}`, `package b; message M {}`, "$: declared differently !backward"},
		"message removed":    {`message M {} message N {}`, `message M {}`, "<N>: declared differently !backward"},
		"messages reordered": {`message M { int32 a = 1; } message N {}`, `message N {} message M { int64 a = 1; }`, "a: int → long"},
		"list of messages":   {`message M { repeated N n = 1; } message N { float a = 1; }`, `message M { repeated N n = 1; } message N { double a = 1; }`, "n[].a: float → double !backward"},
		"list of numbers":    {`message M { repeated float a = 1; }`, `message M { repeated double a = 1; }`, "a[]: float → double !backward"},
	} {
		if got := listed(checked(t, protobuf, Options{}, header+tc.old, header+tc.new), backward); got != tc.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, tc.want)
		}
	}
}

func TestImportedMessagesAreCompared(t *testing.T) {
	importing := func(units string) codec.Source {
		money := codec.Source{Name: "money.proto", Text: `syntax = "proto3"; message Money { ` + units + ` units = 1; }`}
		return codec.Source{Text: `syntax = "proto3"; import "money.proto"; message Order { Money total = 1; }`, Refs: []codec.Source{money}}
	}
	r := checkedSchemas(t, Options{}, parsed(t, protobuf, importing("int64")), parsed(t, protobuf, importing("string")))
	if got, want := listed(r, backward), "total.units: long → string !backward"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
