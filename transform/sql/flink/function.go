package flink

import (
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

var noOptions cast.Options

// conversions are the functions of one argument that equal a cast.
var conversions = map[string]*model.Type{"long": value.LongType, "int": value.LongType, "string": value.StringType, "boolean": value.BoolType}

// timeFunctions are those that read a count, by the part of their name before the unit.
var timeFunctions = map[string]model.Type{
	"date_": {Kind: model.Date}, "time_": {Kind: model.Time}, "duration_": {Kind: model.Duration},
	"timestamp_": {Kind: model.Timestamp}, "local_timestamp_": {Kind: model.Timestamp, Local: true},
}

func (w *syntaxWalker) call(name string, args []ast.Node) term {
	var y term
	switch {
	case name == "coalesce":
		y = null
		for _, arg := range args {
			y = coalesce(w.unify(y, w.term(arg)))
		}
	case name == "hasPrefix":
		y = w.operate("startsWith", w.term(args[0]), w.term(args[1]))
	case name == "hasSuffix":
		y = w.operate("endsWith", w.term(args[0]), w.term(args[1]))
	case len(args) == 1:
		y = w.function(name, w.term(args[0]))
	}
	if y.typ == nil {
		return w.refuse("this call of the function %s", name)
	}
	return y
}

// function gives no term for one that it lacks.
func (w *syntaxWalker) function(name string, x term) term {
	const special = "has a letter whose case Java maps in another way"
	cut := strings.LastIndexByte(name, '_') + 1
	unit, _ := model.ParseUnit(name[cut:])
	clock, readsCount := timeFunctions[name[:cut]]
	switch {
	case x.isNull():
		return x
	case conversions[name] != nil:
		return w.convert(x, conversions[name], noOptions)
	case name[:cut] == "epoch_":
		return w.convert(x, value.LongType, cast.Options{Unit: unit.String()})
	case readsCount && unit != model.NoUnit:
		if clock.Unit = unit; x.clock != nil {
			clock.Unit = x.clock.Unit // a time passes through
		}
		return w.convert(x, &clock, cast.Options{Unit: unit.String()})
	case !sql.IsText(x.typ):
	case name == "len":
		return x.apply(intType, "CHAR_LENGTH(%s)")
	case name == "lower": // İ and Σ
		return w.guard(x, special, "REGEXP(%s, %s)", quote(`[\x{130}\x{3A3}]`)).apply(value.StringType, "LOWER(%s)")
	case name == "upper": // such as ß
		return w.guard(x, special, "CHAR_LENGTH(UPPER(%[1]s)) <> CHAR_LENGTH(%[1]s)").apply(value.StringType, "UPPER(%s)")
	}
	return term{}
}

// index takes split(text, "separator")[n].
func (w *syntaxWalker) index(n *ast.MemberNode) term {
	name, args, _ := sql.CallOf(n.Node)
	position, constant := n.Property.(*ast.IntegerNode)
	if name != "split" || len(args) != 2 || !constant || position.Value > math.MaxInt32 {
		return w.refuse("the expression %s", n)
	}
	separator, constant := args[1].(*ast.StringNode)
	if !constant || separator.Value == "" {
		return w.refuse("split with the separator %s", args[1])
	}
	x := w.term(args[0])
	if x.isNull() {
		return x
	}
	// For Flink an empty text has no parts, not one.
	template := "SPLIT_INDEX(%s, %s, %d)"
	if position.Value == 0 {
		template = "CASE WHEN %[1]s = '' THEN '' ELSE SPLIT_INDEX(%[1]s, %[2]s, %[3]d) END"
	}
	x.nullable = true
	return x.apply(value.StringType, template, quote(separator.Value), position.Value)
}
