package flink

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// textOperators are those on two texts.
var textOperators = map[string]struct {
	template string
	result   *model.Type
}{
	"+":          {"(%s || %s)", value.StringType},
	"contains":   {"(POSITION(%[2]s IN %[1]s) > 0)", value.BoolType},
	"startsWith": {"STARTSWITH(%s, %s)", value.BoolType},
	"endsWith":   {"ENDSWITH(%s, %s)", value.BoolType},
}

func (w *syntaxWalker) unary(n *ast.UnaryNode) term {
	if number, ok := n.Node.(*ast.IntegerNode); ok && n.Operator == "-" {
		return integer(-int64(number.Value))
	}
	x := w.term(n.Node)
	if n.Operator == "!" || n.Operator == "not" {
		return w.condition(x).apply(value.BoolType, "(NOT %s)")
	}
	return w.operate(n.Operator, integer(0), x)
}

func (w *syntaxWalker) binary(n *ast.BinaryNode) term {
	x := w.term(n.Left)
	if n.Operator == "in" {
		return w.in(x, n.Right)
	}
	y := w.term(n.Right)
	switch n.Operator {
	case "??":
		return coalesce(w.unify(x, y))
	case "==":
		return w.equals(x, y)
	case "!=":
		return w.equals(x, y).apply(value.BoolType, "(NOT %s)")
	case "&&", "and":
		x = w.condition(x)
		return combine(value.BoolType, "(%s AND %s)", x, w.condition(y).only(x.sql))
	case "||", "or":
		x = w.condition(x)
		return combine(value.BoolType, "(%s OR %s)", x, w.condition(y).only("NOT "+x.sql))
	}
	return w.operate(n.Operator, x, y)
}

// equals treats null as a value.
func (w *syntaxWalker) equals(x, y term) term {
	x, y = w.unify(x, y)
	template := "(%s = %s)"
	switch {
	case x.isNull() && y.isNull():
		template = "%.0s%.0sTRUE"
	case x.isNull():
		template = "(%.0s%s IS NULL)"
	case y.isNull():
		template = "(%s%.0s IS NULL)"
	case x.nullable || y.nullable:
		template = "(%s IS NOT DISTINCT FROM %s)"
	}
	x = combine(value.BoolType, template, x, y)
	x.nullable = false
	return x
}

func (w *syntaxWalker) in(x term, list ast.Node) term {
	items, ok := list.(*ast.ArrayNode)
	if !ok || len(items.Nodes) == 0 {
		return w.refuse("the operator in, except on a list that is written out,")
	}
	found := w.equals(x, w.term(items.Nodes[0]))
	for _, item := range items.Nodes[1:] {
		found = combine(value.BoolType, "%s OR %s", found, w.equals(x, w.term(item)))
	}
	return found.apply(value.BoolType, "(%s)")
}

// operate takes the operators that give null for null.
func (w *syntaxWalker) operate(operator string, x, y term) term {
	text, onText := textOperators[operator]
	switch {
	case x.isNull() || y.isNull():
		return combine(null.typ, "%.0s%.0sNULL", x, y)
	case onText && sql.IsText(x.typ):
		return combine(text.result, text.template, x, y)
	case slices.Contains([]string{"<", "<=", ">", ">="}, operator):
		x, y = w.unify(x, y)
		return combine(value.BoolType, "(%s "+operator+" %s)", x, y)
	case slices.Contains([]string{"+", "-", "*"}, operator) && sql.IsExact(x.typ) && sql.IsExact(y.typ) && x.clock == nil && y.clock == nil:
		return w.arithmetic(operator, x, y)
	}
	return w.refuse("the operator %s on %s and %s", operator, x.typeName(), y.typeName())
}

// arithmetic computes in a decimal that holds every result, since Flink's integers wrap.
func (w *syntaxWalker) arithmetic(operator string, x, y term) term {
	xWhole, xScale := digits(x.typ)
	yWhole, yScale := digits(y.typ)
	var result *model.Type
	switch {
	case operator != "*":
		result = w.commonDecimal(x.typ, y.typ, 1)
	case xScale+yScale == 0:
		result = w.decimal(xWhole+yWhole, 0)
	default: // Flink allows one more digit, and would take that from the scale
		result = w.decimal(xWhole+yWhole+1, xScale+yScale)
	}
	z := combine(result, "CAST(%s "+operator+" %s AS "+scalarType(result)+")", x.as(w.decimal(xWhole, xScale)), y.as(w.decimal(yWhole, yScale)))
	if x.typ.Kind == model.Int && y.typ.Kind == model.Int {
		return w.convertNumber(z, value.LongType, "")
	}
	return z
}
