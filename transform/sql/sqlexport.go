// Package sql holds what the SQL dialects beneath it share: quoting, comments and refusals.
package sql

import (
	"strconv"
	"strings"

	"github.com/migrate/migrate/transform/finding"
)

// Identifier quotes a name in backticks, as Flink and Spark take it.
func Identifier(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Comment returns one line of comment. Nothing in the text can end it early.
func Comment(text string) string {
	var b strings.Builder
	for _, r := range text {
		// Spark carries a comment on past a backslash at the end of its line.
		if strconv.IsPrint(r) && r != '\\' {
			b.WriteRune(r)
		} else {
			b.WriteString(strconv.QuoteRune(r))
		}
	}
	return strings.TrimRight("-- "+b.String(), " ") + "\n"
}

// Refusal is the finding for a part of a plan that a dialect cannot express.
func Refusal(pos finding.Pos, path, message, remedy string) finding.Finding {
	return finding.Finding{Severity: finding.Error, Rule: "no-sql-form", Pos: pos, Path: path, Message: message, Remedy: remedy}
}
