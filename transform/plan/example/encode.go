package example

import (
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// Encode returns a record, written as a plan's examples are, framed with a schema id.
// It is for sample data, and is not fast.
func Encode(s *schema.Schema, id uint32, json string) ([]byte, error) {
	root, err := s.Codec()
	if err != nil {
		return nil, err
	}
	literal, err := planfile.ParseLiteral(json)
	if err != nil {
		return nil, err
	}
	v, err := datum.FromLiteral(literal, root.Type())
	if err != nil {
		return nil, fmt.Errorf("the record does not fit %s: %w", s.Source.Name, err)
	}
	payload, err := datum.Encode(s.Format, root, v)
	if err != nil {
		return nil, fmt.Errorf("the record does not fit %s: %w", s.Source.Name, err)
	}
	return slices.Concat(framing.Append(nil, id), root.Selector(), payload), nil
}
