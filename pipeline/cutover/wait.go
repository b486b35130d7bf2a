package cutover

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// Observer is told how a finish gets on. Any of its functions may be nil.
type Observer struct {
	// Comparing is as verify.Options.Progress. With several jobs it is called for each, also concurrently.
	Comparing func(done, total int64)
	// Waiting is called with what Options.Wait waits for, each time that changes.
	Waiting func(reason string)
	// StopProducers is called once, when only the tails of these topics are left to compare.
	StopProducers func(sources []string)
}

const (
	// pollEvery is how often a wait looks at the jobs.
	pollEvery = 200 * time.Millisecond
	// shortTail is how long the comparison may trail the producers.
	shortTail = 2 * time.Second
	// workerPatience is how many times Options.Watch a job that is behind may be without a worker.
	workerPatience = 10
)

// waiter is the state of Options.Wait.
type waiter struct {
	all     []*cutover
	options Options
	reason  string
	// staffedAt is when every job that is behind last had a worker.
	staffedAt time.Time
}

// wait returns when the jobs can be finished, or when waiting will not bring that about. The checklist then says why.
func wait(ctx context.Context, all []*cutover) error {
	w := &waiter{all: all, options: all[0].options, staffedAt: time.Now()}
	ready, err := w.approach(ctx)
	if err != nil {
		return err
	}
	if !ready {
		return lookTwice(ctx, all)
	}
	var sources []string
	for _, k := range w.unfinished() {
		sources = append(sources, k.Source.Name)
	}
	if stop := w.options.Observer.StopProducers; stop != nil {
		stop(sources)
	}
	drained, err := w.drain(ctx)
	if err != nil || drained {
		return err
	}
	return lookTwice(ctx, all)
}

func (w *waiter) unfinished() []*cutover {
	return slices.DeleteFunc(slices.Clone(w.all), func(k *cutover) bool { return k.Finish != nil || k.comparison == nil })
}

// approach lets the jobs and the comparison come close to the producers, and reports whether it is worth stopping those.
func (w *waiter) approach(ctx context.Context) (bool, error) {
	for last := time.Duration(math.MaxInt64); ; {
		began := time.Now()
		if err := together(ctx, w.all, (*cutover).look); err != nil {
			return false, err
		}
		if blocked, err := w.blocked(ctx); blocked || err != nil {
			return false, err
		}
		if reached, err := w.reachEnds(ctx); !reached || err != nil {
			return false, err
		}
		if err := together(ctx, w.all, (*cutover).compare); err != nil {
			return false, err
		}
		// A round that is no shorter than the last shows that this is as close as they come.
		took := time.Since(began)
		if took < shortTail || took >= last {
			blocked, err := w.blocked(ctx)
			return !blocked && len(w.unfinished()) > 0, err
		}
		last = took
	}
}

// blocked reports whether a check fails that stopping the producers would not mend.
func (w *waiter) blocked(ctx context.Context) (bool, error) {
	if err := findReaders(ctx, w.all); err != nil {
		return false, err
	}
	for _, k := range w.unfinished() {
		readers, err := k.noReaders(ctx)
		if err != nil {
			return false, err
		}
		if !readers.Passed || k.spoiled() {
			return true, nil
		}
	}
	return false, nil
}

// spoiled reports whether the target lacks something that no wait will bring.
func (k *cutover) spoiled() bool {
	return !k.nothingDeleted().Passed || !k.deadLetters().Passed || !k.verified().Passed || k.stuckTransaction() != nil
}

// reachEnds waits until the jobs have copied what their sources held at the last look.
func (w *waiter) reachEnds(ctx context.Context) (bool, error) {
	goals := map[*cutover][]int64{}
	for _, k := range w.all {
		goals[k] = k.Source.Stable
	}
	for {
		behind, err := w.behind(ctx, goals)
		if err != nil || len(behind) == 0 {
			return true, err
		}
		if hope, err := w.awaitWorkers(ctx, behind); !hope || err != nil {
			return false, err
		}
		if err := w.poll(ctx); err != nil {
			return false, err
		}
	}
}

// behind returns the jobs that have not reached their goals. A job with no goal must reach its source's ends.
func (w *waiter) behind(ctx context.Context, goals map[*cutover][]int64) (behind []*cutover, err error) {
	for _, k := range w.unfinished() {
		goal := slices.Clone(k.Source.Ends)
		copy(goal, goals[k])
		check, err := k.hasReached(ctx, goal)
		if err != nil {
			return nil, err
		}
		if !check.Passed {
			behind = append(behind, k)
		}
	}
	return behind, nil
}

// awaitWorkers reports whether the jobs that are behind can be expected to catch up.
func (w *waiter) awaitWorkers(ctx context.Context, behind []*cutover) (bool, error) {
	for _, k := range behind {
		workers, err := k.Of.Workers(ctx)
		if err != nil || k.spoiled() {
			return false, err
		}
		if len(workers) == 0 {
			w.say("job %s is behind, and has no worker", k.Plan.Name)
			return time.Since(w.staffedAt) < workerPatience*w.options.Watch, nil
		}
	}
	w.staffedAt = time.Now()
	w.say("job %s is catching up", behind[0].Plan.Name)
	return true, nil
}

// drain waits until no producer has written for Options.Watch, and the jobs have caught up. It keeps the tail short meanwhile.
func (w *waiter) drain(ctx context.Context) (bool, error) {
	quietSince := time.Now()
	comparedAt := time.Now()
	for {
		lookedAt := time.Now() // no later than the look
		if err := w.poll(ctx); err != nil {
			return false, err
		}
		busy, err := w.busySource(ctx)
		if err != nil {
			return false, err
		}
		if busy != nil {
			quietSince = time.Now()
			w.say("producers still write to %s", busy.Name)
		}
		if lookedAt.Add(w.pause()).Sub(quietSince) >= w.options.Watch && busy == nil {
			behind, err := w.behind(ctx, nil)
			if err != nil || len(behind) == 0 {
				return true, err
			}
			if hope, err := w.awaitWorkers(ctx, behind); !hope || err != nil {
				return false, err
			}
		} else {
			w.staffedAt = time.Now()
		}
		if busy != nil && time.Since(comparedAt) > shortTail {
			if err := together(ctx, w.all, (*cutover).compare); err != nil {
				return false, err
			}
			comparedAt = time.Now()
			if slices.ContainsFunc(w.unfinished(), (*cutover).spoiled) {
				return false, nil
			}
		}
	}
}

// busySource returns a source that a producer has written to between the last two looks, or has a transaction open in.
func (w *waiter) busySource(ctx context.Context) (*kafka.Log, error) {
	for _, k := range w.unfinished() {
		quiet, err := k.quiet(ctx)
		if err != nil || !quiet.Passed || !k.noOpenTransaction().Passed {
			return k.Source, err
		}
	}
	return nil, nil
}

func (w *waiter) pause() time.Duration { return min(pollEvery, w.options.Watch) }

func (w *waiter) poll(ctx context.Context) error {
	if err := retry.Sleep(ctx, w.pause()); err != nil {
		return err
	}
	return together(ctx, w.all, (*cutover).look)
}

func (w *waiter) say(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if reason != w.reason && w.options.Observer.Waiting != nil {
		w.options.Observer.Waiting(reason)
	}
	w.reason = reason
}
