package example_test

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/plan/example"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestRun(t *testing.T) {
	p := plantest.Plan{
		From:  []string{plantest.Record("R", "qty string", "gone boolean"), plantest.Record("R", "n string", "gone boolean", "note string")},
		To:    plantest.Record("R", "n int", "note ?string"),
		Steps: "rename: qty, to: n\ncast: n\ndrop: gone",
	}
	for text, want := range map[string]string{
		`in: {qty: 007}, out: {n: 7, note: null}`:  "",
		`in: {n: 1}, out: {note: ""}`:              "",
		`in: {gone: true, n: 1}, out: null`:        "",
		`in: null, out: null`:                      "",
		`in: {n: x}, expect: error`:                "",
		`in: {n: 1, note: skip}, expect: filtered`: "",
		`name: wrong, in: {qty: 2}, out: {n: 3}`:   `example "wrong": n is 2, not 3`,
		`in: {n: x}, out: {n: 1}`:                  `example: n: "x" is not an int`,
		`in: {n: 1}, expect: error`:                "example: expected error, but the record is copied",
		`in: {n: 1, note: skip}, out: {n: 1}`:      "example: `where` filters it out",
		`in: {n: 1}, out: null`:                    "example: expected a tombstone",
		`in: {n: 1, gone: true}, out: {n: 1}`:      "example: the record becomes a tombstone",
		`in: {n: 1}, out: {nite: a}`:               `example: the record has no field "nite"; did you mean "note"?`,
		`from: v1.avsc, in: {n: 1}, out: {n: 1}`:   `example: the record has no field "n"`,
		`from: v9.avsc, in: {n: 1}, out: {n: 1}`:   `example: the plan lists no source schema "v9.avsc"`,
	} {
		p.Rest = "where: note != \"skip\"\ntombstone_if: gone\nexamples:\n  - {" + text + "}\n"
		loaded := p.Load()
		if len(loaded.Findings) > 0 {
			t.Fatalf("%s: %v", text, loaded.Findings)
		}
		got := example.Run(loaded)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0].Message, want) || got[0].Line != 15) {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestOutKeyIsCheckedWhereKeysAreCopied(t *testing.T) {
	record := plantest.Record("R", "n int")
	for keys, holds := range map[string]bool{"key: a, out_key: a": true, "out_key: null": true, "key: a, out_key: b": false, "out_key: {id: 1}": false} {
		p := plantest.Plan{From: []string{record}, To: record, Rest: "examples:\n  - {in: {n: 1}, out: {n: 1}, " + keys + "}\n"}
		if got := example.Run(p.Load()); (len(got) == 0) != holds {
			t.Errorf("%s: got %v", keys, got)
		}
	}
}

func TestAmbiguousVersionsAreFoundWithoutRecords(t *testing.T) {
	version := func(title, rest string) string {
		return `{"type":"object","properties":{"t":{"type":"integer","title":"io.debezium.time.` + title + `"` + rest + `}}}`
	}
	for _, c := range []struct{ second, want string }{
		{version("MicroTimestamp", ""), `a record such as {"t":1} would be refused: t: `},
		{version("MicroTimestamp", `,"minimum":100000000000000`), ""},
		{version("Timestamp", `,"description":"the same"`), ""},
	} {
		p := plantest.Plan{Files: map[string]string{"v1.json": version("Timestamp", ""), "v2.json": c.second, "to.json": version("MicroTimestamp", "")}}
		loaded := p.LoadValue("  {framing: none, from: [v1.json, v2.json], to: to.json, steps: [{cast: t}]}")
		if len(loaded.Findings) > 0 {
			t.Fatal(loaded.Findings)
		}
		got := example.Run(loaded)
		if (len(got) == 0) != (c.want == "") || len(got) > 0 && !strings.HasPrefix(got[0].Message, c.want) {
			t.Errorf("%s: got %v, want %s", c.second, got, c.want)
		}
	}
}

func TestAnExampleHoldsTextAsItIsWritten(t *testing.T) {
	const zoned = `{"type":"string","connect.name":"io.debezium.time.ZonedTimestamp"}`
	for fields, holds := range map[string]bool{
		`in: {t: infinity}, out: {t: null, text: infinity}`:                                                         true,
		`in: {t: '2024-01-01T05:30:00+05:30'}, out: {t: '2024-01-01T00:00:00Z', text: '2024-01-01T05:30:00+05:30'}`: true,
		`in: {t: '2024-01-01T05:30:00+05:30'}, out: {text: '2024-01-01T00:00:00Z'}`:                                 false,
	} {
		p := plantest.Plan{
			From: []string{plantest.Record("R", "t "+zoned)}, To: plantest.Record("R", "t ?"+zoned, "text string"),
			Steps: "set: t, expr: 'try_timestamp(t) == null ? null : t'\nset: text, expr: 'string(t)'", Rest: "examples:\n  - {" + fields + "}\n",
		}.Load()
		if got := example.Run(p); len(p.Findings) > 0 || (len(got) == 0) != holds {
			t.Errorf("%s: got %v %v", fields, p.Findings, got)
		}
	}
}
