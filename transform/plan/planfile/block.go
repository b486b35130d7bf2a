package planfile

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// block is lines of YAML that start in the first column. Its writers skip a zero value.
type block []string

func (b *block) put(key, scalar string) { *b = append(*b, key+": "+scalar) }

func (b *block) text(key, text string) {
	if text != "" {
		b.put(key, quoteText(text))
	}
}

func (b *block) expression(key, text string) {
	if text != "" {
		b.put(key, quote(text))
	}
}

func (b *block) count(key string, n int64) {
	if n != 0 {
		b.put(key, strconv.FormatInt(n, 10))
	}
}

func (b *block) nest(key string, inner block) {
	if len(inner) > 0 {
		*b = append(append(*b, key+":"), inner.indented(2)...)
	}
}

func (b *block) literal(key string, l *Literal) {
	switch {
	case l == nil:
	case len(l.Items) == 0:
		b.put(key, literalBlock(l)[0])
	default:
		b.nest(key, literalBlock(l))
	}
}

func (b block) indented(spaces int) block {
	out := make(block, len(b))
	for i, line := range b {
		out[i] = strings.Repeat(" ", spaces) + line
	}
	return out
}

func listOf[T any](items []T, write func(T) block) block {
	var b block
	for _, item := range items {
		lines := write(item)
		for strings.HasPrefix(lines[0], "#") { // comments stand above the dash
			b = append(b, lines[0])
			lines = lines[1:]
		}
		b = append(append(b, "- "+lines[0]), lines[1:].indented(2)...)
	}
	return b
}

func literalBlock(l *Literal) block {
	switch {
	case l.Kind == Null:
		return block{"null"}
	case l.Kind == Scalar && !l.Quoted && isPlain(l.Text):
		return block{l.Text} // quotes would make text of a number
	case l.Kind == Scalar:
		return block{quote(l.Text)}
	case l.Kind == List && len(l.Items) == 0:
		return block{"[]"}
	case l.Kind == List:
		return listOf(l.Items, literalBlock)
	case len(l.Items) == 0:
		return block{"{}"}
	}
	var b block
	for i, key := range l.Keys {
		b.literal(quoteText(key.Value), l.Items[i])
	}
	return b
}

// flow writes the block on one line, in braces or brackets, for a file that is written so.
func (b block) flow() string { return flowText(load("", strings.Join(b, "\n")).root) }

func flowText(l *Literal) string {
	if l.Kind == Scalar && !l.Quoted && strings.ContainsAny(l.Text, ",[]{}:?") {
		return quote(l.Text)
	}
	if len(l.Items) == 0 {
		return literalBlock(l)[0]
	}
	items := make([]string, len(l.Items))
	for i, item := range l.Items {
		items[i] = flowText(item)
	}
	if l.Kind == List {
		return "[" + strings.Join(items, ", ") + "]"
	}
	for i, key := range l.Keys {
		items[i] = flowText(&Literal{Kind: Scalar, Text: key.Value}) + ": " + items[i]
	}
	return "{" + strings.Join(items, ", ") + "}"
}

var (
	barePath = regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`)
	// plainStart is how an unquoted scalar may begin.
	plainStart = regexp.MustCompile(`^([\pL\pN_$/(]|[-+.][\pL\pN]|\.\.?/|<\pL)`)
	// notText is what some YAML reader takes for a boolean, a number, a time or null.
	notText = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|[-+]?\.(inf|nan)|[-+.]?[0-9].*)$`)
)

// isPlain reports whether text reads back as the same characters without quotes.
func isPlain(text string) bool {
	return plainStart.MatchString(text) && text != "null" && isPrintable(text) &&
		!strings.Contains(text, ": ") && !strings.Contains(text, " #") && !strings.Contains(text, "<<") &&
		!strings.HasSuffix(text, ":") && !strings.HasSuffix(text, " ")
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// quoteText writes text so that editors and linters also see text.
func quoteText(text string) string {
	if isPlain(text) && !notText.MatchString(text) {
		return text
	}
	return quote(text)
}

func quote(text string) string {
	if !isPrintable(text) {
		return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) // Go's escapes are all YAML's too
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// oneLine keeps a comment, which may hold names from a schema, from running into the YAML below it.
func oneLine(comment string) string {
	return strings.Join(strings.FieldsFunc(comment, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
