package program

import (
	"github.com/migrate/migrate/transform/format/codec"
)

// RunFlat appends the target record, given a tree that the program's Scan has made. If it declines the record,
// Run decides on it, with a tree from Root.Read and with the budget as it was before.
//
// The methods below return nil to decline, so dst must not be nil.
func (m *Machine) RunFlat(dst []byte, f *Flat, tree *codec.Tree, root codec.Ref) ([]byte, bool) {
	m.begin(f.program, tree, root)
	m.written = 0
	dst = m.putSlot(dst, &f.root, 0)
	return dst, dst != nil && m.isSmall(dst)
}

// isSmall reports whether the record is still far from every limit that Run has.
func (m *Machine) isSmall(dst []byte) bool {
	return m.written+len(m.tree.Nodes) <= codec.MaxFlatValues && len(dst)+len(m.tree.Buf) <= maxNewBytes/2
}

// putSlot is fill. The fields of the record at hand start at kids, which is 0 if it has no source.
func (m *Machine) putSlot(dst []byte, s *flatSlot, kids codec.Ref) []byte {
	for i := range s.arms {
		a := &s.arms[i]
		var src codec.Ref
		switch {
		case a.route == nil:
			return m.putRecord(dst, a.op, 0)
		case a.field >= 0 && kids != 0:
			if !m.tree.Nodes[kids+a.field].Empty() {
				src = kids + a.field
			}
		case a.isFrame:
			if frame := m.frames[len(m.frames)-1]; !m.tree.Nodes[frame].Empty() {
				src = frame
			}
		default:
			src, _ = m.follow(a.route)
		}
		if src == 0 {
			if a.creates {
				return m.putFilled(dst, s)
			}
			continue
		}
		op := a.op
		if op.kind == opUnion {
			union := &m.tree.Nodes[src]
			op, src = op.branches[union.Count], union.Kid
			if op == nil {
				return m.putFilled(dst, s)
			}
		}
		switch op.kind {
		case opScalar:
			return m.putScalar(dst, op, src)
		case opRecord:
			return m.putRecord(dst, op, src)
		case opCollection:
			return m.putCollection(dst, op, src)
		default:
			return m.putNode(dst, op.place, src)
		}
	}
	if s.rest == nil {
		return m.putFilled(dst, s)
	}
	return codec.AppendRun(dst, s.rest, 0, len(s.rest))
}

// putFilled has the target's nodes made for one position, and writes those.
func (m *Machine) putFilled(dst []byte, s *flatSlot) []byte {
	ref := m.tree.Add(1)
	if m.fill(s.slot, ref) != nil {
		return nil
	}
	return m.putNode(dst, s.place, ref)
}

func (m *Machine) putNode(dst []byte, place *codec.Place, ref codec.Ref) []byte {
	dst, ok := place.Write(dst, m.tree, ref)
	if !ok {
		return nil
	}
	return dst
}

func (m *Machine) putScalar(dst []byte, op *flatOp, src codec.Ref) []byte {
	dst = op.place.Open(dst)
	span := m.tree.Span(src)
	if op.fused != nil {
		if out, ok := op.fused(dst, span, &m.scalar); ok {
			return op.place.Close(out, len(dst))
		}
	}
	out, err := m.appendScalar(dst, op.rule, span)
	if err != nil {
		return nil
	}
	return op.place.Close(out, len(dst))
}

func (m *Machine) putRecord(dst []byte, op *flatOp, src codec.Ref) []byte {
	dst = op.place.Open(dst)
	start := len(dst)
	kids := m.tree.Nodes[src].Kid
	m.written += len(op.rule.fields)
	m.frames = append(m.frames, src)
	var oneofs uint64
	for i := range op.members {
		s := &op.members[i]
		before := len(dst)
		switch {
		case s.run != nil:
			dst = s.run(dst, m.tree, kids)
			continue
		case s.cast != nil && kids != 0 && !m.tree.Nodes[kids+s.slot.field].Empty():
			dst = m.putScalar(dst, s.cast, kids+s.slot.field)
		default:
			dst = m.putSlot(dst, s, kids)
		}
		if dst == nil {
			return nil
		}
		if s.place.Oneof != 0 && len(dst) > before {
			if oneofs&s.place.Oneof != 0 {
				return nil
			}
			oneofs |= s.place.Oneof
		}
	}
	m.frames = m.frames[:len(m.frames)-1]
	if !m.isSmall(dst) {
		return nil
	}
	return op.place.Close(dst, start)
}

func (m *Machine) putCollection(dst []byte, op *flatOp, src codec.Ref) []byte {
	place, source := op.place, m.tree.Nodes[src]
	dst = place.Open(dst)
	start := len(dst)
	if place.Count != nil {
		dst = place.Count(dst, source.Count)
	}
	m.written += int(source.Count) * len(op.members)
	outer, top := m.item, len(m.frames)
	m.frames = append(m.frames, 0)
	ref := source.Kid
	for range source.Count {
		if place.Entry != nil {
			dst = place.Entry.Open(dst)
		}
		entry := len(dst)
		m.item = ref
		if len(op.members) == 2 {
			m.item = m.tree.Nodes[ref].Next
		}
		for i := range op.members {
			m.frames[top] = ref
			if dst = m.putSlot(dst, &op.members[i], 0); dst == nil || !m.isSmall(dst) {
				return nil
			}
			ref = m.tree.Nodes[ref].Next
		}
		if place.Entry != nil {
			dst = place.Entry.Close(dst, entry)
		}
	}
	m.frames, m.item = m.frames[:top], outer
	return place.Close(dst, start)
}
