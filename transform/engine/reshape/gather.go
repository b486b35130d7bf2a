package reshape

import (
	"math"
	"unicode/utf8"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/model/value"
)

// appendJSON appends the value at ref as JSON. If tagged, a union is an object whose one member names its branch,
// and NaN is a string.
func (m *Machine) appendJSON(dst []byte, t *model.Type, ref codec.Ref, tagged bool) ([]byte, error) {
	node := m.Tree.Nodes[ref]
	if node.Empty() {
		return append(dst, "null"...), nil
	}
	switch t.Kind {
	case model.Record:
		return m.appendRecord(dst, t, node, tagged)
	case model.Array, model.Map:
		return m.appendCollection(dst, t, node, tagged)
	case model.Union:
		return m.appendBranch(dst, t.Branches[node.Count], node.Kid, tagged)
	default:
	}
	dst, err := m.appendScalar(dst, t, ref, false)
	if err == nil && t.Kind == model.Float && !tagged {
		err = checkFinite(m.leaf.Float)
	}
	return dst, err
}

func (m *Machine) appendBranch(dst []byte, t *model.Type, ref codec.Ref, tagged bool) ([]byte, error) {
	if tagged {
		dst = append(value.AppendQuoted(append(dst, '{'), t.BranchName()), ':')
	}
	dst, err := m.appendJSON(dst, t, ref, tagged)
	if err != nil {
		return dst, codec.Within("<"+t.BranchName()+">", err)
	}
	if tagged {
		dst = append(dst, '}')
	}
	return dst, nil
}

func (m *Machine) appendRecord(dst []byte, t *model.Type, node codec.Node, tagged bool) ([]byte, error) {
	switch wellKnownOf(t) {
	case protoStruct, protoList:
		return m.appendJSON(dst, t.Struct.Fields[0].Type, node.Kid, tagged)
	case protoValue:
		return m.appendValue(dst, t, node)
	case variant:
		return m.appendVariant(dst, t, node)
	default:
	}
	dst = append(dst, '{')
	for i, f := range t.Struct.Fields {
		ref := node.Kid + codec.Ref(i)
		if m.Tree.Nodes[ref].State == codec.Absent {
			continue
		}
		var err error
		dst, err = m.appendJSON(append(value.AppendQuoted(dst, f.Name), ':'), f.Type, ref, tagged)
		if err != nil {
			return dst, within(f, err)
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, '}'), nil
}

func within(f *model.Field, err error) error { return codec.Within("."+fieldpath.Quote(f.Name), err) }

// closeWith ends a container, each of whose children was followed by a comma.
func closeWith(dst []byte, closer byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, closer)
}

// appendValue appends a google.protobuf.Value.
func (m *Machine) appendValue(dst []byte, t *model.Type, node codec.Node) ([]byte, error) {
	for i, f := range t.Struct.Fields {
		ref := node.Kid + codec.Ref(i)
		if m.Tree.Nodes[ref].Empty() {
			continue
		}
		if i == nullField {
			return append(dst, "null"...), nil
		}
		return m.appendJSON(dst, f.Type, ref, false)
	}
	return dst, errNoKind()
}

func errNoKind() error {
	return &codec.DataError{Reason: "is a google.protobuf.Value with nothing set, which stands for no JSON", Remedy: "filter the record out with where"}
}

// checkFinite refuses a number that would come out as a string, and could not be told from one.
func checkFinite(f float64) error {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return &codec.DataError{Value: value.Text(f), Reason: "is not a number that JSON can hold", Remedy: "filter the record out with where"}
	}
	return nil
}

func (m *Machine) appendCollection(dst []byte, t *model.Type, node codec.Node, tagged bool) ([]byte, error) {
	brackets := "[]"
	if t.Kind == model.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	ref := node.Kid
	for range node.Count {
		var err error
		if t.Kind == model.Map {
			dst, err = m.appendScalar(dst, t.Key, ref, true)
			if err != nil {
				return dst, codec.Within("{key}", err)
			}
			dst = append(dst, ':')
			ref = m.Tree.Nodes[ref].Next
		}
		dst, err = m.appendJSON(dst, t.Elem, ref, tagged)
		if err != nil {
			return dst, codec.Within(brackets, err)
		}
		dst = append(dst, ',')
		ref = m.Tree.Nodes[ref].Next
	}
	return closeWith(dst, brackets[1]), nil
}

// appendScalar writes a number or a boolean bare, unless it is a key, and all else as a string.
func (m *Machine) appendScalar(dst []byte, t *model.Type, ref codec.Ref, key bool) ([]byte, error) {
	if c := m.spellings[t]; c != nil && !key {
		return m.appendSpelled(dst, c, t, ref)
	}
	if t.StoredAsText() {
		t = t.Stored // text that stays text keeps its characters
	}
	s := &m.leaf
	err := m.decode(t, ref, s)
	if err != nil && t.Stored != nil { // a value that breaks its annotation is written as it is stored
		t = t.Stored
		err = m.decode(t, ref, s)
	}
	if err != nil {
		return dst, err
	}
	bare := t.Kind == model.Bool || t.Kind == model.Any || t.IsNumber() || t.Kind == model.Enum && s.Undeclared
	if t.Kind == model.Float {
		bare = !math.IsNaN(s.Float) && !math.IsInf(s.Float, 0)
	}
	if bare && !key {
		return s.AppendText(dst, t), nil
	}
	start := len(s.Scratch)
	s.Scratch = s.AppendText(s.Scratch, t)
	return appendString(dst, s.Scratch[start:])
}

func (m *Machine) appendSpelled(dst []byte, c *cast.Conversion, t *model.Type, ref codec.Ref) ([]byte, error) {
	spell := m.spellers[c]
	if spell == nil {
		if m.spellers == nil {
			m.spellers = map[*cast.Conversion]codec.Decode{}
		}
		spell = c.Decoder(m.From, t)
		m.spellers[c] = spell
	}
	m.leaf.Reset()
	if err := spell(m.Tree.Span(ref), &m.leaf); err != nil {
		return dst, err
	}
	return append(dst, m.leaf.Bytes...), nil
}

func appendString(dst, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, datum.NotUTF8Error(string(text))
	}
	return value.AppendQuoted(dst, text), nil
}
