package iceberg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
)

// term is a Spark expression. It can stand as an operand without more brackets.
type term struct {
	sql      string
	typ      *model.Type
	nullable bool
	column   *column // if it only names one
}

// null is also what stands for a refused term, so that the translation can go on to find the others.
var null = term{sql: "NULL", typ: &model.Type{Kind: model.Null}, nullable: true}

// becomes is a term that is null just when x is.
func (x term) becomes(typ *model.Type, format string, args ...any) term {
	return term{sql: fmt.Sprintf(format, args...), typ: typ, nullable: x.nullable}
}

func (x term) String() string { return x.sql }

type refusal struct{ path, what, remedy string }

// report is what the translations of one plan have to say.
type report struct {
	refusals []refusal
	notes    []string // where a value can differ from the job's
}

// translator writes the SQL that reads one table as the plan's target.
type translator struct {
	*report
	row       *column
	at        string    // the target field, or the condition, that is being written
	taken     nameSet   // the names that a lambda's variable must not hide
	oldRow    string    // true for a row from before the table was altered; empty if nothing tells
	checks    int       // the terms written that can fail
	reads     []*column // once for each term that names it
	variables int
	written   int
	readOld   bool // a term has read what new rows do not keep as the source had it
}

func appendOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (t *translator) place() string {
	if t.at == "" {
		return "$"
	}
	return strings.TrimPrefix(t.at, ".")
}

// enter moves to a part of the target, and returns the call that moves back.
func (t *translator) enter(s fieldpath.Segment) func() {
	outer := t.at
	t.at += s.String()
	return func() { t.at = outer }
}

func (t *translator) refuse(what string) term {
	t.refusals = appendOnce(t.refusals, refusal{path: t.place(), what: what})
	return null
}

func (t *translator) note(text string) { t.notes = appendOnce(t.notes, t.place()+": "+text) }

// spend bounds the script, in which a record type is spelt out wherever it is used.
func (t *translator) spend() bool {
	const limit = 50_000
	if t.written++; t.written == limit {
		t.refuse(fmt.Sprintf("a schema that unfolds to more than %d parts", limit))
	}
	return t.written < limit
}

func (t *translator) variable() string {
	for {
		t.variables++
		if name := fmt.Sprint("v", t.variables); !t.taken.has(name) {
			return name
		}
	}
}

// read names a column.
func (t *translator) read(c *column) term {
	t.readOld = t.readOld || c.inLegacy() || c.filled
	t.reads = append(t.reads, c)
	return term{sql: t.reference(c), typ: c.typ, nullable: c.mayBeNull(), column: c}
}

func (t *translator) reference(c *column) string {
	if c.read = true; c.parent == nil || c.kind != fieldpath.Field {
		return c.variable
	}
	return t.member(c.parent, c.name)
}

func (t *translator) member(parent *column, name string) string {
	return strings.TrimPrefix(t.reference(parent)+"."+t.name(name), ".")
}

// readSource is read, but undoes a promotion.
func (t *translator) readSource(c *column) term {
	if c.altered && c.typ.IsScalar() {
		return t.as(t.read(c), c.typ)
	}
	return t.read(c)
}

// as is a cast that is known to fit.
func (t *translator) as(x term, to *model.Type) term {
	return x.becomes(to, "CAST(%s AS %s)", x, t.typeName(to))
}

// with lets body use x many times. It binds a long x to a variable, or nested checks would grow exponentially.
func (t *translator) with(x term, body func(term) term) term {
	const short = 72
	if x.column != nil || len(x.sql) <= short {
		return body(x)
	}
	v := x.becomes(x.typ, "%s", t.variable())
	result := body(v)
	if result.typ == nil {
		return none
	}
	return result.becomes(result.typ, "transform(array(%s), %s -> %s)[0]", x, v, result)
}

// guard is result where x is null or ok holds, and else fails the query. Unlike Spark's own
// checks, it holds for a reader of the view who has turned ANSI mode off.
func (t *translator) guard(x term, ok string, result term, reason string) term {
	t.checks++
	shown := "CAST(" + x.sql + " AS STRING)"
	if x.typ.Kind == model.Bytes {
		shown = "hex(" + x.sql + ")"
	}
	return result.becomes(result.typ, "IF(%s IS NULL OR %s, %s, raise_error(concat(%s, %s, %s)))", x, ok, result, quote(t.place()+": "), shown, quote(" "+reason))
}

func (t *translator) fail(reason string) string {
	t.checks++
	return "raise_error(" + quote(t.place()+": "+reason) + ")"
}

func (t *translator) required(x term, reason string) term {
	if !x.nullable {
		return x
	}
	return term{sql: fmt.Sprintf("COALESCE(%s, %s)", x, t.fail(reason)), typ: x.typ}
}

func call(function string, args ...term) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.sql
	}
	return function + "(" + strings.Join(texts, ", ") + ")"
}

func coalesce(typ *model.Type, arms ...term) term {
	if len(arms) == 1 {
		return arms[0]
	}
	return term{sql: call("COALESCE", arms...), typ: typ, nullable: !slices.ContainsFunc(arms, func(x term) bool { return !x.nullable })}
}

// matches is true if all of x fits a Java regular expression, in which $ would let a last line feed pass.
func matches(x term, pattern string) string { return x.sql + " RLIKE " + quote("^"+pattern+`\z`) }
