package jsonschema

import "github.com/migrate/migrate/transform/format/codec"

// Satisfies implements codec.Constrained.
func (r *root) Satisfies(tree *codec.Tree) bool {
	c := checkerOf(tree)
	return c.loadInput(tree.Buf, r.typ) == nil && c.check(r.rule, 0) && !c.gaveUp()
}

// RecordName implements codec.RecordNamer. Confluent's serializers take the title
// of the outermost schema, whatever it refers to and however it is worded.
func (r *root) RecordName() string { return r.title }
