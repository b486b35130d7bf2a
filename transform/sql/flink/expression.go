package flink

import (
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// maxTermLength bounds what nesting makes of the templates that repeat their argument.
const maxTermLength = 1 << 16

// syntaxWalker translates one expression, which the plan has type-checked.
type syntaxWalker struct {
	*translator
	source *expression.Expression
	visits int
}

func (t *translator) expression(e *expression.Expression) term {
	return (&syntaxWalker{translator: t, source: e}).term(e.Syntax())
}

func (w *syntaxWalker) term(n ast.Node) term {
	const maxVisits = 2000
	if w.visits++; w.visits <= maxVisits {
		if x := w.translate(n); len(x.sql) <= maxTermLength {
			return x
		}
	}
	return w.refuse("an expression of this size")
}

func (w *syntaxWalker) translate(n ast.Node) term {
	if field, ok := w.fieldAt(n); ok {
		if field == w.root || field != nil && field.typ.Kind > model.Record {
			return w.refuse("the %s %s in an expression", field.typ.Kind, n)
		}
		return w.read(field)
	}
	switch n := n.(type) {
	case *ast.NilNode:
		return null
	case *ast.BoolNode:
		return w.literal(n.Value)
	case *ast.IntegerNode:
		return integer(int64(n.Value))
	case *ast.StringNode:
		return w.literal(n.Value)
	case *ast.FloatNode:
		if d, _, err := apd.NewFromString(strings.ReplaceAll(w.source.TextOf(n), "_", "")); err == nil {
			return w.literal(d)
		}
	case *ast.IdentifierNode:
		return w.metadata(n.Value)
	case *ast.MemberNode:
		return w.index(n)
	case *ast.UnaryNode:
		return w.unary(n)
	case *ast.BinaryNode:
		return w.binary(n)
	case *ast.ConditionalNode:
		condition := w.condition(w.term(n.Cond))
		x, y := w.unify(w.term(n.Exp1), w.term(n.Exp2))
		if !x.isNull() || !y.isNull() {
			x = choose(condition.sql, x, y)
		}
		x.guards = append(condition.guards, x.guards...)
		return x
	}
	if name, args, ok := sql.CallOf(n); ok {
		return w.call(name, args)
	}
	return w.refuse("the expression %s", n)
}

// fieldAt resolves a path of fields. The node is nil where that has no value.
func (w *syntaxWalker) fieldAt(n ast.Node) (field *node, ok bool) {
	switch n := n.(type) {
	case *ast.ChainNode:
		return w.fieldAt(n.Node)
	case *ast.IdentifierNode:
		if n.Value == "null" {
			return nil, true
		}
		if n.Value == "$source" || n.Value == "$value" {
			return w.root, true
		}
		if !strings.HasPrefix(n.Value, "$") {
			return w.member(w.root, n.Value), true
		}
	case *ast.MemberNode:
		name, named := n.Property.(*ast.StringNode)
		if parent, ok := w.fieldAt(n.Node); ok && named && (parent == nil || parent.typ.Kind == model.Record) {
			return w.member(parent, name.Value), true
		}
	}
	return nil, false
}

func (w *syntaxWalker) metadata(name string) term {
	switch name {
	case "$partition":
		return term{sql: partitionColumn, typ: intType}
	case "$offset":
		return term{sql: offsetColumn, typ: value.LongType}
	}
	return w.refuse("%s in an expression", name)
}

// condition gives a term that is never null.
func (t *translator) condition(x term) term {
	if x = t.required(x, "a condition is null"); x.isNull() {
		return x.as(value.BoolType)
	}
	return x
}

// unify gives two terms one type, unless one of them is null.
func (w *syntaxWalker) unify(x, y term) (term, term) {
	switch {
	case x.isNull() || y.isNull():
		return x, y
	case x.clock != nil && y.clock != nil:
		clock := model.Type{Kind: x.clock.Kind, Local: x.clock.Local, Unit: max(x.clock.Unit, y.clock.Unit)}
		return w.convert(x, &clock, noOptions), w.convert(y, &clock, noOptions)
	case x.clock != nil || y.clock != nil:
	case sql.IsText(x.typ) && sql.IsText(y.typ):
		return x.as(value.StringType), y.as(value.StringType)
	case x.typ.Kind == model.Int && y.typ.Kind == model.Int:
		if x.typ.Bits < y.typ.Bits {
			x.typ = y.typ // as SQL widens it
		}
		y.typ = x.typ
		return x, y
	case sql.IsExact(x.typ) && sql.IsExact(y.typ):
		common := w.commonDecimal(x.typ, y.typ, 0)
		return x.as(common), y.as(common)
	case x.typ.Kind == model.Bool && y.typ.Kind == model.Bool:
		return x, y
	}
	return w.refuse("an operation on %s and %s", x.typeName(), y.typeName()), null
}

// commonDecimal holds both types, and that many more whole digits.
func (t *translator) commonDecimal(a, b *model.Type, more int) *model.Type {
	aWhole, aScale := digits(a)
	bWhole, bScale := digits(b)
	return t.decimal(max(aWhole, bWhole)+more, max(aScale, bScale))
}

func (x term) typeName() string {
	if x.clock != nil {
		return x.clock.Base()
	}
	return x.typ.Base()
}
