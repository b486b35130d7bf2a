package jsonschema

import (
	"bytes"
	"unicode/utf8"

	"github.com/migrate/migrate/transform/model/value"
)

// plainByte marks the ASCII characters that stand for themselves in a string.
var plainByte = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// countCharacters counts code points, taking a lone surrogate for one.
func countCharacters(text []byte) int {
	n := 0
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

// isUUID reports whether text is 32 hexadecimal digits in groups of 8, 4, 4, 4 and 12.
func isUUID(text []byte) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if len(text) != len(shape) {
		return false
	}
	for i, c := range text {
		if isHex := isDigit(c) || (c|0x20)-'a' < 6; shape[i] == '-' && c != '-' || shape[i] == 'x' && !isHex {
			return false
		}
	}
	return true
}

// stringBody returns what a scanned string stands for. It allocates only if that has escapes.
func stringBody(span []byte) []byte {
	body := span[1 : len(span)-1]
	if bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	return value.AppendUnescaped(nil, body)
}
