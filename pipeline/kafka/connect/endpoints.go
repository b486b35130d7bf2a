package connect

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/migrate/migrate/pipeline/registry"
)

// Endpoints are the settings that another program needs to reach the same cluster. None of them is a secret.
type Endpoints struct {
	Brokers     []string
	Registry    string // URLs with commas between, without user or password
	Protocol    string // security.protocol
	Compression string // compression.type
}

// Endpoints reads the settings, and contacts nothing.
func (c Config) Endpoints() (Endpoints, error) {
	c.Log = slog.New(slog.DiscardHandler)
	s, err := loadSettings(c)
	if err != nil {
		return Endpoints{}, err
	}
	return s.endpoints()
}

func (s *settings) endpoints() (Endpoints, error) {
	kafka, schemas, err := s.readAll()
	if err != nil {
		return Endpoints{}, err
	}
	return Endpoints{kafka.brokers, strings.Join(schemas.URLs, ","), kafka.protocol, cmp.Or(kafka.compression, "snappy")}, nil
}

// HasOtherRegistry reports whether the target's settings name a registry that has no address in common with this one.
func (e Endpoints) HasOtherRegistry(target Endpoints) bool {
	return target.Registry != "" && !registry.ShareAddress(list(e.Registry), list(target.Registry))
}
