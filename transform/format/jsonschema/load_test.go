package jsonschema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

func TestImports(t *testing.T) {
	got := Format.Imports(`{"$id":"https://example.com/a.json","properties":{
		"default":{"$ref":"z.json#/definitions/A"}, "b":{"items":{"$ref":"common/b.json"}}, "again":{"$ref":"z.json"},
		"local":{"$ref":"#/properties/b"}, "self":{"$ref":"a.json"}, "embedded":{"$ref":"inner.json"},
		"meta":{"$ref":"http://json-schema.org/draft-07/schema#"}, "data":{"const":{"$ref":"no.json"}}},
		"definitions":{"I":{"$id":"inner.json"}}}`)
	if want := []string{"z.json", "common/b.json"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReferences(t *testing.T) {
	money := codec.Source{Name: "money.json", Text: `{"definitions":{"Money":{"type":"number","minimum":0}}}`}
	line := codec.Source{Name: "shop/line.json", Refs: []codec.Source{money},
		Text: `{"properties":{"price":{"$ref":"money.json#/definitions/Money"},"order":{"$ref":"main.json"}}}`}
	customer := codec.Source{Name: "https://example.com/c", Text: `{` + draft4 + `,"title":"Customer","properties":{"id":{"type":"integer"}}}`}
	for _, id := range []string{``, `"$id":"https://example.com/schemas/order.json",`} {
		r := mustParse(t, `{`+id+`"title":"Order","properties":{"line":{"$ref":"shop/line.json"},"by":{"$ref":"https://example.com/c"}}}`, line, customer)
		const want = "Order{line?: line{price?: decimal, order?: Order"
		if got := sketch(r.typ, map[*model.Struct]bool{}); !strings.HasPrefix(got, want) || !strings.Contains(got, "Customer{id?: long") {
			t.Errorf("got %s", got)
		}
		if got := errorText(write(r, `{"line":{"price":-1}}`)); got != "line.price: -1 breaks the schema's rule minimum: 0" {
			t.Errorf("got %q", got)
		}
	}
}

func TestReferencesAreNeverReadFromDisk(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(file))
	for _, name := range []string{"other.json", filepath.ToSlash(file), "file://" + filepath.ToSlash(file)} {
		_, err := Format.Parse(codec.Source{Text: fmt.Sprintf(`{"$ref":%q}`, name)})
		if !strings.Contains(errorText(err), "is not among the schema's references") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaErrors(t *testing.T) {
	broken := codec.Source{Name: "b.json", Text: `{"type":7}`}
	for _, c := range []struct {
		text, want string
		placed     bool
	}{
		{``, "1:1: the JSON ends where a value should be", true},
		{"{\n \"type\": 'x'}", `2:10: "'x'}" is not valid JSON: expected a value`, true},
		{"{\"properties\":{\n\"é\":{\"maxLength\":-1}}}", "2:18: not a valid JSON Schema at /properties/é/maxLength", true},
		{`{"pattern":"("}`, "1:12: not a valid JSON Schema at /pattern", true},
		{`{"minimum":1e9999999}`, "1:12: 1e9999999 is beyond the limit", true},
		{`{"$ref":"c.json"}`, `1:9: "c.json" is not among`, true},
		{strings.Repeat(`{"not":`, 3000), "limit of 1000 levels", true},
		{strings.Repeat(`{"items":`, 1001) + `{}` + strings.Repeat(`}`, 1001), "limit of 1000 levels", false},
		{`{"$ref":"b.json"}`, "reference b.json:1:9: not a valid JSON Schema", false},
		{`{"$ref":"#/definitions/No"}`, `"#/definitions/No" not found`, false},
		{`{"$schema":"http://json-schema.org/draft-03/schema#"}`, "draft-04 to 2020-12", false},
		{`{"allOf":[` + strings.Repeat(`{},`, maxObjects) + `{}]}`, "limit of 20000 JSON objects", false},
		{`{"allOf":[` + strings.Repeat(`{"anyOf":[{"minimum":1},{"minimum":2}]},`, 60) + `{}]}`, "combine in more ways", false},
	} {
		_, err := Format.Parse(codec.Source{Text: c.text, Refs: []codec.Source{broken}})
		if _, placed := errors.AsType[*codec.SyntaxError](err); !strings.Contains(errorText(err), c.want) || placed != c.placed {
			t.Errorf("%.60s: got %v (placed: %v), want %q", c.text, err, placed, c.want)
		}
	}
}

func TestEachSchemaGetsItsOwnVersionOfAReference(t *testing.T) {
	inner := codec.Source{Name: "a.json", Text: `{"$ref":"b.json"}`, Refs: []codec.Source{{Name: "b.json", Text: stringSchema}}}
	r := mustParse(t, `{"properties":{"old":{"$ref":"a.json"},"new":{"$ref":"b.json"}}}`, inner, codec.Source{Name: "b.json", Text: integerSchema})
	if got := sketch(r.typ, map[*model.Struct]bool{}); got != "{old?: string, new?: long, ...}" {
		t.Error(got)
	}
}

func TestCanonical(t *testing.T) {
	canonical := func(text, ref string) string {
		doc, err := Format.Parse(codec.Source{Name: text, Text: text, Refs: []codec.Source{{Name: "r", Text: ref}}})
		if err != nil {
			t.Fatal(err)
		}
		return doc.Canonical()
	}
	const text = `{"properties":{"a":{"$ref":"r"},"$comment":{}}}`
	base := canonical(text, `{}`)
	if got := canonical(`{ "$comment":"x", "properties" : {"\u0061":{"$ref":"r"},"$comment":{}} }`, "{\n}"); got != base {
		t.Errorf("layout and comments count:\n%s\n%s", got, base)
	}
	for _, other := range []string{
		canonical(text, `{"type":"string"}`),
		canonical(`{"properties":{"a":{"$ref":"r"}}}`, `{}`),
		canonical(`{"properties":{"$comment":{},"a":{"$ref":"r"}}}`, `{}`),
	} {
		if other == base {
			t.Errorf("a different schema is also %s", base)
		}
	}
}
