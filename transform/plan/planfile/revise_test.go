package planfile

import (
	"strings"
	"testing"
)

func TestReviseKeepsTheLayoutOfAnyPlan(t *testing.T) {
	const head = "version: 1\nname: a\nsource: {topic: a}\ntarget: {topic: b}\nvalue:\n  from: a.avsc\n  to: b.avsc\n"
	confirm := Revision{Confirmed: map[int][]Note{0: {{NoteAccepted, "by name"}}}}
	remove := Revision{Replaced: map[int][]*Step{0: nil}}
	replace := Revision{Replaced: map[int][]*Step{0: {{Op: Set, Path: Text{Value: "a"}, Expr: Text{Value: `"it's #1, b"`}}, {Op: Drop, Path: Text{Value: "c"}}}}}
	for name, c := range map[string]struct {
		before   string
		revision Revision
		after    string
	}{
		"a review before its step": {"  steps:\n  - review: why\n    drop: a\n", confirm, "  steps:\n  # accepted guess: by name\n  - drop: a\n"},
		"a comment on the review":  {"  steps:\n    - drop: a\n      review: why # mine\n", confirm, "  steps:\n    # accepted guess: by name\n    - drop: a\n      # mine\n"},
		"a step in flow style":     {"  steps:\n    - {drop: a, review: 'why, oh why'}", confirm, "  steps:\n    # accepted guess: by name\n    - {drop: a}"},
		"a list in flow style":     {"  steps: [{review: why, drop: a}, {drop: b}]\n", confirm, "  steps: [{drop: a}, {drop: b}]\n"},
		"out of a flow list":       {"  steps: [{drop: a}, {drop: b}]\n", remove, "  steps: [{drop: b}]\n"},
		"into a flow list":         {"  steps: [{drop: a}]\n", replace, `  steps: [{set: a, expr: '"it''s #1, b"'}, {drop: c}]` + "\n"},
		"the only step":            {"  steps:\n    # mine\n    # was: a\n    - drop: a\non_error: fail\n", remove, "  steps:\n    # mine\non_error: fail\n"},
		"an entry's review":        {"  review: |\n    two\n    lines\n  steps: []\n", Revision{}, "  steps: []\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			file := func(text string) string { return strings.ReplaceAll(head+text, "\n", newline) }
			if got, err := Revise("plan.yaml", file(c.before), c.revision); err != nil || got != file(c.after) {
				t.Errorf("%s, %q: got %v\n%s", name, newline, err, got)
			}
		}
	}
}

func TestReviseRefusesAnEditThatAnAliasWouldRepeat(t *testing.T) {
	const text = "version: 1\nname: a\nsource: {topic: a}\ntarget: {topic: b}\n" +
		"key:\n  from: a.avsc\n  to: b.avsc\n  steps: &both\n    - drop: a\n      review: why\n" +
		"value: {from: a.avsc, to: b.avsc, steps: *both}\n"
	if _, err := Revise("plan.yaml", text, Revision{Confirmed: map[int][]Note{0: nil}}); err == nil {
		t.Error("one answer confirmed the key's step and the value's")
	}
}
