package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/dlq"
	"github.com/migrate/migrate/pipeline/internal/state"
	"github.com/migrate/migrate/transform"
)

type (
	// DeadLetterReport counts dead letters by what became of them, in all and in Groups of one field and reason.
	DeadLetterReport = dlq.Report
	// DeadLetterCounts are of letters that are open, replayed, superseded, filtered and accepted.
	DeadLetterCounts = dlq.Counts
	// DeadLetterSelection names dead letters: All, or by position, field and reason.
	DeadLetterSelection = dlq.Selection
	// ReplayOptions may set Progress, which is told how many letters have been tried of how many.
	ReplayOptions = dlq.Options
	// Position is the place of a record in the source.
	Position = state.Position
)

// ErrOvertaken is in the error of a replay or an acceptance that a later one has stopped.
var ErrOvertaken = dlq.ErrOvertaken

// ListDeadLetters groups a job's dead letters. It asks Kafka alone and writes nothing. The plan need not be ready.
func (c *Cluster) ListDeadLetters(ctx context.Context, plan *transform.Plan) (*DeadLetterReport, error) {
	return dlq.List(ctx, c.conn, plan)
}

// ReplayDeadLetters puts the open dead letters through a mended plan, each once. On a compacted target it
// writes only a record that is still its key's latest. Letters that stay open are in the report, and are no error.
func (c *Cluster) ReplayDeadLetters(ctx context.Context, plan *transform.Plan, options ReplayOptions) (*DeadLetterReport, error) {
	return dlq.Replay(ctx, c.conn, plan, options)
}

// AcceptDeadLetters gives up open dead letters for good: their records will never be in the target.
func (c *Cluster) AcceptDeadLetters(ctx context.Context, plan *transform.Plan, selection DeadLetterSelection) (*DeadLetterReport, error) {
	return dlq.Accept(ctx, c.conn, plan, selection)
}
