package protobuf

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// maxSparseDepth keeps a scan well within the reader's limit, though it does not count every level.
const maxSparseDepth = 100

// outline says how a scan takes each field of a message.
type outline struct {
	*message
	ways  []way      // by field
	inner []*outline // of the fields that are opened
}

type way uint8

const (
	// wayWhole leaves the field to the reader.
	wayWhole way = iota
	// wayOpened is for messages, of which some parts are needed.
	wayOpened
	// wayClosed is for a message whose span is enough. Its node has no Kid.
	wayClosed
	// wayRun is for a list or a map whose items need no nodes. Its node is Encoded, and spans all of them with their tags.
	wayRun
)

func outlineOf(m *message, need *codec.Need) *outline {
	o := &outline{message: m, ways: make([]way, len(m.fields)), inner: make([]*outline, len(m.fields))}
	if need.Whole {
		return o
	}
	for i, f := range m.fields {
		part := need.Of(i)
		switch {
		case f.wire != protowire.BytesType || part != nil && part.Whole:
		case f.entry != nil:
			if !part.Opens() && f.entry.fields[0].wire == protowire.BytesType {
				o.ways[i] = wayRun // other keys have several encodings, so their bytes do not tell a repeat
			}
		case f.repeated && !part.Opens():
			o.ways[i] = wayRun
		case f.value.message != nil:
			if f.repeated {
				part = part.Of(0)
			}
			o.ways[i] = wayClosed
			if part.Opens() {
				o.ways[i], o.inner[i] = wayOpened, outlineOf(f.value.message, part)
			}
		}
	}
	return o
}

// sparseReader is a reader that follows an outline. Its methods report false to decline the record.
type sparseReader struct {
	reader
	seen int // at least the nodes that the reader would have made for what is skipped
}

// Scanner implements codec.Flattener.
func (format) Scanner(from codec.Root, need *codec.Need) codec.Scan {
	rt, ok := from.(*root)
	if !ok {
		return nil
	}
	o := outlineOf(layoutOf(rt.typ).message, need)
	return func(tree *codec.Tree) (codec.Ref, bool) {
		var r sparseReader
		r.tree = tree
		ref := r.addNode()
		ok := r.mark(o, ref, tree.Buf, 0) && tree.Undeclared == 0 && r.seen+len(tree.Nodes) <= codec.MaxFlatValues
		return ref, ok && (!r.unsettled || settle(tree, o.message, ref) == nil)
	}
}

// mark reads the message that is buf[start:] into the node at ref.
func (r *sparseReader) mark(o *outline, ref codec.Ref, buf []byte, start int) bool {
	t := r.tree
	if len(t.Nodes) > codec.MaxFlatValues {
		return false
	}
	r.depth++
	kids := r.addBlank(o.message)
	var item wireItem
	for pos := start; pos < len(buf); pos = item.next {
		if pos = quickFields(&o.quick, t.Nodes[kids:], buf, pos); pos == len(buf) {
			break
		}
		if !item.scanShort(buf, pos) && !item.scan(buf, pos) {
			return false
		}
		f := o.field(item.number)
		if f == nil {
			return false
		}
		if f.plain && f.wire == item.wire {
			if !f.value.admits(item.span(buf)) {
				return false
			}
			item.setSpan(&t.Nodes[kids+f.index])
		} else if !r.markField(o, f, site{kids: kids, record: ref}, buf, pos, &item) {
			return false
		}
	}
	r.depth--
	n := &t.Nodes[ref]
	n.Start, n.End, n.Kid, n.State = uint32(start), uint32(len(buf)), kids, codec.Encoded
	return true
}

// markField reads the item at pos, and moves its end past any more that it takes.
func (r *sparseReader) markField(o *outline, f *field, at site, buf []byte, pos int, item *wireItem) bool {
	how := o.ways[f.index]
	switch {
	case item.wire == protowire.EndGroupType || how != wayWhole && item.wire != f.wire:
		return false
	case how == wayRun:
		owner := &r.tree.Nodes[at.kids+f.index]
		if owner.State == codec.Encoded { // other fields lie between its items
			return false
		}
		if owner.Count == 0 {
			if end, ok := r.skipRun(f, buf, pos); ok {
				owner.Start, owner.End, owner.State = uint32(pos), uint32(end), codec.Encoded
				item.next = end
				return true
			}
		}
	case how == wayWhole && f.value.wellKnown != nil && f.isSingle() && f.wire == protowire.BytesType && item.wire == f.wire:
		if n := &r.tree.Nodes[at.kids+f.index]; n.State == codec.Absent && f.value.wellKnown.admits(item.span(buf)) {
			item.setSpan(n)
			return true
		}
	case how != wayWhole:
		ref := r.place(f, at)
		if r.tree.Nodes[ref].State != codec.Absent { // it comes in pieces
			return false
		}
		if how == wayOpened {
			return r.mark(o.inner[f.index], ref, buf[:item.end], item.start)
		}
		item.setSpan(&r.tree.Nodes[ref])
		return r.skipMessage(f.value.message, item.span(buf), r.depth)
	}
	return r.field(f, at, buf, item) == nil
}

