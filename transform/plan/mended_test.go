package plan_test

import (
	"os"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestMendedFieldsNameOnlyWhatMayDiffer(t *testing.T) {
	const zoned = `{"type":"string","connect.name":"io.debezium.time.ZonedTimestamp"}`
	row := func(fields ...string) string { return plantest.Record("R", append(fields, "n long")...) }
	list := func(leaf string) string { return row("l " + plantest.Record("L", "t "+leaf, "next ?L")) }
	for _, c := range []struct{ from, to, steps, rest, want string }{
		{row("t " + zoned), row("t " + zoned), "", "", ""},
		{row("t " + zoned), row("t timestamp-micros"), "cast: t", "", ""},
		{row("t " + zoned), row("t string"), "cast: t", "", "t"},
		{row("t " + plantest.Array("int")), row("t " + plantest.Array("float")), "cast: 't[]'", "", "t[]"},
		{row("t int"), row("t double"), "", "", ""},
		{row("t double"), row("t double"), "set: t, expr: 't * 2'", "", ""},
		{row("t double"), row("t string"), "set: t, expr: 'string(t)'", "", "t"},
		{row("t " + zoned), row("t " + zoned), "", `where: 'string(t) > "2024"'`, "where"},
		{row("t " + zoned), row("t " + zoned), "", `where: 'string(n) > "2"'`, ""},
		{list(zoned), list("string"), "cast: <L>.t", "", "l.next l.t"},
		{zoned, `"string"`, "cast: $", "", "$"},
	} {
		p := plantest.Plan{From: []string{c.from}, To: c.to, Steps: c.steps, Rest: c.rest}.Load()
		if p.Findings.Has(finding.Error) {
			t.Fatal(p.Findings)
		}
		if got := strings.Join(p.MendedFields(), " "); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.steps, c.rest, got, c.want)
		}
	}
}

func TestAnOrdinaryPlanHasNoMendedFields(t *testing.T) {
	const path = "../../plans/orders-v2.yaml"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := plan.Load(path, text, schema.Files{}).MendedFields(); len(got) > 0 {
		t.Error(got)
	}
}

func TestIsMended(t *testing.T) {
	mended := []string{"items[].at", "$key.id"}
	for field, want := range map[string]bool{"items[3].at": true, "items[0].at.x": true, "items[3].attr": false, "items": false, "$key.id": true, "id": false} {
		if plan.IsMended(mended, field) != want {
			t.Errorf("%s: want %t", field, want)
		}
	}
	if whole := []string{"$"}; !plan.IsMended(whole, "a.b") || plan.IsMended(whole, "$key.a") {
		t.Error("$ is all of the value, and none of the key")
	}
}

func TestAFieldThatOnlyRefusesMoreIsNotRewritten(t *testing.T) {
	from := plantest.Record("R", "d "+plantest.Decimal(6, 2), "n int")
	to := plantest.Record("R", "d "+plantest.Decimal(9, 2), "n float")
	p := plantest.Plan{From: []string{from}, To: to, Steps: "cast: n, round: floor"}.Load()
	if mended, rewritten := strings.Join(p.MendedFields(), " "), strings.Join(p.RewrittenFields(), " "); mended != "d n" || rewritten != "n" {
		t.Errorf("mended %q, rewritten %q", mended, rewritten)
	}
}
