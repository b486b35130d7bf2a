package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/finding"
)

// finish records the end of both topics, if no producer has written to the source by the time that every lane is closed.
func (k *cutover) finish(ctx context.Context) error {
	follower, err := state.Follow(ctx, k.Of.To.Cluster, k.Plan.Name, state.Options{})
	if follower == nil {
		return cmp.Or(err, errJobChanged)
	}
	var entry state.Finish
	err = lane.Apply(ctx, k.Of, follower, lane.Change{
		Reason: "the finish", Revision: k.Job.Revision,
		Decide: func(ctx context.Context, now *state.Snapshot) (_ []state.Entry, err error) {
			entry, err = k.confirmFinish(ctx, now)
			return []state.Entry{entry}, err
		},
	})
	switch {
	case errors.Is(err, lane.ErrChanged), errors.Is(err, kafka.ErrFenced):
		return errJobChanged
	case err != nil:
		return fmt.Errorf("finish job %s: %w", k.Plan.Name, err)
	}
	k.Finish = &entry
	k.report.Changed = true
	return nil
}

var errJobChanged = finding.Refuse("job-changed", "the job changed after the checks", "try again")

// confirmFinish measures from the positions that were checked, so nothing below the recorded ends is uncopied or uncompared.
func (k *cutover) confirmFinish(ctx context.Context, now *state.Snapshot) (entry state.Finish, err error) {
	if now.Finish != nil {
		return entry, lane.ErrChanged
	}
	last := &cutover{View: k.View, options: k.options}
	if err := last.look(ctx); err != nil {
		return entry, err
	}
	written, err := last.settled.FirstToCopy(ctx, k.positions(), last.Source.Ends)
	if err != nil {
		return entry, err
	}
	if written != nil || !last.noOpenTransaction().Passed {
		return entry, finding.Refuse(ruleQuiet, "a producer wrote to "+k.Source.Name+" after the checks", "stop it, let the job catch up, and try again")
	}
	if lost := last.nothingDeleted(); !lost.Passed {
		return entry, finding.Refuse(lost.Rule, lost.Message, lost.Remedy)
	}
	return state.Finish{Generation: k.Job.Generation, SourceEnds: last.Source.Ends, TargetEnds: last.Target.Ends, At: time.Now().UTC()}, nil
}
