package avro

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// node is a JSON value that knows its place. The zero node is a member that is not there.
type node struct {
	value *hujson.Value
	file  *file
}

// The kinds of node, as hujson names them.
const (
	kindMissing hujson.Kind = 0
	kindNull    hujson.Kind = 'n'
	kindTrue    hujson.Kind = 't'
	kindFalse   hujson.Kind = 'f'
	kindString  hujson.Kind = '"'
	kindNumber  hujson.Kind = '0'
	kindObject  hujson.Kind = '{'
	kindArray   hujson.Kind = '['
)

func (n node) kind() hujson.Kind {
	if n.value == nil {
		return kindMissing
	}
	return n.value.Value.Kind()
}

func (n node) errorf(format string, args ...any) error {
	return n.file.errorAt(n.value.StartOffset, format, args...)
}

// text returns the contents of a string, and "" for anything else.
func (n node) text() string {
	if n.kind() != kindString {
		return ""
	}
	literal := n.value.Value.(hujson.Literal)
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	return literal.String()
}

// digits returns a number exactly as it is written, and "" for anything else.
func (n node) digits() string {
	if n.kind() != kindNumber {
		return ""
	}
	return string(n.value.Value.(hujson.Literal))
}

// items returns the elements of an array.
func (n node) items() []node {
	if n.kind() != kindArray {
		return nil
	}
	elements := n.value.Value.(*hujson.Array).Elements
	items := make([]node, len(elements))
	for i := range elements {
		items[i] = node{&elements[i], n.file}
	}
	return items
}

// members yields the members of an object in order.
func (n node) members(yield func(string, node) bool) {
	if n.kind() != kindObject {
		return
	}
	members := n.value.Value.(*hujson.Object).Members
	for i := range members {
		if !yield(node{value: &members[i].Name}.text(), node{&members[i].Value, n.file}) {
			return
		}
	}
}

// get returns a member of an object: the last of that name, as for Apache Avro.
func (n node) get(name string) node {
	if n.kind() != kindObject {
		return node{}
	}
	members := n.value.Value.(*hujson.Object).Members
	for i := range slices.Backward(members) {
		if (node{value: &members[i].Name}).text() == name {
			return node{&members[i].Value, n.file}
		}
	}
	return node{}
}

// plain returns the node as encoding/json would decode it, with every digit of its numbers.
func (n node) plain() any {
	switch n.kind() {
	case kindObject:
		object := map[string]any{}
		for name, member := range n.members {
			object[name] = member.plain()
		}
		return object
	case kindArray:
		array := []any{}
		for _, item := range n.items() {
			array = append(array, item.plain())
		}
		return array
	case kindString:
		return n.text()
	case kindNumber:
		return json.Number(n.digits())
	case kindTrue, kindFalse:
		return n.kind() == kindTrue
	}
	return nil
}
