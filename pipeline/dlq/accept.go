package dlq

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/migrate/migrate/pipeline/internal/inspect"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// Selection names dead letters: All of them, or those that match each of the other fields that is set.
type Selection struct {
	All           bool
	At            []state.Position // in the source
	Field, Reason string           // as a listing gives them
}

// Check rejects a selection that names nothing, or both all and some.
func (s Selection) Check() error {
	if some := len(s.At) > 0 || s.Field != "" || s.Reason != ""; some == s.All {
		return errors.New("name the dead letters with --at, --field or --reason, or else pass --all")
	}
	return nil
}

func (s Selection) matches(l *inspect.Letter) bool {
	return (len(s.At) == 0 || slices.Contains(s.At, l.Source())) &&
		(s.Field == "" || s.Field == l.Field) && (s.Reason == "" || s.Reason == l.Reason)
}

// Accept gives up open dead letters for good: they no longer count, and no replay
// takes them. Of the plan it needs only the names.
func Accept(ctx context.Context, c *connect.Cluster, plan *plan.Plan, selection Selection) (*Report, error) {
	if err := selection.Check(); err != nil {
		return nil, err
	}
	job, err := inspect.Load(ctx, c, plan, state.Options{})
	if err != nil {
		return nil, err
	}
	w, err := newWriter(ctx, job, nil)
	if err != nil {
		return nil, err
	}
	defer w.close()
	report := newReport(plan)
	chosen, err := selection.choose(ctx, w.job, report)
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(chosen, batchLetters) {
		if err := w.commit(ctx, batch, nil); err != nil {
			return nil, err
		}
	}
	report.Accepted = int64(len(chosen))
	return report.close(w.job.OpenDeadLetters()), nil
}

// choose refuses a selection with a mistake in it. Letters that are dealt with
// already are no mistake, so that the same command can be given again.
func (s Selection) choose(ctx context.Context, job *inspect.Job, report *Report) (chosen []entry, err error) {
	unmet, matched := slices.Clone(s.At), s.All
	for letter, err := range job.Letters(ctx) {
		if err != nil {
			return nil, err
		}
		selected := s.matches(letter)
		if selected {
			matched, unmet = true, slices.DeleteFunc(unmet, func(at state.Position) bool { return at == letter.Source() })
		}
		switch {
		case letter.Outcome != "":
		case selected:
			chosen = append(chosen, entry{source: letter.Source(), outcome: state.Accepted})
			report.group(cause{letter.Field, letter.Reason}, letter.Source(), state.Accepted)
		default:
			report.Open++
		}
	}
	message := "no dead letter matches"
	if len(unmet) > 0 {
		message += fmt.Sprintf(" at partition %d offset %d", unmet[0].Partition, unmet[0].Offset)
	} else if matched {
		return chosen, nil
	}
	return nil, finding.Refuse("no-such-letter", message, "none was accepted; see them with: migrate dlq list "+job.Plan.Path)
}
