package planfile

import (
	"reflect"
	"strings"
	"testing"
)

func planWith(steps ...*Step) *Plan {
	return &Plan{
		Job:    Job{Name: "job", Source: Source{Topic: "a"}, Target: Target{Topic: "b"}},
		Values: []*Entry{{From: []Text{{Value: "old"}}, To: Text{Value: "new"}, Steps: steps}},
	}
}

func TestNotesAreReadBackAndStayComments(t *testing.T) {
	hostile := "ends\n- drop: id\r\u2028review: no # \x1b[0m"
	written := Marshal(planWith(
		&Step{Op: Add, Path: Text{Value: "b"}, Review: Text{Value: "give it a value"}, Notes: []Note{{NoteWas, hostile}, {NoteTry, "a * 2"}}},
		&Step{Op: Drop, Path: Text{Value: "a"}, Notes: []Note{{NoteAskedWith, "add b"}}},
		&Step{Op: Drop, Path: Text{Value: "c"}, Review: Text{Value: "unsure: is it gone?"}},
		&Step{Op: Drop, Path: Text{Value: "d"}, Review: Text{Value: "a user's doubt"}},
	))
	for _, ending := range []string{"\n", "\r\n"} {
		text := strings.Replace(string(written), "    - add", "    # todo: my own\n    - add", 1)
		read, findings := Parse("p", []byte(strings.ReplaceAll(text, "\n", ending)))
		if len(findings) > 0 || len(read.Values[0].Steps) != 4 {
			t.Fatalf("%v in\n%s", findings, text)
		}
		steps := read.Values[0].Steps
		if want := []Note{{NoteWas, "ends - drop: id review: no # [0m"}, {NoteTry, "a * 2"}}; !reflect.DeepEqual(steps[0].Notes, want) {
			t.Errorf("got the notes %q", steps[0].Notes)
		}
		want := []Question{{ToDo, steps[0], steps[1:2]}, {Unsure, steps[2], nil}, {Guess, steps[3], nil}}
		if got := read.Values[0].Questions(); !reflect.DeepEqual(got, want) {
			t.Errorf("got the questions %+v", got)
		}
	}
}

func TestEditAddsStepsWithNotesInEitherStyle(t *testing.T) {
	const head = "version: 1\nname: job\nsource: {topic: a}\ntarget: {topic: b}\nvalue:\n  from: [old]\n  to: new\n"
	for steps, keepsNote := range map[string]bool{"": true, "  steps:\n    - drop: a\n": true, "  steps: [{drop: a}]\n": false} {
		want, _ := Parse("p", []byte(head+steps))
		want.Values[0].Steps = append(want.Values[0].Steps, &Step{Op: Drop, Path: Text{Value: "b"}, Notes: []Note{{NoteNow, "c (long)"}}})
		edited, err := Edit([]byte(head+steps), want)
		if err != nil || strings.Contains(string(edited), "    # now: c (long)\n    - drop: b") != keepsNote {
			t.Errorf("%v:\n%s", err, edited)
		}
	}
}
