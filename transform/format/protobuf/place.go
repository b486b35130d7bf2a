package protobuf

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// placeDepth is the depth that the writer takes a place to have, which is more than any has.
const placeDepth = model.MaxDepth / 2

// RootPlace implements codec.Flattener.
func (format) RootPlace(to codec.Root) *codec.Place {
	rt, ok := to.(*root)
	if !ok {
		return nil
	}
	m := layoutOf(rt.typ).message
	return &codec.Place{
		Members: m.places,
		Write: func(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, bool) {
			if tree.Nodes[ref].State == codec.Encoded {
				return append(dst, tree.Span(ref)...), true
			}
			out, err := rt.Write(dst, tree, ref)
			return out, err == nil
		},
	}
}

// places returns those of the message's fields, or nil if it has more oneofs than a Place can tell apart.
func (m *message) places() []*codec.Place {
	if len(m.oneofs) > 64 {
		return nil
	}
	places := make([]*codec.Place, len(m.sorted))
	for i, f := range m.sorted {
		places[i] = f.place()
		places[i].Field = int(f.index)
		if f.oneof != 0 {
			places[i].Oneof = 1 << (int(f.oneof) - len(m.fields))
		}
	}
	return places
}

// place returns the place of the whole field.
func (f *field) place() *codec.Place {
	p := &codec.Place{}
	switch {
	case f.entry != nil:
		p.Entry = &codec.Place{Prefix: append(slices.Clip(f.tag), 0), Finish: setLength}
		p.Members = func() []*codec.Place {
			return []*codec.Place{f.entry.fields[0].valuePlace(), f.entry.fields[1].valuePlace()}
		}
	case f.packed:
		p.Prefix = append(slices.Clip(f.tag), 0)
		p.Finish = withoutZero(p, func(run []byte) bool { return len(run) == 0 }, setLength)
		p.Members = func() []*codec.Place { return []*codec.Place{f.packedPlace()} }
	case f.repeated:
		p.Members = func() []*codec.Place { return []*codec.Place{f.valuePlace()} }
	default:
		p = f.valuePlace()
		if f.presence == model.Implicit {
			p.Finish = withoutZero(p, f.value.isZero, p.Finish)
		}
	}
	p.Write = func(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, bool) {
		switch n := &tree.Nodes[ref]; {
		case n.Empty():
			return dst, f.presence != model.Required
		case f.repeated && n.State == codec.Encoded:
			return f.appendRun(dst, tree.Span(ref)), true
		case f.repeated && n.Count == 0:
			return dst, true
		case n.State == codec.Encoded:
			return f.appendSingle(dst, tree.Span(ref)), true
		}
		w := startWriter(dst, tree)
		return w.end(w.member(f, ref, placeDepth))
	}
	return p
}

// valuePlace returns the place of one value with its tag, which is written even if it is zero.
func (f *field) valuePlace() *codec.Place {
	p := &codec.Place{Prefix: f.tag}
	switch f.wire {
	case protowire.BytesType:
		p.Prefix, p.Finish = append(slices.Clip(f.tag), 0), setLength
	case protowire.StartGroupType:
		p.Finish = func(dst []byte, _ int) []byte { return protowire.AppendTag(dst, f.number, protowire.EndGroupType) }
	default:
	}
	p.Members = func() []*codec.Place {
		if f.value.message == nil {
			return nil
		}
		return f.value.message.places()
	}
	p.Write = func(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, bool) {
		switch n := &tree.Nodes[ref]; {
		case n.Empty():
			return dst, false
		case n.State == codec.Encoded:
			return f.appendValue(dst, tree.Span(ref)), true
		}
		w := startWriter(dst, tree)
		return w.end(w.field(f, ref, placeDepth))
	}
	return p
}

func (f *field) packedPlace() *codec.Place {
	return &codec.Place{
		Members: func() []*codec.Place { return nil },
		Write: func(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, bool) {
			return f.value.appendSpan(dst, tree.Span(ref)), !tree.Nodes[ref].Empty()
		},
	}
}

// setLength fills in the byte before dst[start:], and makes room if the length needs more.
func setLength(dst []byte, start int) []byte {
	size := len(dst) - start
	if size < 0x80 {
		dst[start-1] = byte(size)
		return dst
	}
	var room [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start-1, start, protowire.AppendVarint(room[:0], uint64(size))...)
}

// withoutZero returns the Finish that takes a zero back with its prefix, and gives any other value to finish.
func withoutZero(p *codec.Place, isZero func([]byte) bool, finish func([]byte, int) []byte) func([]byte, int) []byte {
	prefix := len(p.Prefix)
	return func(dst []byte, start int) []byte {
		switch {
		case isZero(dst[start:]):
			return dst[:start-prefix]
		case finish == nil:
			return dst
		}
		return finish(dst, start)
	}
}

// copiedField is a field of the target, and the index of the source's that it is copied from.
type copiedField struct {
	*field
	from     codec.Ref
	shortTag int  // the tag, or -1 if it has several bytes
	sized    bool // a length precedes the span
}

// Copier implements codec.Flattener, for single scalars outside oneofs.
func (format) Copier(_, to *model.Type, fields []codec.FieldPair) (codec.Copy, int) {
	var copied []copiedField
	for _, pair := range fields {
		f := layoutOf(to).message.fields[pair.To]
		if !f.isSingle() || f.value.message != nil || f.wire == protowire.StartGroupType {
			break
		}
		c := copiedField{field: f, from: codec.Ref(pair.From), shortTag: -1, sized: f.wire == protowire.BytesType}
		if len(f.tag) == 1 {
			c.shortTag = int(f.tag[0])
		}
		copied = append(copied, c)
	}
	return func(dst []byte, tree *codec.Tree, kids codec.Ref) []byte {
		return copyFields(dst, tree.Buf, tree.Nodes[kids:], copied)
	}, len(copied)
}

// copyFields holds back buf[start:end] for as long as the input goes on with the very bytes to write.
func copyFields(dst, buf []byte, nodes []codec.Node, fields []copiedField) []byte {
	var start, end int
	for i := range fields {
		f := &fields[i]
		n := &nodes[f.from]
		if n.Empty() {
			continue
		}
		// A short value that is not zero may have this very tag before it.
		size, at := int(n.End-n.Start), int(n.Start)-1
		usual := size > 0 && at >= 0
		if f.sized {
			usual = usual && size < 0x80 && at > 0 && buf[at] == byte(size)
			at--
		} else {
			usual = usual && buf[n.Start]&0x7f != 0
		}
		if usual && at == end && int(buf[at]) == f.shortTag {
			end = int(n.End)
			continue
		}
		if start < end {
			dst = codec.AppendRun(dst, buf, start, end)
		}
		switch {
		case !usual || f.shortTag < 0:
			dst = f.appendSingle(dst, buf[n.Start:n.End])
			start = end
		case int(buf[at]) == f.shortTag:
			start, end = at, int(n.End)
		default:
			dst = append(dst, byte(f.shortTag))
			start, end = at+1, int(n.End)
		}
	}
	return codec.AppendRun(dst, buf, start, end)
}
