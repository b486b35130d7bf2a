// Package fieldpath reads and writes the paths by which a plan names fields.
package fieldpath

import (
	"slices"
	"strings"
	"unicode"
)

// Kind is the way in which a segment goes down one level.
type Kind uint8

// The kinds of segment.
const (
	Field    Kind = iota // .name
	Element              // []
	MapValue             // {}
	MapKey               // {key}
	Branch               // <Name>
)

// Segment is one level of a path.
type Segment struct {
	Kind Kind
	Name string // of a Field or Branch
}

// Repeats reports whether the segment goes into an array or a map.
func (s Segment) Repeats() bool { return s.Kind != Field && s.Kind != Branch }

// String is the segment as it follows another.
func (s Segment) String() string {
	switch s.Kind {
	case Element:
		return "[]"
	case MapValue:
		return "{}"
	case MapKey:
		return "{key}"
	case Branch:
		return "<" + s.Name + ">"
	default:
		return "." + Quote(s.Name)
	}
}

// Path names a place in a type. The zero Path is the root.
type Path struct {
	// Anchor, if set, is the name of a type. The path starts wherever that type occurs.
	Anchor   string
	Segments []Segment
}

// Child returns the path one level down. It shares no memory with p.
func (p Path) Child(s Segment) Path {
	return Path{Anchor: p.Anchor, Segments: append(slices.Clip(p.Segments), s)}
}

// String is the inverse of Parse.
func (p Path) String() string {
	var b strings.Builder
	switch {
	case p.Anchor != "":
		b.WriteString("<" + p.Anchor + ">")
	case len(p.Segments) == 0 || p.Segments[0].Kind != Field:
		b.WriteByte('$')
	}
	for _, s := range p.Segments {
		b.WriteString(s.String())
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Quote returns a field's name as a path holds it: in backticks if it is odd.
func Quote(name string) string {
	if name != "" && !strings.ContainsFunc(name, isOdd) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func isOdd(r rune) bool {
	return r != '_' && r != '-' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}
