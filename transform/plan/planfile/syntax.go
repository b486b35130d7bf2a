package planfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const quoteRemedy = "if it is text or an expression, put it in single quotes"

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// syntaxTree returns the body of the file's one document, or nil after a finding.
func (d *document) syntaxTree(text string) ast.Node {
	if len(text) > maxSize {
		d.fail(d.at(0, 0), "limit", "the file is larger than the limit of 16 MiB", "split it, or shorten its examples")
		return nil
	}
	text = newlines.Replace(strings.TrimPrefix(text, "\ufeff"))
	d.lines = strings.Split(text, "\n")
	if !d.checkCharacters() {
		return nil
	}
	// The parser is known to dereference nil on some broken input.
	defer func() {
		if recover() != nil {
			d.fail(d.at(1, 1), "syntax", "the file is not valid YAML", "check its brackets and indentation")
		}
	}()
	tokens := lexer.Tokenize(text + "\n")
	if !d.checkTags(tokens) || !d.checkLimits(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		d.syntaxError(err)
		return nil
	}
	return d.onlyBody(file)
}

func (d *document) checkCharacters() bool {
	for i, line := range d.lines {
		column := 0
		for j, r := range line {
			column++
			switch {
			case r == utf8.RuneError && !strings.HasPrefix(line[j:], "\ufffd"):
				d.fail(d.at(i+1, column), "syntax", "the text is not valid UTF-8", "save the file as UTF-8")
				return false
			case r < ' ' && r != '\t':
				d.fail(d.at(i+1, column), "syntax", fmt.Sprintf("YAML does not allow the control character %U", r),
					"delete it, or write it as an escape in double quotes")
				return false
			}
		}
	}
	return true
}

// checkTags refuses tags, and reports whether the file can still be parsed. It works on
// tokens because what follows a tag is often no longer valid YAML, as in `!a && b`.
func (d *document) checkTags(tokens token.Tokens) bool {
	for _, t := range tokens {
		if t.Type == token.TagType {
			d.fail(d.pos(t), "yaml-tag", fmt.Sprintf("YAML reads %q as a tag and leaves it out of the value", brief(t.Value)), quoteRemedy)
		}
	}
	return len(d.findings) == 0 || tokens.InvalidToken() == nil
}

func (d *document) syntaxError(err error) {
	pos, message := d.at(1, 1), err.Error()
	if cause, ok := errors.AsType[yaml.Error](err); ok {
		pos, message = d.pos(cause.GetToken()), cause.GetMessage()
	}
	for _, f := range d.findings {
		if f.Line == pos.Line {
			return // the tag on this line is the cause
		}
	}
	line, remedy := d.line(pos.Line), "check the indentation; "+quoteRemedy
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(indent, "\t"):
		remedy = "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		remedy = "delete the Markdown fence around the plan"
	case strings.ContainsAny(line, "\u00a0\u3000"):
		remedy = "the line holds a no-break or wide space; replace it with a plain one"
	}
	for i, line := range d.lines {
		if strings.HasPrefix(line, "<<<<<<< ") {
			pos, message, remedy = d.at(i+1, 1), "it holds a merge conflict", "resolve the conflict"
			break
		}
	}
	d.fail(pos, "syntax", "not valid YAML: "+brief(message), remedy)
}

func (d *document) onlyBody(file *ast.File) ast.Node {
	var body ast.Node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if body != nil {
			d.fail(d.pos(doc.Body.GetToken()), "several-documents", "a second YAML document starts here", "keep one plan in each file")
			break
		}
		body = doc.Body
	}
	if body == nil {
		d.fail(d.at(1, 1), "empty", "the file is empty", "draft a plan with `migrate plan --source TOPIC --target TOPIC --out PLAN`")
	}
	return body
}

// brief shortens text from the file for a message.
func brief(text string) string {
	const longest = 100
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
