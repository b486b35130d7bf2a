// Package infer describes a sample of plain JSON with a JSON Schema.
//
// The schema allows what was seen and no more: its objects are closed, and a member that every
// object had is required. So a later record that differs is an error, and never loses a member.
package infer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

const (
	// mostNames is how many names the objects at one place may have between them. With more they are maps.
	mostNames = 1000
	// mostPlaces bounds the memory that a sample takes, however many records it has.
	mostPlaces = 500_000
	// deepest is the nesting below which values are carried without being described.
	deepest = 64
)

// Position orders the records of a sample, which may be added in any order.
type Position struct {
	Partition int32
	Offset    int64
}

// Compare orders by partition, then by offset.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Partition, other.Partition), cmp.Compare(p.Offset, other.Offset))
}

// Sample gathers the shapes of records. The zero Sample is empty.
type Sample struct {
	root   shape
	places int
	// objects numbers the objects, so that a name that is repeated in one counts once.
	objects int64
	// members counts the members read so far in the record at hand.
	members int
	at      Position
	tokens  *json.Decoder
}

// kinds is a set of JSON's types.
type kinds uint16

const (
	kindObject kinds = 1 << iota
	kindArray
	kindString
	kindInteger
	kindBigInteger // beyond 64 bits
	kindFraction   // written with a point or an exponent
	kindBoolean
	kindNull
	kindTooDeep

	kindsOfNumber = kindInteger | kindBigInteger | kindFraction
)

// shape sums up the values at one place.
type shape struct {
	kinds   kinds
	objects int64
	members map[string]*member
	// values stands in for members once the objects are known to be maps.
	values *shape
	items  *shape
}

type member struct {
	shape
	count      int64 // of the objects that have it
	lastObject int64
	first      sighting
}

// sighting is where a member stood in a record.
type sighting struct {
	at    Position
	index int
	// follows is the name before it in its object, unless it leads.
	follows string
	leads   bool
}

func (s sighting) compare(other sighting) int {
	return cmp.Or(s.at.Compare(other.at), cmp.Compare(s.index, other.index))
}

// Add takes in one record. If that is not one JSON value, it returns false and changes nothing.
func (s *Sample) Add(at Position, data []byte) bool {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if !json.Valid(data) {
		return false
	}
	if s.places > mostPlaces {
		return true // Schema reports it
	}
	s.at = at
	s.members = 0
	s.tokens = json.NewDecoder(bytes.NewReader(data))
	s.tokens.UseNumber()
	s.value(&s.root, 0)
	s.tokens = nil
	return true
}

func (s *Sample) next() json.Token {
	token, _ := s.tokens.Token() // the text is valid
	return token
}

func (s *Sample) value(into *shape, depth int) {
	if depth > deepest {
		into.kinds |= kindTooDeep
		_ = s.tokens.Decode(new(json.RawMessage)) // the text is valid
		return
	}
	switch token := s.next().(type) {
	case nil:
		into.kinds |= kindNull
	case bool:
		into.kinds |= kindBoolean
	case string:
		into.kinds |= kindString
	case json.Number:
		into.kinds |= kindOfNumber(string(token))
	case json.Delim:
		if token == '{' {
			s.object(into, depth)
		} else {
			s.array(into, depth)
		}
		s.next()
	}
}

// kindOfNumber goes by the text: a producer that writes 2.0 will write 2.5 too.
func kindOfNumber(text string) kinds {
	if strings.ContainsAny(text, ".eE") {
		return kindFraction
	}
	if _, err := strconv.ParseInt(text, 10, 64); err != nil {
		return kindBigInteger
	}
	return kindInteger
}

func (s *Sample) array(into *shape, depth int) {
	into.kinds |= kindArray
	if into.items == nil {
		into.items = &shape{}
	}
	for s.tokens.More() {
		s.value(into.items, depth+1)
	}
}

func (s *Sample) object(into *shape, depth int) {
	into.kinds |= kindObject
	into.objects++
	s.objects++
	number := s.objects
	here := sighting{at: s.at, leads: true}
	for s.tokens.More() {
		name, _ := s.next().(string)
		if into.values != nil {
			s.value(into.values, depth+1)
			continue
		}
		s.members++
		here.index = s.members
		m := s.member(into, name, here)
		if m.lastObject != number {
			m.lastObject = number
			m.count++
		}
		s.value(&m.shape, depth+1)
		if len(into.members) > mostNames {
			s.makeMap(into)
		}
		here.follows = name
		here.leads = false
	}
}

// member finds or adds a member, and notes its earliest sighting.
func (s *Sample) member(of *shape, name string, seen sighting) *member {
	m := of.members[name]
	if m == nil {
		if of.members == nil {
			of.members = map[string]*member{}
		}
		m = &member{first: seen}
		of.members[name] = m
		s.places++
	}
	if seen.compare(m.first) < 0 {
		m.first = seen
	}
	return m
}

// makeMap forgets the names of an object's members.
func (s *Sample) makeMap(of *shape) {
	if of.values == nil {
		of.values = &shape{}
	}
	for _, m := range of.members {
		s.merge(of.values, &m.shape)
	}
	s.places -= len(of.members)
	of.members = nil
}

// merge moves what is known of one place to another. The order of merges makes no difference.
func (s *Sample) merge(into, from *shape) {
	into.kinds |= from.kinds
	into.objects += from.objects
	for name, theirs := range from.members {
		ours := s.member(into, name, theirs.first)
		ours.count += theirs.count
		s.merge(&ours.shape, &theirs.shape)
	}
	s.places -= len(from.members)
	if into.values != nil || from.values != nil || len(into.members) > mostNames {
		s.makeMap(into)
	}
	if from.values != nil {
		s.merge(into.values, from.values)
	}
	if into.items == nil {
		into.items = from.items
	} else if from.items != nil {
		s.merge(into.items, from.items)
	}
}

// Schema returns the text of a draft-07 schema. The same records give the same text.
func (s *Sample) Schema(title string) (string, error) {
	if s.places > mostPlaces {
		return "", fmt.Errorf("the records have over %d different members", mostPlaces)
	}
	root := object{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}}
	root = append(root, s.describe(&s.root)...)
	var text bytes.Buffer
	root.write(&text, "")
	text.WriteByte('\n')
	return text.String(), nil
}
