package answer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/plan/load"
)

const head = `version: 1
name: a
source: {topic: a}
target: {topic: b}
value:
  from: old.avsc
  to: new.avsc
  steps:
`

const moved = `    - rename: a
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
	const computed = "    # was: a (int)\n    - set: x\n      expr: a * 2\n      review: doubled\n    - drop: a\n    - {rename: b, to: z}\n"
	for _, c := range []struct{ steps, typed, want string }{
		{moved, "y", ""},
		{moved, "n", "add x; drop a; rename b → z"},
		{moved, "v 5", "drop a; rename b → z"},
		{moved, "e a * 2", "drop a; rename b → z"},
		{moved, "v five", "refused"},
		{moved, "e a +", "refused"},
		{computed, "v 5", "drop a"},
		{computed, "f a", ""},
	} {
		asked := head + c.steps
		letter, text, _ := strings.Cut(c.typed, " ")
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
		if got != c.want {
			t.Errorf("%s leaves %q, want %q", c.typed, got, c.want)
		}
	}
}
