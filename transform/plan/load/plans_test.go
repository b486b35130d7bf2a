package load_test

import (
	"path/filepath"
	"testing"

	"github.com/migrate/migrate/transform/plan/load"
)

func TestWorkedExamplesHold(t *testing.T) {
	paths, err := filepath.Glob("../../../plans/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d plans: %v", len(paths), err)
	}
	for _, path := range paths {
		p, err := load.File(path)
		if err != nil {
			t.Fatal(err)
		}
		if !p.Ready() || len(p.File.Examples) == 0 {
			t.Errorf("%s, with %d examples: %v", path, len(p.File.Examples), p.Findings)
		}
	}
}
