package protobuf

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func TestUndeclaredMembers(t *testing.T) {
	s := newSubject(t, proto2+imports+`
		message M {
			optional int32 a = 1; optional E e = 2; repeated E list = 3 [packed = true];
			map<int32, E> table = 4; optional google.protobuf.Timestamp at = 5;
			extensions 9;
		}
		enum E { A = 0; B = 1; }
		extend M { optional int32 extra = 9; }`)
	for _, c := range []struct{ payload, names, kept string }{
		{"08 01 38 05 43 08 01 44", "#7, #8", "08 01"},
		{"48 01", "#9 (an extension)", "48 01"},
		{"0d 01 00 00 00", "#1 (of another wire type)", ""},
		{"10 01 10 07", "#2 (enum number 7)", "10 01"},
		{"1a 03 01 07 00", "#3 (enum number 7)", "1a 02 01 00"},
		{"22 04 08 01 10 07", "#4.2 (enum number 7)", ""},
		{"22 04 08 01 18 07", "#4.3", "22 04 08 01 10 00"},
		{"2a 06 08 01 18 07 10 02", "#5.3", "2a 04 08 01 10 02"},
	} {
		tree, ref, err := s.read(unhex(t, c.payload))
		check(t, err)
		var names []string
		for name := tree.Nodes[ref].Count; name != 0; name = tree.Nodes[tree.Nodes[name].Next].Next {
			names = append(names, Format.MemberName(tree, name))
		}
		if strings.Join(names, ", ") != c.names || tree.Undeclared != len(names) {
			t.Errorf("%s has %d undeclared members %v, want %s", c.payload, tree.Undeclared, names, c.names)
		}
		if kept, err := s.Write(nil, tree, ref); err != nil || !bytes.Equal(kept, unhex(t, c.kept)) {
			t.Errorf("%s written as % x, %v; want %s", c.payload, kept, err, c.kept)
		}
	}
}

func TestBadRecordsNameTheField(t *testing.T) {
	s := newSubject(t, everything)
	for payload, want := range map[string]string{
		"08":                      "is not valid Protobuf",
		"00 00":                   "is not valid Protobuf",
		"12 ff ff ff ff 0f":       "is not valid Protobuf",
		"6a 02 08 80":             "m[]: is not valid Protobuf",
		"52 03 00 00 00":          "j[]: is not valid Protobuf",
		"43 08 01":                "h: is not valid Protobuf",
		"43 08 01 4c":             "h: is not valid Protobuf",
		"2a 02 43 44":             "e.h.a: is required, but missing",
		"22 03 0a 01 ff":          "d{key}: ",
		"22 05 12 03 12 01 ff":    "d{}.b: ",
		"3a 03 0a 01 ff":          "is not valid UTF-8",
		strings.Repeat("7b", 2e3): "limit of 1000 levels",
	} {
		_, _, err := s.read(unhex(t, payload))
		wantError(t, err, want)
	}
}

func TestWriterRefusesAnInvalidMessage(t *testing.T) {
	s := newSubject(t, everything)
	_, err := datum.Encode(Format, s, value.Record{{Name: "f", Value: int64(0)}, {Name: "g", Value: ""}})
	wantError(t, err, "g: is set together with f, but the oneof choice holds only one field")

	tree, ref, err := s.read(s.marshal(t, "h {a: true}"))
	check(t, err)
	walkTree(tree, ref, s.Type(), func(ref codec.Ref, typ *model.Type) {
		if takeApart(tree, ref, typ); typ.Kind == model.Bool {
			tree.Nodes[ref].State = codec.Absent
		}
	})
	_, err = s.Write(nil, tree, ref)
	wantError(t, err, "h.a: is required, but missing")
}

const chain = proto3 + "message M { M next = 1; bytes data = 2; }"

// nested wraps size bytes of data in that many levels of chain's message.
func nested(levels, size int) []byte {
	body := protowire.AppendBytes([]byte{0x12}, bytes.Repeat([]byte{1}, size))
	for range levels - 1 {
		body = protowire.AppendBytes([]byte{0x0a}, body)
	}
	return body
}

func TestNestingLimit(t *testing.T) {
	s := newSubject(t, chain)
	payload := nested(model.MaxDepth, 15000) // so that lengths grow from two bytes to three on the way out
	tree, ref, err := s.read(payload)
	check(t, err)
	walkTree(tree, ref, s.Type(), func(ref codec.Ref, typ *model.Type) { takeApart(tree, ref, typ) })
	if written, err := s.Write([]byte("frame"), tree, ref); err != nil || string(written) != "frame"+string(payload) {
		t.Errorf("the record changed: %v", err)
	}
	_, _, err = s.read(nested(model.MaxDepth+1, 1))
	wantError(t, err, "limit of 1000 levels")
}

func TestFewBytesCannotStandForEndlessValues(t *testing.T) {
	text := proto3 + "message M { repeated M wide = 1;"
	for i := 2; i < 1000; i++ {
		text += fmt.Sprintf("bool f%d = %[1]d;", i)
	}
	_, _, err := newSubject(t, text+"}").read(bytes.Repeat([]byte{0x0a, 0}, 5000))
	wantError(t, err, codec.ErrTooManyValues.Error())
}

// transcoder returns a function that reads payload, decodes and encodes each scalar, and writes it field by field.
func transcoder(t tester, s subject, payload []byte) func() {
	var (
		tree      codec.Tree
		scalar    value.Scalar
		span, out []byte
	)
	visit := func(ref codec.Ref, typ *model.Type) {
		if takeApart(&tree, ref, typ); typ.IsScalar() {
			err := Format.Decoder(typ)(tree.Span(ref), &scalar)
			if err == nil {
				span, err = Format.Encoder(typ)(span[:0], &scalar)
			}
			if err != nil {
				t.Fatalf("%v", err)
			}
		}
	}
	return func() {
		tree.Reset(payload)
		ref, err := s.Read(&tree)
		if err == nil {
			walkTree(&tree, ref, s.Type(), visit)
			out, err = s.Write(out[:0], &tree, ref)
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	all, known := newSubject(t, everything), newSubject(t, scalars)
	whole := all.marshal(t, someOfEverything)
	for name, run := range map[string]func(){
		"whole":     transcoder(t, all, whole),
		"in pieces": transcoder(t, all, slices.Concat(whole, whole, []byte{0x78, 1})),
		"long":      transcoder(t, newSubject(t, chain), nested(20, 200)),
		"well-known": transcoder(t, known, known.marshal(t, `lasts {seconds: 1} day {year: 2024 month: 2 day: 29}
			time {hours: 1} price {value: "\x07\xcf" scale: 2} ratio {value: 1}`)),
	} {
		if allocations := testing.AllocsPerRun(10, run); allocations > 0 {
			t.Errorf("%s: %v allocations a record", name, allocations)
		}
	}
}

// BenchmarkScaling shows that the time for a byte does not grow with depth or with the number of pieces.
func BenchmarkScaling(b *testing.B) {
	deep, all := newSubject(b, chain), newSubject(b, everything)
	run := func(name string, s subject, payload []byte) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(payload)))
			for transcode := transcoder(b, s, payload); b.Loop(); {
				transcode()
			}
		})
	}
	for _, n := range []int{10, 1000} {
		run(fmt.Sprint("levels=", n), deep, nested(n, 1<<20))
		run(fmt.Sprint("pieces=", n), all, bytes.Repeat(all.marshal(b, someOfEverything), n))
	}
}
