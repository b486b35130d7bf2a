package transcode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestStepsOverContainers(t *testing.T) {
	put := record("Put", "x int")
	named := record("R", "m "+mapOf(record("V", "name string")))
	runScenarios(t, map[string]scenario{
		"a copy holds what other steps take from the original": {
			change(record("R", "a "+record("A", "x int", "y int", "u "+union("int", "string"))),
				record("R", "a "+record("A", "y int", "u ?int"), "b "+record("B", "x ?int", "y int", "u "+union("null", "int", "string"))),
				"set: b, expr: a\ndrop: a.x\ndrop: 'a.u<string>'"),
			[]row{{in: `{a: {x: 1, y: 2, u: {string: s}}}`, out: `{"a":{"y":2,"u":null},"b":{"x":1,"y":2,"u":{"string":"s"}}}`}},
		},
		"a later arm wins over a record that a move would create": {
			change(record("R", "a ?"+record("P", "x ?int"), "b ?P", "z ?int"), record("R", "p ?"+record("P", "x ?int", "z ?int")),
				"coalesce: p, from: [a, b]\nrename: z, to: p.z"),
			[]row{{in: `{a: null, b: {x: 1}, z: 2}`, out: `{"p":{"x":1,"z":2}}`}, {in: `{a: null, b: null, z: 2}`, out: `{"p":{"x":null,"z":2}}`}},
		},
		"a rename inside a record that moves into a nullable one": {
			change(record("R", "a ?"+record("A"), "b "+put), record("R", "a ?"+record("A", "b "+record("B", "y int"))), "rename: b, to: a.b\nrename: b.x, to: a.b.y"),
			[]row{{in: `{a: null, b: {x: 1}}`, out: `{"a":{"b":{"y":1}}}`}},
		},
		"set replaces a map by one of its values": {
			change(record("R", "m "+mapOf("int")), record("R", "m ?int"), "set: m, expr: m.k"),
			[]row{{in: `{m: {j: 1, k: 2}}`, out: `{"m":2}`}},
		},
		"keys that are taken from their values stay distinct": {
			change(named, named, "set: 'm{key}', expr: $item.name\ndrop: 'm{key}'"),
			[]row{
				{in: `{m: {a: {name: p}, b: {name: q}}}`, out: `{"m":{"p":{"name":"p"},"q":{"name":"q"}}}`},
				{in: `{m: {a: {name: p}, b: {name: p}}}`, out: `error m{key}: "p" is what two of the map's keys become`},
			},
		},
		"$item is the innermost element": {
			change(record("R", "l "+array(record("I", "in "+array("int"), "n int"))), record("R", "l "+array(record("I", "in "+array("int"), "n int"))),
				"set: 'l[].in[]', expr: $item * 2\nset: 'l[].n', expr: $item.n + len($item.in)"),
			[]row{{in: `{l: [{in: [1, 2], n: 10}, {in: [], n: 20}]}`, out: `{"l":[{"in":[2,4],"n":12},{"in":[],"n":20}]}`}},
		},
		"a root field at every level of a recursive type": {
			change(record("R", "id int", "n ?"+record("Node", "next ?Node")), record("R", "n ?"+record("Node", "next ?Node", "z int")), "set: '<Node>.z', expr: id\ndrop: id"),
			[]row{{in: `{id: 7, n: {next: {next: null}}}`, out: `{"n":{"next":{"next":null,"z":7},"z":7}}`}},
		},
	})
}

// A type that is used this often shares one rule, which must not stand in where a step finds more.
func TestAStepReachesACommonTypeInsideAnother(t *testing.T) {
	schema := func(itemFields ...string) string {
		fields := []string{"first ?" + record("Item", itemFields...)}
		for i := range 20 {
			fields = append(fields, fmt.Sprintf("f%d ?Item = null", i))
		}
		return record("R", append(fields, "order "+record("Order", "id int", "item Item"))...)
	}
	j := start(t, change(schema(), schema("owner ?int"), "coalesce: '<Item>.owner', from: ['<Order>.id']"), false)
	in := "{first: null, order: {id: 7, item: {}}"
	for i := range 20 {
		in += fmt.Sprintf(", f%d: null", i)
	}
	if got := j.outcome(&transcode.Record{Value: j.encode(1, in+"}")}); !strings.HasSuffix(got, `{"id":7,"item":{"owner":7}}}`) {
		t.Error(got)
	}
}

func TestOneRecordCannotGrowWithoutBound(t *testing.T) {
	chain := record("Node", "next ?Node")
	texts := record("R", "s string", "l "+array("int"))
	for want, s := range map[string]scenario{
		"holds more than the limit": {
			change(chain, record("Tree", "left ?Tree", "right ?Tree"), "coalesce: '<Tree>.left', from: ['<Node>.next']\ncoalesce: '<Tree>.right', from: ['<Node>.next']"),
			[]row{{in: strings.Repeat("{next: ", 60) + "null" + strings.Repeat("}", 60)}},
		},
		// Each element alone stays within the limit of work.
		"exceeds the limit of work for one record": {
			change(texts, texts, `set: 'l[]', expr: '$item + len(regex_replace(s, "x", s))'`),
			[]row{{in: "{s: " + strings.Repeat("x", 2000) + ", l: [" + strings.Repeat("1, ", 99) + "1]}"}},
		},
	} {
		j := start(t, s.Plan, false)
		if got := j.outcome(&transcode.Record{Value: j.encode(1, s.rows[0].in)}); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}

func TestConditionsReadTheTypedKeyAndValue(t *testing.T) {
	key, row := record("K", "id int"), record("R", "n int")
	j := start(t, plantest.Plan{
		From: []string{row}, To: row, Steps: "set: n, expr: n + $value.n * $key.id",
		Files: map[string]string{"key.avsc": key, "key-to.avsc": key},
		Rest:  "key: {from: [key.avsc], to: key-to.avsc}\nwhere: '($key.id < $value.n) ?? false'\n",
	}, false)
	j.registry[50] = key
	for want, id := range map[string][]byte{`{"n":15}`: j.encode(50, `{id: 2}`), "filtered": nil} {
		if got := j.outcome(&transcode.Record{Key: id, Value: j.encode(1, `{n: 5}`)}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
