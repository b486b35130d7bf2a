package avro

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/migrate/migrate/transform/internal/codec"
	"github.com/migrate/migrate/transform/internal/model"
)

// failed is the position that a reader's methods return once they have set its err.
// An error among the results would cost every value a second check.
const failed = -1

const (
	maxIntBytes = 5
	truncated   = "is cut short: the record ends inside it"
	// A record that does not parse was most often written with another schema.
	malformedRemedy = "check that the record was written with the schema that it names"
)

type reader struct {
	tree       *codec.Tree
	buf        []byte
	depth      int
	emptyItems int64
	err        error
}

func (rt *root) Read(tree *codec.Tree) (codec.Ref, error) {
	if len(tree.Buf) > math.MaxInt32 {
		return 0, &codec.DataError{Reason: "is larger than the limit of 2 GiB"}
	}
	r := reader{tree: tree, buf: tree.Buf}
	ref := r.reserve(1)
	end := r.values(rt.wires, ref, 0)
	if end != failed && end < len(r.buf) {
		end = r.malformed(strconv.Itoa(len(r.buf)-end), "bytes are left over after the end of the record")
	}
	if end == failed {
		return 0, r.err
	}
	return ref, nil
}

// values reads one value for each wire into the nodes from ref on, and returns the position after
// them. It is the hot loop, so the commonest cases, which fit one byte, are settled in line.
func (r *reader) values(wires []wire, ref codec.Ref, pos int) int {
	buf := r.buf
	for i := range wires {
		w := &wires[i]
		at := ref + codec.Ref(i)
		var tag int32
		if w.tags != 0 {
			if tag = smallAt(buf, pos); tag < w.tags {
				pos++
			} else if tag, pos = r.index(pos, int(w.tags), "is not a branch of the union"); pos == failed {
				return r.within(w)
			}
			if tag == w.nullTag {
				r.tree.Nodes[at] = codec.Node{State: codec.Null}
				continue
			}
		}

		start := pos
		var kid, count int32
		state := codec.Encoded
		switch w.layout {
		case layoutNull:
			state = codec.Null
		case layoutBytes:
			if n := int(smallAt(buf, pos)); n < len(buf)-pos && n != notSmall {
				pos += 1 + n
			} else {
				pos = r.skipBytes(pos)
			}
		case layoutInt:
			if uint(pos) < uint(len(buf)) && buf[pos] < 0x80 {
				pos++
			} else {
				pos = r.skipInt(pos)
			}
		case layoutLong:
			pos = r.skipLong(pos)
		case layoutEnum:
			if int(smallAt(buf, pos)) < w.size {
				pos++
			} else {
				_, pos = r.index(pos, w.size, "is not the index of a symbol of the enum")
			}
		case layoutBoolean:
			pos = r.skipBoolean(pos)
		case layoutFixed:
			if w.size <= len(buf)-pos {
				pos += w.size
			} else {
				pos = r.malformed("", truncated)
			}
		case layoutScaled:
			if pos = r.skipInt(pos); pos != failed {
				pos = r.skipBytes(pos)
			}
		case layoutRecord:
			kid, pos = r.record(w, pos)
		case layoutArray, layoutMap:
			kid, count, pos = r.blocks(w, pos)
		case layoutUnion:
			// The tag depends on where null stands, so no span holds a union apart from its position.
			state, count, kid = codec.Parts, w.branchOf(tag), r.reserve(1)
			pos = r.values(w.inner[count:count+1], kid, pos)
		}
		if pos == failed {
			return r.within(w)
		}
		n := &r.tree.Nodes[at]
		n.Start, n.End, n.Kid, n.Next, n.Count, n.State = uint32(start), uint32(pos), kid, 0, count, state
	}
	return pos
}

// reserve is Tree.Add without the clearing, which values makes needless by setting every node.
func (r *reader) reserve(n int) codec.Ref {
	first := len(r.tree.Nodes)
	if cap(r.tree.Nodes)-first < n {
		r.tree.Nodes = slices.Grow(r.tree.Nodes, n)
	}
	r.tree.Nodes = r.tree.Nodes[:first+n]
	return codec.Ref(first)
}

func (r *reader) record(w *wire, pos int) (first codec.Ref, end int) {
	// Records that take no bytes can nest into billions of values, so they are counted too.
	if r.depth++; r.depth > model.MaxDepth || r.tree.Full() {
		return 0, r.overLimit()
	}
	first = r.reserve(len(w.inner))
	end = r.values(w.inner, first, pos)
	r.depth--
	return first, end
}

// blocks reads an array or a map.
func (r *reader) blocks(w *wire, pos int) (first codec.Ref, count int32, end int) {
	if r.depth++; r.depth > model.MaxDepth {
		return 0, 0, r.overLimit()
	}
	var last codec.Ref
	for {
		items, blockEnd := int64(smallAt(r.buf, pos)), unsized
		if items != notSmall {
			pos++
		} else if items, blockEnd, pos = r.blockHeader(pos); pos == failed {
			return 0, 0, failed
		}
		if items == 0 {
			r.depth--
			return first, count, pos
		}
		for i := range items {
			ref, start := r.reserve(len(w.inner)), pos
			if pos = r.values(w.inner, ref, pos); pos == failed {
				return 0, 0, failed
			}
			// If one item takes no bytes then none does, so the block's claim is judged at once.
			if pos == start && i == 0 {
				r.emptyItems += min(items, codec.MaxEmptyItems+1)
			}
			if r.emptyItems > codec.MaxEmptyItems || r.tree.Full() {
				return 0, 0, r.overLimit()
			}
			if count++; last == 0 {
				first = ref
			} else {
				r.tree.Nodes[last].Next = ref
			}
			if last = ref; w.layout == layoutMap {
				last++
				r.tree.Nodes[ref].Next = last
			}
		}
		if blockEnd != unsized && pos != blockEnd {
			return 0, 0, r.malformed("", "has a block whose items do not take the size that it claims")
		}
	}
}

// unsized is the end of a block that does not give its size.
const unsized = -1

// blockHeader reads a block's count and, if that is negative, the size that follows it.
func (r *reader) blockHeader(pos int) (items int64, blockEnd, end int) {
	if items, pos = r.long(pos); pos == failed || items >= 0 {
		return items, unsized, pos
	}
	if items == math.MinInt64 {
		return 0, 0, r.malformed(strconv.FormatInt(items, 10), "is not a count of items")
	}
	size, pos := r.length(pos)
	return -items, pos + size, pos
}

// notSmall is above every valid result of smallAt, and no count of symbols or branches exceeds it.
const notSmall = math.MaxInt32

// smallAt returns the number at pos if it takes one byte and is not negative, else notSmall.
func smallAt(buf []byte, pos int) int32 {
	if uint(pos) < uint(len(buf)) && buf[pos]&0x81 == 0 {
		return int32(buf[pos] >> 1)
	}
	return notSmall
}

func (r *reader) within(w *wire) int {
	r.err = within(w, r.err)
	return failed
}

func (r *reader) malformed(value, reason string) int {
	r.err = &codec.DataError{Value: value, Reason: reason, Remedy: malformedRemedy}
	return failed
}

var errTooManyEmptyItems = fmt.Errorf("holds more than the limit of %d items that take no bytes", codec.MaxEmptyItems)

func (r *reader) overLimit() int {
	cause := codec.ErrTooManyValues
	switch {
	case r.depth > model.MaxDepth:
		cause = codec.ErrTooDeep
	case r.emptyItems > codec.MaxEmptyItems:
		cause = errTooManyEmptyItems
	}
	r.err = codec.AsDataError(cause)
	return failed
}
