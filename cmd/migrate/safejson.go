package main

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// safeJSON passes on JSON, with escapes for the control and format characters that JSON
// lets stand in a string. A terminal or a browser would act on them, or reverse the text.
// Each Write must hold whole characters, as those of encoding/json and log/slog do.
type safeJSON struct{ io.Writer }

func (w safeJSON) Write(text []byte) (int, error) {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		// Those below a space are the layout: in a string, an encoder has escaped them.
		if r < ' ' || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	if _, err := w.Writer.Write(out); err != nil {
		return 0, err
	}
	return len(text), nil
}
