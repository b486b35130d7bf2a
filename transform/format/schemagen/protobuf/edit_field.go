package protobuf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/migrate/migrate/transform/format/schemagen"
	"github.com/migrate/migrate/transform/model"
)

func (e *editor) descriptor(f *schemagen.Field) protoreflect.FieldDescriptor {
	return e.descriptors[f.Owner.Name+"."+f.Source.Name].(protoreflect.FieldDescriptor)
}

// declaration returns the text that the source has for a field. There is none for a built-in message.
func (e *editor) declaration(f *schemagen.Field) (*file, *fieldDeclaration) {
	if f.Source == nil || e.declarations[f.Owner.Name] == nil {
		return nil, nil
	}
	d := e.declarations[f.Owner.Name]
	return d.file, d.fields[f.Source.Name]
}

// commentedField declares a field at a new place.
func (e *editor) commentedField(f *schemagen.Field, scope string, number int) string {
	if f.Source == nil {
		return e.newField(f, scope, number)
	}
	var above, beside string
	if in, declared := e.declaration(f); declared != nil {
		above, beside = in.comments(declared.FieldDeclNode)
	}
	return above + e.sourceField(f, scope, number) + beside
}

func (e *editor) sourceField(f *schemagen.Field, scope string, number int) string {
	return e.field(f, e.sourceType(f.Type, e.descriptor(f), scope), number, e.options(f))
}

// sourceType keeps what the model does not tell apart, such as sint32, fixed32 and Int32Value.
func (e *editor) sourceType(t *schemagen.Type, fd protoreflect.FieldDescriptor, scope string) string {
	var named protoreflect.Descriptor
	switch {
	case t.Kind == model.Array && fd.IsList():
		return e.sourceType(t.Elem, fd, scope)
	case t.Kind == model.Map && fd.IsMap():
		return "map<" + e.sourceType(t.Key, fd.MapKey(), scope) + ", " + e.sourceType(t.Elem, fd.MapValue(), scope) + ">"
	case t.New && fd.Kind() == protoreflect.Sint32Kind && scalarName(t) == "int64":
		return "sint64"
	case t.New && fd.Message() != nil && isWrapper(fd.Message()) && wrappers[scalarName(t)] != "":
		return e.reference("google.protobuf."+wrappers[scalarName(t)], scope)
	case t.New || t.Record != nil && t.Record.Copy:
		return e.typeName(t, scope)
	case fd.Message() != nil:
		named = fd.Message()
	case fd.Enum() != nil:
		named = fd.Enum()
	default:
		return fd.Kind().String()
	}
	e.need(named)
	return e.reference(string(named.FullName()), scope)
}

var wrappers = map[string]string{
	"bool": "BoolValue", "int32": "Int32Value", "int64": "Int64Value", "uint32": "UInt32Value", "uint64": "UInt64Value",
	"float": "FloatValue", "double": "DoubleValue", "string": "StringValue", "bytes": "BytesValue",
}

func isWrapper(m protoreflect.MessageDescriptor) bool {
	return m.ParentFile().Path() == "google/protobuf/wrappers.proto"
}

func (e *editor) need(d protoreflect.Descriptor) {
	if path := d.ParentFile().Path(); path != e.linked.Path() {
		e.imports[path] = true
	}
}

var extensionName = regexp.MustCompile(`\(\.?([\w.]+)\)`)

// importOptions imports the files that declare the custom options in a text, which may come from another file.
func (e *editor) importOptions(text string) {
	for _, found := range extensionName.FindAllStringSubmatch(text, -1) {
		if d := e.descriptors[found[1]]; d != nil {
			e.need(d)
		}
	}
}

// widenings are the changes of type under which every stored value reads as it did.
var widenings = [][2]string{
	{"int32", "int64"}, {"uint32", "uint64"}, {"uint32", "int64"}, {"sint32", "sint64"}, {"string", "bytes"},
}

// keepsEncoding reports whether a field can keep its number: a reader must not take old bytes for a value of the new type.
func (e *editor) keepsEncoding(f *schemagen.Field) bool {
	if !f.Type.IsNew() {
		return true
	}
	fd := e.descriptor(f)
	now := f.Type
	if now.Kind == model.Array && fd.IsList() {
		now = now.Elem
	}
	if now.IsList() || fd.IsMap() || fd.IsList() && now == f.Type {
		return false
	}
	was := fd.Kind().String()
	if fd.Message() != nil {
		return now.Kind == now.Source.Kind && now.Local == now.Source.Local && wellKnown[now.Kind].name == string(fd.Message().FullName())
	}
	name := e.sourceType(now, fd, e.pkg)
	return name == was || slices.Contains(widenings, [2]string{was, name})
}

// typedOptions hold for a field's type alone.
var typedOptions = regexp.MustCompile(`^(packed|ctype|jstype|lazy|features\.(utf8_validation|repeated_field_encoding|message_encoding)|` +
	`\(\.?validate\.rules\).*|\(\.?buf\.validate\.field\)\.(bool|bytes|string|float|double|enum|[su]?(int|fixed)(32|64)|timestamp|duration).*)$`)

// options returns those of the source that still hold, and those that a new type needs.
func (e *editor) options(f *schemagen.Field) []string {
	var options, meta []string
	retyped := f.Type.IsNew()
	if in, declared := e.declaration(f); declared != nil {
		for _, option := range declared.GetOptions().GetElements() {
			name := strings.Replace(in.raw(option.Name), "(.", "(", 1)
			switch {
			case name == "default" && (retyped || e.syntax == proto3):
				options = append(options, e.defaultOption(f)...)
			case retyped && typedOptions.MatchString(name) && (name != "packed" || !isPackable(f.Type)):
			case retyped && strings.HasPrefix(name, metaOption):
				meta = append(meta, metaMembers(in, option)...)
			default:
				options = append(options, in.raw(option))
				e.importOptions(name)
			}
		}
	}
	if retyped {
		options = append(options, e.metaOption(f, meta)...)
	}
	return options
}

func isPackable(t *schemagen.Type) bool {
	return t.Kind == model.Array && slices.Contains([]model.Kind{model.Bool, model.Int, model.Float, model.Enum}, t.Elem.Kind)
}

// metaMembers returns what Confluent's option says beside the parameters of the old type, such as a doc and tags.
func metaMembers(in *file, option *ast.OptionNode) []string {
	if parts := option.Name.Parts; len(parts) > 1 {
		if parts[1].Value() == "params" {
			return nil
		}
		return []string{parts[1].Value() + ": " + in.raw(option.Val)}
	}
	var members []string
	if literal, ok := option.Val.(*ast.MessageLiteralNode); ok {
		for _, member := range literal.Elements {
			if member.Name.Value() != "params" {
				members = append(members, in.raw(member))
			}
		}
	}
	return members
}
