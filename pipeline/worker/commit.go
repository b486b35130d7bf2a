package worker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/job/state"
)

// written is a partition's entry in the open transaction.
type written struct {
	cursor *cursor
	record *kgo.Record
}

// commit commits the records with the progress that they make. After an error
// the lease is of no more use.
func (l *lease) commit() error {
	began := time.Now()
	entries, err := l.writeProgress(began)
	if l.due = (time.Time{}); err != nil || len(entries) == 0 {
		return err
	}
	if err := l.producer.flush(); err != nil {
		return err
	}
	if err := l.confirm(entries); err != nil {
		return err
	}
	offsets := make([]kmsg.TxnOffsetCommitRequestTopicPartition, len(entries))
	for i, e := range entries {
		offsets[i] = kmsg.NewTxnOffsetCommitRequestTopicPartition()
		offsets[i].Partition, offsets[i].Offset = e.cursor.Partition.Partition, e.cursor.Position
	}
	committed, err := l.producer.commit(offsets)
	if err != nil {
		return err
	}
	if !committed {
		return errRedo
	}
	l.count(entries, began)
	return nil
}

func (l *lease) writeProgress(now time.Time) ([]written, error) {
	var entries []written
	for _, partition := range l.assignment.partitions {
		c := l.cursors[partition]
		if !c.changed {
			continue
		}
		record, err := state.Record(l.plan.Name, c.entry(now))
		if err != nil {
			return nil, permanentError{err}
		}
		if err := l.producer.send(record, &stateLimit); err != nil {
			return nil, err
		}
		entries = append(entries, written{c, record})
	}
	return entries, nil
}

// confirm checks, in the order of the state topic, that nothing came before the
// entries that would make them wrong: another owner's progress, another plan,
// another holder of the name, the finish, or dead letters that used up the budget.
func (l *lease) confirm(entries []written) (err error) {
	ctx, budgeted := l.producer.ctx, l.letters > 0 && l.plan.MaxDeadLetters > 0
	for _, e := range entries {
		if err := l.follower.Settle(ctx, e.record.Offset, e.cursor.Partition, state.Job{}, state.Finish{}); err != nil {
			return err
		}
	}
	if budgeted {
		all := make([]int32, l.source.Partitions)
		for i := range all {
			all[i] = int32(i)
		}
		if err := l.follower.Settle(ctx, entries[0].record.Offset, partitionEntries(all)...); err != nil {
			return err
		}
	}
	if l.snapshot, err = l.admit(l.follower); err != nil {
		return err
	}
	for _, e := range entries {
		if l.snapshot.Partitions[e.cursor.Partition.Partition].Revision != e.cursor.committed.Revision {
			return errRedo
		}
	}
	if budgeted && l.overBudget(0) {
		return errRedo
	}
	return nil
}

// count takes a committed transaction for done.
func (l *lease) count(entries []written, began time.Time) {
	var added state.Counts
	for _, e := range entries {
		c := e.cursor
		added = added.Plus(c.Minus(c.committed.Counts))
		c.committed, c.changed = c.Partition, false
		l.latest[c.Partition.Partition] = c.Partition
	}
	for at := range l.rejections.proven {
		if c := l.cursors[at.Partition]; c != nil && c.Position > at.Offset {
			delete(l.rejections.proven, at)
		}
	}
	if l.letters > 0 {
		l.log.Warn("wrote dead letters; see them with migrate dlq list", "count", l.letters, "topic", l.letterLimit.Topic)
	}
	l.counts, l.letters = l.counts.Plus(added), 0
	l.status.metrics.committed(added, time.Since(began))
	l.status.own(l.cursors)
	// The first commit of a lease moves nothing, and says nothing about the fault that ended the last.
	if added != (state.Counts{}) {
		l.recovered()
	}
}

func (w *worker) recovered() {
	w.pause = leastPause
	w.status.wait(onSession, "")
}
