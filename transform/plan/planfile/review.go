package planfile

import (
	"slices"
	"strings"
)

// ReviewKind is what a `review` asks of its reader. The opening of its text decides.
type ReviewKind string

// The kinds of review.
const (
	// Guess is a complete step with evidence for it. Any text that opens in no other way is one.
	Guess ReviewKind = "guess"
	// Unsure is a complete step with too little evidence for anyone but a person to confirm it.
	Unsure ReviewKind = "unsure"
	// ToDo is a step that is not complete.
	ToDo ReviewKind = "to do"
)

// Mark is what the text of such a review opens with.
func (k ReviewKind) Mark() string {
	if k == Guess {
		return ""
	}
	return string(k) + ": "
}

// KindOfReview returns the kind of a review's text, or "" if there is none.
func KindOfReview(review Text) ReviewKind {
	switch {
	case !review.IsSet():
		return ""
	case strings.HasPrefix(review.Value, ToDo.Mark()):
		return ToDo
	case strings.HasPrefix(review.Value, Unsure.Mark()):
		return Unsure
	}
	return Guess
}

// ReviewKind returns "" for a step that has no review of its own.
func (s *Step) ReviewKind() ReviewKind {
	if s.Op == Add && s.Value == nil {
		return ToDo
	}
	return KindOfReview(s.Review)
}

// Title names the step as a note does: "rename qty".
func (s *Step) Title() string { return oneLine(string(s.Op) + " " + s.Path.Value) }

// Note is evidence for a reviewer. It is a comment above its step, "# label: text", so it decides nothing.
type Note struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// The labels of notes. Any other comment is the user's own.
const (
	NoteWas       = "was"            // the source field: its path, its type in parentheses, and its documentation in quotes
	NoteNow       = "now"            // the target field, in the same way
	NoteRunnerUp  = "runner-up"      // the next best pair
	NoteFree      = "free"           // a source field that no step uses, as for NoteWas
	NoteTry       = "try"            // an expression for a set
	NoteAskedWith = "asked with"     // the Title of the step whose review covers this one too
	NoteAccepted  = "accepted guess" // what the review said before --accept confirmed it
)

var noteLabels = []string{NoteWas, NoteNow, NoteRunnerUp, NoteFree, NoteTry, NoteAskedWith, NoteAccepted}

// Note returns the text of the step's first note with that label, or "".
func (s *Step) Note(label string) string {
	for _, n := range s.Notes {
		if n.Label == label {
			return n.Text
		}
	}
	return ""
}

// Question is a step under review, with the steps that stand or fall with it.
type Question struct {
	Kind ReviewKind
	Step *Step
	With []*Step
}

// Questions lists what is open among the entry's steps, in their order.
func (e *Entry) Questions() []Question {
	with := map[string][]*Step{}
	for _, s := range e.Steps {
		if title := s.Note(NoteAskedWith); title != "" && !s.Review.IsSet() {
			with[title] = append(with[title], s)
		}
	}
	var questions []Question
	for _, s := range e.Steps {
		if s.Review.IsSet() {
			questions = append(questions, Question{Kind: s.ReviewKind(), Step: s, With: with[s.Title()]})
		}
	}
	return questions
}

func notesBlock(notes []Note) block {
	var b block
	for _, n := range notes {
		b = append(b, "# "+n.Label+": "+oneLine(n.Text))
	}
	return b
}

// notesAbove reads the notes among the comment lines directly above a list item in block style.
func (d *document) notesAbove(item *Literal) []Note {
	if !strings.HasPrefix(strings.TrimLeft(d.line(item.Pos.Line), " "), "- ") {
		return nil
	}
	var notes []Note
	for number := item.Pos.Line - 1; ; number-- {
		line := d.line(number)
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			break
		}
		if note, ok := parseNote(line); ok {
			notes = append(notes, note)
		}
	}
	slices.Reverse(notes)
	return notes
}

// parseNote reads a line that is a comment.
func parseNote(line string) (Note, bool) {
	comment := strings.TrimPrefix(strings.TrimSpace(line), "#")
	label, text, _ := strings.Cut(strings.TrimSpace(comment), ": ")
	return Note{Label: label, Text: text}, text != "" && slices.Contains(noteLabels, label)
}
