package transcode_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	hamba "github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/plantest"
)

// payloads runs a plan on bare payloads. The function that it returns gives the target's, or "error " and the message.
func payloads(t *testing.T, p plantest.Plan) func(version uint32, payload string) string {
	t.Helper()
	loaded := p.Load()
	section := loaded.Values[0]
	program, err := transcode.Compile(loaded, transcode.Binding{
		Lookup: func(_ context.Context, id framing.ID) (*schema.Schema, error) {
			return section.From[id.Number-1].Schema, nil
		},
		OutputIDs: []uint32{targetID},
	})
	if err != nil {
		t.Fatal(err)
	}
	runner := program.NewRunner()
	return func(version uint32, payload string) string {
		prefix := append(framing.Append(nil, version), section.From[version-1].Codec.Selector()...)
		result, err := runner.Apply(t.Context(), &transcode.Record{Value: append(prefix, payload...)})
		if err != nil {
			return "error " + err.Error()
		}
		return string(result.Value[len(prefix):])
	}
}

// runPayloads is runScenarios for rows of bare payloads. Of an error, out is the start.
func runPayloads(t *testing.T, extension string, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			s.Extension = extension
			apply := payloads(t, s.Plan)
			for _, r := range s.rows {
				if got := apply(1, r.in); got != r.out && (!strings.HasPrefix(r.out, "error ") || !strings.HasPrefix(got, r.out)) {
					t.Errorf("%q\n got %q\nwant %q", r.in, got, r.out)
				}
			}
		})
	}
}

func TestJSONLosesNothing(t *testing.T) {
	object := func(name, typ string) string { return fmt.Sprintf(`{"type":"object","properties":{%q:%s}}`, name, typ) }
	list := object("l", `{"type":"array","items":`+object("x", `{"type":"integer"}`)+`}`)
	undeclared := []row{{in: `{"l":[{"x":1}]}`, out: `{"l":[{"x":1}]}`}, {in: `{"l":[{"x":1},{"x":2,"extra":3}]}`, out: "error "}}
	runPayloads(t, ".json", map[string]scenario{
		"undeclared members inside what an expression replaces": {change(list, list, "set: l, expr: 'filter(l, .x > 0)'"), undeclared},
		"undeclared members inside what becomes untyped":        {change(list, object("l", "{}"), ""), undeclared},
		"an undeclared member with a new field's name": {
			change(object("a", `{"type":"integer"}`), object("b", `{"type":"integer"}`), "rename: a, to: b"),
			[]row{{in: `{"a":1,"b":2}`, out: "error "}},
		},
		"a field that can only be null": {
			change(object("a", `{"type":"null"}`), object("a", `{"type":["null","string"]}`), ""),
			[]row{{in: `{"a":null}`, out: `{"a":null}`}, {in: `{}`, out: `{}`}},
		},
	})
}

func TestOpenEnums(t *testing.T) {
	message := func(field, symbols string) string {
		return `syntax = "proto3"; message M { ` + field + ` e = 1; } enum E { ZERO = 0; ` + symbols + ` }`
	}
	const one, two, seven = "\x08\x01", "\x08\x02", "\x08\x07"
	from := message("E", "A = 1;")
	refused := row{in: seven, out: "error e: 7 "}
	runPayloads(t, ".proto", map[string]scenario{
		"a number passes between the same symbols": {change(from, message("E", "A = 2;"), ""), []row{{in: one, out: two}, {in: seven, out: seven}, {in: two, out: "error e: 2 "}}},
		"it does not become a new symbol":          {change(from, message("E", "A = 1; B = 7;"), ""), []row{{in: one, out: one}, refused}},
		"nor text":                                 {change(from, message("string", ""), "cast: e"), []row{{in: one, out: "\x0a\x01A"}, refused}},
		"symbols can name it":                      {change(from, from, "cast: e, symbols: {7: A}"), []row{{in: seven, out: one}, {in: two, out: "error e: 2 "}}},
		"an expression sees its digits":            {change(from, from, `set: e, expr: 'e == "7" ? "A" : e'`), []row{{in: seven, out: one}, {in: two, out: two}}},
		"and hands it on as a cast would":          {change(from, message("E", "A = 1; B = 7;"), `set: e, expr: 'e == "A" ? "B" : e'`), []row{{in: one, out: seven}, refused}},
	})
}

func TestAnotherReaderSeesTheNewUnit(t *testing.T) {
	apply := payloads(t, change(record("R", "t timestamp-millis"), record("R", "t timestamp-micros"), "cast: t"))
	// Without the logical type hamba/avro shows the stored number.
	long := hamba.MustParse(`"long"`)
	var got int64
	if err := hamba.Unmarshal(long, []byte(apply(1, string(must(hamba.Marshal(long, int64(1700000000123)))))), &got); err != nil || got != 1700000000123000 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestReferencesResolveAtTheirPinnedVersions(t *testing.T) {
	money, fee := record("Money", "cents long"), record("Fee", "amount Money")
	addresses := []string{record("Address", "zip int", "toll Money"), record("Address", "toll Money", "city string", "zip long")}
	order := record("Order", "to Address", "fee Fee")
	files := map[string]string{}
	for file, address := range map[string]string{"v1.avsc": addresses[0], "v2.avsc": addresses[1], "to.avsc": addresses[1]} {
		files[file+".refs/Address.avsc"], files[file+".refs/Fee.avsc"], files[file+".refs/Money.avsc"] = address, fee, money
	}
	apply := payloads(t, plantest.Plan{From: []string{order, order}, To: order, Steps: "add: to.city, value: none", Files: files})
	parse := func(address string) (s hamba.Schema) {
		names := new(hamba.SchemaCache)
		for _, text := range []string{money, address, fee, order} {
			s = must(hamba.ParseWithCache(text, "", names))
		}
		return s
	}
	type object = map[string]any
	for i, version := range []uint32{1, 2, 1} {
		zip := []any{i, int64(i)}[version-1]
		in := object{"to": object{"zip": zip, "city": "Delft", "toll": object{"cents": int64(30)}}, "fee": object{"amount": object{"cents": int64(40)}}}
		var got object
		err := hamba.Unmarshal(parse(addresses[1]), []byte(apply(version, string(must(hamba.Marshal(parse(addresses[version-1]), in))))), &got)
		want := fmt.Sprintf("map[fee:map[amount:map[cents:40]] to:map[city:%s toll:map[cents:30] zip:%d]]", []string{"none", "Delft"}[version-1], i)
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("record %d: got %v, %v", i, got, err)
		}
	}
}
