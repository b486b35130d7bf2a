//go:build unix

package main

import (
	"context"
	"fmt"
	"sync"
	"syscall"
	"time"
)

const (
	fewestWorkers = 2
	firstWorkers  = 3
	mostWorkers   = 4
)

// worker keeps a process running under one name, as an orchestrator would.
type worker struct {
	storm *storm
	name  string

	// mu is held for the length of a fault.
	mu      sync.Mutex
	process *process // nil once it has left
}

func (s *storm) join(ctx context.Context) (*worker, error) {
	w := &worker{storm: s, name: fmt.Sprint("worker-", s.joined.Add(1))}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w, w.start(ctx)
}

func (r *rig) workerArgs(name string) []string {
	return []string{"run", "plan.yaml", "--worker", name, "--commit-interval", "200ms", "--session-timeout", r.sessionTimeout.String()}
}

func (w *worker) start(ctx context.Context) error {
	p, err := w.storm.start(ctx, w.name, w.storm.workerProxy.Addresses(), w.storm.workerArgs(w.name)...)
	if err != nil {
		return err
	}
	w.process = p
	w.storm.watchers.Go(func() {
		<-p.done
		sleep(ctx, 200*time.Millisecond)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.process != p || ctx.Err() != nil {
			return // a fault ended it
		}
		w.storm.check(w.judgeOwnExit(p))
		w.storm.check(w.start(ctx))
	})
	return nil
}

// judgeOwnExit returns an error if there is no point in going on.
func (w *worker) judgeOwnExit(p *process) error {
	if p.exitCode() != 1 {
		return p.failure()
	}
	// A worker that cannot reach the brokers as it starts is meant to exit. Later it is meant to wait.
	if p.copying.Load() {
		w.storm.problem(p.failure())
	} else {
		w.storm.failedStarts.Add(1)
	}
	return nil
}

// end sends SIGKILL or SIGTERM, and returns when the process is gone.
func (w *worker) end(ctx context.Context, signal syscall.Signal) error {
	p := w.process
	w.process = nil
	p.signal(signal)
	select {
	case <-p.done:
	case <-time.After(patience):
		return fmt.Errorf("%s has not obeyed the signal (%s) for %s; see %s", w.name, signal, patience, p.log.Name())
	}
	if code := p.exitCode(); code <= 0 || ctx.Err() != nil {
		return nil
	}
	if signal == syscall.SIGTERM && p.exitCode() == 1 {
		// Another fault may have kept it from committing. The comparison shows whether that did harm.
		w.storm.failedStops.Add(1)
		return nil
	}
	return w.judgeOwnExit(p)
}
