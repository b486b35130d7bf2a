package localkafka

import (
	"context"
	_ "embed"

	"github.com/migrate/migrate/pipeline/e2e/internal/toolcache"
)

//go:embed pom.xml
var pom []byte

// classPath fetches Kafka's jars on first use.
func classPath(ctx context.Context) (string, error) {
	return toolcache.Jars(ctx, "kafka", pom)
}
