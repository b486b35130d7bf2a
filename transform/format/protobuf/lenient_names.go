package protobuf

import (
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// scopes resolves the names that one file uses, as Confluent's registry does. That tries the whole name
// in each scope from the innermost, where protoc stops at the first scope that has its first part: for protoc,
// confluent.type.Decimal is unknown in a package under io.confluent. And it knows the built-in
// files and the imports of imports, whether or not the file imports them.
type scopes struct {
	linker  *lenientLinker
	parsed  parser.Result
	imports linker.Files
	absent  []string // the imports that were not found
	// declared gives the file of each type and extension: this one, or one that it imports, directly or not.
	declared map[protoreflect.FullName]string
}

// resolveAll writes each type's name in full, and takes out the options that the compiler is not to see.
func (s *scopes) resolveAll() (setAside, error) {
	file := s.parsed.FileDescriptorProto()
	s.index()
	custom := setAside{}
	if err := s.sortOptions(protoreflect.FullName(file.GetPackage()), file, custom); err != nil {
		return nil, err
	}
	err := walk.DescriptorProtos(file, func(name protoreflect.FullName, element proto.Message) error {
		var uses []*string
		switch element := element.(type) {
		case *descriptorpb.FieldDescriptorProto:
			uses = []*string{element.TypeName, element.Extendee}
		case *descriptorpb.MethodDescriptorProto:
			uses = []*string{element.InputType, element.OutputType}
		}
		for _, use := range uses {
			if use == nil {
				continue
			}
			if err := s.resolveType(name.Parent(), use); err != nil {
				return err
			}
		}
		return s.sortOptions(name.Parent(), element, custom)
	})
	return custom, err
}

func (s *scopes) index() {
	s.declared = map[protoreflect.FullName]string{}
	seen := map[string]bool{}
	var add func(f protoreflect.FileDescriptor)
	add = func(f protoreflect.FileDescriptor) {
		if seen[f.Path()] {
			return
		}
		seen[f.Path()] = true
		indexFile(f, s.declared)
		for imported := range each(f.Imports()) {
			add(imported.FileDescriptor)
		}
	}
	for _, imported := range s.imports {
		add(imported)
	}
	file := s.parsed.FileDescriptorProto()
	_ = walk.DescriptorProtos(file, func(name protoreflect.FullName, element proto.Message) error {
		switch element.(type) {
		case *descriptorpb.DescriptorProto, *descriptorpb.EnumDescriptorProto:
			s.declared[name] = file.GetName()
		}
		return nil
	}) // only the visitor could fail
}

// indexFile notes the file as that of its types and extensions.
func indexFile(f protoreflect.FileDescriptor, files map[protoreflect.FullName]string) {
	_ = walk.Descriptors(f, func(d protoreflect.Descriptor) error {
		switch d.(type) {
		case protoreflect.MessageDescriptor, protoreflect.EnumDescriptor:
			files[d.FullName()] = f.Path()
		}
		return nil
	}) // only the visitor could fail
	for extension := range each(f.Extensions()) {
		files[extension.FullName()] = f.Path()
	}
}

// find returns what a name means in a scope, and the file that declares it. Both are empty if nothing does.
func (s *scopes) find(scope protoreflect.FullName, name string) (full protoreflect.FullName, file string) {
	name, absolute := strings.CutPrefix(name, ".")
	if absolute {
		scope = ""
	}
	for _, files := range []map[protoreflect.FullName]string{s.declared, builtInNames()} {
		for outer := scope; ; outer = outer.Parent() {
			if full := outer.Append(protoreflect.Name(name)); files[full] != "" {
				return full, files[full]
			}
			if outer == "" {
				break
			}
		}
	}
	return "", ""
}

// resolveType leaves a name that means nothing to the compiler, which says where it stands.
func (s *scopes) resolveType(scope protoreflect.FullName, name *string) error {
	full, file := s.find(scope, *name)
	// An import that was not found may declare the type, or a nearer one of the same name.
	mayBeHidden := !strings.Contains(*name, ".") && !strings.HasPrefix(string(full), s.parsed.FileDescriptorProto().GetPackage())
	switch {
	case len(s.absent) > 0 && (file == "" || mayBeHidden):
		return s.absentError(*name)
	case file == "":
		return nil
	}
	*name = "." + string(full)
	return s.need(file)
}

// absentError blames the import that lies where the type's package suggests, or else the first.
func (s *scopes) absentError(typeName string) error {
	folder := strings.ReplaceAll(string(protoreflect.FullName(strings.TrimPrefix(typeName, ".")).Parent()), ".", "/")
	likely := slices.IndexFunc(s.absent, func(name string) bool { return strings.HasPrefix(name, folder+"/") })
	name := s.absent[max(likely, 0)]
	return errorAt(s.parsed, importNode(s.parsed, name), "%w, and may declare the type %s; %s", errNoImport(name), typeName, importRemedy)
}

// need imports a file, unless its names can be seen already.
func (s *scopes) need(file string) error {
	descriptor := s.parsed.FileDescriptorProto()
	if file == descriptor.GetName() || slices.Contains(descriptor.GetDependency(), file) {
		return nil
	}
	seen := map[string]bool{}
	for _, imported := range s.imports {
		if exports(imported, file, seen) {
			return nil
		}
	}
	imported, err := s.linker.file(file)
	if err != nil {
		return err
	}
	descriptor.Dependency = append(descriptor.Dependency, file)
	s.imports = append(s.imports, imported)
	return nil
}

// exports reports whether a chain of public imports leads from f to the named file.
func exports(f protoreflect.FileDescriptor, file string, seen map[string]bool) bool {
	if seen[f.Path()] {
		return false
	}
	seen[f.Path()] = true
	for imported := range each(f.Imports()) {
		if imported.IsPublic && (imported.Path() == file || exports(imported.FileDescriptor, file, seen)) {
			return true
		}
	}
	return false
}

// importNode returns where a file imports another, or nil if it has no text.
func importNode(parsed parser.Result, name string) ast.Node {
	if parsed.AST() == nil {
		return nil
	}
	for _, declaration := range parsed.AST().Decls {
		if node, ok := declaration.(*ast.ImportNode); ok && node.Name.AsString() == name {
			return node.Name
		}
	}
	return nil
}

// errorAt returns a fault in a file, at a node if there is one.
func errorAt(parsed parser.Result, node ast.Node, format string, args ...any) error {
	if node == nil {
		return reporter.Errorf(ast.UnknownSpan(parsed.FileDescriptorProto().GetName()), format, args...)
	}
	return reporter.Errorf(parsed.FileNode().NodeInfo(node), format, args...)
}
