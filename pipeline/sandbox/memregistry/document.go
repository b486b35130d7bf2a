package memregistry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
)

const (
	typeAvro     = "AVRO"
	typeJSON     = "JSON"
	typeProtobuf = "PROTOBUF"
)

// document is a valid schema with its references.
type document struct {
	schemaType string
	// text is what the registry answers with, which is seldom what it was sent.
	text       string
	references []reference
	// identity is the same for two texts that the registry takes for one.
	identity string
	parsed   *schema.Schema
}

// parse checks a schema that a request gives for a subject.
func (r *Registry) parse(s subject, given entity, normalize, withDeletedReferences bool) (*document, error) {
	d := &document{schemaType: cmp.Or(given.Type, typeAvro)}
	// Confluent's Python client sends an empty list where others send none, and the schema is the same.
	d.references = append(d.references, given.References...)
	if !slices.Contains([]string{typeAvro, typeJSON, typeProtobuf}, d.schemaType) {
		return nil, refuse(invalidSchema, "Invalid schema type %s", d.schemaType)
	}
	if strings.TrimSpace(given.Schema) == "" {
		return nil, refuse(invalidSchema, "Empty schema")
	}
	if normalize {
		slices.SortStableFunc(d.references, func(a, b reference) int { return cmp.Compare(a.Name, b.Name) })
	}
	source := codec.Source{Name: s.name, Text: given.Schema}
	for i, ref := range d.references {
		home := parseSubject(ref.Subject, s.context)
		target := r.version(home, ref.Version, withDeletedReferences)
		if target == nil {
			return nil, refuse(invalidSchema, "Invalid schema: the reference %q names version %d of subject '%s', which does not exist",
				ref.Name, ref.Version, home)
		}
		d.references[i].Version = target.number
		source.Refs = append(source.Refs, codec.Source{Name: ref.Name, Text: target.text, Refs: target.parsed.Source.Refs})
	}
	var err error
	d.parsed, err = schema.Parse(d.schemaType, source)
	if err == nil {
		err = d.rewrite(normalize)
	}
	if err != nil {
		return nil, refuse(invalidSchema, "Invalid schema of type %s, details: %v", d.schemaType, err)
	}
	return d, nil
}

// rewrite sets the text and the identity. As in Confluent's registry, the layout never counts,
// and the order of an object's members counts only in a JSON Schema that is not normalized.
func (d *document) rewrite(normalize bool) error {
	if d.schemaType == typeProtobuf {
		return d.rewriteProtobuf()
	}
	compact, err := hujson.Minimize([]byte(d.parsed.Source.Text))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(compact))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	d.text = string(compact)
	switch {
	case d.schemaType == typeAvro:
		d.identity, err = sortedJSON(plainAvro(value, ""))
	case normalize:
		d.text, err = sortedJSON(value)
		d.identity = typeJSON + d.text
	default:
		d.identity = typeJSON + d.text
	}
	return err
}

func sortedJSON(value any) (string, error) {
	var sorted strings.Builder
	encoder := json.NewEncoder(&sorted)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(sorted.String()), err
}
