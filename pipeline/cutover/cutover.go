// Package cutover says whether it is safe to switch from a job's source to its
// target, moves consumer groups across, and ends the job.
package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// DefaultWatch outlasts a few of a worker's commits.
const DefaultWatch = 3 * time.Second

// Options say what to check, and whether to do it. The zero value asks for the checklist alone.
type Options struct {
	// Groups are the consumer groups to move.
	Groups []string
	// Finish ends the job, so that producers may write to the target.
	Finish bool
	// Execute makes the changes, unless any part of the answer is no.
	Execute bool
	// AcceptDeadLetters goes on although some records are not in the target.
	AcceptDeadLetters bool
	// Watch is how long the source is watched for writes. The default is DefaultWatch.
	Watch time.Duration
}

// Check reports options that make no sense.
func (o Options) Check() error {
	switch {
	case o.Execute && !o.Finish && len(o.Groups) == 0:
		return errors.New("there is nothing to execute: name a group, or ask for the finish")
	case slices.Contains(o.Groups, ""):
		return errors.New("a group's name must not be empty")
	case o.Watch < 0:
		return errors.New("the time to watch the source must not be negative")
	}
	return nil
}

// cutover is one call.
type cutover struct {
	*job.View
	options Options
	// endsBefore are the source's ends when the watch began; the Job is from when it ended.
	endsBefore []int64
	report     Report
}

// Run makes the checks and, with Options.Execute, the changes. An answer of no
// is in the report, and is no error.
func Run(ctx context.Context, j *job.Job, o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.Watch, o.Groups = cmp.Or(o.Watch, DefaultWatch), slices.Compact(slices.Sorted(slices.Values(o.Groups)))
	k, err := watch(ctx, j, o)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{k.checklist, k.countRepeats, k.planMoves, k.decide, k.findReaders} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if k.Finish != nil {
		k.report.FinishedAt = &k.Finish.At
	}
	return &k.report, nil
}

// watch looks twice, as only growth shows that producers write: a record's timestamp is whatever they say.
func watch(ctx context.Context, j *job.Job, o Options) (*cutover, error) {
	first, err := j.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := retry.Sleep(ctx, o.Watch); err != nil {
		return nil, err
	}
	job, err := j.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &cutover{View: job, options: o, endsBefore: first.Source.Stable, report: Report{
		Job: j.Plan.Name, Source: job.Source.Name, Target: job.Target.Name, Readers: []Reader{}, Moves: []Move{}, Warnings: []string{},
	}}, nil
}

func (k *cutover) warn(format string, args ...any) {
	k.report.Warnings = append(k.report.Warnings, fmt.Sprintf(format, args...))
}

func (k *cutover) decide(ctx context.Context) error {
	r := &k.report
	r.OK = !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Required && !c.Passed }) &&
		!slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Status == Refused })
	if !r.OK || !k.options.Execute {
		return nil
	}
	for i := range r.Moves {
		if err := k.commit(ctx, &r.Moves[i]); err != nil {
			return err
		}
	}
	if k.options.Finish && k.Finish == nil {
		return k.finish(ctx)
	}
	return nil
}

// positions lists how far the job has read each source partition.
func (k *cutover) positions() []int64 {
	positions := make([]int64, k.Source.Partitions)
	for p := range positions {
		positions[p] = k.Partitions[int32(p)].Position
	}
	return positions
}

func (k *cutover) countRepeats(ctx context.Context) error {
	workers, err := k.Of.Workers(ctx)
	if err != nil {
		return err
	}
	repeats, err := lane.Repeats(ctx, k.Of, k.Snapshot, len(workers) == 0)
	k.report.Repeats = repeats[k.Target.Name]
	for _, warning := range job.WarnOfRepeats(k.Job, k.Target.Name, k.report.Repeats) {
		k.warn("%s; %s", warning.Message, warning.Remedy)
	}
	return err
}
