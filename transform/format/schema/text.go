package schema

import "github.com/migrate/migrate/transform/format/codec"

// Text is a schema as a registry holds it.
type Text struct {
	// Type is "AVRO", "PROTOBUF" or "JSON". Empty means "AVRO", as it does in the registry.
	Type string
	// Name is what a referring schema calls this one; for the outermost, what errors call it.
	Name       string
	Text       string
	References []Text
}

// ParseText parses a schema with its references.
func ParseText(text Text) (*Schema, error) { return Parse(text.Type, text.source()) }

func (t Text) source() codec.Source {
	src := codec.Source{Name: t.Name, Text: t.Text}
	for _, ref := range t.References {
		src.Refs = append(src.Refs, ref.source())
	}
	return src
}

// Text returns the schema as it was given.
func (s *Schema) Text() Text {
	return schemaText(s.Format.Info().RegistryType, s.Source)
}

func schemaText(registryType string, src codec.Source) Text {
	text := Text{Type: registryType, Name: src.Name, Text: src.Text}
	for _, ref := range src.Refs {
		text.References = append(text.References, schemaText(registryType, ref))
	}
	return text
}
