package protobuf

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/fieldpath"
)

// versions is a file, a message or a field, as a reader and a writer have it. The reader may lack a message.
type versions struct{ reader, writer protoreflect.Descriptor }

type evolution = codec.Walk[versions]

// Conflicts compares whole files, as the registry does: messages by name, and their fields by number.
func (r *root) Conflicts(writer codec.Root, _ codec.Policy) []codec.Conflict {
	written := writer.(*root).descriptor
	return codec.FindConflicts(versions{r.descriptor.ParentFile(), written.ParentFile()}, func(w *evolution, p versions) {
		switch old := p.writer.(type) {
		case protoreflect.FileDescriptor:
			compareFiles(w, p.reader.(protoreflect.FileDescriptor), old, written)
		case protoreflect.FieldDescriptor:
			compareFields(w, p.reader.(protoreflect.FieldDescriptor), old)
		case protoreflect.MessageDescriptor:
			if p.reader == nil {
				w.Fail("the reader lacks the writer's message %s", localName(old))
			} else {
				compareMessages(w, p.reader.(protoreflect.MessageDescriptor), old)
			}
		}
	})
}

// compareFiles starts at the record's own message, so that what can be reached from it gets a path.
func compareFiles(w *evolution, reader, writer protoreflect.FileDescriptor, record protoreflect.Descriptor) {
	if reader.Package() != writer.Package() {
		w.Fail("the reader's package is %q, and the writer's %q", reader.Package(), writer.Package())
	}
	known := map[string]protoreflect.Descriptor{}
	for _, m := range declared(reader.Messages()) {
		known[localName(m)] = m
	}
	w.Need(versions{known[localName(record)], record})
	for _, m := range declared(writer.Messages()) {
		w.NeedNamed(versions{known[localName(m)], m}, localName(m))
	}
}

// declared lists messages with those inside them, and without the entries of maps.
func declared(messages protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	var all []protoreflect.MessageDescriptor
	for m := range each(messages) {
		if !m.IsMapEntry() {
			all = append(append(all, m), declared(m.Messages())...)
		}
	}
	return all
}

func localName(d protoreflect.Descriptor) string {
	return strings.TrimPrefix(string(d.FullName()), string(d.ParentFile().Package())+".")
}

type numbered map[protoreflect.FieldNumber]protoreflect.FieldDescriptor

// byNumber stands in for ByNumber, which on the compiler's descriptors is a linear search.
func byNumber(m protoreflect.MessageDescriptor) numbered {
	fields := numbered{}
	for f := range each(m.Fields()) {
		fields[f.Number()] = f
	}
	return fields
}

func segmentOf(f protoreflect.FieldDescriptor) fieldpath.Segment {
	return fieldpath.Segment{Name: string(f.Name())}
}

func compareMessages(w *evolution, reader, writer protoreflect.MessageDescriptor) {
	read, written := byNumber(reader), byNumber(writer)
	for f := range each(reader.Fields()) {
		if old := written[f.Number()]; old != nil {
			w.Need(versions{f, old}, segmentOf(f))
		} else if f.Cardinality() == protoreflect.Required {
			w.FailAt(segmentOf(f), "the reader requires field %d, which the writer lacks", f.Number())
		}
	}
	for f := range each(writer.Fields()) {
		if read[f.Number()] == nil && f.Cardinality() == protoreflect.Required {
			w.FailAt(segmentOf(f), "the reader lacks field %d, which the writer requires", f.Number())
		}
	}
	for oneof := range each(writer.Oneofs()) {
		checkMembersStay(w, oneof, reader, read)
	}
	for oneof := range each(reader.Oneofs()) {
		checkMembersWereExclusive(w, oneof, written)
	}
}

