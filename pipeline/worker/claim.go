package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

// claim takes the worker's name. It comes before anything that fences the
// name's last holder, so that one finds the claim when it asks why.
func (w *worker) claim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, w.options.TransactionTimeout+requestTimeout)
	defer cancel()
	client, err := w.cluster.NewClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.WithContext(ctx))
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = w.write(ctx, client, state.Claim{Worker: w.options.Name, Process: w.process, At: time.Now().UTC()})
	return err
}

func (w *worker) write(ctx context.Context, client *kgo.Client, entry state.Entry) (offset int64, err error) {
	record, err := state.Record(w.plan.Name, entry)
	if err != nil {
		return 0, err
	}
	if err := client.ProduceSync(ctx, record).FirstErr(); err != nil {
		return 0, fmt.Errorf("write to %s: %w", record.Topic, err)
	}
	return record.Offset, nil
}

// writeJob writes the job's entry, unless another worker has written one since the checks.
func (w *worker) writeJob(ctx context.Context) error {
	// The wait may be for a dead worker's transaction to time out, and a new
	// cluster takes a while to make its first coordinator.
	ctx, cancel := context.WithTimeout(ctx, w.options.TransactionTimeout+2*requestTimeout)
	defer cancel()
	follower, err := state.Follow(w.cluster, w.plan.Name)
	if err != nil {
		return err
	}
	defer follower.Close()
	client, err := w.cluster.NewClient(w.transactional(ctx)...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.BeginTransaction(); err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	offset, err := w.write(ctx, client, w.job)
	if err == nil {
		err = follower.Settle(ctx, offset, w.job)
	}
	if err != nil {
		return err
	}
	snapshot, err := follower.Snapshot()
	if err != nil {
		return err
	}
	first := snapshot.Job.RevisionOrZero() == w.job.Revision-1
	if err := client.EndTransaction(ctx, kgo.TransactionEndTry(first)); err != nil {
		return fmt.Errorf("commit the job's state: %w", err)
	}
	if err := follower.Sync(ctx, w.job); err != nil || first {
		return err
	}
	return errLostRace
}

// transactional returns the options of a client that writes as this worker, and dies with ctx.
func (w *worker) transactional(ctx context.Context) []kgo.Opt {
	return []kgo.Opt{
		kgo.WithContext(ctx),
		kgo.TransactionalID(state.TransactionalID(w.plan.Name, w.options.Name)),
		kgo.TransactionTimeout(w.options.TransactionTimeout),
		// The default partitioner ignores the partition that a record names.
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	}
}

// admit returns the job's state as far as the follower has seen it, or the
// reason why this process may write no more.
func (w *worker) admit(follower *state.Follower) (*state.Snapshot, error) {
	snapshot, err := follower.Snapshot()
	if err != nil {
		return nil, err
	}
	claim, err := follower.Claim(w.options.Name)
	switch {
	case err != nil:
		return nil, err
	case snapshot.Job == nil:
		return nil, w.stateGone()
	case claim.Process != w.process:
		return nil, fmt.Errorf("%w: another worker named %q has taken over job %s\n  to run several workers, give each its own --worker name",
			ErrFenced, w.options.Name, w.plan.Name)
	case snapshot.Job.Revision != w.job.Revision:
		return nil, finding.Refuse("plan-changed", fmt.Sprintf("another worker has changed the plan of job %s, or started it over", w.plan.Name),
			"start this worker again with that worker's plan")
	}
	w.status.snapshot.Store(snapshot)
	if snapshot.Finish != nil {
		return nil, errFinished
	}
	return snapshot, nil
}

func (w *worker) stateGone() error {
	return finding.Refuse("lost-state", "the job's progress in "+state.Topic(w.plan.Name)+" was deleted",
		"copy into a new target under a new plan name, or delete the target and run again")
}

// leave gives up the worker's place in the group, which a static member keeps
// even when it closes. If that fails, the session timeout does the same later.
func (w *worker) leave(ctx context.Context) {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := w.cluster.Admin.LeaveGroup(ctx, kadm.LeaveGroup(state.Group(w.plan.Name)).InstanceIDs(w.options.Name)); err != nil {
		w.log.Debug("could not leave the group", "error", err)
	}
}
