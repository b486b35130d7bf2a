package worker

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
)

// copy adds a poll's records to the transaction. A cursor moves past a record
// only when that is dealt with, so a halt can commit wherever it falls.
func (l *lease) copy(ctx context.Context, records []*kgo.Record) error {
	// A slow registry must not use up the time of the open transaction.
	ctx, cancel := context.WithTimeout(ctx, l.options.TransactionTimeout/3)
	defer cancel()
	results := l.routers.route(ctx, records)

	var c *cursor
	for i, record := range records {
		result := &results[i]
		if c == nil || c.Partition.Partition != result.source.Partition {
			c = l.cursors[result.source.Partition]
		}
		if result.source.Offset < c.Position {
			continue // a marker that probe has passed
		}
		suspect := len(l.rejections.suspects) > 0 && l.rejections.suspects[result.source]
		if !result.marker {
			timestamp := record.Timestamp
			if err := l.dispose(record, result, suspect, &c.Counts); err != nil {
				return err
			}
			c.LastTimestamp = timestamp
		}
		c.moveTo(result.source.Offset + 1)
		if suspect && len(l.rejections.suspects) == 0 {
			// Commit now, or the next rejected batch would undo this slow work.
			return haltError{errRedo}
		}
	}
	return nil
}

// dispose sends a routed record where it belongs, and counts it.
func (l *lease) dispose(record *kgo.Record, result *routed, suspect bool, counts *state.Counts) (err error) {
	count := &counts.Copied
	switch {
	case result.err != nil:
		count, err = &counts.DeadLettered, l.fail(record, result.source, result.err)
	case result.filtered:
		count = &counts.Filtered
	case suspect:
		err = l.try(record, result.source)
	default:
		err = l.producer.send(record, &l.targetLimit)
	}
	if err == nil {
		*count++
	}
	return err
}

// fail writes a record's dead letter, or halts before it.
func (l *lease) fail(record *kgo.Record, at state.Position, err error) error {
	cause := asRecordError(err)
	switch {
	case cause == nil:
		return haltError{l.schemaFailure(at, err)}
	case !l.plan.DeadLetter:
		return haltError{l.refuseRecord("record-failed", at, cause, "set on_error: dead_letter")}
	case l.overBudget(1):
		return haltError{l.refuseRecord("dead-letter-budget", at, cause, fmt.Sprintf(
			"make room in the budget of %d dead letters: raise max_dead_letters, or replay some with migrate dlq replay", l.plan.MaxDeadLetters))}
	}
	letter, err := deadletter.Encode(l.target.Name, record,
		deadletter.Cause{Job: l.job.ID, PlanHash: l.job.PlanHash, Field: cause.Field, Reason: cause.Reason})
	if err == nil {
		err = l.letterLimit.Check(letter.Key, letter.Value, letter.Headers)
	}
	if tooLarge := asRecordError(err); tooLarge != nil {
		return haltError{l.refuseRecord("dead-letter-too-large", at, cause,
			fmt.Sprintf("make room for its dead letter (%s): %s", tooLarge.Reason, tooLarge.Remedy))}
	}
	if err == nil {
		err = l.producer.send(letter, &l.letterLimit)
	}
	if err == nil {
		l.letters++
	}
	return err
}

// overBudget reports whether the job's open dead letters, with those of this
// transaction and some more, are past the plan's budget.
func (l *lease) overBudget(more int64) bool {
	if l.plan.MaxDeadLetters == 0 {
		return false
	}
	open := l.snapshot.OpenDeadLetters() + more
	for partition, c := range l.cursors {
		open += c.DeadLettered - l.snapshot.Partitions[partition].DeadLettered
	}
	return open > l.plan.MaxDeadLetters
}
