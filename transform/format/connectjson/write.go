package connectjson

import (
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// Write appends a payload. It cannot fail, and its depth is that of the schema.
func (r *root) Write(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, error) {
	return appendValue(dst, tree, r.typ, ref), nil
}

func appendValue(dst []byte, tree *codec.Tree, t *model.Type, ref codec.Ref) []byte {
	node := tree.Nodes[ref]
	switch {
	case node.Empty():
		return append(dst, "null"...)
	case node.State == codec.Encoded:
		return append(dst, tree.Span(ref)...)
	case t.Kind == model.Record:
		return appendRecord(dst, tree, t, node.Kid)
	}
	brackets := "[]"
	if t.Kind == model.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	kid := node.Kid
	for i := range node.Count {
		if i > 0 {
			dst = append(dst, ',')
		}
		if t.Kind == model.Map {
			dst = append(append(dst, tree.Span(kid)...), ':')
			kid = tree.Nodes[kid].Next
		}
		dst = appendValue(dst, tree, t.Elem, kid)
		kid = tree.Nodes[kid].Next
	}
	return append(dst, brackets[1])
}

func appendRecord(dst []byte, tree *codec.Tree, t *model.Type, first codec.Ref) []byte {
	brackets := "{}"
	if wireOf(t).isEntry {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, f := range t.Struct.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if !wireOf(t).isEntry {
			dst = append(value.AppendQuotedShort(dst, f.Name), ':')
		}
		dst = appendValue(dst, tree, f.Type, first+codec.Ref(i))
	}
	return append(dst, brackets[1])
}
