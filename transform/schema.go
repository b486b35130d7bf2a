package transform

import (
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// SchemaText is a schema as a registry holds it.
type SchemaText struct {
	// Type is "AVRO", "PROTOBUF" or "JSON". Empty means "AVRO", as it does in the registry.
	Type string
	// Name is what a referring schema calls this one; for the outermost, what errors call it.
	Name       string
	Text       string
	References []SchemaText
}

// Schema is a parsed schema of any format. It is safe for concurrent use.
type Schema struct{ parsed *schema.Schema }

// ParseSchema parses a schema with its references.
func ParseSchema(text SchemaText) (*Schema, error) {
	return wrapSchema(schema.Parse(text.Type, text.source()))
}

// ReadSchema reads a schema file, with the files that it refers to. "orders.proto#Order" chooses a message.
func ReadSchema(path string) (*Schema, error) { return wrapSchema(schema.ReadFile(path)) }

func wrapSchema(parsed *schema.Schema, err error) (*Schema, error) {
	if err != nil {
		return nil, err
	}
	return &Schema{parsed}, nil
}

func (t SchemaText) source() codec.Source {
	src := codec.Source{Name: t.Name, Text: t.Text}
	for _, ref := range t.References {
		src.Refs = append(src.Refs, ref.source())
	}
	return src
}

// Text returns the schema as it was given.
func (s *Schema) Text() SchemaText {
	return schemaText(s.parsed.Format.Info().RegistryType, s.parsed.Source)
}

func schemaText(registryType string, src codec.Source) SchemaText {
	text := SchemaText{Type: registryType, Name: src.Name, Text: src.Text}
	for _, ref := range src.Refs {
		text.References = append(text.References, schemaText(registryType, ref))
	}
	return text
}

// Format names the schema's format for people: "Avro", "Protobuf" or "JSON Schema".
func (s *Schema) Format() string { return s.parsed.Format.Info().Name }

// Fingerprint is the same for two schemas that differ only in layout and comments.
func (s *Schema) Fingerprint() string { return s.parsed.Fingerprint() }

// RecordName is the full name of the schema's record type. It is empty if that has none.
func (s *Schema) RecordName() string {
	root, err := s.parsed.Codec()
	if err != nil {
		return ""
	}
	return root.Type().Name
}

// Encode returns a record, written as a plan's examples are, framed with a schema id.
// It is for sample data, and is not fast.
func (s *Schema) Encode(id uint32, json string) ([]byte, error) {
	root, err := s.parsed.Codec()
	if err != nil {
		return nil, err
	}
	literal, err := planfile.ParseLiteral(json)
	if err != nil {
		return nil, err
	}
	v, err := datum.FromLiteral(literal, root.Type())
	if err != nil {
		return nil, fmt.Errorf("the record does not fit %s: %w", s.parsed.Source.Name, err)
	}
	payload, err := datum.Encode(s.parsed.Format, root, v)
	if err != nil {
		return nil, fmt.Errorf("the record does not fit %s: %w", s.parsed.Source.Name, err)
	}
	return slices.Concat(framing.Append(nil, id), root.Selector(), payload), nil
}
