package jsonschema

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The short escapes: a backslash and escapeLetters[i] stand for escapedBytes[i].
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// plainByte marks the ASCII characters that stand for themselves in a string.
var plainByte = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// readEscape decodes the escape that starts text. The size is 0 if there is none.
func readEscape(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return rune(escapedBytes[i]), 2
	}
	if text[1] != 'u' || len(text) < 6 {
		return 0, 0
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[2:6]); err != nil {
		return 0, 0
	}
	return rune(unit[0])<<8 | rune(unit[1]), 6
}

// appendUnescaped appends what the inside of a scanned string stands for. A surrogate without
// its partner gets the three bytes that UTF-8 forbids for it, so that it equals no other text.
func appendUnescaped(dst, body []byte) []byte {
	for {
		i := bytes.IndexByte(body, '\\')
		if i < 0 {
			return append(dst, body...)
		}
		r, size := readEscape(body[i:])
		dst, body = append(dst, body[:i]...), body[i+max(size, 1):]
		if !utf16.IsSurrogate(r) {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		low, size := readEscape(body)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			dst, body = utf8.AppendRune(dst, pair), body[size:]
		} else {
			dst = append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		}
	}
}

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
	return appendUnescaped(nil, body)
}