// checkMembersStay allows a writer's oneof to go as a whole, but not in part.
func checkMembersStay(w *evolution, oneof protoreflect.OneofDescriptor, reader protoreflect.MessageDescriptor, read numbered) {
	gone := slices.DeleteFunc(slices.Collect(each(oneof.Fields())), func(f protoreflect.FieldDescriptor) bool { return read[f.Number()] != nil })
	if oneof.IsSynthetic() || len(gone) == oneof.Fields().Len() && reader.Oneofs().ByName(oneof.Name()) == nil {
		return
	}
	for _, f := range gone {
		w.FailAt(segmentOf(f), "the reader lacks field %d, a member of the writer's oneof %s", f.Number(), oneof.Name())
	}
}

func checkMembersWereExclusive(w *evolution, oneof protoreflect.OneofDescriptor, written numbered) {
	var first protoreflect.FieldDescriptor
	for f := range each(oneof.Fields()) {
		switch old := written[f.Number()]; {
		case old == nil:
		case first == nil:
			first = old
		case old.ContainingOneof() == nil || old.ContainingOneof() != first.ContainingOneof():
			w.FailAt(segmentOf(f), "the writer can set both %s and %s, which the reader has in its oneof %s", first.Name(), old.Name(), oneof.Name())
		}
	}
}

// wireGroups holds the kinds that can be read as one another. Each other kind stands alone.
var wireGroups = map[protoreflect.Kind]protoreflect.Kind{
	protoreflect.Int32Kind: protoreflect.Int64Kind, protoreflect.Uint32Kind: protoreflect.Int64Kind,
	protoreflect.Uint64Kind: protoreflect.Int64Kind, protoreflect.BoolKind: protoreflect.Int64Kind,
	protoreflect.EnumKind:     protoreflect.Int64Kind,
	protoreflect.Sint32Kind:   protoreflect.Sint64Kind,
	protoreflect.StringKind:   protoreflect.BytesKind,
	protoreflect.Sfixed32Kind: protoreflect.Fixed32Kind,
	protoreflect.Sfixed64Kind: protoreflect.Fixed64Kind,
}

func wireGroup(f protoreflect.FieldDescriptor) protoreflect.Kind {
	if group, ok := wireGroups[f.Kind()]; ok {
		return group
	}
	return f.Kind()
}

func compareFields(w *evolution, reader, writer protoreflect.FieldDescriptor) {
	switch {
	case reader.IsMap() && writer.IsMap():
		w.Need(versions{reader.MapKey(), writer.MapKey()}, fieldpath.Segment{Kind: fieldpath.MapKey})
		w.Need(versions{reader.MapValue(), writer.MapValue()}, fieldpath.Segment{Kind: fieldpath.MapValue})
	case reader.IsMap() || writer.IsMap() || wireGroup(reader) != wireGroup(writer),
		reader.Message() != nil && localName(reader.Message()) != localName(writer.Message()):
		const message = "the writer's %s cannot be read as %s"
		if reader.IsList() && writer.IsList() {
			w.FailAt(fieldpath.Segment{Kind: fieldpath.Element}, message, typeName(writer), typeName(reader))
		} else {
			w.Fail(message, typeName(writer), typeName(reader))
		}
	case reader.Message() != nil && reader.IsList():
		w.Need(versions{reader.Message(), writer.Message()}, fieldpath.Segment{Kind: fieldpath.Element})
	case reader.Message() != nil:
		w.Need(versions{reader.Message(), writer.Message()})
	case wireGroup(reader) != protoreflect.BytesKind && hasLabel(reader) && hasLabel(writer) && reader.Cardinality() != writer.Cardinality():
		w.Fail("the writer's %s number cannot be read as %s", writer.Cardinality(), reader.Cardinality())
	}
}

func hasLabel(f protoreflect.FieldDescriptor) bool {
	return f.Cardinality() != protoreflect.Optional || f.HasOptionalKeyword()
}

func typeName(f protoreflect.FieldDescriptor) string {
	switch {
	case f.IsMap():
		return fmt.Sprintf("map<%s, %s>", typeName(f.MapKey()), typeName(f.MapValue()))
	case f.Message() != nil:
		return string(f.Message().FullName())
	}
	return f.Kind().String()
}
