package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/finding"
)

// lease is a session's work on one assignment, for as long as every transaction commits.
type lease struct {
	*session
	assignment *assignment
	cursors    map[int32]*cursor
	reader     *reader // nil if there are no partitions
	records    []*kgo.Record
	// drained says that the last poll brought nothing.
	drained bool

	// due is when to commit, or zero if there is nothing to commit.
	due time.Time
	// letters counts the dead letters in the open transaction.
	letters int64
	// snapshot is the job's state, and look the topics', as last seen.
	snapshot *state.Snapshot
	look     *look
}

// runLease always returns an error. It may leave a transaction open.
func (s *session) runLease(ctx context.Context, a *assignment) error {
	if a.err != nil {
		return a.err
	}
	l := &lease{session: s, assignment: a, cursors: map[int32]*cursor{}}
	if a.joined {
		s.status.join()
	}
	defer s.status.own(nil)
	if err := l.open(ctx); err != nil {
		return err
	}
	if l.reader != nil {
		defer l.reader.close()
	}
	var err error
	for err == nil {
		err = l.step(ctx)
	}
	if is[haltError](err) {
		return cmp.Or(l.commit(), err)
	}
	return err
}

// open takes up the partitions where the state has them.
func (l *lease) open(ctx context.Context) error {
	partitions := l.assignment.partitions
	if len(partitions) == 0 {
		return nil
	}
	if slices.Max(partitions) >= l.source.Partitions {
		return errTopicsChanged
	}
	source, err := l.load(ctx)
	if err != nil {
		return err
	}
	var report preflight.Report
	positions := map[int32]int64{}
	for _, partition := range partitions {
		progress := report.Resume(l.snapshot, source, partition, l.options.Overrides)
		l.cursors[partition] = newCursor(progress, l.job.PlanHash, l.options.Name)
		positions[partition] = progress.Position
	}
	if err := report.Err(); err != nil {
		return err
	}
	l.logNotices(report.Notices)
	l.log.Info("copying", "partitions", fmt.Sprint(partitions))
	if l.reader, err = newReader(l.cluster, l.job.Source, positions, l.source.Leaders()); err != nil {
		return err
	}
	// The first commit names the owner, and sets the group's offsets to the state's.
	l.due = time.Now()
	return nil
}

// load reads the state of the partitions, and the source's offsets around it.
func (l *lease) load(ctx context.Context) (source preflight.Source, err error) {
	// A dead owner may have left its progress in an open transaction.
	ctx, cancel := context.WithTimeout(ctx, l.options.TransactionTimeout+requestTimeout)
	defer cancel()
	defer l.status.waitIfLong(onOwner, "for the last owner of a partition to end its transaction")()

	source = preflight.Source{Info: l.source, At: time.Now()}
	if source.Starts, err = topic.Starts(ctx, l.cluster, l.source.Name); err != nil {
		return source, err
	}
	if err := l.follower.Sync(ctx, partitionEntries(l.assignment.partitions)...); err != nil {
		return source, err
	}
	if l.snapshot, err = l.admit(l.follower); err != nil {
		return source, err
	}
	source.Ends, err = topic.Ends(ctx, l.cluster, l.source.Name)
	return source, err
}

func partitionEntries(partitions []int32) []state.Entry {
	entries := make([]state.Entry, len(partitions))
	for i, partition := range partitions {
		entries[i] = state.Partition{Partition: partition}
	}
	return entries
}

// step commits if it is time to, and then copies what one poll brings.
func (l *lease) step(ctx context.Context) error {
	if ctx.Err() != nil {
		return haltError{errStopped}
	}
	if err := l.observe(ctx); err != nil {
		return err
	}
	if !l.due.IsZero() && (!time.Now().Before(l.due) || l.options.UntilCaughtUp && l.reachedGoal()) {
		if err := l.commit(); err != nil {
			return err
		}
	}
	records, err := l.poll(ctx)
	if err != nil || len(records) == 0 {
		return err
	}
	defer clear(records) // or they would keep their fetch in memory
	l.schedule()
	if err := l.copy(ctx, records); err != nil {
		return err
	}
	if l.producer.failed.Load() {
		return l.producer.flush()
	}
	return nil
}

// schedule makes sure that a commit follows within the interval.
func (l *lease) schedule() {
	if l.due.IsZero() {
		l.due = time.Now().Add(l.options.CommitInterval)
	}
}

func (l *lease) reachedGoal() bool {
	reached := false
	for partition, c := range l.cursors {
		goal := state.OffsetAt(l.goal, partition)
		if c.Position < goal {
			return false
		}
		reached = reached || c.committed.Position < goal
	}
	return reached
}

func (l *lease) poll(ctx context.Context) (_ []*kgo.Record, err error) {
	deadline := time.Now().Add(l.tick())
	if !l.due.IsZero() && l.due.Before(deadline) {
		deadline = l.due
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	limit := l.pollLimit()
	if l.limiter != nil {
		limit = min(limit, int(l.limiter.Tokens()))
	}
	if l.reader == nil || limit < 1 {
		<-ctx.Done()
		return nil, nil
	}
	l.records, err = l.reader.poll(ctx, l.records[:0], limit)
	l.drained = len(l.records) == 0
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		return nil, finding.Refuse("source-truncated", "the source lost records that the job had read: "+loss.Error(),
			"the target may hold copies that the source no longer has; compare them with migrate verify")
	}
	if l.limiter != nil {
		l.limiter.ReserveN(time.Now(), len(l.records))
	}
	return l.records, err
}
