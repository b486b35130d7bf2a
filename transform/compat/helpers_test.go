package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
)

const (
	avro     = "AVRO"
	protobuf = "PROTOBUF"
	jsonType = "JSON"
)

// checked compares schemas of one format, which are called v1, v2 and so on.
func checked(t testing.TB, format string, o Options, texts ...string) *Report {
	t.Helper()
	var schemas []*schema.Schema
	for i, text := range texts {
		schemas = append(schemas, parsed(t, format, codec.Source{Name: fmt.Sprint("v", i+1), Text: text}))
	}
	return checkedSchemas(t, o, schemas...)
}

func parsed(t testing.TB, format string, src codec.Source) *schema.Schema {
	t.Helper()
	s, err := schema.Parse(format, src)
	if err != nil {
		t.Fatalf("%v\n%s", err, src.Text)
	}
	return s
}

func checkedSchemas(t testing.TB, o Options, schemas ...*schema.Schema) *Report {
	t.Helper()
	r, err := Check(schemas[:len(schemas)-1], schemas[len(schemas)-1], o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// allowing lists those of the rule sets that allow the change, with spaces between.
func allowing(r *Report, ruleSets ...string) string {
	var names []string
	for _, rules := range ruleSets {
		if r.Allows(rules) {
			names = append(names, rules)
		}
	}
	return strings.Join(names, " ")
}

// listed has "path: summary" for each change from the latest version, with "!rules" if those refuse it.
func listed(r *Report, ruleSets ...string) string {
	var lines []string
	for _, c := range r.latest().Changes {
		line := c.Path + ": " + c.Summary
		for _, rules := range ruleSets {
			if !(Comparison{Changes: []Change{c}}).allows(rules) {
				line += " !" + rules
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func record(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

// field takes the name of a type or its JSON, and further members.
func field(name, typ string, more ...string) string {
	if !strings.ContainsAny(typ, "{[") {
		typ = `"` + typ + `"`
	}
	return fmt.Sprintf(`{"name":%q,%s}`, name, strings.Join(append(more, `"type":`+typ), ","))
}

func logical(on, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, on, name) }

func decimal(precision, scale int) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

func message(body string) string { return `syntax = "proto3"; message Order { ` + body + ` }` }
