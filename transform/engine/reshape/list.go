package reshape

import (
	"bytes"
	"encoding/binary"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

var comma = []byte{','}

// checkListItem refuses what could not be told apart again, once it stands between commas.
func checkListItem(item []byte) error {
	if len(item) == 0 || bytes.Contains(item, comma) {
		return &codec.DataError{Value: value.Show(string(item)), Reason: "is empty or has a comma, so it cannot be in a list with commas", Remedy: mendRemedy}
	}
	return nil
}

// splitEnumSet turns the text of Debezium's EnumSet into a JSON array. MySQL allows no comma in a member of a SET.
func (m *Machine) splitEnumSet(s *value.Scalar) error {
	m.text = append(m.text[:0], '[')
	for rest, more := s.Bytes, len(s.Bytes) > 0; more; {
		var name []byte
		var err error
		name, rest, more = bytes.Cut(rest, comma)
		m.text, err = appendString(m.text, name)
		if err != nil {
			return err
		}
		m.text = append(m.text, ',')
	}
	m.text = closeWith(m.text, ']')
	s.Bytes = m.text
	return nil
}

func (m *Machine) joinEnumSet(s *value.Scalar) error {
	if err := m.tape.load(s.Bytes); err != nil {
		return err
	}
	start := len(s.Scratch)
	for item := range m.tape.children(0) {
		name, err := m.unquoted(item)
		if err == nil {
			err = checkListItem(name)
		}
		if err != nil {
			return err
		}
		s.Scratch = append(append(s.Scratch, name...), ',')
	}
	s.Bytes = bytes.TrimSuffix(s.Scratch[start:], comma)
	return nil
}

// gatherMask joins the paths of a FieldMask. They keep their spelling, as the fields that they name do.
func (m *Machine) gatherMask(t *model.Type, ref codec.Ref, s *value.Scalar) error {
	paths := m.Tree.Nodes[m.Tree.Nodes[ref].Kid]
	s.Reset()
	ref = paths.Kid
	for range paths.Count {
		err := m.decode(t.Struct.Fields[0].Type.Elem, ref, &m.leaf)
		if err == nil {
			err = checkListItem(m.leaf.Bytes)
		}
		if err != nil {
			return err
		}
		s.Scratch = append(append(s.Scratch, m.leaf.Bytes...), ',')
		ref = m.Tree.Nodes[ref].Next
	}
	s.Bytes = bytes.TrimSuffix(s.Scratch, comma)
	return nil
}

func (m *Machine) spreadMask(t *model.Type, s *value.Scalar, dst codec.Ref) error {
	paths, err := m.newRecord(t, dst)
	if err != nil {
		return err
	}
	var chain codec.Chain
	var count int32
	for rest, more := s.Bytes, len(s.Bytes) > 0; more; count++ {
		s.Bytes, rest, more = bytes.Cut(rest, comma)
		if err := checkListItem(s.Bytes); err != nil {
			return err
		}
		if err := m.encode(t.Struct.Fields[0].Type.Elem, s, chain.Append(m.Tree)); err != nil {
			return err
		}
	}
	m.Tree.Nodes[paths] = codec.Node{Kid: chain.First, Count: count, State: codec.Parts}
	return nil
}

// readBits takes Debezium's Bits for a number. The first byte holds the lowest bits.
func readBits(s *value.Scalar) error {
	var word [8]byte
	significant := bytes.TrimRight(s.Bytes, "\x00")
	if len(significant) > len(word) {
		return &codec.DataError{Value: value.Show(bytes.Clone(s.Bytes)), Reason: "has more than the 64 bits of an integer", Remedy: "keep it as bytes"}
	}
	copy(word[:], significant)
	s.Int = int64(binary.LittleEndian.Uint64(word[:]))
	return nil
}

// writeBits leaves out the high bytes that are zero, as Java's BitSet does.
func writeBits(s *value.Scalar) {
	start := len(s.Scratch)
	s.Scratch = binary.LittleEndian.AppendUint64(s.Scratch, uint64(s.Int))
	s.Bytes = bytes.TrimRight(s.Scratch[start:], "\x00")
}
