package jsonschema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
)

const orderSchema = `{"type":"object","required":["id"],"properties":{
	"id":{"type":"integer"},
	"note":{"type":["string","null"],"maxLength":3},
	"at":{"type":"string","format":"date-time"},
	"tags":{"additionalProperties":{"type":"boolean"}},
	"pairs":{"type":"array","connect.type":"map","items":{"properties":` + intPair + `}},
	"lines":{"items":{"$ref":"#/definitions/Line"}},
	"pay":{"oneOf":[{"type":"string"},{"$ref":"#/definitions/Line"}]},
	"extra":{}},
	"definitions":{"Line":{"type":"object","properties":{"qty":{"type":"number","multipleOf":0.5}},"required":["qty"],"additionalProperties":false}}}`

const order = `{"id":123456789012345678901234567890,"note":"é\n","at":"2024-02-29T23:00:00.10+02:00","tags":{"a":true,"b":false},` +
	`"pairs":[{"key":1,"value":"x"}],"lines":[{"qty":1.50},{"qty":2e3}],"pay":{"qty":0},"extra":[{"k":null}],"other":{"x":1}}`

func TestReadErrors(t *testing.T) {
	r := mustParse(t, orderSchema)
	for record, want := range map[string]string{
		`{"id":1.0,"note":"longer than allowed"}`: "",
		` {"i\u0064":1e2} `:                       "",
		``:                                        "the JSON ends where a value should be",
		`null`:                                    "null is not an object",
		`{}`:                                      "id: is required, but missing",
		`{"id":1.5}`:                              "id: 1.5 is not an integer",
		`{"id":null}`:                             "id: null is not an integer",
		`{"id":1,"note":3}`:                       "note: 3 is not a string or null",
		`{"id":1} x`:                              `"x" follows the end of the JSON value`,
		`{"id":1,}`:                               `"}" is not valid JSON: expected a name in double quotes`,
		`{"id":1,"\u0069d":2}`:                    `"\u0069d" is the name of two members of one object`,
		"{\"id\":1,\"note\":\"\xff\"}":            `note: "\xff\"}" is not valid UTF-8`,
		`{"id":1,"extra":[{"a":1,"a":1}]}`:        `extra: "a" is the name of two members of one object`,
		`{"id":1,"lines":[{"qty":1},{"qty":-}]}`:  `lines[].qty: "}]}" is not valid JSON: expected a digit`,
		`{"id":1,"lines":[{"qty":1`:               "lines[]: the JSON ends where a comma or } should be",
		`{"id":1,"lines":[{}]}`:                   "lines[].qty: is required, but missing",
		`{"id":1,"tags":{"secret":0}}`:            "tags{}: 0 is not a boolean",
		`{"id":1,"pay":{"qty":"1"}}`:              `pay<Line>.qty: "1" is not a number`,
		`{"id":1,"pay":true}`:                     "pay: true is not an object or a string",
		`{"id":1,"note":"invalid","pairs":[{"key":1}]}`: `pairs: {"key":1} is not an object of just a key and a value`,
	} {
		if _, _, err := read(r, record); errorText(err) != want {
			t.Errorf("%s\n got %v\nwant %s", record, err, want)
		}
	}
}

func TestDraft4IntegersHaveNoFraction(t *testing.T) {
	r := mustParse(t, `{`+draft4+`,"type":"integer"}`)
	for record, valid := range map[string]bool{"100": true, "1.0": false, "1e2": false} {
		if _, _, err := read(r, record); (err == nil) != valid || (write(r, record) == nil) != valid {
			t.Errorf("%s: read gives %v, write %v", record, err, write(r, record))
		}
	}
}

func TestDuplicateNamesInAWideObject(t *testing.T) {
	var members strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&members, `"k%d":0,`, i)
	}
	for last, valid := range map[string]bool{"k1000": true, "k3": false} {
		if _, _, err := read(mustParse(t, `{}`), `{`+members.String()+`"`+last+`":0}`); (err == nil) != valid {
			t.Errorf("%s: %v", last, err)
		}
	}
}

