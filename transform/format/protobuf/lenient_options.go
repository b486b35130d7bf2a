package protobuf

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// metaOptions are the only custom options that Confluent's registry gives a meaning. It knows them by name.
var metaOptions = []protoreflect.FullName{
	"confluent.file_meta", "confluent.message_meta", "confluent.field_meta", "confluent.enum_meta", "confluent.enum_value_meta",
}

// setAside holds, by declaration, options that say nothing about a record and need not be declared anywhere.
type setAside map[proto.Message][]*descriptorpb.UninterpretedOption

// restore gives the options back as they were written, so that a printed file still has them.
func (custom setAside) restore() {
	for element, options := range custom {
		list := uninterpreted(element)
		for _, option := range options {
			list.Append(protoreflect.ValueOfMessage(option.ProtoReflect()))
		}
	}
}

// optionsOf returns the options of any declaration, or nil if it has none.
func optionsOf(element proto.Message) protoreflect.Message {
	m := element.ProtoReflect()
	field := m.Descriptor().Fields().ByName("options")
	if !m.Has(field) {
		return nil
	}
	return m.Mutable(field).Message()
}

func uninterpretedField(options protoreflect.Message) protoreflect.FieldDescriptor {
	return options.Descriptor().Fields().ByName("uninterpreted_option")
}

// uninterpreted returns the options of a declaration as the parser left them.
func uninterpreted(element proto.Message) protoreflect.List {
	m := element.ProtoReflect()
	options := m.Mutable(m.Descriptor().Fields().ByName("options")).Message()
	return options.Mutable(uninterpretedField(options)).List()
}

// sortOptions leaves a declaration with Protobuf's own options and Confluent's, and moves the rest to custom.
func (s *scopes) sortOptions(scope protoreflect.FullName, element proto.Message, custom setAside) error {
	options := optionsOf(element)
	if options == nil {
		return nil
	}
	list := uninterpreted(element)
	written := slices.Collect(each(list))
	list.Truncate(0)
	for _, item := range written {
		option := item.Message().Interface().(*descriptorpb.UninterpretedOption)
		keep, err := s.resolveOption(scope, option, options.Descriptor())
		switch {
		case err != nil:
			return err
		case keep:
			list.Append(item)
		default:
			custom[element] = append(custom[element], option)
		}
	}
	return nil
}

// resolveOption reports whether an option has a meaning. It names one of Confluent's in full, and imports its file.
func (s *scopes) resolveOption(scope protoreflect.FullName, option *descriptorpb.UninterpretedOption, standard protoreflect.MessageDescriptor) (bool, error) {
	if len(option.GetName()) == 0 {
		return false, nil
	}
	first := option.GetName()[0]
	name := first.GetNamePart()
	if !first.GetIsExtension() {
		return name == "default" || name == "json_name" || standard.Fields().ByName(protoreflect.Name(name)) != nil, nil
	}
	if slices.Contains(metaOptions, protoreflect.FullName(name)) {
		name = "." + name
	}
	full, file := s.find(scope, name)
	if !slices.Contains(metaOptions, full) {
		return false, nil
	}
	first.NamePart = new("." + string(full))
	return true, s.need(file)
}

// dropUninterpreted removes what was set aside from a declaration. A registry lays such options out in its own way.
func dropUninterpreted(element proto.Message) {
	options := optionsOf(element)
	if options == nil || !options.Has(uninterpretedField(options)) {
		return
	}
	options.Clear(uninterpretedField(options))
	if proto.Size(options.Interface()) == 0 {
		m := element.ProtoReflect()
		m.Clear(m.Descriptor().Fields().ByName("options"))
	}
}
