package codec

import (
	"cmp"
	"slices"

	"github.com/migrate/migrate/transform/model/value"
)

// A stray is a valid JSON value that is not of its type: a string, say, where a schema has `properties`
// and no `type`. Plans speak of the record that such a schema describes, so a stray can be copied, or
// taken for null if it is null, and nothing else. Its node is Encoded, and reads as an empty container.

// IsStrayNull reports whether a node is a null where its type has none.
func (t *Tree) IsStrayNull(ref Ref) bool { return t.Nodes[ref].Stray && string(t.Span(ref)) == "null" }

// StrayIn returns the first stray that a node of the source is or holds, or 0.
func (t *Tree) StrayIn(ref Ref) Ref {
	node := &t.Nodes[ref]
	i, _ := slices.BinarySearchFunc(t.Strays, node.Start, func(stray Ref, start uint32) int {
		return cmp.Compare(t.Nodes[stray].Start, start)
	})
	if i < len(t.Strays) && t.Nodes[t.Strays[i]].Start < node.End {
		return t.Strays[i]
	}
	return 0
}

// StrayError is the error for a plan that needs to look into a stray.
func (t *Tree) StrayError(stray Ref) error {
	return &DataError{
		Value:  value.Show(value.JSON(t.Span(stray))),
		Reason: "is allowed by the source schema but is not of the type that it describes, so it can only be copied unchanged",
		Remedy: "list every type that occurs here under `type` in the source's schema file, and give each a step",
	}
}
