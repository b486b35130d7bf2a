package protobuf

import (
	"slices"

	"github.com/migrate/migrate/transform/model"
)

// comparison decides SameEncoding. It holds the pairs of records that it has
// entered, and takes those for equal: any difference fails the whole comparison.
type comparison map[[2]*model.Struct]bool

func (c comparison) types(a, b *model.Type) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case model.Array:
		return c.types(a.Elem, b.Elem)
	case model.Map:
		return c.types(a.Key, b.Key) && c.types(a.Elem, b.Elem)
	case model.Record:
		return c.records(a, b)
	default:
		return a.Bits == b.Bits && a.Precision == b.Precision && a.Scale == b.Scale && a.Local == b.Local &&
			slices.Equal(a.Symbols, b.Symbols) && sameLayout(layoutOf(a), layoutOf(b))
	}
}

func (c comparison) records(a, b *model.Type) bool {
	pair := [2]*model.Struct{a.Struct, b.Struct}
	if a.Struct == b.Struct || c[pair] {
		return true
	}
	c[pair] = true
	return slices.EqualFunc(layoutOf(a).message.fields, layoutOf(b).message.fields, sameField) &&
		slices.EqualFunc(a.Struct.Fields, b.Struct.Fields, func(f, g *model.Field) bool { return c.types(f.Type, g.Type) })
}

func sameField(f, g *field) bool {
	return f.path == g.path && f.presence == g.presence && f.oneof == g.oneof && slices.Equal(f.tag, g.tag)
}

// sameLayout compares scalars. Text that has been checked may go where no check is made, but not the other way.
func sameLayout(a, b *layout) bool {
	switch {
	case a.kind != b.kind:
		return false
	case a.enum != nil:
		return a.enum.closed == b.enum.closed && slices.Equal(a.enum.numbers, b.enum.numbers)
	case a.wellKnown != nil:
		return a.wellKnown.name == b.wellKnown.name && slices.EqualFunc(a.wellKnown.parts, b.wellKnown.parts, sameLayout)
	}
	return a.checkUTF8 || !b.checkUTF8
}
