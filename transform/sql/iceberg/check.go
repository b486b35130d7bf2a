package iceberg

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/migrate/migrate/transform/model/fieldpath"
)

// columnCheck finds the columns that a sink or an older version has added, which a rewrite would lose unseen.
func (e *exporter) columnCheck(t *translator) string {
	var known []string
	for _, c := range t.row.parts() {
		known = append(known, t.name(c.name))
	}
	return "\n" + comment("This fails if the table has other columns too. Drop them, or add them to the SELECT below and delete this.") +
		fmt.Sprintf("SELECT assert_true(others = 'struct<>', concat('the rewrite would lose ', others))\n"+
			"FROM (SELECT typeof(struct(* EXCEPT (%s))) AS others FROM %s LIMIT 1);\n", strings.Join(known, ", "), e.Table.sql(""))
}

// typeCheck covers the scalars that a query of the unaltered table does more with than pass on. Sinks
// differ in how they store some types, and Spark would coerce the one that it finds.
func (e *exporter) typeCheck(t *translator, q query) string {
	uses := map[*column]int{}
	for _, c := range t.reads {
		uses[c]++
	}
	for _, x := range q.fields {
		if x.column != nil && x.column.parent == t.row {
			uses[x.column]--
		}
	}
	var asserts []string
	for _, c := range t.reads {
		if uses[c] > 0 && stored(c.typ) != nil {
			want := strings.ToLower(strings.TrimSuffix(t.typeName(c.typ), "_LTZ"))
			asserts = append(asserts, fmt.Sprintf("assert_true(typeof(%s) = '%s')", t.sample(c), want))
		}
		delete(uses, c)
	}
	if asserts == nil {
		return ""
	}
	return "\n" + comment("This fails if a column is not of the type that the rest takes it for.") +
		fmt.Sprintf("SELECT\n  %s\nFROM %s LIMIT 1;\n", strings.Join(asserts, ",\n  "), e.Table.sql(""))
}

// sample is a term of a column's type that needs no lambda around it.
func (t *translator) sample(c *column) string {
	if c.parent == t.row {
		return t.name(c.name)
	}
	switch parent := t.sample(c.parent); c.kind {
	case fieldpath.Field:
		return parent + "." + t.name(c.name)
	case fieldpath.Element:
		return "get(" + parent + ", 0)"
	default:
		return "get(map_" + c.name + "s(" + parent + "), 0)"
	}
}

// checks run before anything is altered, so that a table which does not fit stays as it was.
func (e *exporter) checks(canFail bool) string {
	t := e.newTranslator()
	q := e.query(t, nil)
	if !canFail {
		return e.typeCheck(t, q)
	}
	var computed []string
	for _, x := range q.fields {
		if x.column == nil {
			computed = append(computed, x.sql)
		}
	}
	// Not count or a hash: Spark would skip what the one does not need, and the other refuses maps.
	sql := fmt.Sprintf("SELECT max(length(to_json(struct(\n  %s\n))))\nFROM %s", cmp.Or(strings.Join(computed, ",\n  "), "0"), e.Table.sql(""))
	if q.filter != "" {
		sql += "\nWHERE " + q.filter
	}
	return e.typeCheck(t, q) + "\n" + comment("This only reads. It fails if a row does not fit the plan, before anything has changed.") + sql + ";\n"
}
