package answer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/plan/load"
)

const asked = `version: 1
name: a
source: {topic: a}
target: {topic: b}
value:
  from: old.avsc
  to: new.avsc
  steps:
    - rename: a
      to: x
      review: 2 fields move; delete this line to confirm
    # asked with: rename a
    - rename: b
      to: z
`

func TestNoAnswerConfirmsWhatItWasNotAbout(t *testing.T) {
	dir := t.TempDir()
	for name, fields := range map[string]string{"old.avsc": `{"name":"a","type":"int"},{"name":"b","type":"int"}`, "new.avsc": `{"name":"x","type":"int"},{"name":"z","type":"int"}`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(`{"type":"record","name":"R","fields":[`+fields+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "plan.yaml")
	for typed, want := range map[string]string{
		"y":       "",
		"n":       "add x; drop a; rename b → z",
		"v 5":     "drop a; rename b → z",
		"e a * 2": "drop a; rename b → z",
		"v five":  "refused",
		"e a +":   "refused",
	} {
		letter, text, _ := strings.Cut(typed, " ")
		choices := Questions(load.Text(path, []byte(asked), nil).File)[0].Choices()
		choice := choices[slices.IndexFunc(choices, func(c Choice) bool { return c.Letter == letter })]
		got := "refused"
		if _, p, err := choice.Answer(path, asked, text); err == nil {
			var open []string
			for _, q := range Questions(p.File) {
				open = append(open, q.Title())
			}
			got = strings.Join(open, "; ")
		}
		if got != want {
			t.Errorf("%s leaves %q, want %q", typed, got, want)
		}
	}
}
