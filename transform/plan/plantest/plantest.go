// Package plantest builds small plans in memory, for the tests of the packages that check and run plans.
package plantest

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
)

// Record returns the schema of a record. Each field is "name type" or "name type = default",
// where a type is JSON or a bare name, with a leading "?" to make it nullable.
func Record(name string, fields ...string) string {
	out := make([]string, len(fields))
	for i, field := range fields {
		fieldName, rest, _ := strings.Cut(field, " ")
		typ, fallback, hasDefault := strings.Cut(rest, " = ")
		out[i] = fmt.Sprintf(`{"name":%q,"type":%s`, fieldName, Type(typ))
		if hasDefault {
			out[i] += `,"default":` + fallback
		}
		out[i] += "}"
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(out, ","))
}

// Type returns the schema of a type written as Record takes it.
func Type(text string) string {
	switch {
	case text[0] == '?':
		return Union("null", text[1:])
	case strings.ContainsRune(`{["`, rune(text[0])):
		return text
	case strings.HasPrefix(text, "timestamp-"):
		return fmt.Sprintf(`{"type":"long","logicalType":%q}`, text)
	}
	return fmt.Sprintf("%q", text)
}

// Union returns the schema of a union.
func Union(branches ...string) string {
	out := make([]string, len(branches))
	for i, b := range branches {
		out[i] = Type(b)
	}
	return "[" + strings.Join(out, ",") + "]"
}

// Array returns the schema of an array.
func Array(items string) string { return `{"type":"array","items":` + Type(items) + `}` }

// Map returns the schema of a map.
func Map(values string) string { return `{"type":"map","values":` + Type(values) + `}` }

// Enum returns the schema of an enum.
func Enum(name string, symbols ...string) string {
	return fmt.Sprintf(`{"type":"enum","name":%q,"symbols":["%s"]}`, name, strings.Join(symbols, `","`))
}

// Decimal returns the schema of a decimal in bytes.
func Decimal(precision, scale int) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

// Plan describes a plan named plan.yaml, whose source versions are v1.avsc, v2.avsc and so on.
type Plan struct {
	From  []string
	To    string
	Steps string // one step on each line, in YAML's flow style without the braces; the first is at line 9
	Rest  string // the top-level keys after `value`
	Files map[string]string
	// Extension is that of From and To, if they are not Avro.
	Extension string
}

// Load checks the plan.
func (p Plan) Load() *plan.Plan {
	extension := cmp.Or(p.Extension, ".avsc")
	files := map[string]string{"to" + extension: p.To}
	maps.Copy(files, p.Files)
	names := make([]string, len(p.From))
	for i, text := range p.From {
		names[i] = fmt.Sprintf("v%d%s", i+1, extension)
		files[names[i]] = text
	}
	var text strings.Builder
	fmt.Fprintf(&text, "  from: [%s]\n  to: to%s\n", strings.Join(names, ", "), extension)
	if p.Steps != "" {
		text.WriteString("  steps:\n")
	}
	for step := range strings.Lines(p.Steps) {
		fmt.Fprintf(&text, "    - {%s}\n", strings.TrimSpace(step))
	}
	p.Files = files
	return p.LoadValue(text.String())
}

// LoadValue checks a plan of Files and Rest alone, with the given lines under `value`.
func (p Plan) LoadValue(lines string) *plan.Plan {
	const head = "version: 1\nname: test\nsource: {topic: old}\ntarget: {topic: new}\nvalue:\n"
	return plan.Load("plan.yaml", []byte(head+lines+p.Rest), schema.Files{Overlay: p.Files})
}
