package jsonschema

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// scanError is a fault in a JSON text.
type scanError struct {
	offset int
	at     int32  // the token in which, or after which, it lies
	value  string // as in codec.DataError; empty if the text at offset says it best
	reason string
}

// unfinished is the next of a container whose end has not been seen.
const unfinished = math.MaxInt32

// scanner fills a tape. Its methods take an offset and return the one after what they read, or -1.
type scanner struct {
	*tape
	depthLeft int
	err       *scanError
}

// scan indexes data, which must be one JSON value in UTF-8 with no duplicate names.
func (t *tape) scan(data []byte, maxDepth int) *scanError {
	t.data, t.tokens, t.texts, t.arena = data, t.tokens[:0], t.texts[:0], t.arena[:0]
	s := scanner{tape: t, depthLeft: maxDepth}
	t.nonFinite = 0
	start := 0
	if t.lenient && bytes.HasPrefix(data, byteOrderMark) {
		start = len(byteOrderMark)
	}
	if end := s.value(s.skipSpace(start)); end >= 0 && s.skipSpace(end) < len(data) {
		return &scanError{offset: s.skipSpace(end), reason: "follows the end of the JSON value"}
	}
	return s.err
}

func (s *scanner) fail(offset int, reason string) int {
	s.err = &scanError{offset: offset, at: int32(len(s.tokens)), reason: reason}
	return -1
}

func (s *scanner) expected(offset int, what string) int {
	if offset >= len(s.data) {
		return s.fail(offset, "the JSON ends where "+what+" should be")
	}
	return s.fail(offset, "is not valid JSON: expected "+what)
}

// peek returns 0, which is valid nowhere in JSON, at the end.
func (s *scanner) peek(i int) byte {
	if i < len(s.data) {
		return s.data[i]
	}
	return 0
}

func (s *scanner) skipSpace(i int) int {
	for c := s.peek(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.peek(i) {
		i++
	}
	return i
}

func (s *scanner) add(c class, start, end int) int {
	s.tokens = append(s.tokens, token{start: uint32(start), end: uint32(end), next: int32(len(s.tokens) + 1), class: c})
	return end
}

func (s *scanner) value(i int) int {
	switch c := s.peek(i); {
	case c == '"':
		return s.string(i)
	case (c == 'N' || c == 'I' || c == '-') && s.lenient && nonFiniteLength(s.data[i:]) > 0:
		s.nonFinite++
		return s.add(classNumber, i, i+nonFiniteLength(s.data[i:]))
	case c == '-' || isDigit(c):
		return s.number(i)
	case c == '{':
		return s.container(i, classObject, '}')
	case c == '[':
		return s.container(i, classArray, ']')
	case c == 't':
		return s.word(i, "true", classBool)
	case c == 'f':
		return s.word(i, "false", classBool)
	default:
		return s.word(i, "null", classNull)
	}
}

func (s *scanner) word(i int, word string, c class) int {
	end := i + len(word)
	if end > len(s.data) || string(s.data[i:end]) != word {
		return s.expected(i, "a value")
	}
	return s.add(c, i, end)
}

func (s *scanner) container(start int, c class, closer byte) int {
	if s.depthLeft--; s.depthLeft < 0 {
		return s.fail(start, "is "+codec.ErrTooDeep.Error())
	}
	at := int32(len(s.tokens))
	s.add(c, start, start)
	s.tokens[at].next = unfinished
	i := s.skipSpace(start + 1)
	for first := true; s.peek(i) != closer; first = false {
		if !first {
			if s.peek(i) != ',' {
				return s.expected(i, "a comma or "+string(closer))
			}
			i = s.skipSpace(i + 1)
		}
		if c == classObject {
			if i = s.name(i); i < 0 {
				return -1
			}
		}
		if i = s.value(i); i < 0 {
			return -1
		}
		i = s.skipSpace(i)
	}
	s.depthLeft++
	s.tokens[at].end, s.tokens[at].next = uint32(i+1), int32(len(s.tokens))
	if c == classObject && !s.repeats && !s.distinctNames(at) {
		return -1
	}
	return i + 1
}

// name reads up to a member's value.
func (s *scanner) name(i int) int {
	if s.peek(i) != '"' {
		return s.expected(i, "a name in double quotes")
	}
	if i = s.string(i); i < 0 {
		return -1
	}
	if i = s.skipSpace(i); s.peek(i) != ':' {
		return s.expected(i, "a colon")
	}
	return s.skipSpace(i + 1)
}

func (s *scanner) distinctNames(object int32) bool {
	s.names = s.names[:0]
	for name := range s.members(object) {
		s.names = append(s.names, s.text(name))
	}
	twice, found := repeated(s.names)
	if !found {
		return true
	}
	s.err = &scanError{at: object, reason: "is the name of two members of one object"}
	for name := range s.members(object) {
		if bytes.Equal(s.text(name), twice) {
			s.err.offset, s.err.value = int(s.tokens[name].start), s.show(name)
		}
	}
	return false
}

// repeated finds a name that occurs twice. It may reorder names.
func repeated(names [][]byte) ([]byte, bool) {
	const few = 24 // up to here, comparing all pairs beats sorting
	reach := few
	if len(names) > few {
		slices.SortFunc(names, bytes.Compare)
		reach = 1
	}
	for i, name := range names {
		for _, earlier := range names[max(0, i-reach):i] {
			if bytes.Equal(name, earlier) {
				return name, true
			}
		}
	}
	return nil, false
}

func (s *scanner) string(start int) int {
	data, escaped := s.data, false
	for i := start + 1; ; {
		for i < len(data) && plainByte[data[i]] {
			i++
		}
		switch c := s.peek(i); {
		case c == '"':
			s.add(classString, start, i+1)
			if escaped {
				s.keepUnescaped(data[start+1 : i])
			}
			return i + 1
		case c == '\\':
			_, size := value.ReadEscape(data[i:])
			if size == 0 {
				return s.expected(i, `an escape such as \n or \u00e9`)
			}
			i, escaped = i+size, true
		case c < ' ':
			return s.expected(i, "a closing quote")
		default:
			r, size := utf8.DecodeRune(data[i:])
			if r == utf8.RuneError && size == 1 {
				return s.fail(i, "is not valid UTF-8")
			}
			i += size
		}
	}
}

func (s *scanner) keepUnescaped(body []byte) {
	start := len(s.arena)
	s.arena = value.AppendUnescaped(s.arena, body)
	s.texts = append(s.texts, s.arena[start:])
	s.tokens[len(s.tokens)-1].unescaped = int32(len(s.texts))
}

func (s *scanner) number(start int) int {
	i := start
	if s.peek(i) == '-' {
		i++
	}
	if s.peek(i) == '0' {
		i++
	} else if i = s.digits(i); i < 0 {
		return -1
	}
	if s.peek(i) == '.' {
		if i = s.digits(i + 1); i < 0 {
			return -1
		}
	}
	if s.peek(i)|0x20 == 'e' {
		if i++; s.peek(i) == '+' || s.peek(i) == '-' {
			i++
		}
		if i = s.digits(i); i < 0 {
			return -1
		}
	}
	return s.add(classNumber, start, i)
}

func (s *scanner) digits(i int) int {
	if !isDigit(s.peek(i)) {
		return s.expected(i, "a digit")
	}
	for isDigit(s.peek(i)) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c-'0' <= 9 }
