// Package refusal is the error for "the answer is no": the work could be done, and must not be.
// It is kept apart from failures to do the work, because scripts tell the two by exit code.
package refusal

import "strings"

// Problem is one reason to refuse.
type Problem struct {
	Rule    string `json:"rule"` // a stable, readable id such as "foreign-records"
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// String gives the message, with the remedy indented on the next line.
func (p Problem) String() string {
	if p.Remedy == "" {
		return p.Message
	}
	return p.Message + "\n  " + p.Remedy
}

// Error is a refusal with all its reasons.
type Error struct {
	Problems []Problem `json:"problems"`
}

// New returns a refusal with one problem.
func New(rule, message, remedy string) error {
	return Of(Problem{Rule: rule, Message: message, Remedy: remedy})
}

// Of returns a refusal with these problems, or nil if there are none.
func Of(problems ...Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return &Error{Problems: problems}
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
