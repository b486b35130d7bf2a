package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
)

func record(fields ...string) string {
	return `{"type": "record", "name": "Parcel", "fields": [` + strings.Join(fields, ", ") + `]}`
}

func field(name, typ string) string { return `{"name": "` + name + `", "type": ` + typ + `}` }

func labels(t *testing.T, texts ...string) []pair {
	t.Helper()
	pairs := make([]pair, len(texts))
	for i, text := range texts {
		if err := pairs[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return pairs
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestCounts(t *testing.T) {
	id := field("id", `"long"`)
	camel := record(id, field("depotName", `"string"`))
	snake := record(id, field("depot_name", `"string"`))
	thrice := func(name string) string {
		place := `{"type": "record", "name": "Place", "fields": [` + field(name, `"string"`) + `]}`
		return record(field("a", place), field("b", `"Place"`), field("c", `{"type": "array", "items": "Place"}`))
	}
	lines := func(inner string) string {
		return record(field("lines", `{"type": "array", "items": {"type": "record", "name": "Line", "fields": [`+inner+`]}}`))
	}
	state := func(symbol string) string {
		return record(field("state", `{"type": "enum", "name": "State", "symbols": ["NEW", "`+symbol+`"]}`))
	}
	for name, tc := range map[string]struct {
		old, new string
		labels   change
		want     tally
	}{
		"a rename is found": {
			camel, snake, change{Renames: labels(t, "depotName -> depot_name")},
			tally{renames: 1, renamesFound: 1, right: 1},
		},
		"a rename with no label is wrong, and silent once accepted": {
			camel, snake, change{},
			tally{wrong: 1, wrongPlans: 1, silentAccepted: 1},
		},
		"a doubtful pair is neither": {
			camel, snake, change{Doubtful: labels(t, "depotName -> depot_name")},
			tally{doubtful: 1},
		},
		"a step on a named type counts at each place": {
			thrice("zipCode"), thrice("zip_code"), change{Renames: labels(t, "a.zipCode -> a.zip_code", "c.zipCode -> c.zip_code")},
			tally{renames: 2, renamesFound: 2, right: 2, wrong: 1, wrongPlans: 1, silentAccepted: 1},
		},
		"a miss with no question is silent": {
			camel, record(id), change{Renames: labels(t, "depotName -> id")},
			tally{renames: 1, wrongPlans: 1, silent: 1, silentAccepted: 1},
		},
		"a symbol is found": {
			state("sent"), state("SENT"), change{Symbols: labels(t, "state=sent -> SENT")},
			tally{symbols: 1, symbolsFound: 1, right: 1},
		},
		"a conversion is drafted": {
			record(field("weight_kg", `"double"`)), record(field("weight_g", `"double"`)), change{Conversions: labels(t, "weight_kg -> weight_g")},
			tally{conversions: 1, converted: 1, right: 1},
		},
		"an expression within an array reads the element": {
			lines(field("weight_kg", `"double"`)), lines(field("weight_g", `"double"`)),
			change{Conversions: labels(t, "lines.weight_kg -> lines.weight_g")},
			tally{conversions: 1, converted: 1, right: 1},
		},
		"a conversion is flagged by a to-do": {
			camel, record(id, field("fragile", `"boolean"`)), change{Conversions: labels(t, "depotName -> fragile")},
			tally{conversions: 1, flagged: 1, flaggedAccepted: 1, wrongPlans: 1},
		},
		"a plain rename does not flag a conversion": {
			camel, snake, change{Conversions: labels(t, "depotName -> depot_name")},
			tally{conversions: 1, right: 1, wrongPlans: 1, silentAccepted: 1},
		},
		"the labels of a file that does not load are misses": {
			"{", snake, change{Renames: labels(t, "depotName -> depot_name")},
			tally{unplanned: 1, renames: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			c := tc.labels
			c.File = "parcel.avsc"
			c.Commit = strings.Repeat("0", 40)
			write(t, c.schemaFile(folder, before), tc.old)
			write(t, c.schemaFile(folder, after), tc.new)
			want := tc.want.plus(tally{commits: 1})
			if got, faults := scoreChange(folder, c); got != want {
				t.Errorf("got %v, want %v; faults: %q", got, want, faults)
			}
		})
	}
}

func TestTraceFollowsValuesIntoLiterals(t *testing.T) {
	text := &model.Type{Kind: model.String}
	inner := &model.Type{Kind: model.Record, Struct: &model.Struct{Fields: []*model.Field{{Name: "n", Type: text}}}}
	source := &model.Type{Kind: model.Record, Struct: &model.Struct{Fields: []*model.Field{
		{Name: "a", Type: text},
		{Name: "list", Type: &model.Type{Kind: model.Array, Elem: inner}},
		{Name: "choice", Type: &model.Type{Kind: model.Union, Branches: []*model.Type{text, inner}}},
	}}}
	for expr, want := range map[string]string{
		`a == nil ? nil : {"x": {"y": lower(a)}}`: "[a -> out.x.y]",
		`a == "on" ? 1 : 0`:                       "[a -> out]",
		`map(list, ({"m": #.n}))`:                 "[list.n -> out.m]",
		`[choice.Inner.n, $item.n]`:               "[choice.n -> out list.n -> out]",
	} {
		parsed, err := expression.Parse(expr)
		if err != nil {
			t.Fatal(err)
		}
		got := tracer{source: source, element: names{"list"}}.trace(parsed.Syntax(), names{"out"})
		if fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, want %s", expr, got, want)
		}
	}
}

func TestFillsFromAClone(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	clone := filepath.Join(dir, "clones", "post", "parcels")
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v: %s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	write(t, filepath.Join(clone, "api", "parcel.proto"), `syntax = "proto3"; import "place.proto"; message Other {} message Parcel { Place to = 1; }`)
	git("init")
	for _, name := range []string{"zip", "zip_code"} {
		write(t, filepath.Join(clone, "common", "place.proto"), `syntax = "proto3"; message Place { string `+name+` = 1; }`)
		git("add", ".")
		git("commit", "-m", name)
	}
	file := filepath.Join(dir, "labels.yaml")
	write(t, file, `
- repository: example.com/post/parcels
  import_paths: [common, absent]
  changes:
    - {file: api/parcel.proto, root: Parcel, commit: "`+git("rev-parse", "HEAD")+`", renames: [to.zip -> to.zip_code]}`)
	folder := filepath.Join(dir, "schemas")

	var out strings.Builder
	if err := run([]string{"-labels", file, folder}, &out); err == nil || !strings.Contains(err.Error(), "-clones") {
		t.Errorf("an empty folder gave %v", err)
	}
	if err := run([]string{"-labels", file, "-clones", filepath.Join(dir, "clones"), folder}, &out); err != nil {
		t.Fatal(err)
	}
	if want := "| Renames and moves found | 0 of 0 | 1 of 1 (100.0%) | 0 of 0 | 1 of 1 (100.0%) |"; !strings.Contains(out.String(), want) {
		t.Errorf("no line %q in\n%s", want, &out)
	}
}

func TestPublishedLabelsCoverEachFormat(t *testing.T) {
	changes, err := readChanges("")
	if err != nil {
		t.Fatal(err)
	}
	renames := map[string]int{}
	folders := map[string]bool{}
	for _, c := range changes {
		renames[c.format()] += len(c.Renames)
		if folders[c.name()] {
			t.Errorf("two changes share the folder %s", c.name())
		}
		folders[c.name()] = true
	}
	for _, format := range formats {
		if renames[format] < 40 {
			t.Errorf("%s has only %d renames", format, renames[format])
		}
	}
}
