package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

const (
	// closeAfter is how long a lane stays open with nothing to write. A closed one leaves its successor nothing to look for.
	closeAfter = 5 * time.Second
	// idleCheckpoint is the longest that a partition's entry goes unwritten. It shows that the job is not behind.
	idleCheckpoint = time.Minute
)

// copier runs one lane.
type copier struct {
	*assignment
	number     int32
	partitions []int32
	// rejected holds the target's verdicts on records, which the next takeover takes for record errors.
	rejected map[state.Position]error

	// alarm is set, and wake signalled, when a commit is due or it is time to stop. News from the source only wakes.
	alarm atomic.Bool
	wake  chan struct{}

	// The rest is made anew by each takeover.
	lane    *lane.Lane
	cursors []*cursor
	closed  bool
	// due is when to commit, or zero if there is nothing to commit.
	due      time.Time
	lastRead time.Time
	look     *look
	// turn is nil while the copier holds no records.
	turn *turn
	// allowance is how many records the rate still lets it read.
	allowance int
}

func newCopier(a *assignment, number int32, partitions []int32) *copier {
	return &copier{assignment: a, number: number, partitions: partitions, rejected: map[state.Position]error{}, wake: make(chan struct{}, 1)}
}

// run always returns an error. Its context is for writing, and outlasts the request to stop.
func (c *copier) run(ctx context.Context) error {
	ctx = c.status.patiently(ctx, wait{onLane, c.number})
	defer context.AfterFunc(c.stop, c.ring)()
	defer c.status.wait(wait{onFetch, c.number}, "")
	for pauses := retry.NewPauses(20 * time.Millisecond); ; {
		began := time.Now()
		err := c.takeOver(ctx)
		if err == nil {
			err = c.finish(ctx, c.copy(ctx))
		}
		switch {
		case c.stop.Err() != nil:
			return err
		case errors.Is(err, errRetake):
		case errors.Is(err, kafka.ErrFenced):
			c.log.Warn("taking a lane over again", "lane", c.number, "reason", err.Error())
			if time.Since(began) > time.Minute {
				pauses.Reset()
			}
			if err := retry.Sleep(c.stop, pauses.Next()); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// copy goes on until there is a reason not to.
func (c *copier) copy(ctx context.Context) error {
	for pauses := retry.NewPauses(10 * time.Millisecond); ; {
		if err := c.review(c.lane.State); err != nil {
			return err
		}
		if err := c.attend(ctx); err != nil {
			return err
		}
		wants := c.wants()
		if len(wants) == 0 {
			if err := c.idle(ctx); err != nil {
				return err
			}
			continue
		}
		if c.closed {
			// The review at the top of the loop must see the state after this checkpoint, before anything is written.
			if err := c.checkpoint(ctx, lane.Open); err != nil {
				return err
			}
			continue
		}
		moved, err := c.takeTurn(ctx, wants)
		if moved {
			pauses.Reset()
		} else if err == nil {
			err = c.sleep(ctx, pauses.Next())
		}
		if err != nil {
			return err
		}
	}
}

// wants lists the partitions that have more to read. Each call starts with another, so that none starves.
func (c *copier) wants() (wants []kafka.Want) {
	c.cursors = append(c.cursors[1:], c.cursors[0])
	for _, cursor := range c.cursors {
		if cursor.Position < c.stable[cursor.number()].Load() {
			wants = append(wants, kafka.Want{Partition: cursor.number(), From: cursor.Position})
		}
	}
	return wants
}

func (c *copier) reachedGoal() bool {
	reached := false
	for _, cursor := range c.cursors {
		goal := kafka.OffsetAt(c.goal.Load().ends, cursor.number())
		if cursor.Position < goal {
			return false
		}
		reached = reached || cursor.committed.Position < goal
	}
	return reached && c.options.UntilCaughtUp
}

// observe acts on a new look at the source.
func (c *copier) observe() error {
	look := c.status.look.Load()
	if look == nil || look == c.look {
		return nil
	}
	c.look = look
	kept := c.source.Configs.TombstonesKept()
	for _, cursor := range c.cursors {
		end := kafka.OffsetAt(look.ends, cursor.number())
		if int(cursor.number()) >= len(look.ends) {
			continue // the look is older than the partition
		}
		cursor.sawEnd(seenEnd{offset: end, at: look.at}, kept/64)
		// Looks are too far apart to judge by a shorter time than this.
		if c.source.Configs.Compacted() && job.MayHaveLostDeletes(&cursor.Partition, end, look.at, max(kept, idleCheckpoint)) {
			return errRetake // which refuses, or notes the loss
		}
	}
	return nil
}

// idle keeps the lane's entries fresh, and waits for news.
func (c *copier) idle(ctx context.Context) error {
	longest := idleCheckpoint
	if c.source.Configs.Compacted() {
		longest = max(min(longest, c.source.Configs.TombstonesKept()/4), c.options.CommitInterval)
	}
	stale := c.guard.hasNews(c.number)
	for _, cursor := range c.cursors {
		if c.look != nil && c.look.at.After(c.lastRead) && c.look.excludes(cursor) {
			return errRetake // which says what is lost
		}
		if time.Since(cursor.CommittedAt) > longest {
			cursor.changed, stale = true, true
		}
	}
	resting := time.Since(c.lastRead) > closeAfter && !c.behind()
	switch {
	case !c.due.IsZero():
	case stale && !resting && !c.closed:
		return c.checkpoint(ctx, lane.Open)
	case stale, resting && !c.closed:
		return c.checkpoint(ctx, lane.Closed)
	}
	<-c.wake
	return nil
}

func (l *look) excludes(c *cursor) bool {
	return int(c.number()) < len(l.ends) && (c.Position < l.starts[c.number()] || c.Position > l.ends[c.number()])
}
