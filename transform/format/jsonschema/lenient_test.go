package jsonschema

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
)

func TestWhatTheRegistryHoldsAndAMetaschemaRefuses(t *testing.T) {
	const modern = `"$schema":"https://json-schema.org/draft/2020-12/schema"`
	for _, c := range []struct{ schema, valid, invalid string }{
		{`{` + draft4 + `,"enum":["a","b","a","b"]}`, `"b"`, `"c"`},
		{`{"enum":[1,"1",1]}`, `"1"`, `2`},
		{`{"type":"object","required":["a","a"]}`, `{"a":1}`, `{}`},
		{`{"type":["string","string"]}`, `"a"`, `1`},
		{`{` + draft4 + `,"type":"object","required":[],"dependencies":{"a":[],"title":["b","b"]}}`, `{"a":1}`, `{"title":1}`},
		{`{` + draft4 + `,"type":"array","items":{"type":"object","required":[]}}`, `[{}]`, `[1]`},
		{`{` + draft4 + `,"type":"integer","exclusiveMinimum":true}`, `0`, `"a"`},
		{`{"type":"string","examples":"a","description":["x"],"minLength":-1,"allOf":[]}`, `""`, `1`},
		{`{"properties":{"title":{"type":"string","examples":{}}}}`, `{"title":"a"}`, `{"title":1}`},
		{`{` + modern + `,"properties":{"a":{"$id":"#/properties/a","type":"string"}}}`, `{"a":"a"}`, `{"a":1}`},
		{`{"$ref":"#/parts/a","parts":{"a":{"type":"string","examples":1}}}`, `"a"`, `1`},
		{`{"type":"string","definitions":{"note":"unused","b":{"type":"text"}}}`, `"a"`, `1`},
		{`{"$ref":"#/$defs/A","definitions":{"A":{"type":"string"}}}`, `"a"`, `1`},
		{`{"type":"string","pattern":"^\\p{Alnum}+$"}`, `"aZ9"`, `"é"`},
		{`{"type":"string","pattern":"^(?!x)[\\p{Upper}\\p{Punct}]\\P{Alpha}[\\P{Alnum}]\\p{IsLatin}$"}`, `"$1éa"`, `"$aéa"`},
		{`{"patternProperties":{"^\\p{Lower}$":{"type":"string"}}}`, `{"a":"","B":1}`, `{"a":1}`},
		{`{"type":"integer","type":"string"}`, `"a"`, `1`},
		{`{"properties":{"default":{"type":"string","type":"string"}}}`, `{"default":""}`, `{"default":1}`},
	} {
		t.Run(c.schema, func(t *testing.T) {
			r := mustParse(t, c.schema)
			if err := write(r, c.valid); err != nil {
				t.Errorf("%s is refused: %v", c.valid, err)
			}
			if write(r, c.invalid) == nil {
				t.Errorf("%s is taken", c.invalid)
			}
			if conflicts := r.Conflicts(r, codec.Strict); len(conflicts) > 0 {
				t.Errorf("it cannot read itself: %v", conflicts)
			}
		})
	}
}

func TestAKeywordThatDecidesIsNeverPassedOver(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"a":{"required":true}}}`:                                    "at /properties/a/required",
		`{"maxLength":"3","examples":1}`:                                            "at /maxLength",
		`{"minLength":"3"}`:                                                         "at /minLength",
		`{"properties":{"title":5}}`:                                                "at /properties/title",
		`{"dependencies":{"title":5}}`:                                              "at /dependencies/title",
		`{` + draft4 + `,"exclusiveMinimum":5}`:                                     "at /exclusiveMinimum",
		`{"anyOf":[]}`:                                                              "at /anyOf",
		`{"$ref":"#/definitions/a b","definitions":{"a b":{"type":"text"}}}`:        "at /definitions/a b/type",
		`{"$ref":"#/definitions/a/items","definitions":{"a":{"items":{"type":7}}}}`: "at /definitions/a/items/type",
		`{"pattern":"[\\p{Alnum}&&[^a]]"}`:                                          "at /pattern",
		`{"const":{"a":1,"a":2}}`:                                                   `1:15: "a" is the name of two members`,
	} {
		if _, err := Format.Parse(codec.Source{Text: schema}); !strings.Contains(errorText(err), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestARepeatedKeyIsReadAsTheRegistryStoresIt(t *testing.T) {
	parse := func(text string) codec.Document {
		doc, err := Format.Parse(codec.Source{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}
	doc := parse(`{"title":"T","properties":{"a":{"type":"integer"},"b":{},"a":{"type":"string"}},"title":"T"}`)
	if doc.Canonical() != parse(`{"title":"T","properties":{"a":{"type":"string"},"b":{}}}`).Canonical() {
		t.Errorf("got %s", doc.Canonical())
	}
	if got := doc.(codec.Warner).Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], `1:32: "a" is given again`) {
		t.Errorf("got the warnings %q", got)
	}
}
