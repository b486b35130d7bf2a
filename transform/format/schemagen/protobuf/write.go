package protobuf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/format/schemagen"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// The syntaxes of a file.
const (
	proto2   = "proto2"
	proto3   = "proto3"
	editions = "editions"
)

func (generator) Write(root *schemagen.Type, name string) (schemagen.Result, error) {
	pkg := schemagen.OuterNamespace(root)(root.SourceName())
	if root.Kind != model.Record && root.Kind != model.Union || root.StandsForJSON() || root.StandsForDecimal() {
		schemagen.Wrap(root)
	}
	rules.Fit(root, false)
	if err := schemagen.MendFields(root, "Protobuf", jsonKey, false); err != nil {
		return schemagen.Result{}, err
	}
	w := &writer{syntax: proto3, pkg: pkg, step: "  ", names: map[string]bool{}, imports: map[string]bool{}}
	w.name(root, name, false)
	var body strings.Builder
	for _, t := range declared(root, func(*schemagen.Type) bool { return true }) {
		if isEnum(t) {
			body.WriteString("\n" + w.enum(t))
		} else {
			body.WriteString("\n" + w.newMessage(t.Record))
		}
	}
	text := "syntax = \"proto3\";\n"
	if pkg != "" {
		text += "\npackage " + pkg + ";\n"
	}
	if len(w.imports) > 0 {
		text += "\n" + w.importLines()
	}
	return schemagen.Result{Text: text + body.String(), Root: root.Record.Name}, nil
}

// writer writes declarations for one file.
type writer struct {
	syntax, pkg string
	step        string          // of indentation
	names       map[string]bool // in full, of all that the file and its imports declare
	imports     map[string]bool // those that the new declarations need
	zeros       map[string]string
}

func (w *writer) name(root *schemagen.Type, rootName string, editing bool) {
	schemagen.Naming{Root: rootName, Namespace: func(string) string { return w.pkg }, Needed: isEnum, Taken: w.names}.Name(root, editing)
	w.zeros = nameSymbols(root, editing, w.names)
}

// declared lists the records and enums in root that pass a test, each once.
func declared(root *schemagen.Type, test func(*schemagen.Type) bool) []*schemagen.Type {
	var types []*schemagen.Type
	seen := map[string]bool{}
	root.Walk(func(t *schemagen.Type, _ *schemagen.Field) {
		name := t.Name
		if t.Record != nil {
			name = t.Record.Name
		}
		if (t.Record != nil || isEnum(t)) && !seen[name] && test(t) {
			seen[name] = true
			types = append(types, t)
		}
	})
	return types
}

func (w *writer) importLines() string {
	var b strings.Builder
	for _, file := range slices.Sorted(maps.Keys(w.imports)) {
		fmt.Fprintf(&b, "import %s;\n", quote(file))
	}
	return b.String()
}

