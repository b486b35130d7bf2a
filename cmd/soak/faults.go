//go:build unix

package main

import (
	"context"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
)

// The longest that faults last. A broker is given up after 4 seconds, so only some freezes move its leaders.
const (
	longestGap          = 400 * time.Millisecond
	longestRestart      = 500 * time.Millisecond
	longestOutage       = 1500 * time.Millisecond
	longestBrokerFreeze = 8 * time.Second
	longestBrokerPause  = 2 * time.Second
)

func (f fault) lasts(ctx context.Context, longest time.Duration) {
	sleep(ctx, time.Duration(f.length*float64(longest)))
}

// bringAbout returns when the fault has begun. It goes on and heals in the background.
func (s *storm) bringAbout(ctx context.Context, f fault) error {
	switch f.kind {
	case workerKilled, workerReplaced, workerFrozen, workerStopped, workerLeaves, workerJoins:
		// A join waits for a worker too, so that it cannot overtake the leave that makes room for it.
		return with(ctx, s, s.workers, func(w *worker) error { return s.hitWorker(ctx, f, w) })
	case brokerKilled, brokerStopped, brokerFrozen:
		return with(ctx, s, s.brokerToken, func(token struct{}) error {
			defer func() { s.brokerToken <- token }()
			return s.hitBroker(ctx, f)
		})
	case replayKilled:
		return with(ctx, s, s.replayToken, func(token struct{}) error {
			defer func() { s.replayToken <- token }()
			return s.hitReplay(ctx, f)
		})
	default:
		s.faults.Go(func() { s.hitConnections(ctx, f) })
		return nil
	}
}

// with waits for a member of a pool, and hands it to a fault in the background.
func with[T any](ctx context.Context, s *storm, pool <-chan T, hit func(T) error) error {
	select {
	case member := <-pool:
		s.faults.Go(func() { s.check(hit(member)) })
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *storm) hitWorker(ctx context.Context, f fault, w *worker) error {
	s.count(f.kind)
	w.mu.Lock()
	defer w.mu.Unlock()

	switch f.kind {
	case workerFrozen:
		w.process.signal(syscall.SIGSTOP)
		f.lasts(ctx, 2*s.sessionTimeout)
		w.process.signal(syscall.SIGCONT)
	case workerKilled, workerReplaced:
		if err := w.end(ctx, syscall.SIGKILL); err != nil {
			return err
		}
	case workerStopped, workerLeaves:
		if err := w.end(ctx, syscall.SIGTERM); err != nil {
			return err
		}
	}

	switch f.kind {
	case workerKilled, workerStopped:
		f.lasts(ctx, longestRestart)
		if err := w.start(ctx); err != nil {
			return err
		}
	case workerJoins, workerReplaced:
		newcomer, err := s.join(ctx)
		if err != nil {
			return err
		}
		s.workers <- newcomer
	}
	if w.process != nil {
		s.workers <- w
	}
	return nil
}

func (s *storm) hitConnections(ctx context.Context, f fault) {
	switch f.kind {
	case outage:
		s.workerProxy.Set([]kafkaproxy.State{kafkaproxy.Down, kafkaproxy.Silent}[f.choice%2])
		f.lasts(ctx, longestOutage)
		s.workerProxy.Set(kafkaproxy.Up)
	case answerLost, requestLost:
		verdict := kafkaproxy.LoseAnswer
		if f.kind == requestLost {
			verdict = kafkaproxy.LoseRequest
		}
		requests := []kmsg.Key{kmsg.Produce, kmsg.Produce, kmsg.EndTxn, kmsg.EndTxn, kmsg.Fetch}
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		select {
		case <-s.workerProxy.Trap(ctx, kafkaproxy.Next(requests[f.choice%len(requests)], verdict)):
		case <-ctx.Done():
			s.cutInstead()
			return
		}
	default:
		s.workerProxy.Cut()
	}
	s.count(f.kind)
}

// cutInstead stands in for a fault whose request never came, so that the summary counts only what happened.
func (s *storm) cutInstead() {
	s.workerProxy.Cut()
	s.count(connectionsCut)
}

func (s *storm) hitBroker(ctx context.Context, f fault) error {
	s.count(f.kind)
	id := f.choice % brokers
	switch f.kind {
	case brokerFrozen:
		if err := s.kafka.Freeze(id); err != nil {
			return err
		}
		f.lasts(ctx, longestBrokerFreeze)
		if err := s.kafka.Thaw(id); err != nil {
			return err
		}
		return s.awaitReplicas(ctx)
	case brokerStopped:
		stopping, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := s.kafka.Stop(stopping, id); err != nil {
			return err
		}
	default:
		s.kafka.Kill(id)
	}
	f.lasts(ctx, longestBrokerPause)
	if err := s.kafka.Restart(ctx, id); err != nil {
		return err
	}
	return s.awaitReplicas(ctx)
}

// hitReplay kills a replay at one of its first writes or commits, and has another do the rest.
func (s *storm) hitReplay(ctx context.Context, f fault) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	doomed, kill := context.WithCancel(ctx)
	defer kill()
	spared := f.choice % 4
	sprung := s.replayProxy.Trap(doomed, func(request kmsg.Key) kafkaproxy.Verdict {
		if request != kmsg.Produce && request != kmsg.EndTxn {
			return kafkaproxy.Skip
		}
		if spared > 0 {
			spared--
			return kafkaproxy.Skip
		}
		if f.length < 0.5 {
			return kafkaproxy.LoseRequest
		}
		return kafkaproxy.LoseAnswer
	})
	replay, err := s.startReplay(doomed)
	if err != nil {
		return err
	}
	select {
	case <-sprung:
		s.count(f.kind)
	case <-replay.done:
		s.cutInstead()
	}
	kill()
	<-replay.done
	return s.replay(ctx)
}

func (s *storm) startReplay(ctx context.Context) (*process, error) {
	return s.start(ctx, "replay", s.replayProxy.Addresses(), "dlq", "replay", "mended.yaml")
}

// replay runs until one ends without an outage. Letters may be open then, as the workers go on making them.
func (s *storm) replay(ctx context.Context) error {
	for {
		p, err := s.startReplay(ctx)
		if err != nil {
			return err
		}
		switch p.exitCode() {
		case 0, 3:
			return nil
		case 1:
			sleep(ctx, time.Second)
		default:
			return p.failure()
		}
	}
}
