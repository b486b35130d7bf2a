package avro_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/migrate/migrate/transform/internal/avro"
	"github.com/migrate/migrate/transform/internal/codec"
)

func TestEverySchemaOfTheCorpusParses(t *testing.T) {
	dir := os.Getenv("MIGRATE_CORPUS")
	if dir == "" {
		t.Skip("MIGRATE_CORPUS is not set")
	}
	found := 0
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".avsc" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		found++
		if _, err := avro.Format.Parse(codec.Source{Text: string(text)}); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d schemas: %v", found, err)
	}
}
