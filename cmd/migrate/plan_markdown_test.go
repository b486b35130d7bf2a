package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/migrate/migrate/pipeline/dryrun"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/mapping"
)

// reportFullOf has the text in every place that a plan, a schema or a record can fill.
func reportFullOf(text string) planReports {
	problems := []finding.Finding{{Rule: "rule", Message: text, Remedy: text}}
	entry := entryReport{Record: text, Changes: []mapping.Change{{Kind: "changed", Path: text, Summary: text, CanFail: true, LosesData: true}}}
	return newPlanReports([]*planReport{{
		File: text, Source: text, Where: text, Error: text, Valid: true, plan: &plan.Plan{},
		Entries:   []entryReport{entry, entry},
		Findings:  []finding.Finding{{Severity: "error", Rule: "rule", Message: text}},
		DryRun:    &dryrun.Report{Failed: 1, Failures: []dryrun.Failure{{Field: text, Value: text, Remedy: text, Count: 1}}},
		Preflight: &preflight.Report{Refusals: problems, Notices: problems},
	}})
}

var markupLookalikes = []string{
	"```\n@USER **USER**", "`` USER`", "<img src=USER>", "[USER](USER) | x", "USER\r\n::error::USER", "100%0AUSER, a: b", "\x1b[2J\u202eUSER",
}

func TestPlanMarkdownKeepsNamesAndValuesInCode(t *testing.T) {
	code := regexp.MustCompile(`(?s)<code.*?</code>`)
	for _, text := range markupLookalikes {
		var markdown, html bytes.Buffer
		reportFullOf(text).writeMarkdown(&markdown)
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(markdown.Bytes(), &html); err != nil {
			t.Fatal(err)
		}
		outside := code.ReplaceAllString(html.String(), "")
		if !strings.Contains(html.String(), "USER") || strings.Contains(outside, "USER") || !strings.Contains(outside, "On the cluster") {
			t.Errorf("%q gives\n%s", text, html.String())
		}
	}
}

func TestPlanAnnotationsAndTextTakeOneLineEach(t *testing.T) {
	command := regexp.MustCompile(`^::(error|warning|notice) file=[^,:]+,title=[a-z ]+::\PC+\n$`)
	for _, text := range markupLookalikes {
		var annotations, plain strings.Builder
		reportFullOf(text).writeAnnotations(&annotations)
		reportFullOf(text).writeText(&plain)
		lines := 0
		for line := range strings.Lines(annotations.String()) {
			if lines++; !command.MatchString(line) || strings.Contains(line, "%0A") {
				t.Errorf("%q gives %q", text, line)
			}
		}
		if lines != 9 || strings.ContainsAny(plain.String(), "\r\x1b\u202e") {
			t.Errorf("%q gives %d annotations, and the text %q", text, lines, plain.String())
		}
	}
}
