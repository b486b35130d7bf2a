package protobuf

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// Why a field is unknown. Protobuf's own parsers set the first three kinds aside.
const (
	undeclaredField  = iota
	wrongWireType    // its number is declared, with a type that is encoded otherwise
	undeclaredNumber // in a closed enum
	extension        // one that the schema declares; its wire type is added to this
)

// unknown adds item to the undeclared members of a record.
//
// The name's node has the field's number as its Count, and the number of the field around it, if
// any, as its Kid. The value's node has the reason as its Count.
func (r *reader) unknown(at site, buf []byte, item *wireItem, reason int32) error {
	if item.wire == protowire.StartGroupType {
		if err := skipGroup(buf, item, r.depth+1); err != nil {
			return err
		}
	}
	t := r.tree
	name := t.Add(2)
	t.Nodes[name] = codec.Node{Count: int32(item.number), Kid: int32(at.outer), Next: name + 1, State: codec.Encoded}
	t.Nodes[name+1].Count = reason
	item.setSpan(&t.Nodes[name+1])

	record := &t.Nodes[at.record]
	if record.Count == 0 {
		record.Count = name
	} else {
		t.Nodes[record.End].Next = name
	}
	record.End = uint32(name + 1)
	t.Undeclared++
	return nil
}

func skipGroup(buf []byte, group *wireItem, depth int) error {
	if depth > model.MaxDepth {
		return codec.ErrTooDeep
	}
	var item wireItem
	for pos := group.start; pos < len(buf) && item.scan(buf, pos); pos = item.next {
		if item.wire == protowire.EndGroupType {
			return group.endGroup(&item, pos)
		}
		if item.wire == protowire.StartGroupType {
			if err := skipGroup(buf, &item, depth+1); err != nil {
				return err
			}
		}
	}
	return malformed()
}

// MemberName gives "#7" for field 7, and "#5.3" for field 3 within the map entry or well-known type in field 5.
func (format) MemberName(tree *codec.Tree, name codec.Ref) string {
	n := tree.Nodes[name]
	text := fmt.Sprintf("#%d", n.Count)
	if n.Kid != 0 {
		text = fmt.Sprintf("#%d.%d", n.Kid, n.Count)
	}
	switch tree.Nodes[n.Next].Count {
	case wrongWireType:
		return text + " (of another wire type)"
	case undeclaredNumber:
		number, _ := protowire.ConsumeVarint(tree.Span(n.Next))
		return fmt.Sprintf("%s (enum number %d)", text, int64(number))
	case undeclaredField:
		return text
	}
	return text + " (an extension)"
}
