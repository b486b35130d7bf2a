package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// KeyContent is what a key holds within its registry framing, as bytes, or why it has no such form.
type KeyContent struct {
	Bytes []byte // nil if the key is null or has no framing
	Null  bool   // the frame holds a null
	Err   *codec.DataError
}

// untypedKey is $key in a plan that has no schema for it. A frame's magic byte,
// schema id and length are no part of the key's text, so they are left out.
func (c *checker) untypedKey() term {
	return c.emit(withNull(value.BytesType, true), func(m *Machine, _ []any) (any, error) {
		switch content := m.in.KeyContent; {
		case content.Err != nil:
			fault := *content.Err // each use adds its own path
			return nil, &fault
		case content.Null:
			return nil, nil
		case content.Bytes != nil:
			return content.Bytes, nil
		}
		return bytesOrNull(m.in.RawKey), nil
	})
}

// storedValue is value, except that an untyped $key gives its bytes as they are stored, frame and all.
// It serves a slice, which counts those bytes, and a test for null, which any key can answer.
func (c *checker) storedValue(node ast.Node) (term, error) {
	if c.types == nil || c.types[Key] != nil || !isName(node, rootNames[Key]) {
		return c.value(node)
	}
	return c.emit(withNull(value.BytesType, true), func(m *Machine, _ []any) (any, error) { return bytesOrNull(m.in.RawKey), nil }), nil
}

// applyToStored is apply with each argument read by storedValue.
func (c *checker) applyToStored(at ast.Node, name string, forms []signature, nodes ...ast.Node) (term, error) {
	args := make([]term, len(nodes))
	for i, node := range nodes {
		var err error
		if args[i], err = c.storedValue(node); err != nil {
			return term{}, err
		}
	}
	return c.applyTo(at, name, forms, args...)
}

func isName(node ast.Node, names ...string) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && slices.Contains(names, identifier.Value)
}

func isNullLiteral(node ast.Node) bool {
	_, isNil := node.(*ast.NilNode)
	return isNil || isName(node, "null")
}

// ReadsBesideKey reports whether the expression reads the record's value, headers, time or position.
func (e *Expression) ReadsBesideKey() bool {
	return ast.Find(e.root, func(node ast.Node) bool {
		return isName(node, rootNames[Value], "$type", "$headers", "$timestamp", "$partition", "$offset")
	}) != nil
}

// ProvidesForNull reports whether the expression tests for null, or has an alternative to it.
func (e *Expression) ProvidesForNull() bool {
	return ast.Find(e.root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryNode:
			return n.Operator == "??" || isNullLiteral(n.Left) || isNullLiteral(n.Right)
		case *ast.CallNode:
			return isName(n.Callee, "coalesce")
		}
		return false
	}) != nil
}

// ProvidesForTombstone reports whether an expression of a key section reads
// something that a tombstone has, or tests whether the whole value is null.
func (e *Expression) ProvidesForTombstone() bool {
	if slices.ContainsFunc(e.reads, func(r Read) bool { return r.Root == Source || r.Root == Key }) {
		return true
	}
	return ast.Find(e.root, func(node ast.Node) bool {
		if n, ok := node.(*ast.BinaryNode); ok {
			return isName(n.Left, rootNames[Value]) && isNullLiteral(n.Right) || isNullLiteral(n.Left) && isName(n.Right, rootNames[Value])
		}
		return isName(node, "$headers", "$timestamp", "$partition", "$offset")
	}) != nil
}
