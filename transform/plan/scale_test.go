package plan_test

import (
	"fmt"
	"strings"
	"testing"
)

// doubling nests records that each use the one below twice, so a rule for every use would never end.
func doubling(leaf ...string) string {
	t := record("L0", leaf...)
	for i := 1; i <= 60; i++ {
		t = record(fmt.Sprint("L", i), "a "+t, fmt.Sprint("b L", i-1))
	}
	return t
}

// numbered formats each number from 1 to n.
func numbered(n int, format string) []string {
	out := make([]string, n)
	for i := range out {
		out[i] = fmt.Sprintf(format, i+1)
	}
	return out
}

func steps(n int, format string) string { return strings.Join(numbered(n, format), "\n") }

func TestSharedTypesAreBoundOnce(t *testing.T) {
	wantFindings(t, change(doubling("x int"), doubling("y long"), "rename: '<L0>.x', to: '<L0>.y'"))
	wantFindings(t, change(record("R", "id int", "t "+doubling()), record("R", "id int", "t "+doubling("y int")), "set: '<L0>.y', expr: id"))
}

func TestStepsThatDefeatSharingAreRefused(t *testing.T) {
	p := change(record("R", "id int", "t "+doubling()), record("R", "t "+doubling("y int")), "rename: id, to: '<L0>.y'")
	wantFindings(t, p, "6 too-many-places")
}

func TestSharedUnionsAreRefused(t *testing.T) {
	definitions := `"d0":{"type":"integer"}`
	for i := range 40 {
		definitions += fmt.Sprintf(`,"d%d":{"oneOf":[{"type":"array","items":%s},{"type":"object","additionalProperties":%[2]s}]}`,
			i+1, fmt.Sprintf(`{"$ref":"#/definitions/d%d"}`, i))
	}
	text := `{"definitions":{` + definitions + `},"type":"object","properties":{"a":{"$ref":"#/definitions/d40"}}}`
	p := change(text, text, "")
	p.Extension = ".json"
	wantFindings(t, p, "6 too-many-places")
}

func TestMutuallyRecursiveTypes(t *testing.T) {
	const n = 20
	clique := func(field string) string {
		body := "int32 " + field + " = 100; " + strings.Join(numbered(n, "M%d f%[1]d = %[1]d;"), " ")
		return `syntax = "proto3"; ` + strings.Join(numbered(n, "message M%d { "+body+" }"), " ")
	}
	wantFindings(t, proto(clique("x"), clique("y"), steps(n, "rename: '<M%d>.x', to: '<M%[1]d>.y'")))
}

func TestDeepTypes(t *testing.T) {
	nest := func(leaf string) string {
		t := record("L0", leaf)
		for i := 1; i < 990; i++ {
			t = record(fmt.Sprint("L", i), "a ?"+t, "b int")
		}
		return t
	}
	wantFindings(t, change(nest("x int"), nest("y int = 0"), ""), "6 field-lost: source field a.a.a.")
}

func TestWideTypes(t *testing.T) {
	const n = 5000
	from, to := record("R", numbered(n, "old%d int")...), record("R", numbered(n, "new%d ?long")...)
	for step, want := range map[string]int{
		"rename: old%d, to: new%[1]d":            0,
		"rename: typo%d, to: new%[1]d":           n,
		"coalesce: new%d, from: [typo%[1]d + 1]": n,
	} {
		unknown := 0
		findings := change(from, to, steps(n, step)).Load().Findings
		for _, f := range findings {
			if f.Rule == "unknown-field" {
				unknown++
			}
		}
		if unknown != want || want == 0 && len(findings) > 0 {
			t.Errorf("%s: %d findings, of which %d are unknown fields", step, len(findings), unknown)
		}
	}
}
