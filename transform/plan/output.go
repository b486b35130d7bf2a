package plan

import (
	"strings"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/mapping"
)

// Output is a target schema of a plan, with the way to it.
type Output struct {
	Key     bool   // it is the key's
	Subject string // empty if the schema is not registered
	Schema  *schema.Schema

	Sources  []*schema.Schema // the versions that the plan lists
	Unframed bool             // the source has no schema id

	Changes   []mapping.Change
	Unchanged int // fields that are carried as they are
}

// Registered reports whether the schema goes in the registry. A plain type does not, nor one that is written with no framing.
func (o Output) Registered() bool { return o.Subject != "" }

// Outputs returns one Output for each record type, and then the key's. It is empty if a schema file could not be read.
func (p *Plan) Outputs() []Output {
	var outputs []Output
	for _, s := range p.Sections() {
		if s.Steps == nil {
			return nil
		}
		o := Output{Key: s == p.Key, Subject: p.Subject(s), Schema: s.To.Schema, Unframed: s.File.Unframed()}
		for _, t := range s.From {
			o.Sources = append(o.Sources, t.Schema)
		}
		o.Changes, o.Unchanged = s.Steps.Changes()
		outputs = append(outputs, o)
	}
	return outputs
}

// SourceFile returns the file by which the plan lists a source schema of its values, or "" if it does not.
func (p *Plan) SourceFile(s *schema.Schema) string {
	fingerprint := s.Fingerprint()
	for _, section := range p.ValueReaders() {
		for _, t := range section.From {
			if t.Schema.Fingerprint() == fingerprint {
				return strings.TrimSuffix(t.Name, "#"+t.Schema.Root)
			}
		}
	}
	return ""
}
