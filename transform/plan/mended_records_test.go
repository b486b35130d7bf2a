package plan_test

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestMendedKeysAndValues(t *testing.T) {
	files := map[string]string{
		"bytes.avsc": `"bytes"`, "long.avsc": `"long"`, "maybe.avsc": `["null","long"]`,
		"raw.avsc": plantest.Record("R", "raw bytes"), "n.avsc": plantest.Record("R", "n long"), "id.avsc": plantest.Record("R", "n long", "id ?bytes"),
		"a.json": `{"type":"object","properties":{"a":{"type":"boolean"}}}`, "b.json": `{"type":"object","properties":{"a":{"type":"boolean"}},"title":"B"}`,
	}
	const same = "{from: [n.avsc], to: n.avsc}\n"
	for lines, want := range map[string]string{
		"{from: [bytes.avsc], to: bytes.avsc}":                                   "",
		"{from: [bytes.avsc], to: bytes.avsc}\nwhere: len($value) > 1":           "where",
		"{from: [bytes.avsc], to: raw.avsc, steps: [{rename: $, to: raw}]}":      "$",
		"{from: [raw.avsc], to: bytes.avsc, steps: [{rename: raw, to: $}]}":      "$",
		"{from: [a.json], to: a.json, framing: none}":                            "",
		"{from: [a.json, b.json], to: a.json}":                                   "",
		"{from: [a.json, b.json], to: a.json, framing: none}\nwhere: a ?? false": "",
		"{from: [n.avsc], to: id.avsc, steps: [{set: id, expr: $key}]}":          "id",

		same + `where: '$key == "k"'`: "where",
		same + "key: {from: [long.avsc], to: long.avsc}\nwhere: ($key > 1) ?? false":                       "",
		same + "key: {from: [maybe.avsc], to: maybe.avsc}":                                                 "$key",
		same + "key: {from: [raw.avsc], to: bytes.avsc, steps: [{rename: raw, to: $}]}":                    "$key",
		same + "key: {from: [long.avsc], to: long.avsc, steps: [{set: $, expr: $value.n + 1}, {drop: $}]}": "$key",
	} {
		p := plantest.Plan{Files: files}.LoadValue("  " + lines)
		if p.Findings.Has(finding.Error) {
			t.Fatal(lines, p.Findings)
		}
		if got := strings.Join(p.MendedFields(), " "); got != want {
			t.Errorf("%s: got %q, want %q", lines, got, want)
		}
	}
}
