package protobuf

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"text/scanner"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// maxDescriptorDepth leaves room for the 31 levels of declarations that Protobuf allows.
const maxDescriptorDepth = 100

// file is one schema file, parsed but not linked.
type file struct {
	descriptor *descriptorpb.FileDescriptorProto
	// syntax ties descriptor to places in the text. It is nil if the schema was generated from
	// a descriptor, and so declares the entry message of each map as if it were any other.
	syntax parser.Result
	binary bool
	text   string
	// lenient says that the text breaks a rule of protoc that the registry does not apply.
	lenient bool
}

// declaresEntries reports whether the entry messages of maps are among the file's
// declarations, as in a descriptor. f is nil for a built-in file, which counts as text.
func (f *file) declaresEntries() bool { return f != nil && f.syntax == nil }

func (f *file) imports() []string { return slices.Clone(f.descriptor.GetDependency()) }

func (f *file) searchResult() protocompile.SearchResult {
	if f.syntax != nil {
		return protocompile.SearchResult{ParseResult: f.syntax}
	}
	return protocompile.SearchResult{Proto: f.descriptor}
}

// parsed returns a copy for the compiler to change.
func (f *file) parsed() parser.Result {
	if f.syntax != nil {
		return parser.Clone(f.syntax)
	}
	return parser.ResultWithoutAST(proto.CloneOf(f.descriptor))
}

// parseFile reads .proto text or a descriptor in base64. No declaration
// can be written in the base64 alphabet, so the two cannot be confused.
func parseFile(name, text string) (*file, error) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(data) == 0 {
		return parseText(name, text)
	}
	descriptor := new(descriptorpb.FileDescriptorProto)
	if err := (proto.UnmarshalOptions{RecursionLimit: maxDescriptorDepth}).Unmarshal(data, descriptor); err != nil {
		return nil, fmt.Errorf("the schema is neither .proto text nor a file descriptor in base64: %w", err)
	}
	descriptor.Name = &name
	descriptor.SourceCodeInfo = nil // the printer would order the declarations by it
	eachMessage(descriptor.GetMessageType(), fillJSONNames)
	return &file{descriptor: descriptor, binary: true, text: text}, nil
}

// fillJSONNames gives each field the json_name that protoc would. The descriptors
// in generated Python code have none, which the compiler takes for one name that all fields share.
func fillJSONNames(m *descriptorpb.DescriptorProto) {
	for _, f := range m.GetField() {
		if f.JsonName != nil {
			continue
		}
		words := strings.Split(f.GetName(), "_")
		for i, word := range words {
			if i > 0 && word != "" {
				words[i] = strings.ToUpper(word[:1]) + word[1:]
			}
		}
		f.JsonName = new(strings.Join(words, ""))
	}
}

func parseText(name, text string) (*file, error) {
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	root, err := parser.Parse(name, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	entries := stripMapEntryOptions(root)
	var syntax parser.Result
	lenient, err := tolerant(func(handler *reporter.Handler) (err error) {
		syntax, err = parser.ResultFromAST(root, true, handler)
		return err
	})
	if err != nil {
		return nil, err
	}
	f := &file{descriptor: syntax.FileDescriptorProto(), syntax: syntax, text: text, lenient: lenient}
	eachMessage(f.descriptor.GetMessageType(), func(m *descriptorpb.DescriptorProto) {
		if entries[syntax.MessageNode(m)] {
			m.Options = &descriptorpb.MessageOptions{MapEntry: new(true)}
			f.syntax = nil
		}
	})
	return f, nil
}

// checkNesting guards the compiler, which recurses into option values without a limit.
func checkNesting(text string) error {
	var s scanner.Scanner
	s.Init(strings.NewReader(text))
	s.Mode = scanner.GoTokens &^ scanner.ScanRawStrings
	s.Error = func(*scanner.Scanner, string) {} // the parser reports these better
	for depth, token := 0, s.Scan(); token != scanner.EOF; token = s.Scan() {
		switch token {
		case '{', '[', '<':
			depth++
		case '}', ']', '>':
			depth = max(depth-1, 0)
		}
		if depth > model.MaxDepth {
			return &codec.SyntaxError{Line: s.Line, Column: s.Column, Message: codec.ErrTooDeep.Error()}
		}
	}
	return nil
}

// stripMapEntryOptions removes `option map_entry = true` and returns the messages that had it.
// Compilers refuse the option, but Confluent's Java serializer registers maps in that form.
func stripMapEntryOptions(root *ast.FileNode) map[ast.Node]bool {
	entries := map[ast.Node]bool{}
	_ = ast.Walk(root, &ast.SimpleVisitor{DoVisitMessageNode: func(m *ast.MessageNode) error {
		if i := slices.IndexFunc(m.Decls, isMapEntryOption); i >= 0 {
			m.Decls = slices.Delete(m.Decls, i, i+1)
			entries[m] = true
		}
		return nil
	}}) // only the visitor could fail
	return entries
}

func isMapEntryOption(element ast.MessageElement) bool {
	option, ok := element.(*ast.OptionNode)
	return ok && len(option.Name.Parts) == 1 && option.Name.Parts[0].Value() == "map_entry" &&
		option.Val.Value() == ast.Identifier("true")
}

func eachMessage(messages []*descriptorpb.DescriptorProto, visit func(*descriptorpb.DescriptorProto)) {
	for _, m := range messages {
		visit(m)
		eachMessage(m.GetNestedType(), visit)
	}
}
