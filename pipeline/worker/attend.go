package worker

import (
	"context"
	"time"

	"github.com/migrate/migrate/pipeline/job/lane"
)

// A copier never just blocks. Whatever it waits for, it commits when that is due, and stops when it is told to.

func (c *copier) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *copier) ring() {
	c.alarm.Store(true)
	c.nudge()
}

// attend does what an alarm may be for.
func (c *copier) attend(ctx context.Context) error {
	c.alarm.Store(false)
	if c.stop.Err() != nil {
		return context.Cause(c.stop)
	}
	if err := c.observe(); err != nil {
		return err
	}
	if c.due.IsZero() || time.Now().Before(c.due) && !c.reachedGoal() {
		return nil
	}
	if err := c.checkpoint(ctx, lane.Open); err != nil {
		return err
	}
	return c.review(c.lane.State)
}

// schedule makes sure that a commit follows. The records may have waited for a poll, which counts towards the interval.
func (c *copier) schedule() {
	if c.due.IsZero() {
		wait := c.options.CommitInterval - c.options.pollInterval()
		c.due = time.Now().Add(wait)
		time.AfterFunc(wait, c.ring)
	}
}

// sleep lets some time pass, and commits meanwhile if that is due.
func (c *copier) sleep(ctx context.Context, d time.Duration) error {
	for over := time.After(d); ; {
		select {
		case <-over:
			return nil
		case <-c.wake:
			if err := c.attend(ctx); err != nil {
				return err
			}
		}
	}
}

// meanwhile waits for a request that may hang on a silent broker, and commits if that comes due.
func (c *copier) meanwhile(ctx context.Context, request func(context.Context) error) error {
	asking, cancel := context.WithCancel(c.stop)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- request(asking) }()
	for {
		select {
		case err := <-done:
			return err
		case <-c.wake:
			if err := c.attend(ctx); err != nil {
				cancel()
				<-done
				return err
			}
		}
	}
}

// await takes a place in a semaphore, and commits meanwhile if that is due.
func (c *copier) await(ctx context.Context, places chan<- struct{}) error {
	for {
		select {
		case places <- struct{}{}:
			return nil
		case <-c.wake:
			if err := c.attend(ctx); err != nil {
				return err
			}
		}
	}
}
