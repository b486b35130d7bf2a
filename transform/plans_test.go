package transform_test

import (
	"path/filepath"
	"testing"

	"github.com/migrate/migrate/transform"
)

func TestWorkedExamplesHold(t *testing.T) {
	paths, err := filepath.Glob("../plans/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d plans: %v", len(paths), err)
	}
	for _, path := range paths {
		p, err := transform.LoadPlan(path)
		if err != nil {
			t.Fatal(err)
		}
		if !p.Ready() || p.Examples == 0 {
			t.Errorf("%s, with %d examples: %v", path, p.Examples, p.Findings)
		}
	}
}
