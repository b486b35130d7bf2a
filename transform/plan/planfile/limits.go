package planfile

import (
	"fmt"

	"github.com/goccy/go-yaml/token"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
)

const maxSize = 16 << 20

// The YAML parser recurses, and takes more than linear time or memory in each of these.
const (
	maxKeys    = 20_000       // in one block mapping
	maxEmpties = 100          // it copies all tokens for each empty value, and for each document
	maxPaths   = 32 * maxSize // it gives each node a string with all the keys above it
)

// checkLimits refuses, from the tokens alone, a file that would take the parser too long.
func (d *document) checkLimits(tokens token.Tokens) bool {
	m := meter{levels: []level{{}}}
	for _, t := range tokens {
		switch m.add(t); {
		case len(m.levels) > model.MaxDepth+1:
			d.tooDeep(d.pos(t))
		case m.top().keys > maxKeys:
			d.fail(d.pos(t), "limit", fmt.Sprintf("a mapping has more than the limit of %d keys", maxKeys), "write it in braces, or shorten it")
		case m.empties > maxEmpties:
			d.fail(d.pos(t), "limit", fmt.Sprintf("there are more than %d empty values or documents", maxEmpties), "give each key a value, and keep one plan in each file")
		case m.paths > maxPaths:
			d.fail(d.pos(t), "limit", "too many values stand under very long or deeply nested keys", "shorten the keys")
		default:
			continue
		}
		return false
	}
	return true
}

func (d *document) tooDeep(pos finding.Pos) {
	d.fail(pos, "limit", fmt.Sprintf("the nesting is deeper than the limit of %d levels", model.MaxDepth), "flatten it")
}

// meter follows the nesting of tokens.
type meter struct {
	levels         []level
	empties, paths int
}

type level struct {
	opener token.Type
	column int // 0 in flow style
	path   int // the length of the keys that lead here
	keys   int
}

func (m *meter) top() *level { return &m.levels[len(m.levels)-1] }

func (m *meter) inFlow() bool {
	return m.top().opener == token.SequenceStartType || m.top().opener == token.MappingStartType
}

func (m *meter) add(t *token.Token) {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		m.levels = append(m.levels, level{opener: t.Type, path: m.top().path + keyLength(t.Prev)})
	case token.SequenceEndType, token.MappingEndType:
		if m.inFlow() {
			m.levels = m.levels[:len(m.levels)-1]
		}
	case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
		if !m.inFlow() {
			m.enterBlock(t)
		}
		if m.lacksValue(t) {
			m.empties++
		}
	case token.DocumentHeaderType, token.DocumentEndType, token.TagType, token.DirectiveType:
		m.empties++
	case token.AnchorType:
		if t.Next != nil && t.Next.Next != nil && t.Next.Next.Type == token.AnchorType {
			m.empties++
			return
		}
	default:
	}
	if m.top().opener == token.MappingStartType && (t.Type == token.MappingStartType || t.Type == token.CollectEntryType) {
		if key := after(t); key != nil && key.Type != token.MappingEndType && endsItem(after(key)) {
			m.empties++ // a key with no colon
		}
	}
	m.paths += m.top().path
}

func (m *meter) enterBlock(t *token.Token) {
	next := level{opener: t.Type, column: t.Position.Column}
	if t.Type == token.MappingValueType && t.Prev != nil {
		next.column = t.Prev.Position.Column
	}
	for len(m.levels) > 1 && m.top().column >= next.column {
		next.keys, m.levels = m.top().keys, m.levels[:len(m.levels)-1]
	}
	if t.Type == token.MappingValueType {
		next.keys++
	}
	next.path = m.top().path + keyLength(t)
	m.levels = append(m.levels, next)
}

// lacksValue reports whether nothing belongs to the "-", "?" or ":" that the meter has just passed.
func (m *meter) lacksValue(t *token.Token) bool {
	next := after(t)
	if endsItem(next) {
		return true
	}
	if m.inFlow() { // block style has no place here
		return t.Type != token.MappingValueType || after(next) != nil && after(next).Type == token.MappingValueType
	}
	unindentedList := t.Type == token.MappingValueType && next.Type == token.SequenceEntryType && next.Position.Column == m.top().column
	return next.Position.Line > t.Position.Line && next.Position.Column <= m.top().column && !unindentedList
}

// after returns the next token that is neither a comment, a tag nor an anchor.
func after(t *token.Token) *token.Token {
	for t = t.Next; t != nil; t = t.Next {
		if t.Type != token.CommentType && t.Type != token.TagType && t.Type != token.AnchorType && t.Prev.Type != token.AnchorType {
			return t
		}
	}
	return nil
}

func endsItem(t *token.Token) bool {
	return t == nil || t.Type == token.CollectEntryType || t.Type == token.MappingEndType || t.Type == token.SequenceEndType
}

// keyLength is what the key before a colon, or else an index, adds to a node's path.
func keyLength(colon *token.Token) int {
	if colon == nil || colon.Type != token.MappingValueType || colon.Prev == nil {
		return len("[0]")
	}
	return len(colon.Prev.Value) + 1
}