func TestUndeclaredMembersAreKept(t *testing.T) {
	r := mustParse(t, orderSchema)
	tree, ref, err := read(r, `{"\u0078":null,"id":1,"lines":[{"qty":1,"y":2}],"extra":{"inside":"any"}}`)
	if err != nil {
		t.Fatal(err)
	}
	if name := Format.MemberName(tree, tree.Nodes[ref].Count); tree.Undeclared != 2 || name != "x" {
		t.Errorf("%d undeclared, the first %q; want 2 and x", tree.Undeclared, name)
	}
}

func TestBranchChoice(t *testing.T) {
	const branches = `[
		{"title":"Put","type":"object","properties":{"op":{"const":"put"}},"required":["op"]},
		{"title":"Small","type":"object","properties":{"n":{"maximum":9}},"required":["n"]},
		{"title":"Large","type":"object","properties":{"n":{"minimum":9}},"required":["n"]},
		{"title":"Priced","type":"object","properties":{"n":{},"price":{}},"required":["price"]},
		{"title":"Words","type":"array","items":{"type":"string"}},
		{"title":"Counts","type":"array","items":{"type":"integer"}}]`
	for _, c := range []struct{ keyword, record, want string }{
		{"oneOf", `{"op":"put"}`, "Put"},
		{"oneOf", `{"op":"get","n":1}`, "Small"},
		{"oneOf", `{"n":1e1}`, "Large"},
		{"oneOf", `[1]`, "array2"},
		{"oneOf", `{"n":9}`, `{"n":9} ` + reasonManyBranches},
		{"oneOf", `{"op":"get"}`, `{"op":"get"} ` + reasonNoBranch},
		{"anyOf", `{"n":9}`, "Small"},
		{"anyOf", `{"n":1,"price":2}`, "Priced"},
	} {
		r := mustParse(t, `{"`+c.keyword+`":`+branches+`}`)
		tree, ref, err := read(r, c.record)
		got := errorText(err)
		if err == nil {
			got = r.typ.Branches[tree.Nodes[ref].Count].BranchName()
		}
		if got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.keyword, c.record, got, c.want)
		}
	}
}

// Each level is told apart only after its child, so plain backtracking would take 2^900 steps.
func TestNestedUnionsAreCheckedOnce(t *testing.T) {
	r := mustParse(t, `{"oneOf":[{"type":"null"},
		{"type":"object","properties":{"kid":{"$ref":"#"},"op":{"const":"a"}}},
		{"type":"object","properties":{"kid":{"$ref":"#"},"op":{"const":"b"}}}]}`)
	for innermost, valid := range map[string]bool{"null": true, "1": false} {
		record := strings.Repeat(`{"kid":`, 900) + innermost + strings.Repeat(`,"op":"b"}`, 900)
		if _, _, err := read(r, record); (err == nil) != valid || (write(r, record) == nil) != valid {
			t.Errorf("around %s: read gives %v, write %v", innermost, err, write(r, record))
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	if _, _, err := read(mustParse(t, `{}`), nested(1000)); err != nil {
		t.Error(err)
	}
	if _, _, err := read(mustParse(t, `{}`), nested(1001)); !strings.Contains(errorText(err), codec.ErrTooDeep.Error()) {
		t.Errorf("1,001 levels: %v", err)
	}
	var properties strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&properties, `"p%d":true,`, i)
	}
	wide := mustParse(t, `{"items":{"properties":{`+properties.String()+`"last":true}}}`)
	if _, _, err := read(wide, "["+strings.Repeat("{},", 10_000)+"{}]"); !strings.Contains(errorText(err), codec.ErrTooManyValues.Error()) {
		t.Errorf("ten million absent fields: %v", err)
	}
}
