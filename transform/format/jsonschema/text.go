package jsonschema

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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

// skipPlain returns the offset of the first byte from i on that is not a plainByte. It takes eight at a time.
func skipPlain(data []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		// A byte's top bit is set if it is beyond ASCII, or if a subtraction wraps: it is a control
		// character, a quote or a backslash. A borrow can only mark bytes after the first such.
		marks := (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & tops
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(data) && plainByte[data[i]] {
		i++
	}
	return i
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
		if uuidShapes[c] != shape[i] {
			return false
		}
	}
	return true
}

// uuidShapes has x for a hexadecimal digit, and the hyphen for itself.
var uuidShapes = func() (table [256]byte) {
	for _, c := range "0123456789abcdefABCDEF" {
		table[c] = 'x'
	}
	table['-'] = '-'
	return table
}()

// stringBody returns what a scanned string stands for. It allocates only if that has escapes.
func stringBody(span []byte) []byte {
	body := span[1 : len(span)-1]
	if bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	return value.AppendUnescaped(nil, body)
}
