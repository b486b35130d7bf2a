package schema

import (
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/connectjson"
)

// ParseConnect reads the "schema" member of a record in Connect's JSON. Errors call it by the name.
func ParseConnect(name string, text []byte) (*Schema, error) {
	return parse(connectjson.Format, codec.Source{Name: name, Text: string(text)})
}

// IsConnect reports whether the schema is one that records carry with them, in Connect's JSON.
func (s *Schema) IsConnect() bool { return s.Format == connectjson.Format }

func isConnectFile(file string) bool {
	return strings.HasSuffix(strings.ToLower(file), connectjson.Format.Info().Extension)
}
