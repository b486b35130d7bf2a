package connect

import (
	"log/slog"
	"strings"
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
	kafka, schemas, err := c.read(slog.New(slog.DiscardHandler))
	if err != nil {
		return Endpoints{}, err
	}
	return Endpoints{kafka.brokers, strings.Join(schemas.URLs, ","), kafka.protocol, kafka.compression}, nil
}
