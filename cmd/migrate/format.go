package main

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/spf13/cobra"
)

// reportFormat is the --format flag of a reporting command.
type reportFormat struct{ *choice }

func formatFlag(cmd *cobra.Command) reportFormat {
	f := reportFormat{newChoice("text", "text", "json")}
	cmd.Flags().Var(f.choice, "format", "how to print the result")
	return f
}

func (f reportFormat) json() bool { return f.value == "json" }

// print writes a report as JSON, or has text render it. A failed write is reported here, so text need not check.
func (f reportFormat) print(out io.Writer, report any, text func(io.Writer)) error {
	if f.json() {
		encoder := json.NewEncoder(safeJSON{out})
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	}
	buffered := bufio.NewWriter(out)
	text(buffered)
	return buffered.Flush()
}

// thousands writes a count as 1,204,331.
func thousands[N int | int32 | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
