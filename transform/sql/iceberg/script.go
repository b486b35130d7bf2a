package iceberg

import (
	"fmt"
	"strings"

	"github.com/migrate/migrate/transform/sql"
)

func comment(format string, args ...any) string {
	// Spark expands variables even here.
	return sql.Comment(strings.ReplaceAll(fmt.Sprintf(format, args...), "${", "$ {"))
}

func (e *exporter) preamble() string {
	text := comment("Plan %s, as Spark SQL for the Iceberg table %s.", e.plan.File.Name, e.Table.sql("")) +
		comment("The table's columns must be the fields of %s. Stop its writers first, and stop at the first error.", e.Source.Name)
	var notes []string
	if len(e.plan.Values[0].From) > 1 {
		notes = append(notes, "Every row is read as that version, in which a field that an older record lacked is null.")
	}
	if e.plan.Key != nil {
		notes = append(notes, "The key's steps are not applied: the table holds values.")
	}
	if e.plan.File.DeadLetter {
		notes = append(notes, "There are no dead letters: a row that does not fit fails the statement.")
	}
	if notes = append(notes, e.notes...); notes != nil {
		text += comment("") + comment("Where this differs from migrate run:")
	}
	for _, note := range notes {
		text += comment("  %s", note)
	}
	return text + "\nSET spark.sql.ansi.enabled = true;\nSET spark.sql.parser.escapedStringLiterals = false;\n"
}

func (e *exporter) selectSQL(t *translator, q query) string {
	columns := make([]string, len(q.fields))
	for i, field := range q.fields {
		columns[i] = field.sql
		if name := t.name(e.root.Rule.Fields[i].Segment.Name); name != field.sql {
			columns[i] += " AS " + name
		}
	}
	sql := "SELECT\n  " + strings.Join(columns, ",\n  ") + "\nFROM " + e.Table.sql("")
	if q.filter != "" {
		sql += "\nWHERE " + q.filter
	}
	return sql
}

func (e *exporter) rewrite() string {
	t := e.newTranslator()
	q := e.query(t, nil)
	return e.columnCheck(t) + e.typeCheck(t, q) + "\n" + comment("One commit: if a row fails, the table stays as it was. It loses its sort order, NOT NULL,") +
		comment("and its partitioning unless you add PARTITIONED BY after USING iceberg.") +
		fmt.Sprintf("REPLACE TABLE %s USING iceberg AS\n%s;\n", e.Table.sql(""), e.selectSQL(t, q))
}

func (e *exporter) alter() string {
	t := e.newTranslator()
	a := &alteration{translator: t}
	a.record(t.row, e.root.Rule, t.rowScope().push(e.body(t)), "")
	for i, s := range e.root.Rule.Fields {
		if t.row.holders[i] == nil && isRequired(s) && t.oldRow == "" {
			t.oldRow = t.name(s.Segment.Name) + " IS NULL"
		}
	}
	e.query(t, t.row) // shows which legacy columns stay, and so which structs the view must leave one out of
	t.variables = 0
	q := e.query(t, t.row)
	if e.refusals != nil {
		return ""
	}
	changes, drops := a.clauses()
	var script string
	needsView := q.filter != "" || !asStored(q.fields, t.row)
	if needsView {
		script = e.checks(t.checks > 0)
	}
	script += e.alterSQL("These change metadata only, and each is a commit of its own.", changes)
	script += e.alterSQL("The table's current schema loses these for good.", drops)
	if needsView {
		script += "\n" + comment("Readers use this view, which shows old and new rows alike as the target.") +
			fmt.Sprintf("CREATE VIEW %s AS\n%s;\n", e.Table.sql(viewSuffix), e.selectSQL(t, q))
	}
	if script == "" {
		return "\n" + comment("The table needs no change.")
	}
	return script
}

func (e *exporter) alterSQL(heading string, clauses []string) string {
	if clauses == nil {
		return ""
	}
	var b strings.Builder
	for _, clause := range clauses {
		fmt.Fprintf(&b, "ALTER TABLE %s %s;\n", e.Table.sql(""), clause)
	}
	return "\n" + comment("%s", heading) + b.String()
}
