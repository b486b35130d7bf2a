package protobuf

import (
	"encoding/base64"
	"flag"
	"os"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed still overrides this.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestReadsAndWritesAsGoogleDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSubject(t, randomSchema(t))
		for range 10 {
			payload := randomBody(t, s.descriptor, 0)
			want, wantErr := s.unmarshal(payload)
			tree, ref, err := s.read(payload)
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("% x: got error %v, want %v", payload, err, wantErr)
			}
			if err != nil {
				continue
			}
			s.agree(t, tree, ref, want)

			walkTree(tree, ref, s.Type(), func(ref codec.Ref, typ *model.Type) { reencode(t, tree, ref, typ) })
			s.agree(t, tree, ref, want)
			if written, _ := s.Write(nil, tree, ref); len(written) != proto.Size(want) && !holdsWellKnown(tree, ref, s.Type()) {
				t.Fatalf("wrote %d bytes, want %d: % x", len(written), proto.Size(want), written)
			}
		}
	})
}

// reencode replaces a primitive's span by one from our encoder.
func reencode(t tester, tree *codec.Tree, ref codec.Ref, typ *model.Type) {
	if !typ.IsScalar() || layoutOf(typ).wellKnown != nil {
		return
	}
	var s value.Scalar
	check(t, Format.Decoder(typ)(tree.Span(ref), &s))
	buf, err := Format.Encoder(typ)(tree.Buf, &s)
	check(t, err)
	n := &tree.Nodes[ref]
	n.Start, n.End, tree.Buf = uint32(len(tree.Buf)), uint32(len(buf)), buf
}

// holdsWellKnown finds the values that are copied as they came, however wastefully.
func holdsWellKnown(tree *codec.Tree, ref codec.Ref, typ *model.Type) (found bool) {
	walkTree(tree, ref, typ, func(_ codec.Ref, typ *model.Type) { found = found || typ.IsScalar() && layoutOf(typ).wellKnown != nil })
	return found
}

func inBase64(t tester, file protoreflect.FileDescriptor) string {
	data, err := proto.Marshal(protodesc.ToFileDescriptorProto(file))
	check(t, err)
	return base64.StdEncoding.EncodeToString(data)
}

// agreesWithItsDescriptor checks that a schema, its descriptor and the text printed from that are one schema.
func agreesWithItsDescriptor(t tester, text string) {
	t.Helper()
	original := mustParse(t, text)
	binary := mustParse(t, inBase64(t, Descriptor(original)))
	for _, doc := range []codec.Document{binary, mustParse(t, binary.Text())} {
		if doc.Canonical() != original.Canonical() {
			t.Fatalf("canonical forms differ:\n%s\n%s", text, binary.Text())
		}
		if !slices.Equal(slices.Sorted(slices.Values(doc.Roots())), slices.Sorted(slices.Values(original.Roots()))) {
			t.Fatalf("roots are %v, want %v", doc.Roots(), original.Roots())
		}
		for _, name := range doc.Roots() {
			a, err := original.Root(name)
			check(t, err)
			b, err := doc.Root(name)
			check(t, err)
			if !Format.SameEncoding(a.Type(), b.Type()) {
				t.Fatalf("%s is encoded differently", name)
			}
		}
	}
}

func TestDescriptorAndTextAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { agreesWithItsDescriptor(t, randomSchema(t)) })
}

const everything = edition + imports + `
	message All {
		int32 a = 1 [features.field_presence = IMPLICIT];
		string b = 2;
		repeated sint64 c = 3;
		map<string, All> d = 4;
		oneof choice { All e = 5; fixed32 f = 6; google.protobuf.StringValue g = 7; }
		Strict h = 8 [features.message_encoding = DELIMITED];
		google.protobuf.Timestamp i = 9;
		repeated double j = 10;
		map<int64, E> k = 11;
		string l = 12 [features.utf8_validation = NONE];
		repeated All m = 13;
		confluent.type.Decimal n = 14;
	}
	message Strict { bool a = 1 [features.field_presence = LEGACY_REQUIRED]; All b = 2; }
	enum E { ZERO = 0; ONE = 1; }`

const someOfEverything = `a: -1 b: "é" c: [1, -2] d: [{key: "k" value: {f: 1}}, {key: "l"}] g: {value: "x"} h: {a: true b: {a: 1}}
	i: {seconds: 1 nanos: 2} j: [1.5] k: [{key: 1 value: ONE}, {key: 2}] l: "l" m: [{}, {e: {}}] n: {value: "\x07\xcf" scale: 2}`

func FuzzRead(f *testing.F) {
	s := newSubject(f, everything)
	seed := s.marshal(f, someOfEverything)
	for end := range len(seed) + 1 {
		f.Add(seed[:end])
	}
	f.Add(slices.Concat(seed, seed))
	f.Fuzz(func(t *testing.T, payload []byte) {
		tree, ref, err := s.read(payload)
		if len(payload) > model.MaxDepth {
			return // it might be nested beyond our limit, which is lower than Google's
		}
		want, wantErr := unmarshalOrSkip(t, s, payload)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got error %v, want %v", err, wantErr)
		}
		if err == nil {
			s.agree(t, tree, ref, want)
		}
	})
}

// unmarshalOrSkip allows for Google's library, which panics on a map entry whose key comes again with another wire type.
func unmarshalOrSkip(t *testing.T, s subject, payload []byte) (*dynamicpb.Message, error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Skip("no answer to compare with:", cause)
		}
	}()
	return s.unmarshal(payload)
}
