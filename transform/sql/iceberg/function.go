package iceberg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// textFunctions take only text, and give null for null.
var textFunctions = map[string]struct {
	arity  int
	format string
	result *model.Type
}{
	"lower":     {1, "lower(%s)", value.StringType},
	"upper":     {1, "upper(%s)", value.StringType},
	"len":       {1, "CAST(char_length(%s) AS BIGINT)", value.LongType},
	"sha256":    {1, "sha2(%s, 256)", value.StringType},
	"hasPrefix": {2, textTests["startsWith"], value.BoolType},
	"hasSuffix": {2, textTests["endsWith"], value.BoolType},
	"indexOf":   {2, "CAST(instr(%s, %s) - 1 AS BIGINT)", value.LongType},
}

// conversions are the functions that equal a cast.
var conversions = map[string]*model.Type{
	"long": value.LongType, "int": value.LongType, "double": value.DoubleType, "float": value.DoubleType,
	"string": value.StringType, "boolean": value.BoolType,
}

func (w walker) function(name string, nodes []ast.Node) term {
	// A closure would be refused too, and less clearly.
	if !slices.ContainsFunc(nodes, func(n ast.Node) bool { _, closure := n.(*ast.PredicateNode); return closure }) {
		args := make([]term, len(nodes))
		for i, n := range nodes {
			args[i] = w.term(n)
		}
		if x := w.apply(name, args, nodes); x.typ != nil {
			return x
		}
	}
	return w.refuse("this call of the function " + name)
}

func (w walker) apply(name string, args []term, nodes []ast.Node) term {
	x := args[0]
	switch {
	case name == "coalesce":
		typ := x.typ
		for _, arg := range args {
			typ = w.common(typ, arg.typ)
		}
		return coalesce(typ, args...)
	case name == "nullif":
		return w.with(x, func(x term) term {
			return term{sql: call("IF", w.equals(x, args[1]), null, x), typ: x.typ, nullable: true}
		})
	case len(args) == 1 && conversions[name] != nil:
		return w.convert(x, conversions[name], cast.Options{})
	case strings.HasPrefix(name, "epoch_") && len(args) == 1:
		return w.convert(x, value.LongType, cast.Options{Unit: strings.TrimPrefix(name, "epoch_")})
	case name == "len" && x.typ.Elem != nil:
		return w.with(x, func(x term) term {
			return x.becomes(value.LongType, "IF(%s IS NULL, NULL, CAST(size(%[1]s) AS BIGINT))", x)
		})
	case name == "round" && x.typ.Kind == model.Decimal && len(args) == 2:
		if places, ok := literalInt(nodes[1]); ok && places >= 0 && places < x.typ.Scale {
			return rounded(x, places, "half_up")
		}
	case len(args) == 1:
		if as, unit, ok := countReader(name); ok {
			return w.readCount(x, as, unit)
		}
	}
	return w.onText(name, args, nodes)
}

// countReader says what timestamp_millis, or a function like it, makes of a count.
func countReader(name string) (*model.Type, model.Unit, bool) {
	e, err := expression.Parse(name + "(x)")
	if err != nil {
		return nil, model.NoUnit, false
	}
	_, as, unit, ok := e.Shortcut()
	return as, unit, ok
}

func (w walker) readCount(x term, as *model.Type, unit model.Unit) term {
	if x.typ.Kind == as.Kind {
		return x
	}
	return w.convert(x, as, cast.Options{Unit: unit.String()})
}

func (w walker) onText(name string, args []term, nodes []ast.Node) term {
	if slices.ContainsFunc(args, func(x term) bool { return x.typ.Kind != model.String && x.typ.Kind != model.Null }) {
		return none
	}
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = arg
	}
	x := term{nullable: slices.ContainsFunc(args, func(x term) bool { return x.nullable })}
	if f, ok := textFunctions[name]; ok && f.arity == len(args) {
		if name == "lower" || name == "upper" {
			w.note("Spark changes the case of a few letters, such as ß, İ and a last Σ, by their context or into two; the job maps each to one")
		}
		return x.becomes(f.result, f.format, operands...)
	}
	// With an empty text to look for, the two act differently.
	sought, _ := nodes[min(1, len(nodes)-1)].(*ast.StringNode)
	switch {
	case sought == nil || sought.Value == "":
	case name == "replace":
		return x.becomes(value.StringType, "%s", call(name, args...))
	case name == "split":
		return x.becomes(&model.Type{Kind: model.Array, Elem: value.StringType}, "split(%s, %s, -1)", args[0], quote(regexp.QuoteMeta(sought.Value)))
	}
	return none
}
