package schema

import (
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/plain"
)

// Plain returns the schema of a name such as "plain:string". That name is also its Source.Name.
func Plain(name string) (*Schema, error) {
	return parse(plain.Format, codec.Source{Name: name, Text: name})
}

// IsPlain reports whether the schema is a plain type, which has no file and is in no registry.
func (s *Schema) IsPlain() bool { return s.Format == plain.Format }
