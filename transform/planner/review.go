package planner

import (
	"strings"

	"github.com/migrate/migrate/transform/plan/planfile"
)

const (
	confirm = "; delete this line to confirm"
	// gapMark opens the review of a step that is not complete. It is part of the text so that
	// Accept also knows a gap in a plan that was written to a file and read back.
	gapMark = "to do: "
)

func text(s string) planfile.Text { return planfile.Text{Value: s} }

// Review words the doubts about a step. It is not set if there are none.
func Review(gaps, guesses []string) planfile.Text {
	switch {
	case len(gaps) > 0:
		return text(gapMark + strings.Join(append(gaps, guesses...), "; ") + "; then delete this line")
	case len(guesses) > 0:
		return text(strings.Join(guesses, "; ") + confirm)
	}
	return planfile.Text{}
}

func guess(why string) planfile.Text { return Review(nil, []string{why}) }

func gap(what string) planfile.Text { return Review([]string{what}, nil) }

func isGap(s *planfile.Step) bool {
	return s.Op == planfile.Add && s.Value == nil || strings.HasPrefix(s.Review.Value, gapMark)
}

// List joins words as a sentence does, and names no more than fit on a line.
func List(items []string) string {
	const most = 8
	switch n := len(items); {
	case n > most:
		return strings.Join(items[:most], ", ") + " and others"
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
