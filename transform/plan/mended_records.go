package plan

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/plan/mapping"
)

// findMendedRecords adds the keys and values that the first released version may have read or written differently as a whole.
func (p *Plan) findMendedRecords(fields map[string]bool) {
	mark := func(field string, mended bool) {
		if mended {
			fields[field] = true
		}
	}
	valueMisread := misread(p.Values)
	keyMisread := p.Key != nil && misread([]*Section{p.Key})
	for _, s := range p.Values {
		mark("$", (valueMisread || isBareBytes(s.To)) && !s.copiesBareBytes())
		mark("$", keyMisread && s.Steps.Reads().Key)
	}
	if p.Key != nil {
		// A null key stayed null, and a key that became null was framed.
		mark("$key", p.Key.Steps.FillsNullKey() || p.Key.To.Model().HoldsNull())
		mark("$key", (keyMisread || isBareBytes(p.Key.To)) && !p.Key.copiesBareBytes())
		mark("$key", valueMisread && p.Key.Steps.Reads().Value)
	}
	for field, c := range map[string]*mapping.Condition{"where": p.Where, "$": p.TombstoneIf} {
		mark(field, c != nil && (valueMisread || c.Reads.Key && (keyMisread || p.Key == nil)))
	}
}

// misread reports whether the sections' sources may have been read differently, as a length was taken off bare bytes.
// Which of several versions read a record with no framing depends on the record: see transcode.Runner.VersionMended.
func misread(sections []*Section) bool {
	return slices.ContainsFunc(sections, func(s *Section) bool { return slices.ContainsFunc(s.From, isBareBytes) })
}

// copiesBareBytes reports whether payloads pass untouched, so that taking a length off and putting it on cancelled out.
func (s *Section) copiesBareBytes() bool {
	differs := func(t *Type) bool { return !isBareBytes(t) || t.Model().String() != s.To.Model().String() }
	return len(s.File.Steps) == 0 && isBareBytes(s.To) && !slices.ContainsFunc(s.From, differs)
}

func isBareBytes(t *Type) bool {
	root, err := t.Schema.Document.Root(t.Schema.Root)
	serializer, ok := root.(codec.Serializer)
	return err == nil && ok && serializer.Serialized() != root
}

// readsKey reports whether an expression names $key. With no key section, that gave a framed key with its frame.
func readsKey(e *expression.Expression) bool {
	return slices.ContainsFunc(e.Reads(), func(r expression.Read) bool { return r.Root == expression.Key })
}
