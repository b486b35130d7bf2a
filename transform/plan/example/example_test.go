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
