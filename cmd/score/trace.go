package main

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/model"
)

// tracer finds which source fields an expression puts where, so that a record that it builds is judged field by field.
type tracer struct {
	source  *model.Type
	element names // what $item stands for
	pointer names // what # stands for
}

func (t tracer) trace(node ast.Node, to names) []pair {
	if from, ok := t.path(node); ok {
		return []pair{{from: fieldsAmong(t.source, from), to: to}}
	}
	switch n := node.(type) {
	case *ast.ConditionalNode:
		if pairs := t.traceAll(to, n.Exp1, n.Exp2); len(pairs) > 0 {
			return pairs
		}
		return t.trace(n.Cond, to) // it chooses between constants
	case *ast.MapNode:
		return t.traceAll(to, n.Pairs...)
	case *ast.PairNode:
		if key, ok := n.Key.(*ast.StringNode); ok {
			to = slices.Concat(to, names{key.Value})
		}
		return t.trace(n.Value, to)
	case *ast.BuiltinNode:
		return t.traceCall(n.Name, n.Arguments, to)
	case *ast.CallNode:
		return t.traceCall(n.Callee.String(), n.Arguments, to)
	case *ast.ArrayNode:
		return t.traceAll(to, n.Nodes...)
	case *ast.BinaryNode:
		return t.traceAll(to, n.Left, n.Right)
	case *ast.UnaryNode:
		return t.trace(n.Node, to)
	case *ast.MemberNode:
		return t.trace(n.Node, to)
	case *ast.ChainNode:
		return t.trace(n.Node, to)
	}
	return nil
}

func (t tracer) traceAll(to names, nodes ...ast.Node) (pairs []pair) {
	for _, n := range nodes {
		pairs = append(pairs, t.trace(n, to)...)
	}
	return pairs
}

func (t tracer) traceCall(function string, arguments []ast.Node, to names) (pairs []pair) {
	if function != "map" {
		return t.traceAll(to, arguments...)
	}
	body := arguments[1]
	if predicate, ok := body.(*ast.PredicateNode); ok {
		body = predicate.Node
	}
	for _, array := range t.trace(arguments[0], to) {
		t.pointer = array.from
		pairs = append(pairs, t.trace(body, to)...)
	}
	return pairs
}

// path returns the members that a node names, if it does nothing else.
func (t tracer) path(node ast.Node) (names, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if n.Value == "$item" {
			return t.element, true
		}
		return names{n.Value}, true
	case *ast.PointerNode:
		return t.pointer, true
	case *ast.MemberNode:
		outer, ok := t.path(n.Node)
		if member, isName := n.Property.(*ast.StringNode); isName {
			outer = slices.Concat(outer, names{member.Value})
		}
		return outer, ok
	}
	return nil, false
}

// fieldsAmong leaves out the members that are no fields: the branches of unions and the keys of maps.
func fieldsAmong(t *model.Type, members names) (fields names) {
	for _, member := range members {
		if inner := fieldType(t, member); inner != nil {
			fields = append(fields, member)
			t = inner
		}
	}
	return fields
}

func fieldType(t *model.Type, name string) *model.Type {
	if t.Elem != nil {
		return fieldType(t.Elem, name)
	}
	if t.Struct != nil && t.Struct.Index(name) >= 0 {
		return t.Struct.Fields[t.Struct.Index(name)].Type
	}
	for _, branch := range t.Branches {
		if inner := fieldType(branch, name); inner != nil {
			return inner
		}
	}
	return nil
}
