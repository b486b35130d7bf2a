package derive_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/example"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/derive"
)

var update = flag.Bool("update", false, "rewrite what the cases expect")

// TestCases runs testdata/cases/*.txtar. A case starts with its flags, one to a line. Its files called source*
// are the versions, `record` is one of the latest, and `want` is the target, the findings and what becomes of the record.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*.txtar")
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := &archive.Files[len(archive.Files)-1]
			got := runCase(t, archive)
			if *update {
				want.Data = []byte(got)
				if err := os.WriteFile(file, txtar.Format(archive), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if got != string(want.Data) {
				t.Errorf("got:\n%s\nwant:\n%s", got, want.Data)
			}
		})
	}
}

func runCase(t *testing.T, archive *txtar.Archive) string {
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	var sources []*schema.Schema
	var record *planfile.Literal
	for _, f := range archive.Files {
		if strings.HasPrefix(f.Name, "source") {
			sources = append(sources, read(t, filepath.Join(dir, f.Name)))
		}
		if f.Name == "record" {
			record, _ = planfile.ParseLiteral(string(f.Data))
		}
	}
	d, err := drafted(t, request(string(archive.Comment)), false, sources...)
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "") + "\n"
	}
	got := targetText(d)
	for _, f := range d.Plan.Findings {
		f.Pos = finding.Pos{}
		got += f.String() + "\n"
	}
	if record == nil {
		return got
	}
	out, err := example.Apply(d.Plan, planfile.Example{In: record, Out: record})
	if err != nil {
		return got + err.Error() + "\n"
	}
	return got + string(value.AppendJSON(nil, out.Value)) + "\n"
}

func request(flags string) (r derive.Request) {
	lists := map[string]*[]string{"--rename": &r.Renames, "--cast": &r.Casts, "--drop": &r.Drops, "--add": &r.Adds}
	for line := range strings.Lines(flags) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if list := lists[name]; list != nil {
			*list = append(*list, text)
		} else if name == "--to-format" {
			r.Format = text
		}
	}
	return r
}
