package memregistry

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/jhump/protoreflect/v2/protoprint"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/migrate/migrate/transform/format/protobuf"
)

const mapEntryOption = "map_entry"

// rewriteProtobuf turns a descriptor in base64, which Confluent's Python and Go clients send, into .proto text.
func (d *document) rewriteProtobuf() error {
	d.text = d.parsed.Document.Text()
	if file := d.givenDescriptor(); file != nil && declareMapEntries(file.GetMessageType()) {
		linked, err := linker.NewFileRecursive(protobuf.Descriptor(d.parsed.Document))
		if err != nil {
			return err
		}
		declared, err := protodesc.NewFile(file, linker.ResolverFromFile(linked))
		if err != nil {
			return err
		}
		if d.text, err = (&protoprint.Printer{Compact: true}).PrintProtoToString(declared); err != nil {
			return err
		}
	}
	d.identity = fmt.Sprint(typeProtobuf, d.declaresMapEntries(), d.parsed.Document.Canonical())
	return nil
}

// givenDescriptor is nil if the schema was given as text.
func (d *document) givenDescriptor() *descriptorpb.FileDescriptorProto {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(d.parsed.Source.Text))
	file := new(descriptorpb.FileDescriptorProto)
	if err != nil || proto.Unmarshal(data, file) != nil {
		return nil
	}
	file.Name = new("default")
	return file
}

func (d *document) declaresMapEntries() bool {
	return strings.Contains(d.text, "option "+mapEntryOption)
}

// declareMapEntries makes the entries of maps print as messages with `option map_entry = true`, and reports
// whether there are any. Confluent's registry keeps them so, and a record's message indexes count them.
func declareMapEntries(messages []*descriptorpb.DescriptorProto) bool {
	found := false
	for _, m := range messages {
		if m.GetOptions().GetMapEntry() {
			found = true
			m.Options = &descriptorpb.MessageOptions{UninterpretedOption: []*descriptorpb.UninterpretedOption{{
				Name:            []*descriptorpb.UninterpretedOption_NamePart{{NamePart: new(mapEntryOption), IsExtension: new(false)}},
				IdentifierValue: new("true"),
			}}}
		}
		if declareMapEntries(m.GetNestedType()) {
			found = true
		}
	}
	return found
}

// serialized is the schema's descriptor in base64.
func (d *document) serialized() (string, error) {
	file := d.givenDescriptor()
	if file == nil {
		file = protodesc.ToFileDescriptorProto(protobuf.Descriptor(d.parsed.Document))
		file.Name = new("default")
		if !d.declaresMapEntries() {
			putMapEntriesLast(file.GetMessageType())
		}
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(file)
	return base64.StdEncoding.EncodeToString(data), err
}

// putMapEntriesLast gives the declared messages the indexes that they have in the text, where entries take none.
func putMapEntriesLast(messages []*descriptorpb.DescriptorProto) {
	rank := func(m *descriptorpb.DescriptorProto) int {
		if m.GetOptions().GetMapEntry() {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(messages, func(a, b *descriptorpb.DescriptorProto) int { return rank(a) - rank(b) })
	for _, m := range messages {
		putMapEntriesLast(m.GetNestedType())
	}
}
