package planfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
)

// document is a YAML file as a tree of Literals: scalars keep their source text, an alias
// shares its anchor's node, and merge keys are applied.
type document struct {
	file     string
	lines    []string
	root     *Literal // nil if the file could not be read
	notes    map[*Literal]note
	anchors  map[string]*Literal
	size     int // with aliases expanded
	refused  bool
	findings finding.List
}

// note is what the source says about a node beyond its value.
type note struct {
	empty   bool         // nothing stands where the value should
	word    string       // how a null is spelled
	comment string       // what follows an unquoted scalar after " #", with the "#"
	closer  *token.Token // the "]" or "}" of a collection in flow style
	shared  bool         // it has an anchor
	checked bool         // as a literal; an alias leads to it again
	size    int          // about its length with aliases expanded
	height  int
}

func load(file, text string) *document {
	d := &document{file: file, notes: map[*Literal]note{}, anchors: map[string]*Literal{}, size: len(text)}
	if body := d.syntaxTree(text); body != nil {
		if root := d.node(body); !d.refused {
			d.root = root
		}
	}
	return d
}

// ParseLiteral reads one YAML or JSON value.
func ParseLiteral(text string) (*Literal, error) {
	d := load("", text)
	if d.root != nil {
		d.literal(d.root)
	}
	for _, f := range d.findings.Sorted() {
		switch {
		case f.Rule == "empty":
			return nil, errors.New("there is no value")
		case f.Severity == finding.Error:
			return nil, fmt.Errorf("line %d, column %d: %s; %s", f.Line, f.Column, f.Message, f.Remedy)
		}
	}
	return d.root, nil
}

func (d *document) at(line, column int) finding.Pos {
	return finding.Pos{File: d.file, Line: line, Column: column}
}

func (d *document) pos(t *token.Token) finding.Pos {
	if t == nil || t.Position == nil {
		return d.at(1, 1)
	}
	return d.at(max(t.Position.Line, 1), max(t.Position.Column, 1))
}

func (d *document) line(number int) string {
	if number < 1 || number > len(d.lines) {
		return ""
	}
	return d.lines[number-1]
}

func (d *document) fail(pos finding.Pos, rule, message, remedy string) {
	d.findings = append(d.findings, finding.Finding{Severity: finding.Error, Rule: rule, Pos: pos, Message: message, Remedy: remedy})
}

func (d *document) node(n ast.Node) *Literal {
	switch n := n.(type) {
	case nil:
		return d.keep(&Literal{Pos: d.at(1, 1)}, note{empty: true})
	case *ast.TagNode: // already a finding
		return d.node(n.Value)
	case *ast.MappingKeyNode:
		return d.node(n.Value)
	case *ast.AnchorNode:
		l := d.node(n.Value)
		about := d.notes[l]
		about.shared = true
		d.notes[l], d.anchors[n.Name.GetToken().Value] = about, l
		return l
	case *ast.AliasNode:
		return d.alias(n)
	case *ast.MappingNode:
		return d.mapping(n.Values, d.pos(n.Start), n.End)
	case *ast.MappingValueNode:
		return d.mapping([]*ast.MappingValueNode{n}, d.pos(n.Start), nil)
	case *ast.SequenceNode:
		l := &Literal{Kind: List, Pos: d.pos(n.Start)}
		for _, item := range n.Values {
			l.Items = append(l.Items, d.node(item))
		}
		return d.keep(l, note{closer: n.End})
	case *ast.LiteralNode:
		return d.keep(&Literal{Kind: Scalar, Pos: d.pos(n.Start), Text: n.Value.Value, Quoted: true}, note{})
	default:
		return d.scalar(n.GetToken())
	}
}

func (d *document) scalar(t *token.Token) *Literal {
	l, about := &Literal{Kind: Scalar, Pos: d.pos(t), Text: t.Value}, note{}
	switch {
	case t.Type == token.ImplicitNullType:
		l.Kind, l.Text, about.empty = Null, "", true
	case t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType:
		l.Quoted = true
	case t.Value == "null" || t.Value == "~": // not NULL, which is a common enum symbol
		l.Kind, l.Text, about.word = Null, "", t.Value
	case t.Next != nil && t.Next.Type == token.CommentType && t.Next.Position.Line == t.Position.Line:
		about.comment = "#" + t.Next.Value
	}
	if l.Kind == Scalar && !l.Quoted {
		d.mendPlain(l, t.Origin, about.comment)
	}
	return d.keep(l, about)
}

