package protobuf

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"
)

var (
	keyTypes      = strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string")
	packableTypes = append(slices.Clone(keyTypes[:len(keyTypes)-1]), "float", "double", "E")
	messageTypes  = strings.Fields(`M0 M1 M2 M0 M1 M2 google.protobuf.Timestamp google.protobuf.Duration google.type.Date
		google.protobuf.StringValue google.protobuf.DoubleValue google.protobuf.UInt32Value confluent.type.Decimal`)
	valueTypes = slices.Concat(packableTypes, messageTypes, []string{"string", "string", "bytes"})
)

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func upTo(t *rapid.T, n int) int { return rapid.IntRange(0, n).Draw(t, "count") }

// randomSchema draws three messages that may refer to each other.
func randomSchema(t *rapid.T) string {
	syntax := pick(t, proto2, proto3, edition)
	text := syntax + imports + "\npackage p;\n"
	for i := range 3 {
		numbers := rapid.Permutation([]int{1, 2, 3, 4, 5, 15, 16, 70, 2047, 2048, 536870911}).Draw(t, "numbers")
		text += fmt.Sprintf("message M%d {\n", i)
		for _, number := range numbers[3 : 3+upTo(t, 8)] {
			text += "  " + randomField(t, syntax, number) + "\n"
		}
		if members := numbers[:upTo(t, 3)]; len(members) > 0 {
			text += "  oneof choice {"
			for _, number := range members {
				text += fmt.Sprintf(" %s f%d = %[2]d;", pick(t, valueTypes...), number)
			}
			text += " }\n"
		}
		text += "  message Nested {}\n}\n"
	}
	return text + "enum E { option allow_alias = true; ZERO = 0; ONE = 1; UNO = 1; BIG = 300; MINUS = -2; }\n"
}

func randomField(t *rapid.T, syntax string, number int) string {
	type form struct {
		label, options string
		types          []string
	}
	forms := []form{{"repeated", "", valueTypes}, {"map", "", valueTypes}}
	switch syntax {
	case proto2:
		forms = append(forms, form{"optional", "", valueTypes}, form{"required", "", packableTypes},
			form{"repeated", "[packed = true]", packableTypes}, form{"optional", "[default = 7]", keyTypes[:10]},
			form{"optional", "", []string{"group"}}, form{"repeated", "", []string{"group"}})
	case proto3:
		forms = append(forms, form{"", "", valueTypes}, form{"optional", "", valueTypes}, form{"repeated", "[packed = false]", packableTypes})
	default:
		forms = append(forms, form{"", "", valueTypes}, form{"", "[features.field_presence = IMPLICIT]", packableTypes},
			form{"", "[features.field_presence = LEGACY_REQUIRED]", packableTypes},
			form{"repeated", "[features.repeated_field_encoding = EXPANDED]", packableTypes},
			form{"", "[features.message_encoding = DELIMITED]", messageTypes})
	}
	f := pick(t, forms...)
	typ := pick(t, f.types...)
	switch {
	case typ == "group":
		return fmt.Sprintf("%s group F%d = %[2]d { optional int32 a = 1; optional M1 b = 2; }", f.label, number)
	case f.label == "map":
		return fmt.Sprintf("map<%s, %s> f%d = %[3]d;", pick(t, keyTypes...), typ, number)
	}
	return fmt.Sprintf("%s %s f%d = %[3]d %s;", f.label, typ, number, f.options)
}

// randomBody draws fields in any order and any number of times, so that messages come in
// pieces, keys and oneofs are overwritten, and lists are partly packed. Some fields are undeclared.
func randomBody(t *rapid.T, m protoreflect.MessageDescriptor, depth int) (body []byte) {
	fields := slices.Collect(each(m.Fields()))
	var occurrences []protoreflect.FieldDescriptor
	for _, fd := range fields {
		if fd.Cardinality() == protoreflect.Required && upTo(t, 20) < 20 {
			occurrences = append(occurrences, fd)
		}
	}
	for range upTo(t, max(12-4*depth, 0)*min(len(fields), 1)) {
		occurrences = append(occurrences, pick(t, fields...))
	}
	for _, fd := range occurrences {
		body = appendRandomField(t, body, fd, depth)
		if upTo(t, 20) == 20 {
			body = append(body, pick(t, "\x30\x01", "\x3a\x01x", "\x33\x08\x01\x3b\x3c\x34")...)
		}
	}
	return body
}

func appendRandomField(t *rapid.T, dst []byte, fd protoreflect.FieldDescriptor, depth int) []byte {
	number, wire := fd.Number(), wireType(fd.Kind())
	switch {
	case wire == protowire.StartGroupType:
		return protowire.AppendGroup(protowire.AppendTag(dst, number, wire), number, randomBody(t, fd.Message(), depth+1))
	case fd.Message() != nil:
		return protowire.AppendBytes(protowire.AppendTag(dst, number, wire), randomBody(t, fd.Message(), depth+1))
	case wire == protowire.BytesType:
		return protowire.AppendString(protowire.AppendTag(dst, number, wire), pick(t, "", "a", "é", strings.Repeat("long", 40)))
	case fd.IsList() && pick(t, true, false):
		var run []byte
		for range upTo(t, 20) {
			run = appendRandomNumber(t, run, fd)
		}
		return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), run)
	}
	return appendRandomNumber(t, protowire.AppendTag(dst, number, wire), fd)
}

func appendRandomNumber(t *rapid.T, dst []byte, fd protoreflect.FieldDescriptor) []byte {
	n := pick(t, 0, 1, 1<<31, 1<<63, math.MaxUint64, rapid.Uint64().Draw(t, "number"))
	switch wireType(fd.Kind()) {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(n))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, n)
	default:
	}
	switch kind := fd.Kind(); {
	case kind == protoreflect.EnumKind && fd.Enum().IsClosed():
		n = uint64(pick[int64](t, 0, 1, 300, -2))
	case kind == protoreflect.Int32Kind || kind == protoreflect.EnumKind:
		n = pick(t, uint64(int32(n)), uint64(uint32(n)))
	case kind == protoreflect.Uint32Kind || kind == protoreflect.Sint32Kind:
		n = uint64(uint32(n))
	}
	if n < 0x80 && upTo(t, 3) == 3 {
		return append(dst, byte(n)|0x80, 0) // longer than it need be
	}
	return protowire.AppendVarint(dst, n)
}
