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
	quiet := k.quiet()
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

// caughtUp measures against the start of the watch, since a job beside live
// producers is always one commit behind. The finish needs all of it.
func (k *cutover) caughtUp(ctx context.Context) (Check, error) {
	const rule = "caught-up"
	remedy := "let it catch up: migrate run " + finding.ShellPath(k.Plan.Path)
	goal, positions := slices.Clone(k.Source.Stable), k.positions()
	if !k.options.Finish {
		copy(goal, k.endsBefore)
	}
	var behind int64
	for p, position := range positions {
		_, begun := k.Partitions[int32(p)]
		if start := k.Source.Starts[p]; begun && position < start {
			return failed(rule, remedy, "%s partition %d: offsets %d to %d were deleted before the job read them", k.Source.Name, p, position, start-1), nil
		}
		behind += max(k.Source.Stable[p]-max(position, k.Source.Starts[p]), 0)
	}
	next, err := k.Source.FirstBetween(ctx, positions, goal)
	if next != nil {
		return failed(rule, remedy, "the job is behind, with a lag of %d: it has not copied partition %d offset %d", behind, next.Partition, next.Offset), nil
	}
	return passed(rule, "the job is caught up"), err
}

func (k *cutover) nothingLate(ctx context.Context) (Check, error) {
	const rule = "no-late-records"
	late, err := k.Late(ctx)
	if late != nil {
		return failed(rule, "they are not copied, as they could overwrite newer data; move their producer, and have it send them again",
			"%s has records from after the finish; the first is at partition %d offset %d", k.Source.Name, late.Partition, late.Offset), nil
	}
	return passed(rule, "the job is finished, and no record has reached %s since", k.Source.Name), err
}

func (k *cutover) noOpenTransaction() Check {
	const rule = "no-open-transaction"
	if p, open := k.Source.Unstable(); open {
		return failed(rule, "wait until its producer commits or aborts it",
			"a transaction is open in %s partition %d, from offset %d", k.Source.Name, p, k.Source.Stable[p])
	}
	return passed(rule, "no transaction is open in %s", k.Source.Name)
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

func (k *cutover) quiet() Check {
	var grown int64
	for p, end := range k.Source.Stable {
		grown += end - kafka.OffsetAt(k.endsBefore, int32(p))
	}
	if grown > 0 {
		return failed(ruleQuiet, "consumers may move now; stop the producers before the finish",
			"producers still write to %s: its offsets grew by %d in %s", k.Source.Name, grown, k.options.Watch)
	}
	return passed(ruleQuiet, "no producer wrote to %s in %s", k.Source.Name, k.options.Watch)
}
