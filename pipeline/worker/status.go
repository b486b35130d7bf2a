package worker

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/migrate/migrate/pipeline/job/state"
)

// obstacle is a kind of thing that a worker waits for. The first that applies is the one shown.
type obstacle int

const (
	onCluster  obstacle = iota // the looks at the topics fail
	onRegistry                 // a schema is slow to come
	onSession                  // the last session failed, and none has made progress since
	onCommit                   // the open transaction is late
	onOwner                    // a partition's state is in another's open transaction
	onSource                   // a source transaction is open, which is no fault of the worker's
	obstacles
)

const (
	// long is the time after which a wait is worth a line in the log.
	long = 3 * time.Second
	// remindEvery is the time between two lines about one wait.
	remindEvery = 30 * time.Second
)

// status is what a worker shows of itself. It is safe for concurrent use.
type status struct {
	log     *slog.Logger
	options Options
	metrics *metrics

	snapshot atomic.Pointer[state.Snapshot]
	look     atomic.Pointer[look]

	mu        sync.Mutex
	reasons   [obstacles]string
	logged    time.Time
	began     time.Time       // of the open transaction
	positions map[int32]int64 // committed, of the owned partitions
	joined    bool
}

func newStatus(log *slog.Logger, job string, o Options) *status {
	s := &status{log: log, options: o}
	s.metrics = newMetrics(job, s)
	return s
}

// wait gives the reason for an obstacle, or with "", says that it is gone.
func (s *status) wait(on obstacle, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reasons[on] == reason {
		return
	}
	s.reasons[on] = reason
	if reason != "" {
		s.log.Warn("waiting", "reason", reason)
		s.logged = time.Now()
	} else if s.reason(obstacles) == "" {
		s.log.Info("going on")
	}
}

// waitIfLong is like wait for something that is usually quick. The result ends the wait.
func (s *status) waitIfLong(on obstacle, reason string) (end func()) {
	fired := make(chan struct{})
	timer := time.AfterFunc(long, func() {
		defer close(fired)
		s.wait(on, reason)
	})
	return func() {
		if !timer.Stop() {
			<-fired
			s.wait(on, "")
		}
	}
}

// reason returns the first reason among the obstacles before one. The caller holds the lock.
func (s *status) reason(before obstacle) string {
	for _, reason := range s.reasons[:before] {
		if reason != "" {
			return reason
		}
	}
	return ""
}

// unready says why the worker is not at work, or is empty if it is.
func (s *status) unready() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason := s.reason(onSource); reason != "" {
		return "waiting: " + reason
	}
	if !s.joined {
		return "starting"
	}
	return ""
}

func (s *status) join() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined = true
}

// own publishes the committed positions of the worker's partitions.
func (s *status) own(cursors map[int32]*cursor) {
	positions := make(map[int32]int64, len(cursors))
	for partition, c := range cursors {
		positions[partition] = c.committed.Position
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.positions = positions
}

func (s *status) transactionBegan() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.began = time.Now()
}

func (s *status) transactionEnded(committed bool) {
	s.metrics.transactionEnded(committed)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.began = time.Time{}
}

// report tells of a late transaction, reminds of a long wait, and passes on the progress.
func (s *status) report() {
	s.mu.Lock()
	late := !s.began.IsZero() && s.reasons[onRegistry] == "" && time.Since(s.began) > s.options.CommitInterval+long
	s.mu.Unlock()
	if late {
		s.wait(onCommit, "for the brokers to acknowledge the open transaction")
	} else {
		s.wait(onCommit, "")
	}

	s.mu.Lock()
	progress := Progress{Waiting: s.reason(obstacles)}
	if progress.Waiting != "" && time.Since(s.logged) > remindEvery {
		s.log.Warn("still waiting", "reason", progress.Waiting)
		s.logged = time.Now()
	}
	s.mu.Unlock()

	snapshot, look := s.snapshot.Load(), s.look.Load()
	if s.options.Progress == nil || look == nil || len(snapshot.Partitions) == 0 {
		return
	}
	for partition, p := range snapshot.Partitions {
		progress.Done += p.Position - p.Start
		progress.Total += max(state.OffsetAt(look.ends, partition), p.Position) - p.Start
	}
	s.options.Progress(progress)
}
