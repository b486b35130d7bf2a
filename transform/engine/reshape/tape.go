package reshape

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// tape indexes valid JSON text. The tokens of an array's items, or of an object's names and
// values, follow its own, so that a walk can look ahead without scanning anything twice.
type tape struct {
	text   []byte
	tokens []token
	open   []int32
}

type token struct {
	start, end int32
	next       int32 // the token after all those inside this one
}

// checkJSON is for a string that should hold JSON. It reports false for null.
func checkJSON(s *value.Scalar) (bool, error) {
	if !json.Valid(s.Bytes) {
		return false, &codec.DataError{Value: value.Show(string(s.Bytes)), Reason: "is not JSON", Remedy: "clean the value in a set step"}
	}
	s.Bytes = bytes.TrimSpace(s.Bytes)
	return s.Bytes[0] != 'n', nil
}

// load takes text that a reader, checkJSON or appendJSON has vouched for.
func (t *tape) load(text []byte) error {
	t.text = text
	t.tokens = t.tokens[:0]
	t.open = t.open[:0]
	for i := 0; i < len(text); i++ {
		start := i
		switch text[i] {
		case ' ', '\t', '\r', '\n', ',', ':':
			continue
		case '}', ']':
			container := &t.tokens[t.open[len(t.open)-1]]
			container.end = int32(i + 1)
			container.next = int32(len(t.tokens))
			t.open = t.open[:len(t.open)-1]
			continue
		case '{', '[':
			if len(t.open) == model.MaxDepth {
				return codec.ErrTooDeep
			}
			t.open = append(t.open, int32(len(t.tokens)))
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		default:
			for i+1 < len(text) && strings.IndexByte(" \t\r\n,]}", text[i+1]) < 0 {
				i++
			}
		}
		t.tokens = append(t.tokens, token{start: int32(start), end: int32(i + 1), next: int32(len(t.tokens) + 1)})
	}
	return nil
}

func (t *tape) span(at int32) []byte { return t.text[t.tokens[at].start:t.tokens[at].end] }

// The kinds of JSON value, mostly by their first byte.
const (
	jsonNull   = 'n'
	jsonBool   = 't'
	jsonNumber = '0'
	jsonString = '"'
	jsonArray  = '['
	jsonObject = '{'
)

func (t *tape) kind(at int32) byte {
	switch first := t.text[t.tokens[at].start]; first {
	case jsonNull, jsonBool, jsonString, jsonArray, jsonObject:
		return first
	case 'f':
		return jsonBool
	default:
		return jsonNumber
	}
}

// children yields the items of an array, or the names of an object. A name's value is the token after it.
func (t *tape) children(at int32) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		var name int32
		if t.kind(at) == jsonObject {
			name = 1
		}
		for child := at + 1; child < t.tokens[at].next; child = t.tokens[child+name].next {
			if !yield(child) {
				return
			}
		}
	}
}

func (t *tape) refuse(at int32, reason, remedy string) error {
	return &codec.DataError{Value: value.Show(value.JSON(t.span(at))), Reason: reason, Remedy: remedy}
}
