package program

import (
	"github.com/migrate/migrate/transform/internal/codec"
	"github.com/migrate/migrate/transform/internal/fieldpath"
	"github.com/migrate/migrate/transform/internal/mapping"
	"github.com/migrate/migrate/transform/internal/value"
)

// carryUndeclared decides on a source record's undeclared members, which start at first.
func (m *Machine) carryUndeclared(r *rule, first, dst codec.Ref) error {
	switch {
	case m.program.dropUnknown:
	case r.To.Struct.Open && m.program.sameFormat():
		m.tree.Nodes[dst].Count = first
	default:
		return m.undeclared(first)
	}
	return nil
}

func (m *Machine) undeclared(name codec.Ref) error {
	return &codec.DataError{
		Value:  value.Show(m.program.from.MemberName(m.tree, name)),
		Reason: "is a field that the source schema does not declare, and the target has no place for it",
		Remedy: "declare it in the schemas, or set `unknown: drop`",
	}
}

// checkHusks fails if a record that nothing converts has undeclared members.
func (m *Machine) checkHusks(husks [][]mapping.Hop, from codec.Ref) error {
	if m.program.dropUnknown {
		return nil
	}
	for _, hops := range husks {
		if err := m.checkHusk(hops, from); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) checkHusk(hops []mapping.Hop, ref codec.Ref) error {
	nodes := m.tree.Nodes
	node := nodes[ref]
	switch {
	case node.Empty():
		return nil
	case len(hops) == 0 && node.Count != 0:
		return m.undeclared(node.Count)
	case len(hops) == 0:
		return nil
	case hops[0].Kind == fieldpath.Field:
		return m.checkHusk(hops[1:], node.Kid+codec.Ref(hops[0].Index))
	case hops[0].Kind == fieldpath.Branch:
		if int(node.Count) != hops[0].Index {
			return nil
		}
		return m.checkHusk(hops[1:], node.Kid)
	}
	kid := node.Kid
	for range node.Count {
		if hops[0].Kind == fieldpath.MapValue {
			kid = nodes[kid].Next
		}
		if err := m.checkHusk(hops[1:], kid); err != nil {
			return err
		}
		kid = nodes[kid].Next
	}
	return nil
}
