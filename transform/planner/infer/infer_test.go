package infer

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, so it wins
}

type failer interface{ Fatalf(string, ...any) }

func schemaOf(t failer, records ...string) string {
	var s Sample
	for i, record := range records {
		if !s.Add(Position{Offset: int64(i)}, []byte(record)) {
			t.Fatalf("%s is not taken for JSON", record)
		}
	}
	text, err := s.Schema("Click")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return text
}

// validator is a library's, and shares no code with this package.
func validator(t failer, schema string) func(record string) error {
	parse := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("s.json", parse(schema)); err != nil {
		t.Fatalf("%v", err)
	}
	compiled, err := compiler.Compile("s.json")
	if err != nil {
		t.Fatalf("%v in %s", err, schema)
	}
	return func(record string) error { return compiled.Validate(parse(record)) }
}

func TestSchemaReadsLikeTheRecords(t *testing.T) {
	got := schemaOf(t,
		"\xef\xbb\xbf"+`{"id":1,"price":2,"user":{"name":"a"},"tags":[],"hash":1,"gone":null,"extra":{}}`,
		`{"id":2,"note":"<b>","price":2.50,"user":null,"tags":["x"],"hash":18446744073709551615,"gone":null,"extra":{}}`)
	want := `{
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "Click",
  "type": "object",
  "properties": {
    "id": {"type": "integer"},
    "note": {"type": "string"},
    "price": {"type": "number"},
    "user": {
      "type": ["object", "null"],
      "properties": {
        "name": {"type": "string"}
      },
      "required": ["name"],
      "additionalProperties": false
    },
    "tags": {
      "type": "array",
      "items": {"type": "string"}
    },
    "hash": {"type": "number", "$comment": "whole numbers, some too large for a long"},
    "gone": {"$comment": "always null in the sample, so anything is allowed"},
    "extra": {
      "type": "object",
      "additionalProperties": {"$comment": "always empty in the sample, so anything is allowed"}
    }
  },
  "required": ["id", "price", "user", "tags", "hash", "gone", "extra"],
  "additionalProperties": false
}
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestWhatWasNotSeenDoesNotFit(t *testing.T) {
	validate := validator(t, schemaOf(t, `{"id":1,"user":{"name":"a"}}`))
	for _, record := range []string{`{"id":1}`, `{"id":1.5,"user":{"name":"a"}}`, `{"id":1,"user":{"name":"a","age":3}}`} {
		if validate(record) == nil {
			t.Errorf("%s fits", record)
		}
	}
}

func TestMapsAreToldFromRecords(t *testing.T) {
	word := func(i int) string { return string([]rune{rune('a' + i%26), rune('a' + i/26%26), rune('a' + i/676)}) }
	for name, c := range map[string]struct {
		records int
		record  func(i int) string
		isMap   bool
	}{
		"numbers":            {2, func(i int) string { return fmt.Sprintf(`{"%d":1}`, i) }, true},
		"dates":              {1, func(int) string { return `{"2026-01-01":1,"2026-01-02":2}` }, true},
		"uuids":              {2, func(i int) string { return fmt.Sprintf(`{"f47ac10b-58cc-4372-a567-0e02b2c3d47%d":{}}`, i) }, true},
		"article numbers":    {3, func(i int) string { return fmt.Sprintf(`{"SKU-10%d":1}`, i) }, true},
		"rare words":         {40, func(i int) string { return `{"` + word(i) + `":1}` }, true},
		"too many names":     {1200, func(i int) string { return `{"id":true,"` + word(i) + `":1}` }, true},
		"numbered fields":    {9, func(int) string { return `{"line1":"a","line2":"b"}` }, false},
		"a digest":           {9, func(int) string { return `{"sha256":"a"}` }, false},
		"few optional ones":  {40, func(i int) string { return `{"` + word(i%10) + `":1}` }, false},
		"events with a type": {40, func(i int) string { return `{"type":"t","` + word(i) + `":"x"}` }, false},
	} {
		var records []string
		for i := range c.records {
			records = append(records, c.record(i))
		}
		if schema := schemaOf(t, records...); strings.Contains(schema, `"properties"`) == c.isMap {
			t.Errorf("%s: got\n%s", name, schema)
		}
	}
}

func TestOddRecords(t *testing.T) {
	var s Sample
	for _, text := range []string{``, `{"a":`, `{} {}`, `NaN`} {
		if s.Add(Position{}, []byte(text)) {
			t.Errorf("%q is taken for JSON", text)
		}
	}
	if schema := schemaOf(t, `{"a":1,"a":2}`, `{}`); strings.Contains(schema, "required") {
		t.Errorf("a repeated name counts twice:\n%s", schema)
	}
	deep := strings.Repeat(`{"a":[`, 2000) + "1" + strings.Repeat("]}", 2000)
	if err := validator(t, schemaOf(t, deep))(deep); err != nil {
		t.Error(err)
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{nil, true, "x", 1, 1.5, json.Number("99999999999999999999")})
	if depth == 0 {
		return scalar
	}
	names := rapid.SampledFrom([]string{"a", "b", "c", "", `"`, "1", "2"})
	return rapid.OneOf(scalar, rapid.SliceOfN(anyJSON(depth-1), 0, 3).AsAny(), rapid.MapOfN(names, anyJSON(depth-1), 0, 3).AsAny())
}

func TestEveryRecordFitsWhateverTheOrderOfReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			records []string
			order   []int
		)
		for i, value := range rapid.SliceOfN(anyJSON(3), 1, 8).Draw(t, "records") {
			records = append(records, literal(value))
			order = append(order, i)
		}
		schema := schemaOf(t, records...)
		validate := validator(t, schema)
		var shuffled Sample
		for _, i := range rapid.Permutation(order).Draw(t, "order") {
			if err := validate(records[i]); err != nil {
				t.Fatalf("%v in\n%s", err, schema)
			}
			shuffled.Add(Position{Offset: int64(i)}, []byte(records[i]))
		}
		if other, _ := shuffled.Schema("Click"); other != schema {
			t.Fatalf("%s\nin another order is\n%s", schema, other)
		}
	})
}
