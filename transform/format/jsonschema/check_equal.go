package jsonschema

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// valueList is an enum or a const.
type valueList struct {
	keyword string
	classes class
	strings map[string]bool
	others  map[string]bool // by key
}

func newValueList(keyword string, values []*outline) valueList {
	list := valueList{keyword: keyword, strings: map[string]bool{}, others: map[string]bool{}}
	for _, v := range values {
		list.classes |= v.tape.tokens[v.at].class
		if v.is(classString) {
			list.strings[v.text()] = true
			continue
		}
		var set valueSet
		set.appendKey(v.tape, v.at)
		list.others[string(set.keys)] = true
	}
	return list
}

func (c *checker) isListed(list *valueList, at int32) bool {
	switch found := c.tokens[at].class; {
	case list.classes&found == 0:
		return false
	case found == classString:
		text := c.text(at)
		return c.spend(at, lookupPrice(len(text))) && list.strings[string(text)]
	}
	c.values.keys = c.values.keys[:0]
	return c.spend(at, lookupCost+c.values.appendKey(&c.tape, at)) && list.others[string(c.values.keys)]
}

// allDiffer reports whether no two of an array's n items are equal.
func (c *checker) allDiffer(array int32, n int) bool {
	const insertionCost = 100
	if !c.spend(array, insertionCost*n) {
		return false
	}
	c.values.reset(n)
	for item := range c.items(array) {
		if !c.spend(array, c.values.appendKey(&c.tape, item)) || !c.values.addLastKey() {
			return false
		}
	}
	return true
}

// valueSet is a set of JSON values that allocates nothing once it has grown. It holds their keys.
// Two values have the same key if JSON Schema calls them equal: 1.0 and 1, or objects in another order.
type valueSet struct {
	keys  []byte
	ends  []uint32 // in keys, after a first 0
	slots []uint32 // a hash table of positions in ends
	names []int32  // a stack, for sorting members
}

// The seed decides only where a key lies in the table.
var seed = maphash.MakeSeed()

// reset makes room for n values.
func (s *valueSet) reset(n int) {
	s.keys = s.keys[:0]
	s.ends = append(s.ends[:0], 0)
	s.slots = slices.Grow(s.slots[:0], 2*n)[:2*n]
	clear(s.slots)
}

// addLastKey reports whether the key that was appended last is new.
func (s *valueSet) addLastKey() bool {
	key := s.keys[s.ends[len(s.ends)-1]:]
	slot := int(maphash.Bytes(seed, key) % uint64(len(s.slots)))
	for ; s.slots[slot] != 0; slot = (slot + 1) % len(s.slots) {
		if i := s.slots[slot]; bytes.Equal(key, s.keys[s.ends[i-1]:s.ends[i]]) {
			return false
		}
	}
	s.slots[slot] = uint32(len(s.ends))
	s.ends = append(s.ends, uint32(len(s.keys)))
	return true
}

// appendKey appends a value's key, and returns the steps that it took.
func (s *valueSet) appendKey(t *tape, at int32) int {
	steps := ruleCost
	found := t.tokens[at].class
	s.keys = append(s.keys, byte(found))
	switch found {
	case classString:
		s.keys = binary.AppendUvarint(s.keys, uint64(len(t.text(at))))
		s.keys = append(s.keys, t.text(at)...)
		return steps + len(t.text(at))/2
	case classNumber:
		s.keys = parseNumber(t.span(at)).appendKey(s.keys)
		return 2*steps + 3*len(t.span(at))
	case classArray:
		for item := range t.items(at) {
			steps += s.appendKey(t, item)
		}
	case classObject:
		steps += s.appendMembers(t, at)
	default:
		s.keys = append(s.keys, t.span(at)[0])
	}
	s.keys = append(s.keys, 0) // no class is 0, so this ends a container
	return steps
}

func (s *valueSet) appendMembers(t *tape, object int32) int {
	base := len(s.names)
	for name := range t.members(object) {
		s.names = append(s.names, name)
	}
	names := s.names[base:]
	slices.SortFunc(names, func(a, b int32) int { return bytes.Compare(t.text(a), t.text(b)) })
	steps := 0
	for _, name := range names {
		comparisons := bits.Len(uint(len(names)))
		steps += comparisons * (ruleCost + len(t.text(name))/16)
		steps += s.appendKey(t, name)
		steps += s.appendKey(t, name+1)
	}
	s.names = s.names[:base]
	return steps
}
