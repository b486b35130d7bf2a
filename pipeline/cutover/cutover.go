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
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/verify"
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

	// Wait makes the finish wait until the source is quiet and the job has caught up.
	Wait bool
	// Leave names groups that may go on reading the source after the finish.
	Leave []string
	// AcceptFaults finishes although the comparison of the topics finds faults.
	AcceptFaults bool
	// Observer is told how the finish gets on.
	Observer Observer
}

// Check reports options that make no sense.
func (o Options) Check() error {
	switch {
	case o.Execute && !o.Finish && len(o.Groups) == 0:
		return errors.New("there is nothing to execute: name a group, or ask for the finish")
	case !o.Finish && (o.Wait || o.AcceptFaults || len(o.Leave) > 0):
		return errors.New("--wait, --leave and --accept-faults go with --finish")
	case slices.Contains(o.Groups, "") || slices.Contains(o.Leave, ""):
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
	// before is the source when the watch began; the View is from when it ended.
	before *kafka.Log
	// settled is the View with a source that can be read to its Ends.
	settled *job.View
	// comparison is nil unless the job is to be finished.
	comparison *verify.Comparison
	// readersErr says why the report's Readers may be incomplete.
	readersErr error
	readers    job.Readers
	report     Report
}

// Run makes the checks and, with Options.Execute, the changes. An answer of no
// is in the report, and is no error.
func Run(ctx context.Context, j *job.Job, o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.Watch, o.Groups = cmp.Or(o.Watch, DefaultWatch), slices.Compact(slices.Sorted(slices.Values(o.Groups)))
	k, err := open(ctx, j, o)
	if err != nil {
		return nil, err
	}
	if err := watch(ctx, []*cutover{k}); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{k.checklist, k.countRepeats, k.planMoves, k.findReaders, k.checkFinish, k.decide} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if k.report.Changed {
		if err := k.findReaders(ctx); err != nil {
			return nil, err
		}
	}
	if k.readersErr != nil {
		k.warn("could not find out which groups read %s: %v", k.Source.Name, k.readersErr)
	}
	if k.Finish != nil {
		k.report.FinishedAt = &k.Finish.At
	}
	return &k.report, nil
}

func open(ctx context.Context, j *job.Job, o Options) (*cutover, error) {
	view, err := j.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &cutover{View: view, options: o, report: Report{
		Job: j.Plan.Name, Source: view.Source.Name, Target: view.Target.Name, Readers: []Reader{}, Moves: []Move{}, Warnings: []string{},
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
