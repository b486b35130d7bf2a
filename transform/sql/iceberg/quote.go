package iceberg

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/migrate/migrate/transform/sql"
)

// hazardous matches what Spark's shell acts on even between backticks, as it expands variables and
// cuts a script into statements. A name has no escape for it.
var hazardous = regexp.MustCompile(`[\p{Cc};'"\\]|\$\{|--|/\*|^$`)

func (t *translator) name(name string) string {
	if hazardous.MatchString(name) {
		t.refuse(fmt.Sprintf("the name %q", name))
	}
	return sql.Identifier(name)
}

// quote writes a string literal. It keeps semicolons and variables out of the script's text.
func quote(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '\'' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == ';' || unicode.IsControl(r) || strings.HasPrefix(text[i:], "${"):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return "'" + b.String() + "'"
}

// Table is a table's name, after its catalog and namespace if those are given.
type Table []string

const namePart = "[^.`]+|`(?:[^`]|``)+`"

var (
	tablePart = regexp.MustCompile(namePart)
	tableName = regexp.MustCompile(`^(?:` + namePart + `)(?:\.(?:` + namePart + `))*$`)
)

// ParseTable reads a name such as lake.shop.orders. A part that holds a dot goes in backticks.
func ParseTable(text string) (Table, error) {
	if !tableName.MatchString(text) || hazardous.MatchString(text) {
		return nil, fmt.Errorf("%q is not a table's name; write it as catalog.namespace.table, without quotes or semicolons", text)
	}
	parts := tablePart.FindAllString(text, -1)
	for i, part := range parts {
		if part[0] == '`' {
			parts[i] = strings.ReplaceAll(part[1:len(part)-1], "``", "`")
		}
	}
	return parts, nil
}

// sql quotes the name, with a suffix to its last part.
func (t Table) sql(suffix string) string {
	parts := make([]string, len(t))
	for i, part := range t {
		if i == len(t)-1 {
			part += suffix
		}
		parts[i] = sql.Identifier(part)
	}
	return strings.Join(parts, ".")
}
