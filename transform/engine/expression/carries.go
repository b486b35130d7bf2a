package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// keepsValue holds the functions of one argument whose result still tells what that was. Those that convert fail rather than round.
var keepsValue = []string{"long", "int", "double", "float", "decimal", "string", "toJSON", "toBase64", "toPairs", "fromPairs"}

// Carries lists the paths whose values reach the result whole, if only scaled, negated or wrapped.
// It leaves out a path of which it cannot tell.
func (e *Expression) Carries() []Read {
	var reads []Read
	for _, node := range carried(e.root) {
		if t, err := newChecker(e, nil).term(node); err == nil && t.path != nil {
			reads = append(reads, t.origin)
		}
	}
	return reads
}

// carried returns the innermost nodes whose values the node keeps.
func carried(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.ArrayNode:
		return carriedByAll(n.Nodes)
	case *ast.MapNode:
		return carriedByAll(n.Pairs)
	case *ast.PairNode:
		return carried(n.Value)
	case *ast.UnaryNode:
		return carried(n.Node)
	case *ast.BinaryNode:
		isArithmetic := slices.Contains([]string{"+", "-", "*", "/"}, n.Operator)
		if isArithmetic && isNumberOtherThanZero(n.Right) {
			return carried(n.Left)
		}
		return nil
	case *ast.ConditionalNode:
		return carriedByChoice(n)
	case *ast.CallNode:
		return carriedByCall(n.Callee.String(), n.Arguments)
	case *ast.BuiltinNode:
		return carriedByCall(n.Name, n.Arguments)
	}
	return []ast.Node{node}
}

func carriedByAll(nodes []ast.Node) []ast.Node {
	var all []ast.Node
	for _, node := range nodes {
		all = append(all, carried(node)...)
	}
	return all
}

func isNumberOtherThanZero(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return n.Value != 0
	case *ast.FloatNode:
		return n.Value != 0
	}
	return false
}

// carriedByChoice knows `x == nil ? … : [x]`, and a boolean that chooses between two words.
func carriedByChoice(n *ast.ConditionalNode) []ast.Node {
	if test, ok := n.Cond.(*ast.BinaryNode); ok && test.Operator == "==" && slices.Contains([]string{"nil", "null"}, test.Right.String()) {
		return slices.DeleteFunc(carried(n.Exp2), func(kept ast.Node) bool { return kept.String() != test.Left.String() })
	}
	yes, yesIsWord := n.Exp1.(*ast.StringNode)
	no, noIsWord := n.Exp2.(*ast.StringNode)
	if yesIsWord && noIsWord && yes.Value != no.Value {
		return carried(n.Cond)
	}
	return nil
}

func carriedByCall(name string, arguments []ast.Node) []ast.Node {
	_, countsTime := epochFunctions[name]
	if name == "concat" || len(arguments) == 1 && (countsTime || slices.Contains(keepsValue, name)) {
		return carriedByAll(arguments)
	}
	if name != "map" || len(arguments) != 2 {
		return nil
	}
	isItem := func(node ast.Node) bool {
		pointer, ok := node.(*ast.PointerNode)
		return ok && pointer.Name == ""
	}
	if closure, ok := arguments[1].(*ast.PredicateNode); ok && slices.ContainsFunc(carried(closure.Node), isItem) {
		return carried(arguments[0])
	}
	return nil
}
