package iceberg

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// combine is a term that is null if either operand is.
func combine(typ *model.Type, format string, x, y term) term {
	return term{sql: fmt.Sprintf(format, x, y), typ: typ, nullable: x.nullable || y.nullable}
}

func (w walker) unary(n *ast.UnaryNode) term {
	if literal, ok := literalInt(n); ok {
		x := integer(literal)
		return x.becomes(x.typ, "(%s)", x)
	}
	switch x := w.term(n.Node); n.Operator {
	case "!", "not":
		return term{sql: "(NOT " + w.condition(x).sql + ")", typ: value.BoolType}
	case "+":
		return x
	default:
		return w.arithmetic("*", x, integer(-1))
	}
}

var textTests = map[string]string{"contains": "contains(%s, %s)", "startsWith": "startswith(%s, %s)", "endsWith": "endswith(%s, %s)"}

func (w walker) binary(n *ast.BinaryNode) term {
	x := w.term(n.Left)
	if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
		return w.isIn(x, list.Nodes)
	}
	y := w.term(n.Right)
	switch n.Operator {
	case "&&", "and": // unlike AND, IF never runs the second operand first
		return combine(value.BoolType, "IF(%s, %s, false)", w.condition(x), w.condition(y))
	case "||", "or":
		return combine(value.BoolType, "IF(%s, true, %s)", w.condition(x), w.condition(y))
	case "??":
		return coalesce(w.common(x.typ, y.typ), x, y)
	case "==":
		return w.equals(x, y)
	case "!=":
		return term{sql: "(NOT " + w.equals(x, y).sql + ")", typ: value.BoolType}
	case "<", "<=", ">", ">=":
		w.checkComparison(x, y)
		return combine(value.BoolType, "(%s "+n.Operator+" %s)", x, y)
	case "+", "-", "*", "%":
		return w.arithmetic(n.Operator, x, y)
	}
	if test, ok := textTests[n.Operator]; ok {
		return combine(value.BoolType, test, x, y)
	}
	return w.refuse("the operator " + n.Operator)
}

func (w walker) checkComparison(x, y term) {
	if w.common(x.typ, y.typ).Kind == model.Float && x.typ.Kind != model.Null && y.typ.Kind != model.Null {
		w.note("in Spark, NaN equals itself and is greater than any number; in the job it is neither")
	}
}

func (w walker) equals(x, y term) term {
	w.checkComparison(x, y)
	return term{sql: fmt.Sprintf("(%s <=> %s)", x, y), typ: value.BoolType}
}

func (w walker) isIn(x term, items []ast.Node) term {
	return w.with(x, func(x term) term {
		tests := []string{"false"}
		for _, item := range items {
			tests = append(tests, w.equals(x, w.term(item)).sql)
		}
		return term{sql: "(" + strings.Join(tests[min(1, len(items)):], " OR ") + ")", typ: value.BoolType}
	})
}

var checkedOperators = map[string]string{"+": "try_add", "-": "try_subtract", "*": "try_multiply", "%": "try_mod"}

func (w walker) arithmetic(operator string, x, y term) term {
	plain := "(%s " + operator + " %s)"
	switch {
	case x.typ.Kind == model.Null || y.typ.Kind == model.Null:
		return null
	case x.typ.Kind == model.String && operator == "+":
		return combine(x.typ, "concat(%s, %s)", x, y)
	case x.typ.Kind == model.Int && y.typ.Kind == model.Int:
		return w.checked(w.as(x, value.LongType), y, func(x, y term) (result term, ok string) {
			result = combine(value.LongType, checkedOperators[operator]+"(%s, %s)", x, y)
			return result, result.sql + " IS NOT NULL"
		})
	case !isNumber(x.typ) || !isNumber(y.typ) || operator == "%":
		return w.refuse(fmt.Sprintf("the operator %s on %s and %s", operator, x.typ.Base(), y.typ.Base()))
	case !sql.IsExact(x.typ) || !sql.IsExact(y.typ):
		return w.checked(w.as(x, value.DoubleType), w.as(y, value.DoubleType), func(x, y term) (result term, ok string) {
			result = combine(value.DoubleType, plain, x, y)
			return result, "abs(" + result.sql + ") <> double('Infinity')"
		})
	}
	wholeX, scaleX := digits(x.typ)
	wholeY, scaleY := digits(y.typ)
	// The casts make Spark's result type the one worked out here.
	x, y = w.as(x, decimalType(wholeX+scaleX, scaleX)), w.as(y, decimalType(wholeY+scaleY, scaleY))
	if operator == "*" {
		return combine(w.decimal(wholeX+wholeY+1, scaleX+scaleY), plain, x, y)
	}
	return combine(w.decimal(max(wholeX, wholeY)+1, max(scaleX, scaleY)), plain, x, y)
}

func (w walker) checked(x, y term, operate func(x, y term) (result term, ok string)) term {
	return w.with(x, func(x term) term {
		return w.with(y, func(y term) term {
			result, ok := operate(x, y)
			return w.guard(x, y.sql+" IS NULL OR "+ok, result, "overflows, or is divided by zero")
		})
	})
}
