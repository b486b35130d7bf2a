package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/finding"
)

// finish records the end of both topics, if the source has not grown by the time that every lane is closed.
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

func (k *cutover) confirmFinish(ctx context.Context, now *state.Snapshot) (entry state.Finish, err error) {
	if now.Finish != nil {
		return entry, lane.ErrChanged
	}
	source, err := k.Of.From.OpenKnown(ctx, k.Job.Source)
	if err != nil {
		return entry, err
	}
	if !slices.Equal(source.Ends, k.Source.Ends) {
		return entry, finding.Refuse(ruleQuiet, "a producer wrote to "+k.Source.Name+" after the checks", "stop it, let the job catch up, and try again")
	}
	entry = state.Finish{Generation: k.Job.Generation, SourceEnds: source.Ends, At: time.Now().UTC()}
	entry.TargetEnds, err = k.Target.Offsets(ctx, kafka.End)
	return entry, err
}
