package program

import (
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/mapping"
)

// convertStray hands on a value that is not of its type, where that loses nothing.
func (m *Machine) convertStray(r *rule, src, dst codec.Ref) error {
	tree := m.tree
	switch {
	case m.filled(r.inbound...) > 0: // what moves into it would have no place
		return tree.StrayError(src)
	case tree.IsStrayNull(src) && r.To != nil && r.To.HoldsNull():
		tree.Nodes[dst] = codec.Node{State: codec.Null}
	case r.verbatim || m.program.sameFormat() && r.changesOnlyParts(tree.Span(src)):
		// The writer checks that the target allows it too.
		tree.Nodes[dst] = tree.Nodes[src]
		tree.Nodes[dst].Next = 0
	default:
		return tree.StrayError(src)
	}
	return nil
}

// changesOnlyParts reports whether a rule works on fields, elements or branches that a stray does not have.
func (r *rule) changesOnlyParts(stray []byte) bool {
	switch r.Kind {
	case mapping.Record:
		return stray[0] != '{'
	case mapping.Map: // which Connect writes as an array
		return stray[0] != '{' && stray[0] != '['
	case mapping.Array:
		return stray[0] != '['
	case mapping.Union:
		return r.From.Kind == model.Union && r.To.Kind == model.Union
	default:
		return false
	}
}
