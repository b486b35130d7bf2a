package avro

import (
	"math"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// layout is how a value lies in the bytes, whatever it means. Those before layoutScaled are
// the ones that quickScalars tries.
type layout uint8

const (
	layoutNull layout = iota
	layoutBoolean
	layoutInt
	layoutLong
	layoutEnum
	layoutBytes  // a length and that many bytes; strings too
	layoutFixed  // floats and doubles too
	layoutScaled // an int and bytes: Debezium's VariableScaleDecimal
	// layoutScaleLast is that record with its two fields swapped.
	layoutScaleLast
	layoutRecord
	layoutArray
	layoutMap
	layoutUnion // of two or more types besides null
)

// noNull is the nullTag of a type that no union gives a null. It sorts after every real tag.
const noNull = math.MaxInt32

// wire is the model.Type.Wire of every Avro type, and the instruction that the reader and the
// writer follow for it. The wires of a container's members lie side by side in inner, so that
// both run through them in one loop.
type wire struct {
	layout layout
	closed bool // a sparseReader makes no nodes for the container's parts
	// tags counts the branches of the Avro union that the type came from, null included. It is
	// 0 if there was none, and so no tag precedes the value.
	tags    int32
	nullTag int32
	size    int      // of a fixed; an enum's number of symbols
	inner   []wire   // a record's fields, an array's item, a map's key and value, a union's branches
	piece   string   // what this position adds to the path of an error
	storage *Storage // of a primitive or a fixed
}

func wireOf(t *model.Type) *wire { return t.Wire.(*wire) }

// placed returns the wire of t for one position in a container.
func placed(t *model.Type, piece string) wire {
	w := *wireOf(t)
	w.piece = piece
	return w
}

// tagOf returns the tag of a branch. Branches are counted without null, as in the model.
func (w *wire) tagOf(branch int32) int32 {
	if branch >= w.nullTag {
		return branch + 1
	}
	return branch
}

// branchOf is the inverse of tagOf.
func (w *wire) branchOf(tag int32) int32 {
	if tag > w.nullTag {
		return tag - 1
	}
	return tag
}

// withLayout gives t its wire.
func withLayout(t model.Type, l layout, size int, inner ...wire) *model.Type {
	t.Wire = &wire{layout: l, nullTag: noNull, size: size, inner: inner}
	return &t
}

// within adds the position of w to the path of err.
func within(w *wire, err error) error {
	if w.piece == "" {
		return err
	}
	return codec.Within(w.piece, err)
}
