//go:build unix

package main

import (
	"context"
	"log"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// storm is a copy under faults.
type storm struct {
	*rig
	// abort ends the storm, with a cause.
	abort context.CancelCauseFunc

	// A fault takes what it needs from these, and returns it when it has healed. So a worker or the replay
	// has one fault at a time, and the cluster never lacks more than one broker.
	workers     chan *worker
	replayToken chan struct{}
	brokerToken chan struct{}

	faults, watchers                  sync.WaitGroup
	joined, failedStarts, failedStops atomic.Int64

	mu     sync.Mutex
	result *summary
}

// copyUnderFaults returns when all records are copied, all dead letters replayed, and the workers stopped.
func (r *rig) copyUnderFaults(ctx context.Context, result *summary) error {
	ctx, abort := context.WithCancelCause(ctx)
	s := &storm{
		rig: r, abort: abort, result: result,
		workers: make(chan *worker, mostWorkers), replayToken: make(chan struct{}, 1), brokerToken: make(chan struct{}, 1),
	}
	s.replayToken <- struct{}{}
	s.brokerToken <- struct{}{}
	result.faultCounts = map[kind]int{}

	s.check(s.run(ctx))
	err := context.Cause(ctx)
	abort(nil)
	s.faults.Wait()
	s.watchers.Wait()
	result.failedStarts = s.failedStarts.Load()
	result.failedStops = s.failedStops.Load()
	return err
}

func (s *storm) run(ctx context.Context) error {
	source := &feed{recipe: s.recipe}
	s.faults.Go(func() { s.check(source.run(ctx, s.kafka.Addresses())) })
	if err := s.startWorkers(ctx); err != nil {
		return err
	}

	// The source is kept ahead by the records of some faults, so that a fault finds the workers busy.
	faults := schedule(s.seed, s.settings.faults, s.burst)
	ahead := min(float64(10+s.burst)/float64(len(faults)+1), 0.1)
	target := &progress{rig: s.rig}
	reported := time.Now()
	for i, f := range faults {
		source.allow(f.at + ahead)
		if err := target.await(ctx, f.at); err != nil {
			return err
		}
		sleep(ctx, time.Duration(f.delay*float64(longestGap)))
		if err := s.bringAbout(ctx, f); err != nil {
			return err
		}
		if time.Since(reported) > 30*time.Second {
			reported = time.Now()
			log.Printf("%d faults, about %d records in the target, %.1f GB on disk", i+1, target.sum(), float64(s.diskUse())/1e9)
		}
	}
	source.allow(1)
	if err := target.await(ctx, 1); err != nil {
		return err
	}
	s.faults.Wait()
	return s.finish(ctx)
}

// startWorkers lets one create the job before the others start.
func (s *storm) startWorkers(ctx context.Context) error {
	for range firstWorkers {
		w, err := s.join(ctx)
		if err != nil {
			return err
		}
		s.workers <- w
		if _, err := s.endOffsets(ctx, targetTopic, partitions); err != nil {
			return err
		}
	}
	return nil
}

func (s *storm) finish(ctx context.Context) error {
	log.Print("the faults are over; finishing the copy, and replaying the dead letters")
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	if _, err := s.command(ctx, append(s.workerArgs("last"), "--until-caught-up")...); err != nil {
		return err
	}
	for len(s.workers) > 0 {
		w := <-s.workers
		w.mu.Lock()
		err := w.end(ctx, syscall.SIGTERM)
		w.mu.Unlock()
		if err != nil {
			return err
		}
	}
	_, err := s.command(ctx, "dlq", "replay", "mended.yaml")
	return err
}

// check ends the storm on an error.
func (s *storm) check(err error) {
	if err != nil {
		s.abort(err)
	}
}

// problem fails the soak in the end, but lets it go on.
func (s *storm) problem(err error) {
	log.Print(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.problems = append(s.result.problems, err)
}

func (s *storm) count(k kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.faultCounts[k]++
}
