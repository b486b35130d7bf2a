package expression

import "github.com/expr-lang/expr/ast"

// ReadsType reports whether the expression names $type.
func (e *Expression) ReadsType() bool {
	return ast.Find(e.root, func(node ast.Node) bool { return isName(node, "$type") }) != nil
}

// TypeNames lists the texts that the expression compares $type with, as a whole.
func (e *Expression) TypeNames() []string {
	var names []string
	ast.Find(e.root, func(node ast.Node) bool {
		n, ok := node.(*ast.BinaryNode)
		if !ok || n.Operator != "==" && n.Operator != "!=" && n.Operator != "in" {
			return false
		}
		var others []ast.Node
		switch list, isList := n.Right.(*ast.ArrayNode); {
		case isName(n.Left, "$type") && isList:
			others = list.Nodes
		case isName(n.Left, "$type"):
			others = []ast.Node{n.Right}
		case isName(n.Right, "$type"):
			others = []ast.Node{n.Left}
		}
		for _, other := range others {
			if text, ok := other.(*ast.StringNode); ok {
				names = append(names, text.Value)
			}
		}
		return false
	})
	return names
}
