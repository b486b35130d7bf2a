package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// AppendJSON appends a plain value as JSON, with every digit kept. Bytes, times and floats
// that are not finite are strings of their Text. A Branch is an object of one member.
func AppendJSON(dst []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...)
	case bool, int64, *apd.Decimal, JSON:
		return append(dst, Text(v)...)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return appendFloat(dst, v, 64)
		}
		return AppendQuoted(dst, Text(v))
	case string:
		return AppendQuoted(dst, v)
	case []byte, Date, Time, Timestamp, Duration:
		return AppendQuoted(dst, Text(v))
	case []any:
		return appendList(dst, "[]", v, AppendJSON)
	case Record:
		return appendList(dst, "{}", v, appendMember)
	case Map:
		return appendList(dst, "{}", v, func(dst []byte, e Entry) []byte {
			return appendMember(dst, Member{Text(e.Key), e.Value})
		})
	case Branch:
		return AppendJSON(dst, Record{Member(v)})
	}
	return AppendQuoted(dst, fmt.Sprint(v))
}

func appendList[T any](dst []byte, brackets string, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, brackets[0])
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, brackets[1])
}

func appendMember(dst []byte, m Member) []byte {
	return AppendJSON(append(AppendQuoted(dst, m.Name), ':'), m.Value)
}

// AppendQuoted appends text as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
func AppendQuoted(dst []byte, text string) []byte {
	const special, escapes = "\"\\\n\r\t", `"\nrt`
	dst = append(dst, '"')
	for _, r := range text {
		switch i := strings.IndexRune(special, r); {
		case i >= 0:
			dst = append(dst, '\\', escapes[i])
		case r < ' ':
			dst = appendEscape(dst, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

func appendEscape(dst []byte, r rune) []byte {
	for _, unit := range utf16.AppendRune(nil, r) {
		dst = fmt.Appendf(dst, `\u%04x`, unit)
	}
	return dst
}

// Show renders a plain value for a message: as JSON, but shortened, and with
// nothing left in it that a terminal would act on.
func Show(v any) string {
	const maxRunes = 80
	var text string
	switch v := v.(type) {
	case string:
		// Unlike JSON, this shows which bytes are not UTF-8.
		text = strconv.Quote(v[:min(len(v), utf8.UTFMax*maxRunes)])
	case []byte:
		text = string(AppendJSON(nil, v[:min(len(v), maxRunes)]))
	default:
		text = string(AppendJSON(nil, v))
	}
	var out []byte
	count := 0
	for _, r := range text {
		if count++; count > maxRunes {
			return string(out) + "…"
		}
		if unicode.IsPrint(r) {
			out = utf8.AppendRune(out, r)
		} else {
			out = appendEscape(out, r)
		}
	}
	return string(out)
}
