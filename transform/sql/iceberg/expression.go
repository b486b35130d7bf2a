package iceberg

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/sql"
)

// walker translates one expression, which the plan has type-checked.
type walker struct {
	*translator
	in     scope
	source *expression.Expression
}

func (t *translator) expression(e *expression.Expression, in scope) term {
	return walker{t, in, e}.term(e.Syntax())
}

func (w walker) term(n ast.Node) term {
	if c, ok := w.columnAt(n); ok {
		return w.operand(c)
	}
	switch n := n.(type) {
	case *ast.NilNode:
		return null
	case *ast.BoolNode:
		return w.literal(n.Value, value.BoolType)
	case *ast.StringNode:
		return w.literal(n.Value, value.StringType)
	case *ast.IntegerNode:
		return integer(n.Value)
	case *ast.FloatNode:
		return w.decimalLiteral(w.source.TextOf(n))
	case *ast.ChainNode:
		return w.term(n.Node)
	case *ast.MemberNode:
		return w.index(n)
	case *ast.UnaryNode:
		return w.unary(n)
	case *ast.BinaryNode:
		return w.binary(n)
	case *ast.ConditionalNode:
		condition, x, y := w.condition(w.term(n.Cond)), w.term(n.Exp1), w.term(n.Exp2)
		return term{sql: call("IF", condition, x, y), typ: w.common(x.typ, y.typ), nullable: x.nullable || y.nullable}
	}
	if name, args, ok := sql.CallOf(n); ok {
		return w.function(name, args)
	}
	return w.refuse(fmt.Sprintf("the expression %s", n))
}

// columnAt resolves a path of fields. The column is nil where the table lacks it.
func (w walker) columnAt(n ast.Node) (c *column, ok bool) {
	field := func(parent *column, name string) *column {
		if parent == nil || parent.typ.Struct.Index(name) < 0 {
			return nil
		}
		return parent.parts()[parent.typ.Struct.Index(name)]
	}
	switch n := n.(type) {
	case *ast.ChainNode:
		return w.columnAt(n.Node)
	case *ast.IdentifierNode:
		if root, isRoot := map[string]*column{"null": nil, "$source": w.row, "$value": w.row, "$item": w.in.item}[n.Value]; isRoot {
			return root, true
		}
		return field(w.row, n.Value), !strings.HasPrefix(n.Value, "$")
	case *ast.MemberNode:
		name, named := n.Property.(*ast.StringNode)
		if parent, ok := w.columnAt(n.Node); ok && named && (parent == nil || parent.typ.Kind == model.Record) {
			return field(parent, name.Value), true
		}
	}
	return nil, false
}

// operand reads a column as expressions see it.
func (w walker) operand(c *column) term {
	switch c {
	case nil:
		return null
	case w.row:
		return w.refuse("the whole record in an expression")
	}
	return w.plain(w.readSource(c))
}

func (w walker) plain(x term) term {
	switch s := stored(x.typ); {
	case x.typ.Kind == model.Float && x.typ.Bits == 32:
		return w.as(x, value.DoubleType)
	case s == nil && x.typ.IsScalar() && x.typ.Kind != model.Null:
		return w.refuse("a value of type " + x.typ.Base() + " in an expression")
	case s != nil && !isDated(s) && !x.typ.StoredAsText() && x.typ.Unhonoured == "":
		x.typ = s
	}
	return x
}

func integer(n int) term {
	if n == int(int32(n)) {
		return term{sql: strconv.Itoa(n), typ: &model.Type{Kind: model.Int, Bits: 32}}
	}
	return term{sql: strconv.Itoa(n), typ: value.LongType}
}

func (w walker) decimalLiteral(text string) term {
	d, _, err := apd.NewFromString(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return w.refuse("the number " + text)
	}
	whole, places, _ := strings.Cut(d.Text('f'), ".")
	return term{sql: d.Text('f') + "BD", typ: w.decimal(len(whole), len(places))}
}

// decimal refuses more digits than Spark has, since it would round to make room.
func (w walker) decimal(whole, scale int) *model.Type {
	if whole+scale > maxPrecision {
		return w.refuse(fmt.Sprintf("a decimal of more than %d digits", maxPrecision)).typ
	}
	return decimalType(whole+scale, scale)
}

// common is the type to which Spark brings two values, where that changes neither.
func (w walker) common(a, b *model.Type) *model.Type {
	if b.Kind == model.Float || a.Kind == model.Null {
		a, b = b, a
	}
	wholeA, scaleA := digits(a)
	wholeB, scaleB := digits(b)
	switch {
	case b.Kind == model.Null:
		return a
	case a.Kind == model.Float && sql.IsExact(b) && wholeB+scaleB <= floatDigits[64]:
		return a
	case a.Kind == model.Int && b.Kind == model.Int:
		return &model.Type{Kind: model.Int, Bits: max(a.Bits, b.Bits)}
	case sql.IsExact(a) && sql.IsExact(b):
		return w.decimal(max(wholeA, wholeB), max(scaleA, scaleB))
	case a.Kind == model.Bytes && a.StoredAsText() != b.StoredAsText(): // as text, one is base64 and the other is not
	case a.Kind == b.Kind && a.IsScalar() && a.Local == b.Local:
		if b.Unit > a.Unit {
			return b
		}
		return a
	}
	return w.refuse(fmt.Sprintf("an operation on %s and %s", a.Base(), b.Base())).typ
}

func (t *translator) condition(x term) term {
	if x.typ.Kind == model.Null {
		x = t.as(x, value.BoolType)
	}
	return t.required(x, "a condition is null")
}

// index picks an element, of an array by a literal position or of a map by a text.
func (w walker) index(n *ast.MemberNode) term {
	x := w.term(n.Node)
	var key term
	switch position, isLiteral := literalInt(n.Property); {
	case x.typ.Kind == model.Null:
		return null
	case x.typ.Elem == nil || !x.typ.Elem.IsScalar() || x.column != nil && x.column.altered:
	case x.typ.Kind == model.Map && x.typ.Key.Kind == model.String:
		key = w.term(n.Property)
	case x.typ.Kind == model.Array && isLiteral && position < 0:
		key = integer(position)
	case x.typ.Kind == model.Array && isLiteral:
		key = integer(position + 1)
	}
	if key.typ == nil {
		return w.refuse(fmt.Sprintf("the expression %s", n))
	}
	return w.plain(term{sql: call("try_element_at", x, key), typ: x.typ.Elem, nullable: true})
}

func literalInt(n ast.Node) (int, bool) {
	if negative, ok := n.(*ast.UnaryNode); ok && negative.Operator == "-" {
		size, ok := literalInt(negative.Node)
		return -size, ok
	}
	literal, ok := n.(*ast.IntegerNode)
	if !ok || integer(literal.Value+1).typ.Bits != 32 {
		return 0, false
	}
	return literal.Value, true
}
