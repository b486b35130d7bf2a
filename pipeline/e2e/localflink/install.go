//go:build unix

package localflink

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

var (
	//go:embed pom.xml
	pom []byte
	//go:embed RunScript.java
	peer []byte
)

// classPath fetches Flink's jars and compiles the peer, on first use. Running it from
// source would put the compiler's time and memory into Flink's figures.
func classPath(ctx context.Context) (string, error) {
	jars, err := toolcache.Jars(ctx, "flink", pom)
	if err != nil {
		return "", err
	}
	classes, err := toolcache.Ensure("flink-peer", peer, func(dir string) error {
		file := filepath.Join(dir, "RunScript.java")
		if err := os.WriteFile(file, peer, 0o644); err != nil {
			return err
		}
		return toolcache.Run(ctx, "javac", "-proc:none", "-cp", jars, file)
	})
	return classes + string(os.PathListSeparator) + jars, err
}
