package protobuf

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/protobuf/protobuftest"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

const (
	proto2  = `syntax = "proto2";`
	proto3  = `syntax = "proto3";`
	edition = `edition = "2023";`
	imports = `
		import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
		import "google/protobuf/wrappers.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
		import "confluent/meta.proto"; import "confluent/type/decimal.proto";`
)

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func unhex(t tester, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	check(t, err)
	return data
}

func mustParse(t tester, text string, refs ...codec.Source) codec.Document {
	t.Helper()
	doc, err := Format.Parse(codec.Source{Name: "test.proto", Text: text, Refs: refs})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return doc
}

// subject is the first message of a schema, as we see it and as Google's library does.
type subject struct {
	codec.Root
	descriptor protoreflect.MessageDescriptor
}

func newSubject(t tester, text string) subject {
	t.Helper()
	doc := mustParse(t, text)
	root, err := doc.Root("")
	check(t, err)
	file, err := protobuftest.Relink(Descriptor(doc))
	check(t, err)
	return subject{root, file.Messages().Get(0)}
}

func (s subject) read(payload []byte) (*codec.Tree, codec.Ref, error) {
	tree := new(codec.Tree)
	tree.Reset(payload)
	ref, err := s.Read(tree)
	return tree, ref, err
}

func (s subject) unmarshal(payload []byte) (*dynamicpb.Message, error) {
	m := dynamicpb.NewMessage(s.descriptor)
	return m, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(payload, m)
}

func (s subject) marshal(t tester, text string) []byte {
	t.Helper()
	data, err := protobuftest.Marshal(s.descriptor, text)
	check(t, err)
	return data
}

// agree checks that the tree holds want, and that writing it gives want back, copied or piece by piece.
func (s subject) agree(t tester, tree *codec.Tree, ref codec.Ref, want *dynamicpb.Message) {
	t.Helper()
	compareMessage(t, tree, ref, s.Type(), want)
	for range 2 {
		written, err := s.Write(nil, tree, ref)
		check(t, err)
		got := dynamicpb.NewMessage(s.descriptor)
		check(t, proto.Unmarshal(written, got))
		if !proto.Equal(got, want) {
			t.Fatalf("wrote %v, want %v", got, want)
		}
		walkTree(tree, ref, s.Type(), func(ref codec.Ref, typ *model.Type) { takeApart(tree, ref, typ) })
	}
}

// takeApart makes the writer build a record from its fields, as it must once a plan has changed one.
func takeApart(tree *codec.Tree, ref codec.Ref, typ *model.Type) {
	if typ.Kind == model.Record {
		tree.Nodes[ref].State = codec.Parts
	}
}

func walkTree(tree *codec.Tree, ref codec.Ref, typ *model.Type, visit func(codec.Ref, *model.Type)) {
	n := tree.Nodes[ref]
	if n.Empty() {
		return
	}
	visit(ref, typ)
	if typ.Kind == model.Record {
		for i, f := range typ.Struct.Fields {
			walkTree(tree, n.Kid+codec.Ref(i), f.Type, visit)
		}
		return
	}
	for kid := n.Kid; !typ.IsScalar() && kid != 0; kid = tree.Nodes[kid].Next {
		if typ.Kind == model.Map {
			walkTree(tree, kid, typ.Key, visit)
			kid = tree.Nodes[kid].Next
		}
		walkTree(tree, kid, typ.Elem, visit)
	}
}

func compareMessage(t tester, tree *codec.Tree, ref codec.Ref, typ *model.Type, want protoreflect.Message) {
	for i, f := range typ.Struct.Fields {
		fd, kid := want.Descriptor().Fields().Get(i), tree.Nodes[ref].Kid+codec.Ref(i)
		n := tree.Nodes[kid]
		if absent := fd.HasPresence() && !want.Has(fd); absent != n.Empty() {
			t.Fatalf("%s: absent is %v, want %v", fd.FullName(), n.Empty(), absent)
		}
		switch v := want.Get(fd); {
		case n.Empty():
		case fd.IsList():
			compareCount(t, fd, n, v.List().Len())
			for j, element := 0, n.Kid; element != 0; j, element = j+1, tree.Nodes[element].Next {
				compareValue(t, tree, element, f.Type.Elem, fd, v.List().Get(j))
			}
		case fd.IsMap():
			compareCount(t, fd, n, v.Map().Len())
			for key := n.Kid; key != 0; key = tree.Nodes[key+1].Next {
				compareValue(t, tree, key+1, f.Type.Elem, fd.MapValue(), lookUp(t, v.Map(), decoded(tree, key, f.Type.Key)))
			}
		default:
			compareValue(t, tree, kid, f.Type, fd, v)
		}
	}
}

func compareCount(t tester, fd protoreflect.FieldDescriptor, n codec.Node, want int) {
	if int(n.Count) != want {
		t.Fatalf("%s has %d elements, want %d", fd.FullName(), n.Count, want)
	}
}

func lookUp(t tester, m protoreflect.Map, key any) protoreflect.Value {
	for k, v := range m.Range {
		if samePlain(key, k.Value()) {
			return v
		}
	}
	t.Fatalf("unexpected key %v", key)
	return protoreflect.Value{}
}

// decoded returns the scalar at ref as a plain value, or the error that decoding it gives.
func decoded(tree *codec.Tree, ref codec.Ref, typ *model.Type) any {
	var s value.Scalar
	if err := Format.Decoder(typ)(tree.Span(ref), &s); err != nil {
		return err
	}
	return s.Plain(typ)
}

func compareValue(t tester, tree *codec.Tree, ref codec.Ref, typ *model.Type, fd protoreflect.FieldDescriptor, want protoreflect.Value) {
	switch {
	case typ.Kind == model.Record:
		compareMessage(t, tree, ref, typ, want.Message())
		return
	case fd.Message() != nil:
		got := dynamicpb.NewMessage(fd.Message())
		check(t, proto.Unmarshal(tree.Span(ref), got))
		if !proto.Equal(got, want.Message().Interface()) {
			t.Fatalf("%s is %v, want %v", fd.FullName(), got, want.Message().Interface())
		}
		return
	case fd.Enum() != nil:
		number := want.Enum()
		want = protoreflect.ValueOfInt64(int64(number))
		if symbol := fd.Enum().Values().ByNumber(number); symbol != nil {
			want = protoreflect.ValueOfString(string(symbol.Name()))
		}
	}
	got := decoded(tree, ref, typ)
	if _, refused := got.(error); refused && layoutOf(typ).number(tree.Span(ref)) > math.MaxUint32 {
		return // Google's library keeps the low 32 bits
	}
	if !samePlain(got, want) {
		t.Fatalf("%s is %v, want %v", fd.FullName(), got, want)
	}
}

func samePlain(got any, want protoreflect.Value) bool {
	switch v := want.Interface().(type) {
	case int32:
		return got == int64(v)
	case uint32:
		return got == int64(v)
	case uint64:
		if big, ok := got.(*apd.Decimal); ok {
			return big.Coeff.Uint64() == v
		}
		return v <= math.MaxInt64 && got == int64(v)
	case float32, float64:
		f, ok := got.(float64)
		return ok && (math.Float64bits(f) == math.Float64bits(want.Float()) || math.IsNaN(f) && math.IsNaN(want.Float()))
	case []byte:
		b, ok := got.([]byte)
		return ok && bytes.Equal(b, v)
	}
	return got == want.Interface()
}
