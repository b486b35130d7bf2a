package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/finding"
)

// lookTimeout keeps a silent broker from holding up the news from the others, and gets it a line in the log.
const lookTimeout = 5 * time.Second

// poll finds the source's new records, and wakes the copiers. They share their connections, and a broker answers
// one request of a connection at a time, so none may wait in a fetch for records to come.
func (a *assignment) poll() error {
	ctx, cancel := context.WithTimeout(a.stop, lookTimeout)
	defer cancel()
	stable, _ := kafka.TryList(ctx, kafka.Stable, a.partitions) // lookAtTopics reports an outage
	for p, offset := range stable {
		a.stable[p.Number].Store(offset)
	}
	for _, c := range a.copiers {
		c.nudge()
	}
	a.setGroupOffsets(a.stop)
	if snapshot, err := a.follower.Sync(ctx); err == nil {
		a.raiseGoal(ctx, snapshot)
		return a.review(snapshot)
	} else if is[*finding.Refusal](err) {
		return err
	}
	return nil
}

// review returns the reason to stop that a state gives, or nil.
func (a *assignment) review(snapshot *state.Snapshot) error {
	if err := cmp.Or(a.admit(snapshot), a.checkPair(snapshot)); err != nil || !a.options.UntilCaughtUp {
		return err
	}
	return a.pursueGoal(snapshot)
}

// look is the source as it was no earlier than a time.
type look struct {
	at           time.Time
	starts, ends []int64
}

// lookAtTopics notices topics that were replaced or have grown, and what the job waits for.
func (a *assignment) lookAtTopics() error {
	ctx, cancel := context.WithTimeout(a.stop, lookTimeout)
	defer cancel()
	now := &look{at: time.Now()}
	err := a.checkTopics(ctx)
	if err == nil {
		now.starts, err = a.source.Offsets(ctx, kafka.Start)
	}
	if err == nil {
		now.ends, err = a.source.Offsets(ctx, kafka.End)
	}
	switch {
	case errors.Is(err, errTopicsChanged), errors.Is(err, kafka.ErrReplaced):
		return errTopicsChanged
	case isFinal(err), a.stop.Err() != nil:
		return err
	case errors.Is(err, context.DeadlineExceeded):
		a.status.wait(wait{onLook, noLane}, fmt.Sprintf("for the brokers: no answer about %s in %s", a.source.Name, lookTimeout))
	case err != nil:
		a.status.wait(wait{onLook, noLane}, "for the brokers: "+err.Error())
	default:
		a.status.wait(wait{onLook, noLane}, "")
		a.explainLag(a.status.look.Swap(now), now)
	}
	return nil
}

// checkTopics leaves it to the next session to say what has changed.
func (a *assignment) checkTopics(ctx context.Context) error {
	for _, known := range []*kafka.Topic{a.source, a.target, a.letters, a.follower.Partition.Topic} {
		if known == nil {
			continue
		}
		now, err := known.Now(ctx)
		if err != nil {
			return err
		}
		if now == nil || now.ID != known.ID || now.Partitions != known.Partitions {
			return errTopicsChanged
		}
	}
	return nil
}

// explainLag tells of a source transaction that has held a partition back since the look before.
func (a *assignment) explainLag(before, now *look) {
	positions := a.status.ownPositions()
	behind, reason := len(positions) < len(a.partitions), ""
	for _, p := range a.partitions {
		position, taken := positions[p.Number]
		behind = behind || position < now.ends[p.Number]
		if taken && before != nil && position == a.stable[p.Number].Load() && position < kafka.OffsetAt(before.ends, p.Number) {
			reason = cmp.Or(reason, "for an open transaction in "+a.place(state.Position{Partition: p.Number, Offset: position}))
		}
	}
	a.status.wait(wait{onSource, noLane}, reason)
	if !behind {
		a.status.wait(wait{onSession, noLane}, "")
	}
}
