package planner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
)

func TestRealSchemaChangesPassTheChecker(t *testing.T) {
	corpus := os.Getenv("MIGRATE_CORPUS")
	if corpus == "" {
		t.Skip("MIGRATE_CORPUS is not set")
	}
	olds, _ := filepath.Glob(filepath.Join(corpus, "*", "pairs", "*", "old.*"))
	if len(olds) == 0 {
		t.Fatalf("%s holds no pairs", corpus)
	}
	for _, old := range olds {
		dir := filepath.Dir(old)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			before, after := readRoots(t, old), readRoots(t, filepath.Join(dir, "new"+filepath.Ext(old)))
			for name, same := range readRoots(t, old) {
				a, b := before[name], after[name]
				if steps := Propose(pair(a, same)).Steps; len(steps) > 0 {
					t.Errorf("%s needs steps to become itself: %s", name, briefs(steps))
				}
				if b == nil {
					continue
				}
				for _, in := range []Input{pair(a, b), pair(b, a), {From: from(a, b), To: b}} {
					steps := Propose(in).Steps
					if found := faults(in, steps); len(found) > 0 {
						t.Errorf("%s: the checker finds %v in %s", name, found, briefs(steps))
					}
				}
				t.Log(name, briefs(Propose(pair(a, b)).Steps))
			}
		})
	}
}

// readRoots returns the types that a schema file declares, by name.
func readRoots(t *testing.T, file string) map[string]*model.Type {
	t.Helper()
	s, err := schema.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	types := map[string]*model.Type{}
	for _, name := range s.Document.Roots() {
		root, err := s.Document.Root(name)
		if err != nil {
			t.Fatal(err)
		}
		types[name] = root.Type()
	}
	return types
}
