package avro_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/migrate/migrate/transform/format/avro"
)

func TestEverySchemaOfTheCorpusParsesAndCarriesItsValues(t *testing.T) {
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
		t.Run(filepath.Base(path), func(t *testing.T) {
			root, oracle := parse(t, string(text)), oracleFor(t, string(text))
			if !avro.Format.SameEncoding(root.Type(), typeOf(t, string(text))) {
				t.Error("its encoding differs from its own")
			}
			for seed := range 10 {
				v := oracle.Values().Example(seed)
				expectBytes(t, rewrite(t, root, root, oracle.EncodeInBlocks(v), true), oracle.Encode(v))
			}
		})
		return nil
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d schemas: %v", found, err)
	}
}
