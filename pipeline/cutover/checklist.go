package cutover

import (
	"context"
	"fmt"
	"slices"

	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/finding"
)

// checklist is about the whole job. A group that moves alone needs none of it:
// what matters to that group is checked with its offsets.
func (k *cutover) checklist(ctx context.Context) error {
	whole := k.options.Finish || len(k.options.Groups) == 0
	progress := k.caughtUp
	if k.Finish != nil {
		progress = k.nothingLate
	}
	first, err := progress(ctx)
	if err != nil {
		return err
	}
	checks := []Check{first, k.noOpenTransaction(), k.deadLetters()}
	for i := range checks {
		checks[i].Required = whole
	}
	quiet, err := k.quiet(ctx)
	if err != nil {
		return err
	}
	quiet.Required = k.options.Finish
	k.report.Checks = append(checks, quiet)

	if k.Plan.Hash() != k.Job.PlanHash {
		k.warn("this is not the version of the plan that job %s runs", k.Plan.Name)
	}
	for p := range k.Source.Partitions {
		for _, loss := range k.Partitions[p].Lost {
			k.warn("the job went on past lost %s in %s partition %d, offsets %d to %d", loss.Kind, k.Source.Name, p, loss.From, loss.To-1)
		}
	}
	return nil
}

func passed(rule, format string, args ...any) Check {
	return Check{Rule: rule, Passed: true, Message: fmt.Sprintf(format, args...)}
}

func failed(rule, remedy, format string, args ...any) Check {
	return Check{Rule: rule, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

const ruleCaughtUp = "caught-up"

// caughtUp measures against the start of the watch, since a job beside live
// producers is always one commit behind. The finish needs all of it.
func (k *cutover) caughtUp(ctx context.Context) (Check, error) {
	goal := slices.Clone(k.Source.Ends)
	if !k.options.Finish {
		copy(goal, k.before.Stable)
	}
	return k.hasReached(ctx, goal)
}

// hasReached passes if nothing below some source offsets is left to copy. Markers, aborted records and echoes may be.
func (k *cutover) hasReached(ctx context.Context, goal []int64) (Check, error) {
	if lost := k.nothingDeleted(); !lost.Passed {
		return lost, nil
	}
	positions := k.positions()
	var behind int64
	for p, position := range positions {
		behind += max(k.Source.Stable[p]-max(position, k.Source.Starts[p]), 0)
	}
	next, err := k.settled.FirstToCopy(ctx, positions, goal)
	if next != nil {
		return failed(ruleCaughtUp, k.catchUpRemedy(), "the job is behind, with a lag of %d: it has not copied partition %d offset %d", behind, next.Partition, next.Offset), nil
	}
	return passed(ruleCaughtUp, "the job is caught up"), err
}

func (k *cutover) nothingDeleted() Check {
	for p, position := range k.positions() {
		_, begun := k.Partitions[int32(p)]
		if start := k.Source.Starts[p]; begun && position < start {
			return failed(ruleCaughtUp, k.catchUpRemedy(), "%s partition %d: offsets %d to %d were deleted before the job read them", k.Source.Name, p, position, start-1)
		}
	}
	return passed(ruleCaughtUp, "nothing was deleted before the job read it")
}

func (k *cutover) catchUpRemedy() string {
	return "let it catch up: migrate run " + finding.ShellPath(k.Plan.Path)
}

func (k *cutover) nothingLate(ctx context.Context) (Check, error) {
	const rule = "no-late-records"
	late, err := k.settled.FirstToCopy(ctx, k.Finish.SourceEnds, k.Source.Ends)
	if late != nil {
		return failed(rule, "they are not copied, as they could overwrite newer data; move their producer, and have it send them again",
			"%s has records from after the finish; the first is at partition %d offset %d", k.Source.Name, late.Partition, late.Offset), nil
	}
	return passed(rule, "the job is finished, and no producer's record has reached %s since", k.Source.Name), err
}

// noOpenTransaction leaves out the partner's, which hold only echoes.
func (k *cutover) noOpenTransaction() Check {
	const rule = "no-open-transaction"
	for _, t := range k.settled.Source.OpenTransactions() {
		if k.PartnerState == nil || !k.PartnerState.IsProducer(t.Producer) {
			return failed(rule, "wait until its producer commits or aborts it",
				"a transaction is open in %s partition %d, from offset %d", k.Source.Name, t.Partition, t.Offset)
		}
	}
	if k.PartnerState == nil {
		return passed(rule, "no transaction is open in %s", k.Source.Name)
	}
	return passed(rule, "no producer has a transaction open in %s", k.Source.Name)
}

func (k *cutover) deadLetters() Check {
	const rule = "dead-letters"
	switch open := k.OpenDeadLetters(); {
	case open <= 0:
		return passed(rule, "no dead letter is open")
	case k.options.AcceptDeadLetters:
		return passed(rule, "open dead letters, accepted: %d", open)
	default:
		return failed(rule, k.deadLetterRemedy(), "open dead letters, whose records are not in %s: %d", k.Target.Name, open)
	}
}

func (k *cutover) deadLetterRemedy() string {
	return fmt.Sprintf("mend the plan and run migrate dlq replay %s; or go on without them with --accept-dead-letters", finding.ShellPath(k.Plan.Path))
}

const ruleQuiet = "source-quiet"

func (k *cutover) quiet(ctx context.Context) (Check, error) {
	var grown int64
	for p, end := range k.Source.Ends {
		grown += end - kafka.OffsetAt(k.before.Ends, int32(p))
	}
	written := grown > 0
	if written && k.PartnerState != nil {
		// The partner's copies and markers move the end too.
		first, err := k.settled.FirstToCopy(ctx, k.before.Ends, k.Source.Ends)
		if err != nil {
			return Check{}, err
		}
		written = first != nil
	}
	if written {
		return failed(ruleQuiet, "consumers may move now; stop the producers before the finish, or let --finish --wait say when to",
			"producers still write to %s: its offsets grew by %d in %s", k.Source.Name, grown, k.options.Watch), nil
	}
	return passed(ruleQuiet, "no producer wrote to %s in %s", k.Source.Name, k.options.Watch), nil
}
