// Package plain is the codec.Format for keys and values that are one string or number, in the bytes
// that Kafka's own serializers write. Such a type has no schema file and is in no registry:
// the text of its schema is its name, such as "plain:string".
package plain

import (
	"fmt"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// Prefix starts the name of each type.
const Prefix = "plain:"

// The names of the types.
const (
	String = Prefix + "string" // UTF-8
	Bytes  = Prefix + "bytes"
	Int    = Prefix + "int"    // 4 bytes, big-endian
	Long   = Prefix + "long"   // 8 bytes, big-endian
	Double = Prefix + "double" // 8 bytes of IEEE 754, big-endian
	UUID   = Prefix + "uuid"   // 36 characters of text, not 16 bytes
)

// IsName reports whether a plan's name for a schema means a plain type, and not a file.
func IsName(name string) bool { return strings.HasPrefix(name, Prefix) }

// Format is the plain types.
var Format codec.Format = format{}

type format struct{}

func (format) Info() codec.Info { return codec.Info{Name: "plain", RegistryType: "PLAIN"} }

func (format) Imports(string) []string { return nil }

func (format) Parse(src codec.Source) (codec.Document, error) {
	var names []string
	for _, s := range scalars {
		if s.name == src.Text {
			t := s.typ
			t.Wire = s
			return &document{scalar: s, typ: &t}, nil
		}
		names = append(names, s.name)
	}
	return nil, fmt.Errorf("there is no such plain type; write one of %s", strings.Join(names, ", "))
}

func (format) Decoder(t *model.Type) codec.Decode { return t.Wire.(*scalar).decode }

func (format) Encoder(t *model.Type) codec.Encode { return t.Wire.(*scalar).encode }

func (format) SameEncoding(a, b *model.Type) bool { return a.Wire == b.Wire }

// MemberName is never called: a plain type has no members.
func (format) MemberName(*codec.Tree, codec.Ref) string { return "" }

// document is its own only root.
type document struct {
	scalar *scalar
	typ    *model.Type
}

func (d *document) Roots() []string { return []string{""} }

func (d *document) Root(name string) (codec.Root, error) {
	if name != "" {
		return nil, fmt.Errorf("a plain type has no root %q", name)
	}
	return d, nil
}

func (d *document) Select([]byte) (root, n int, err error) { return 0, 0, nil }

func (d *document) Text() string { return d.scalar.name }

func (d *document) Canonical() string { return d.scalar.name }

func (d *document) Type() *model.Type { return d.typ }

func (d *document) Selector() []byte { return nil }

func (d *document) Read(tree *codec.Tree) (codec.Ref, error) {
	if err := d.scalar.check(tree.Buf); err != nil {
		return 0, err
	}
	ref := tree.Add(1)
	tree.Nodes[ref] = codec.Node{End: uint32(len(tree.Buf)), State: codec.Encoded}
	return ref, nil
}

func (d *document) Write(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, error) {
	return append(dst, tree.Span(ref)...), nil
}

// Conflicts has no registry's rule to follow. A consumer has one deserializer, which reads one type.
func (d *document) Conflicts(writer codec.Root, _ codec.Policy) []codec.Conflict {
	written := writer.Type().Wire.(*scalar)
	if written == d.scalar {
		return nil
	}
	return []codec.Conflict{{Message: fmt.Sprintf("the reader takes %s, and the writer gives %s", d.scalar.name, written.name)}}
}