// mendPlain undoes two faults of the lexer with an unquoted scalar: it drops the tabs
// inside it, and adds the spaces at the end of the line to its column.
func (d *document) mendPlain(l *Literal, origin, comment string) {
	if source := strings.Trim(origin, " \t\n"); strings.Contains(source, "\t") && !strings.Contains(source, "\n") {
		l.Text = source
	}
	line := strings.TrimSuffix(d.line(l.Pos.Line), comment)
	before, last := strings.CutSuffix(strings.TrimRight(line, " \t"), l.Text)
	if last && len(before) < l.Pos.Column*utf8.UTFMax {
		l.Pos.Column = min(l.Pos.Column, utf8.RuneCountInString(before)+1)
	}
}

// keep notes a finished node, and holds it to the limit on nesting.
func (d *document) keep(l *Literal, about note) *Literal {
	const punctuation = 4
	about.size = len(l.Text) + punctuation
	for _, key := range l.Keys {
		about.size += len(key.Value)
	}
	for _, item := range l.Items {
		about.size += d.notes[item].size
		about.height = max(about.height, d.notes[item].height+1)
	}
	if about.height > model.MaxDepth && !d.refused {
		d.refused = true
		d.tooDeep(l.Pos)
	}
	d.notes[l] = about
	return l
}

func (d *document) alias(n *ast.AliasNode) *Literal {
	pos, name := d.pos(n.Start), n.Value.GetToken().Value
	l, known := d.anchors[name]
	if known && !d.refused {
		if d.size += d.notes[l].size; d.size <= maxSize {
			return l
		}
		d.refused = true
		d.fail(pos, "limit", "with its aliases expanded, the file is larger than the limit of 16 MiB", "use fewer aliases")
	}
	if !known {
		d.fail(pos, "unknown-alias", fmt.Sprintf("YAML reads %q as an alias, and no such anchor ends before it", brief("*"+name)), quoteRemedy)
	}
	return d.keep(&Literal{Kind: Scalar, Pos: pos, Text: "*" + name}, note{})
}

func (d *document) mapping(pairs []*ast.MappingValueNode, pos finding.Pos, closer *token.Token) *Literal {
	l := &Literal{Kind: Map, Pos: pos}
	seen := map[string]finding.Pos{}
	var merged []*Literal
	for i, pair := range pairs {
		key, item := d.node(pair.Key), d.node(pair.Value)
		if i == 0 && closer == nil {
			l.Pos = key.Pos
		}
		if d.notes[item].empty && !d.notes[item].shared {
			item.Pos = key.Pos
		}
		name := key.Text + d.notes[key].word
		switch first, repeated := seen[name]; {
		case key.Kind == List || key.Kind == Map:
			d.fail(key.Pos, "wrong-type", "a key must be text", quoteRemedy)
		case name == "<<" && !key.Quoted && item.Kind == List:
			merged = append(merged, item.Items...)
		case name == "<<" && !key.Quoted:
			merged = append(merged, item)
		case repeated:
			d.fail(key.Pos, "duplicate-key", fmt.Sprintf("%q is already set on line %d", brief(name), first.Line),
				`delete one, or start a new list item with "- "`)
		default:
			seen[name] = key.Pos
			l.Keys, l.Items = append(l.Keys, Text{name, key.Pos}), append(l.Items, item)
		}
	}
	for _, from := range merged {
		d.merge(l, from, seen)
	}
	return d.keep(l, note{closer: closer})
}

// merge gives l the keys of from that it lacks.
func (d *document) merge(l, from *Literal, seen map[string]finding.Pos) {
	if from.Kind != Map {
		d.fail(from.Pos, "wrong-type", `"<<" merges mappings, and this is not one`, "give it an alias of a mapping")
	}
	for i, key := range from.Keys {
		if _, set := seen[key.Value]; !set {
			seen[key.Value] = key.Pos
			l.Keys, l.Items = append(l.Keys, key), append(l.Items, from.Items[i])
		}
	}
}
