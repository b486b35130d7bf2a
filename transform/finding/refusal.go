package finding

import "strings"

// Refusal is the error for "the answer is no": the work could be done, and must not be.
// It is kept apart from failures to do the work, because scripts tell the two by exit code.
type Refusal struct {
	Problems []Finding `json:"problems"`
}

// Refuse returns a refusal with one problem.
func Refuse(rule, message, remedy string) error {
	return RefuseAll(Finding{Rule: rule, Message: message, Remedy: remedy})
}

// RefuseAll returns a refusal with these problems, or nil if there are none.
func RefuseAll(problems ...Finding) error {
	if len(problems) == 0 {
		return nil
	}
	return &Refusal{Problems: problems}
}

func (r *Refusal) Error() string {
	lines := make([]string, len(r.Problems))
	for i, p := range r.Problems {
		lines[i] = p.Lines()
	}
	return strings.Join(lines, "\n")
}
