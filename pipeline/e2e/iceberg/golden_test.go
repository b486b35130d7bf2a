package iceberg

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/load"
	"github.com/migrate/migrate/transform/sql/iceberg"
)

var update = flag.Bool("update", false, "write the golden SQL into the cases")

const table = "lake.shop.events"

// forms are the names of the golden files, with whether each is the rewrite.
var forms = []struct {
	file    string
	rewrite bool
}{{"alter.sql", false}, {"rewrite.sql", true}}

// migration is one case in testdata, with these files:
//
//	plan.yaml    with its schemas; or else example, which names one of the worked plans
//	from         the source version that the table has, if not the last
//	columns      the table's, as CREATE TABLE takes them
//	mistyped     the same with one of another type, if the case tries that
//	records      source records, one on each line
//	misfits      source records that the job fails on
type migration struct {
	*txtar.Archive
	path   string
	folder string // the plan's
	plan   *plan.Plan
}

func eachMigration(t *testing.T, test func(*testing.T, migration)) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("testdata has no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			m := migration{Archive: must(txtar.ParseFile(path))(t), path: path, folder: "../../../plans"}
			name := m.file("example")
			if name == "" {
				m.folder, name = t.TempDir(), "plan.yaml"
				if err := txtar.Write(m.Archive, m.folder); err != nil {
					t.Fatal(err)
				}
			}
			m.plan = must(load.File(filepath.Join(m.folder, name)))(t)
			test(t, m)
		})
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (m migration) file(name string) string {
	for _, f := range m.Files {
		if f.Name == name {
			return strings.TrimSpace(string(f.Data))
		}
	}
	return ""
}

func (m migration) script(t *testing.T, rewrite bool) string {
	t.Helper()
	source, err := iceberg.SourceNamed(m.plan, m.file("from"))
	if err != nil {
		t.Fatal(err)
	}
	sql, findings := iceberg.Export(m.plan, iceberg.Options{Table: must(iceberg.ParseTable(table))(t), Source: source, Rewrite: rewrite})
	if err != nil || findings != nil {
		t.Fatal(err, findings)
	}
	return sql
}

func TestGoldenSQL(t *testing.T) {
	eachMigration(t, func(t *testing.T, m migration) {
		for _, form := range forms {
			sql := m.script(t, form.rewrite)
			if *update {
				m.Files = slices.DeleteFunc(m.Files, func(f txtar.File) bool { return f.Name == form.file })
				m.Files = append(m.Files, txtar.File{Name: form.file, Data: []byte(sql)})
				if err := os.WriteFile(m.path, txtar.Format(m.Archive), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if strings.TrimSpace(sql) != m.file(form.file) {
				t.Errorf("%s has changed; run it on Spark, then this test with -update:\n%s", form.file, sql)
			}
		}
	})
}
