package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/preflight"
)

// idleCommit is the longest that a partition's entry goes unwritten. That keeps
// the group's offsets from expiring, and shows that the job is not behind.
const idleCommit = time.Minute

// observe acts on what has changed outside the lease.
func (l *lease) observe(ctx context.Context) (err error) {
	if l.snapshot, err = l.admit(l.follower); err != nil {
		return err
	}
	if l.group.current.Load() != l.assignment {
		return errRedo
	}
	if l.options.UntilCaughtUp && l.assignment.joined && l.due.IsZero() && l.jobCaughtUp() {
		return errCaughtUp
	}
	if l.large.idle() {
		return haltError{needsClient{}}
	}
	if look := l.status.look.Load(); look != nil && look != l.look && look.at.After(l.opened) {
		l.look = look
		return l.checkTopics(ctx)
	}
	return nil
}

// jobCaughtUp counts the other workers' partitions too, as they fall to this one if their owner dies.
func (l *lease) jobCaughtUp() bool {
	for partition, goal := range l.goal {
		if p, ok := l.snapshot.Partitions[int32(partition)]; !ok || p.Position < goal {
			return false
		}
	}
	return true
}

func (l *lease) checkTopics(ctx context.Context) error {
	look := l.look
	if preflight.CheckTopics(&l.job, look.source, look.target) != nil {
		return errTopicsChanged // the next session says how
	}
	if look.source.Partitions > l.source.Partitions {
		return haltError{errTopicsChanged}
	}
	kept, compacted := preflight.TombstonesKept(l.source)
	idle := idleCommit
	if compacted {
		idle = min(idle, kept/4)
	}
	behind := false
	for partition, c := range l.cursors {
		end := state.OffsetAt(look.ends, partition)
		c.sawEnd(seenEnd{offset: end, at: look.at}, kept/64)
		// Looks are too far apart to judge by a shorter time than this.
		if compacted && preflight.MayHaveLostDeletes(&c.Partition, end, look.at, max(kept, idleCommit)) {
			return haltError{errRedo} // the next lease refuses, or notes the loss
		}
		if time.Since(c.CommittedAt) > idle {
			c.changed = true
			l.schedule()
		}
		behind = behind || c.committed.Position < end
	}
	if l.assignment.joined && !behind {
		l.recovered()
	}
	l.probe(ctx)
	return nil
}

// probe finds out why a partition is short of its end although polls bring nothing.
// Either a source transaction is open, or all that is left gives a consumer no
// record to count by: aborted records, or a batch that compaction emptied.
func (l *lease) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(time.Second, l.options.TransactionTimeout/4))
	defer cancel()
	reason := ""
	for _, partition := range l.assignment.partitions {
		c := l.cursors[partition]
		stuck := l.drained && c.Position == c.lookedAt && c.Position < c.lookedEnd
		c.lookedAt, c.lookedEnd = c.Position, state.OffsetAt(l.look.ends, partition)
		if !stuck {
			continue
		}
		switch records, next, err := l.look.source.Fetch(ctx, l.cluster, partition, c.Position); {
		case err != nil || len(records) > 0: // the reader meets the same
		case next > c.Position:
			c.moveTo(next)
			l.schedule()
		default:
			reason = fmt.Sprintf("for an open transaction in %s", l.place(state.Position{Partition: partition, Offset: c.Position}))
		}
	}
	l.status.wait(onSource, reason)
}
