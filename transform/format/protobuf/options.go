package protobuf

import (
	"fmt"
	"strconv"

	"github.com/bufbuild/protocompile/protoutil"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// meta is Confluent's (confluent.field_meta) option, in which Connect and Flink refine a field's type.
type meta struct {
	doc    string
	params map[string]string
	tags   []string
}

func metaOf(fd protoreflect.FieldDescriptor) meta {
	m := meta{params: map[string]string{}}
	if fd.Options() == nil {
		return m
	}
	for option, v := range fd.Options().ProtoReflect().Range {
		if option.FullName() != "confluent.field_meta" || option.Message() == nil {
			continue
		}
		for member, v := range v.Message().Range {
			switch {
			case member.Name() == "doc":
				m.doc = v.String()
			case member.Name() == "tags" && member.IsList():
				for i := range v.List().Len() {
					m.tags = append(m.tags, v.List().Get(i).String())
				}
			case member.Name() == "params" && member.IsMap():
				for key, param := range v.Map().Range {
					m.params[key.String()] = param.String()
				}
			}
		}
	}
	return m
}

// number returns a parameter that must lie between least and most, or fallback if there is none.
func (m meta) number(name string, fallback, least, most int) (int, error) {
	text, ok := m.params[name]
	if !ok {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("the %s in (confluent.field_meta) is %q; make it a whole number from %d to %d", name, text, least, most)
	}
	return n, nil
}

var utf8Validation = new(descriptorpb.FeatureSet).ProtoReflect().Descriptor().Fields().ByName("utf8_validation")

// demandsUTF8 reports whether a parser must refuse the field if it holds anything else.
func demandsUTF8(fd protoreflect.FieldDescriptor) bool {
	if fd.Kind() != protoreflect.StringKind {
		return false
	}
	feature, err := protoutil.ResolveFeature(fd, utf8Validation)
	return err != nil || feature.Enum() == descriptorpb.FeatureSet_VERIFY.Number()
}
