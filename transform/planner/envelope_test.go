package planner

import (
	"slices"
	"testing"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
)

func changeEvent(columns ...any) *model.Type {
	value := nullable(record("Value", columns...))
	source := record("Source", "version", str, "name", str, "ts_ms", long, "table", str)
	return record("Envelope", "before", value, "after", value, "source", source, "op", str, "ts_ms", nullable(long))
}

func TestAnEnvelopeIsFlattenedInOneStep(t *testing.T) {
	const drops = "drop before; drop source; drop op; drop ts_ms"
	customer := changeEvent("id", long, "name", nullable(str), "email", nullable(str))
	stated := []*planfile.Step{{Op: planfile.Rename, Path: text("after"), To: text("$")}}
	check(t, []example{
		{"to its row", pair(customer, row("id", long, "name", nullable(str), "email", nullable(str))), "rename after $; " + drops},
		{"to one column", pair(customer, row("id", long)), "rename after $; drop after.name; drop after.email; " + drops},
		{
			"with a column renamed",
			pair(customer, row("id", long, "name", nullable(str), "email_address", nullable(str))),
			"rename after $; rename after.email email_address ?; " + drops,
		},
		{
			"with columns named as the event's fields are",
			pair(changeEvent("id", long, "op", long, "source", str), row("id", long, "op", long, "source", str)),
			"rename after $; " + drops,
		},
		{
			"keeping the operation",
			pair(changeEvent("id", long, "total", long), row("id", long, "total", long, "op", str)),
			"rename after $; rename op op; drop before; drop source; drop ts_ms",
		},
		{
			"keeping the time of the change",
			pair(changeEvent("id", long, "total", long), row("id", long, "total", long, "source_ts_ms", long, "__table", str)),
			"rename after $; rename source.ts_ms source_ts_ms; rename source.table __table; " + drops,
		},
		{
			"with a column that was added",
			Input{From: from(changeEvent("id", long), changeEvent("id", long, "name", str)), To: row("id", long, "name", str, byDefault{"?"})},
			"rename after $; add name =?; " + drops,
		},
		{
			"as the user said, though nothing matches",
			Input{From: from(changeEvent("id", long)), To: row("flag", boolean, byDefault{true}), Existing: stated},
			"add flag =true ?; drop after.id; " + drops,
		},
	})
}

func TestAnEnvelopeThatKeepsItsRowsIsNotFlattened(t *testing.T) {
	event := changeEvent("id", long, "email", str)
	value := nullable(record("Value", "id", long, "email", str))
	taken := []*planfile.Step{{Op: planfile.Rename, Path: text("after.id"), To: text("id")}}
	for name, in := range map[string]Input{
		"another envelope":        pair(event, changeEvent("id", long)),
		"the row inside a record": pair(event, row("after", value, "op", str)),
		"both rows side by side":  pair(event, row("before_email", nullable(str), "after_email", nullable(str), "op", str)),
		"a plan with its own way": {From: from(event), To: row("id", nullable(long), "email", nullable(str)), Existing: taken},
	} {
		if steps := Propose(in).Steps; slices.ContainsFunc(steps, IsFlattening) {
			t.Errorf("%s: got %s", name, briefs(steps))
		}
	}
}

func TestANumberThatBecameATimeIsNotWrittenAsDigitsUnasked(t *testing.T) {
	check(t, []example{
		{"altered", Input{From: from(row("x", long), row("x", local)), To: row("x", str)}, "cast x string !"},
		{"always a number", Input{From: from(row("x", integer), row("x", long)), To: row("x", str)}, "cast x string"},
	})
}