// maxRunKeys is the most keys that are compared with each other, which for more is slower than to sort them.
const maxRunKeys = 16

// skipRun checks the items of a list or a map that follow each other from pos, and returns their end. It reports
// false unless they are just what the writer would make of them, and the reader then takes them one by one.
func (r *sparseReader) skipRun(f *field, buf []byte, pos int) (end int, ok bool) {
	var keys [maxRunKeys]struct{ start, end uint32 }
	var item wireItem
	start := pos
	for n := 0; pos < len(buf) && f.tagStarts(buf[pos:]); n++ {
		if !item.scanShortest(f, buf, pos) {
			return 0, false
		}
		pos = item.next
		r.seen += 2
		if f.entry == nil {
			if !r.skipValue(f.value, item.span(buf), r.depth) {
				return 0, false
			}
			continue
		}
		var key wireItem
		if n == maxRunKeys || !r.skipEntry(f, &key, buf[:item.end], item.start) {
			return 0, false
		}
		for _, earlier := range keys[:n] {
			if bytes.Equal(buf[earlier.start:earlier.end], key.span(buf)) {
				return 0, false
			}
		}
		keys[n].start, keys[n].end = uint32(key.start), uint32(key.end)
	}
	return pos, pos > start
}

// skipEntry checks that buf[pos:] is a key and then a value, and finds the key.
func (r *sparseReader) skipEntry(f *field, key *wireItem, buf []byte, pos int) bool {
	var value wireItem
	if !key.scanShortest(f.entry.fields[0], buf, pos) || !value.scanShortest(f.entry.fields[1], buf, key.next) || value.next != len(buf) {
		return false
	}
	if quickFields(&f.entry.quick, nil, buf, pos) == len(buf) {
		return true
	}
	return f.entry.fields[0].value.admits(key.span(buf)) && r.skipValue(f.value, value.span(buf), r.depth)
}

// skipMessage checks a message's body, and makes no node. It declines groups.
func (r *sparseReader) skipMessage(m *message, body []byte, depth int) bool {
	r.seen += len(m.blank)
	if depth > maxSparseDepth || m.hasRequired && !m.holdsRequired(body) {
		return false
	}
	var item wireItem
	for pos := 0; pos < len(body); pos = item.next {
		if pos = quickFields(&m.quick, nil, body, pos); pos == len(body) {
			break
		}
		if !item.scanShort(body, pos) && !item.scan(body, pos) {
			return false
		}
		var ok bool
		switch f, span := m.field(item.number), item.span(body); {
		case f == nil || f.wire == protowire.StartGroupType:
		case item.wire != f.wire:
			ok = item.wire == protowire.BytesType && f.packable() && r.skipPacked(f, span)
		case f.plain:
			ok = f.value.admits(span)
		case f.entry != nil:
			// A value that is left out is an empty message, which lacks what is required.
			r.seen += f.value.nodes()
			ok = (f.value.message == nil || !f.value.message.hasRequired) && r.skipMessage(f.entry, span, depth+1)
		default:
			ok = r.skipValue(f.value, span, depth)
		}
		if !ok {
			return false
		}
		r.seen += 2 // an element, or the pieces of a well-known type
	}
	return true
}

// nodes is how many the reader adds for an empty value.
func (l *layout) nodes() int {
	if l.message == nil {
		return 0
	}
	return len(l.message.blank)
}

// holdsRequired reports whether a body has each required field, in the order of their numbers.
func (m *message) holdsRequired(body []byte) bool {
	var item wireItem
	for _, f := range m.sorted {
		for f.presence == model.Required && item.number != f.number {
			if item.next >= len(body) || !item.scan(body, item.next) {
				return false
			}
		}
	}
	return true
}

func (r *sparseReader) skipValue(l *layout, span []byte, depth int) bool {
	switch {
	case l.message != nil:
		return r.skipMessage(l.message, span, depth+1)
	case l.wellKnown != nil:
		return l.wellKnown.admits(span)
	case l.enum.isClosed():
		_, declared := l.enum.symbol(l.integer(span))
		return declared
	}
	return l.admits(span)
}

func (r *sparseReader) skipPacked(f *field, run []byte) bool {
	r.seen += len(run)
	for item := (wireItem{wire: f.wire}); item.next < len(run); {
		if !item.scanValue(run, item.next) || !r.skipValue(f.value, item.span(run), 0) {
			return false
		}
	}
	return true
}

// admits reports whether a body has only the type's own fields, and those are sound.
func (w *wellKnown) admits(body []byte) bool {
	var item wireItem
	for pos := 0; pos < len(body); pos = item.next {
		if !item.scanShort(body, pos) && !item.scan(body, pos) {
			return false
		}
		if part := w.part(item.number, item.wire); part == nil || !part.admits(item.span(body)) {
			return false
		}
	}
	return true
}
