package localkafka

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"github.com/migrate/migrate/pipeline/e2e/internal/toolcache"
)

//go:embed pom.xml
var pom []byte

// classPath fetches Kafka's jars on first use.
func classPath(ctx context.Context) (string, error) {
	dir, err := toolcache.Ensure("kafka", pom, func(dir string) error {
		file := filepath.Join(dir, "pom.xml")
		if err := os.WriteFile(file, pom, 0o644); err != nil {
			return err
		}
		return toolcache.Run(ctx, "mvn", "--batch-mode", "--quiet", "--file", file, "dependency:copy-dependencies", "-DoutputDirectory="+filepath.Join(dir, "jars"))
	})
	return filepath.Join(dir, "jars", "*"), err
}