func (w *writer) enum(t *schemagen.Type) string {
	symbols := t.Symbols
	if zero := w.zeros[t.Name]; zero != symbols[0] {
		symbols = append([]string{zero}, symbols...)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%senum %s {\n", comment(t.Doc), t.ShortName())
	for number, symbol := range symbols {
		fmt.Fprintf(&b, "%s%s = %d;\n", w.step, symbol, number)
	}
	return b.String() + "}\n"
}

func (w *writer) newMessage(r *schemagen.Record) string {
	numbers := &numbering{}
	return comment(r.Doc) + w.message(r, nil, func(f *schemagen.Field) string {
		doc := f.Doc
		if doc == f.Type.Doc && (isEnum(f.Type) || f.Type.Record != nil) {
			doc = "" // JSON Schema has one description for a property and its type
		}
		return comment(doc) + w.newField(f, r.Name, numbers.next())
	})
}

// message writes a declaration that starts with some statements, and goes on with the fields.
func (w *writer) message(r *schemagen.Record, statements []string, field func(*schemagen.Field) string) string {
	var body strings.Builder
	for _, statement := range statements {
		body.WriteString(statement + "\n")
	}
	oneofs := map[string]string{}
	lines := make([]string, len(r.Fields))
	for i, f := range r.Fields {
		lines[i] = field(f) + "\n"
		if f.Oneof != "" {
			oneofs[f.Oneof] += lines[i]
		}
	}
	for i, f := range r.Fields {
		if f.Oneof == "" {
			body.WriteString(lines[i])
			continue
		}
		if members, unwritten := oneofs[f.Oneof]; unwritten {
			name := f.Oneof
			for r.Index(name) >= 0 {
				name += "_of"
			}
			fmt.Fprintf(&body, "oneof %s {\n%s}\n", name, indent(members, w.step))
			delete(oneofs, f.Oneof)
		}
	}
	if body.Len() == 0 {
		return "message " + schemagen.ShortName(r.Name) + " {}\n"
	}
	return "message " + schemagen.ShortName(r.Name) + " {\n" + indent(body.String(), w.step) + "}\n"
}

// newField declares a field of the message called scope.
func (w *writer) newField(f *schemagen.Field, scope string, number int) string {
	var tags []string
	for _, tag := range f.Tags() {
		tags = append(tags, quote(tag))
	}
	var meta []string
	if tags != nil {
		meta = []string{"tags: [" + strings.Join(tags, ", ") + "]"}
	}
	options := slices.Concat(w.defaultOption(f), w.metaOption(f, meta))
	text := w.field(f, w.typeName(f.Type, scope), number, options)
	v, ok := f.ConvertedDefault()
	if ok && w.syntax == proto3 && f.Source != nil && f.Type.IsScalar() && !isZero(v) {
		// proto3 has no defaults.
		text += " // The default was " + value.Show(v) + "."
	}
	return text
}

func isZero(v any) bool {
	return v == nil || slices.Contains([]string{"", "0", "false"}, value.Text(v))
}

func (w *writer) field(f *schemagen.Field, typeName string, number int, options []string) string {
	text := fmt.Sprintf("%s%s %s = %d", w.label(f, typeName), typeName, f.Name, number)
	if len(options) > 0 {
		text += " [" + strings.Join(options, ", ") + "]"
	}
	return text + ";"
}

func (w *writer) label(f *schemagen.Field, typeName string) string {
	isWrapper := strings.HasPrefix(strings.TrimPrefix(typeName, "."), "google.protobuf.") && !isEnum(f.Type)
	canBeEmpty := f.Presence == model.Optional || f.Type.Nullable
	switch {
	case f.Type.Kind == model.Array:
		return "repeated "
	case f.Type.Kind == model.Map, f.Oneof != "", w.syntax == editions:
		return ""
	case w.syntax == proto2 && f.Source != nil && f.Presence == model.Required && !canBeEmpty:
		return "required "
	case w.syntax == proto2, canBeEmpty && !isMessage(f.Type) && !isWrapper:
		return "optional "
	}
	return ""
}

func (w *writer) typeName(t *schemagen.Type, scope string) string {
	switch known, isKnown := wellKnown[t.Kind]; {
	case t.Kind == model.Array:
		return w.typeName(t.Elem, scope)
	case t.Kind == model.Map:
		return "map<" + scalarName(t.Key) + ", " + w.typeName(t.Elem, scope) + ">"
	case t.Kind == model.Record:
		return w.reference(t.Record.Name, scope)
	case isEnum(t):
		return w.reference(t.Name, scope)
	case isKnown && t.Kind == model.Any:
		w.imports[known.file] = true
		return w.reference(t.Name, scope)
	case isKnown:
		w.imports[known.file] = true
		return w.reference(known.name, scope)
	}
	return scalarName(t)
}

// reference returns the shortest name by which a message can call a type.
// Protobuf looks for a name's first part from the innermost scope outwards, and stops where it finds it.
func (w *writer) reference(full, scope string) string {
	found := func(name string) string {
		first, _, _ := strings.Cut(name, ".")
		for outer := scope; outer != ""; outer = schemagen.Namespace(outer) {
			candidate := outer + "." + first
			if w.names[candidate] || strings.HasPrefix(w.pkg+".", candidate+".") {
				return outer + "." + name
			}
		}
		return name
	}
	for outer := scope; len(outer) >= len(w.pkg) && outer != ""; outer = schemagen.Namespace(outer) {
		if name, inside := strings.CutPrefix(full, outer+"."); inside && found(name) == full {
			return name
		}
	}
	if found(full) == full {
		return full
	}
	return "." + full
}

// metaOption returns Confluent's option with the type's parameters and some other members, if there are any.
func (w *writer) metaOption(f *schemagen.Field, members []string) []string {
	var params []string
	for _, pair := range parameters(f.Type) {
		params = append(params, fmt.Sprintf("{key: %s, value: %s}", quote(pair[0]), quote(pair[1])))
	}
	if params != nil {
		members = append(members, "params: ["+strings.Join(params, ", ")+"]")
	}
	if members == nil {
		return nil
	}
	w.imports[metaFile] = true
	name := "(" + w.reference(strings.Trim(metaOption, "()"), w.pkg) + ")"
	return []string{name + " = {" + strings.Join(members, ", ") + "}"}
}

// defaultOption returns the option that gives a field its default, where the syntax and the type allow one.
func (w *writer) defaultOption(f *schemagen.Field) []string {
	v, ok := f.ConvertedDefault()
	if !ok || v == nil || w.syntax != proto2 || isMessage(f.Type) || f.Type.IsList() {
		return nil
	}
	text := value.Text(v)
	switch v := v.(type) {
	case []byte:
		text = quote(string(v))
	case float64:
		text = strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(v, 'g', -1, f.Type.Bits)), "+")
	case string:
		if !isEnum(f.Type) {
			text = quote(v)
		}
	}
	return []string{"default = " + text}
}

// quote writes a string with only those escapes that every parser knows.
func quote(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			b.WriteString(`\` + string(c))
		case c < ' ' || c > '~':
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

// comment writes a doc as comment lines, whatever is in it.
func comment(doc string) string {
	doc = strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || r == '\uFEFF') {
			return ' '
		}
		return r
	}, doc)
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(doc)) {
		b.WriteString(strings.TrimRight("// "+line, " \n") + "\n")
	}
	return b.String()
}

func indent(text, by string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			b.WriteString(by)
		}
		b.WriteString(line)
	}
	return b.String()
}

// numbering hands out the field numbers of a message that nothing has ever used.
type numbering struct {
	last  int
	taken [][2]int // first and last
}

func (n *numbering) next() int {
	taken := append(slices.Clone(n.taken), [2]int{int(protowire.FirstReservedNumber), int(protowire.LastReservedNumber)})
	slices.SortFunc(taken, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	freeFrom := func(number int) int {
		for _, span := range taken {
			if span[0] <= number && number <= span[1] {
				number = span[1] + 1
			}
		}
		return number
	}
	n.last = freeFrom(n.last + 1)
	if n.last > int(protowire.MaxValidNumber) {
		n.last = freeFrom(1)
		n.taken = append(n.taken, [2]int{n.last, n.last})
	}
	return n.last
}
