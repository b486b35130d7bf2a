package protobuf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/format/schemagen"
)

// file is .proto text with its syntax tree.
type file struct {
	text string
	tree *ast.FileNode
	pkg  string
	// declarations are the messages and enums, by full name.
	declarations map[string]*declaration
	splices      []splice
}

type declaration struct {
	file   *file
	node   ast.Node
	fields map[string]*fieldDeclaration
}

type fieldDeclaration struct {
	ast.FieldDeclNode
	oneof *ast.OneofNode
}

// splice replaces a part of a text.
type splice struct {
	start, end int
	text       string
}

func parseFile(text string) (*file, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	tree, err := parser.Parse("schema", strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	f := &file{text: text, tree: tree, declarations: map[string]*declaration{}}
	for _, element := range tree.Decls {
		if pkg, ok := element.(*ast.PackageNode); ok {
			f.pkg = string(pkg.Name.AsIdentifier())
		}
	}
	for _, element := range tree.Decls {
		f.declare(element, f.pkg, nil, nil)
	}
	return f, nil
}

func (f *file) declare(node ast.Node, scope string, in *declaration, oneof *ast.OneofNode) {
	switch node := node.(type) {
	case *ast.EnumNode:
		f.declarations[schemagen.Qualify(scope, node.Name.Val)] = &declaration{file: f, node: node}
	case *ast.MessageNode:
		d := &declaration{file: f, node: node, fields: map[string]*fieldDeclaration{}}
		name := schemagen.Qualify(scope, node.Name.Val)
		f.declarations[name] = d
		for _, element := range node.Decls {
			f.declare(element, name, d, nil)
		}
	case *ast.OneofNode:
		for _, element := range node.Decls {
			f.declare(element, scope, in, node)
		}
	case *ast.FieldNode:
		in.fields[node.Name.Val] = &fieldDeclaration{node, oneof}
	case *ast.MapFieldNode:
		in.fields[node.Name.Val] = &fieldDeclaration{node, oneof}
	case *ast.GroupNode:
		in.fields[strings.ToLower(node.Name.Val)] = &fieldDeclaration{node, oneof}
	}
}

// parseSource returns the schema's own file, and the declarations of it and its references.
func parseSource(source *schema.Schema) (*file, map[string]*declaration, error) {
	main, err := parseFile(source.Document.Text())
	if err != nil {
		return nil, nil, err
	}
	all := map[string]*declaration{}
	add := func(f *file) {
		for name, d := range f.declarations {
			all[name] = cmp.Or(all[name], d)
		}
	}
	add(main)
	for _, ref := range schemagen.References(source.Source) {
		// A reference that is a descriptor has no comments or layout to keep.
		if f, err := parseFile(ref.Text); err == nil {
			add(f)
		}
	}
	return main, all, nil
}

func (f *file) raw(node ast.Node) string { return f.tree.NodeInfo(node).RawText() }

func (f *file) span(node ast.Node) (start, end int) {
	info := f.tree.NodeInfo(node)
	return info.Start().Offset, info.Start().Offset + len(info.RawText())
}

// commented is span with the comments that belong to the node: those right above it, and those beside it.
func (f *file) commented(node ast.Node) (start, end int) {
	start, end = f.span(node)
	info := f.tree.NodeInfo(node)
	for i := info.LeadingComments().Len() - 1; i >= 0; i-- {
		c := info.LeadingComments().Index(i)
		if strings.Count(f.text[c.Start().Offset+len(strings.TrimRight(c.RawText(), "\n")):start], "\n") > 1 {
			break
		}
		start = c.Start().Offset
	}
	for i := range info.TrailingComments().Len() {
		c := info.TrailingComments().Index(i)
		if !strings.Contains(f.text[end:c.Start().Offset], "\n") {
			end = c.Start().Offset + len(strings.TrimRight(c.RawText(), "\n"))
		}
	}
	return start, end
}

// comments returns what commented adds before and after a node, with no indentation.
func (f *file) comments(node ast.Node) (above, beside string) {
	start, end := f.span(node)
	first, last := f.commented(node)
	return f.dedent(first, start), f.text[end:last]
}

// dedent returns a part of the text without the indentation of its first line.
func (f *file) dedent(start, end int) string {
	return strings.ReplaceAll(f.text[start:end], "\n"+f.indentAt(start), "\n")
}

func (f *file) lineStart(offset int) int { return strings.LastIndexByte(f.text[:offset], '\n') + 1 }

func (f *file) indentAt(offset int) string {
	line := f.text[f.lineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (f *file) replace(node ast.Node, text string) {
	start, end := f.span(node)
	f.splices = append(f.splices, splice{start, end, text})
}

func (f *file) insert(offset int, text string) {
	f.splices = append(f.splices, splice{offset, offset, text})
}

// remove takes out a node with its comments, and with its lines if nothing else is on them.
func (f *file) remove(node ast.Node) {
	start, end := f.commented(node)
	before := f.text[:f.lineStart(start)]
	rest, after, _ := strings.Cut(f.text[end:], "\n")
	if before != "" && strings.TrimSpace(f.text[len(before):start]+rest) == "" {
		start = len(before) - 1
		end += len(rest)
		closes := strings.HasPrefix(strings.TrimLeft(after, " \t"), "}")
		if strings.HasSuffix(before, "\n\n") && (after == "" || after[0] == '\n' || closes) {
			start-- // or two empty lines would meet
		}
	} else if strings.HasSuffix(f.text[:start], " ") {
		start--
	}
	f.splices = append(f.splices, splice{start, end, ""})
}

// spliced returns the text with all its changes.
func (f *file) spliced() string {
	slices.SortStableFunc(f.splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var b strings.Builder
	done := 0
	for _, s := range f.splices {
		b.WriteString(f.text[done:max(s.start, done)] + s.text)
		done = max(s.end, done)
	}
	return b.String() + f.text[done:]
}

// Document takes the comments of a .proto file for its docs.
func (generator) Document(source *schema.Schema, root *schemagen.Type) {
	_, declarations, err := parseSource(source)
	if err != nil {
		return // the schema has been parsed before, so only its docs are lost
	}
	root.Walk(func(t *schemagen.Type, _ *schemagen.Field) {
		d := declarations[t.Name]
		if d == nil || t.Record != nil && t.Record.Doc != "" {
			return
		}
		t.Doc = d.file.doc(d.node)
		if t.Record == nil {
			return
		}
		t.Record.Doc = t.Doc
		for _, f := range t.Record.Fields {
			if declared := d.fields[f.Name]; declared != nil && f.Doc == "" {
				f.Doc = d.file.doc(declared.FieldDeclNode)
			}
		}
	})
}

func (f *file) doc(node ast.Node) string {
	above, beside := f.comments(node)
	var lines []string
	for line := range strings.Lines(above + beside) {
		line = strings.TrimSuffix(strings.TrimSpace(line), "*/")
		line = strings.TrimLeft(strings.TrimLeft(line, "/"), "*")
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
