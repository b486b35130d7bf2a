package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan/plantest"
)

// The SQL itself is tested in pipeline/e2e/iceberg, against golden files and on Spark.

func row(fields ...string) string { return plantest.Record("Row", fields...) }

func export(t *testing.T, from, to, steps, rest string, rewrite bool) (string, finding.List) {
	t.Helper()
	p := plantest.Plan{From: []string{from}, To: to, Steps: steps, Rest: rest}.Load()
	if p.Findings.Has(finding.Error) {
		t.Fatal(p.Findings)
	}
	return Export(p, Options{Table: Table{"t"}, Source: p.Values[0].Latest(), Rewrite: rewrite})
}

func node(valueType string) string { return plantest.Record("Node", "v "+valueType, "next ?Node") }

func TestRefusesWhatHasNoSQLForm(t *testing.T) {
	text, number := row("x string"), row("x long")
	for _, c := range []struct{ from, to, steps, want string }{
		{number, number, "set: x, expr: 'x / 2', ", "x: the operator /"},
		{text, text, `set: x, expr: 'regex_replace(x, "a", "b")'`, "x: this call of the function regex_replace"},
		{text, text, `set: x, expr: 'x == "" ? fail("empty") : x'`, "x: this call of the function fail"},
		{row("x " + plantest.Array("long")), number, "set: x, expr: 'only(x)'", "x: this call of the function only"},
		{text, text, `set: x, expr: 'split(x, "")[0]'`, "x: this call of the function split"},
		{row("x " + plantest.Array("long")), number, "set: x, expr: 'sum(x, # * 2)'", "x: this call of the function sum"},
		{row("x float"), row("x " + plantest.Decimal(6, 2)), "set: x, expr: 'x > 0 ? x : 0'", "x: an expression from a float to a decimal"},
		{row(`x {"type":"string","connect.name":"io.debezium.time.IsoDate"}`), text, "cast: x", "x: the cast from date to string"},
		{row(`x {"type":"bytes","logicalType":"decimal"}`), text, "cast: x", "x: the cast from bytes to string"},
		{row("x double"), text, "cast: x", "x: the cast from double to string"},
		{text, row("x timestamp-millis"), "cast: x, format: d MMM yyyy, zone: UTC", "x: the cast from string to timestamp-millis with this format and zone"},
		{number, row("x " + plantest.Decimal(40, 0)), "", "x: the cast from long to decimal(40,0)"},
		{row("x " + plantest.Decimal(30, 2)), row("x " + plantest.Decimal(30, 2)), "set: x, expr: 'x * x'", "x: a decimal of more than 38 digits"},
		{number, row("x " + plantest.Union("long", "string")), "", "x: a change from long to union<long,string>"},
		{row("x " + node("int")), row("x " + node("long")), "", "x.next: a change in a recursive record"},
		{number, row("x long", "X ?long"), "", `the name "X", which differs from another only in case,`},
	} {
		for _, rewrite := range []bool{false, true} {
			sql, findings := export(t, c.from, c.to, c.steps, "", rewrite)
			if sql != "" || !strings.Contains(fmt.Sprint(findings), c.want+" has no form") {
				t.Errorf("rewrite %v: want %q, got %v\n%s", rewrite, c.want, findings, sql)
			}
		}
	}
}

func TestLeavesAloneWhatItCannotName(t *testing.T) {
	odd := []string{"u " + plantest.Union("long", "string"), "n " + node("int"), `t {"type":"long","logicalType":"time-micros"}`}
	sql, findings := export(t, row(append(odd, "x int")...), row(append(odd, "x long")...), "", "", false)
	if findings != nil || strings.Count(sql, "ALTER TABLE") != 1 || strings.Contains(sql, "VIEW") {
		t.Errorf("want one promotion, got %v\n%s", findings, sql)
	}
}

func TestWithNothingToTellOldRowsBy(t *testing.T) {
	from := row("x ?long", "y long")
	for _, c := range []struct{ name, to, steps, rest, want string }{
		{"a filter on a column that stays holds for new rows too", from, "", "where: 'y > 0'", "WHERE (`y` > 0);"},
		{"one on a dropped column does not", row("x ?long"), "drop: y", "where: 'y > 0'", "pass --rewrite"},
		{"nor one on a null that is replaced", row("x long", "y long"), "cast: x, if_null: 0", "where: 'x == null'", "pass --rewrite"},
		{"a value for a nullable column is noted", row("x ?long", "y long", "z ?long"), "add: z, value: 1", "", "z: nothing tells old rows from new"},
	} {
		sql, findings := export(t, from, c.to, c.steps, c.rest, false)
		if got := fmt.Sprint(sql, findings); !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in\n%s", c.name, c.want, got)
		}
	}
}

func TestLegacyNameAvoidsOtherColumns(t *testing.T) {
	sql, _ := export(t, row("x long", "X_legacy long"), row("x string", "X_legacy long"), "cast: x", "", false)
	if !strings.Contains(sql, "RENAME COLUMN `x` TO `x_legacy2`;") {
		t.Error(sql)
	}
}

func TestRefusesASchemaThatUnfoldsExponentially(t *testing.T) {
	tree := func(leaf string) string {
		schema := plantest.Record("T0", "v "+leaf)
		for depth := 1; depth < 20; depth++ {
			schema = plantest.Record(fmt.Sprint("T", depth), "a "+schema, fmt.Sprint("b T", depth-1))
		}
		return schema
	}
	if _, findings := export(t, tree("int"), tree("long"), "", "", false); !strings.Contains(fmt.Sprint(findings), "unfolds to more than") {
		t.Error(findings)
	}
}

func TestParseTable(t *testing.T) {
	for text, want := range map[string]string{
		"a.b-c": "`a`.`b-c`", "`a.b`.`c``d`": "`a.b`.`c``d`",
		"": "", "a..b": "", "a.": "", "`a": "", "a`b": "", "a;b": "", "a\nb": "", "${x}": "", "a'b": "",
	} {
		if table, err := ParseTable(text); table.sql("") != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %s, %v", text, table.sql(""), err)
		}
	}
}

func TestNothingEndsACommentOrExpandsInIt(t *testing.T) {
	got := comment("%s", "a\nDROP TABLE t; ${env:X}\r\\")
	if strings.ContainsAny(got[:len(got)-1], "\r\n") || strings.Contains(got, "${") || strings.HasSuffix(got, "\\\n") {
		t.Errorf("%q", got)
	}
}

func TestTextUnderBase64KeepsItsCharacters(t *testing.T) {
	object := func(keywords string) string {
		return `{"type":"object","properties":{"x":{"type":"string"` + keywords + `}}}`
	}
	for _, steps := range []string{"cast: x", "set: x, expr: 'string(x)'"} {
		p := plantest.Plan{From: []string{object(`,"contentEncoding":"base64"`)}, To: object(""), Steps: steps, Extension: ".json"}.Load()
		sql, findings := Export(p, Options{Table: Table{"t"}, Source: p.Values[0].Latest(), Rewrite: true})
		if !strings.Contains(sql, "base64(`x`)") {
			t.Errorf("%s: %v\n%s", steps, findings, sql)
		}
	}
}
