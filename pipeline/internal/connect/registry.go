package connect

import (
	"cmp"

	"github.com/migrate/migrate/pipeline/internal/registry"
)

const defaultRegistry = "http://localhost:8081"

func readRegistry(s *settings) (registry.Options, error) {
	return registry.Options{URLs: list(cmp.Or(s.get("schema.registry.url"), defaultRegistry))}, nil
}
