package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// obstacle is a kind of thing that a worker waits for. The first that applies is the one shown.
type obstacle int

const (
	onRegistry obstacle = iota // a schema is slow to come
	onCluster                  // a request of the session fails
	onLook                     // the looks at the topics fail
	onGroup                    // the heartbeats fail
	onLane                     // a lane's takeover, write or commit fails
	onFetch                    // a lane's fetches fail
	onGuard                    // the reading of the target fails
	onSession                  // the last session failed, and none has made progress since
	onSource                   // a source transaction is open, which is no fault of the worker's
)

// wait is an obstacle of one lane, or of the worker.
type wait struct {
	on   obstacle
	lane int32
}

const noLane = -1

const (
	// long is the time after which a wait is worth a line in the log.
	long = 3 * time.Second
	// remindEvery is the time between two lines about one wait.
	remindEvery    = 30 * time.Second
	reportInterval = 250 * time.Millisecond
)

// status is what a worker shows of itself. It is safe for concurrent use.
type status struct {
	log     *slog.Logger
	options Options
	metrics *metrics

	snapshot atomic.Pointer[state.Snapshot]
	look     atomic.Pointer[look]

	mu      sync.Mutex
	reasons map[wait]string
	failing map[wait]time.Time // since when, for waitIfItLasts
	// told is the last reason in the log, and logged its time.
	told   string
	logged time.Time
	joined bool
	// assigned are the worker's partitions, and positions the checkpoints of those that it has taken over.
	assigned  []int32
	positions map[int32]int64
	counts    state.Counts // committed by this run
}

func newStatus(log *slog.Logger, job string, o Options) *status {
	s := &status{log: log, options: o, reasons: map[wait]string{}, failing: map[wait]time.Time{}}
	s.metrics = newMetrics(job, s)
	return s
}

// wait gives the reason for a wait, or with "", says that it has ended.
func (s *status) wait(w wait, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.reasons[w]
	if reason == "" {
		delete(s.reasons, w)
		if was != "" && len(s.reasons) == 0 {
			s.log.Info("going on")
		}
		return
	}
	// An outage hits all lanes, and its errors vary from try to try. So a change is left to the next report.
	known := false
	for other := range s.reasons {
		known = known || other.on == w.on
	}
	s.reasons[w] = reason
	if !known {
		s.tell("waiting", reason)
	}
}

func (s *status) tell(message, reason string) {
	s.log.Warn(message, "reason", reason)
	s.told, s.logged = reason, time.Now()
}

func (s *status) isWaiting(w wait) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reasons[w] != ""
}

// waitIfItLasts is like wait for a failure that is usually brief. Nil ends it.
func (s *status) waitIfItLasts(w wait, failure error) {
	s.mu.Lock()
	since, failing := s.failing[w]
	if failure == nil {
		delete(s.failing, w)
	} else if !failing {
		s.failing[w] = time.Now()
	}
	s.mu.Unlock()
	if failure == nil {
		s.wait(w, "")
	} else if failing && time.Since(since) > long {
		s.wait(w, "for the brokers: "+failure.Error())
	}
}

// patiently returns a context under which requests outlast any outage, and show as a wait.
func (s *status) patiently(ctx context.Context, w wait) context.Context {
	return retry.Patiently(ctx, func(cause error) {
		switch {
		case cause == nil:
			s.wait(w, "")
		case errors.Is(cause, errPaused):
			s.wait(w, cause.Error())
		default:
			s.wait(w, "for the brokers: "+cause.Error())
		}
	})
}

// reason returns that of the first wait, up to an obstacle. The caller holds the lock.
func (s *status) reason(upTo obstacle) string {
	waits := slices.SortedFunc(maps.Keys(s.reasons), func(a, b wait) int { return cmp.Or(cmp.Compare(a.on, b.on), cmp.Compare(a.lane, b.lane)) })
	if len(waits) == 0 || waits[0].on > upTo {
		return ""
	}
	return s.reasons[waits[0]]
}

// unready says why the worker is not at work, or is empty if it is.
func (s *status) unready() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason := s.reason(onSession); reason != "" {
		return "waiting: " + reason
	}
	if !s.joined {
		return "starting"
	}
	return ""
}

// join notes the partitions that the group has given the worker.
func (s *status) join(partitions []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined = true
	s.assigned = partitions
	s.positions = map[int32]int64{}
}

// own publishes the position of a partition's checkpoint.
func (s *status) own(partition int32, position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.positions[partition]
	s.positions[partition] = position
	if !known && len(s.positions) == len(s.assigned) {
		s.log.Info("copying", "partitions", fmt.Sprint(s.assigned))
	}
}

func (s *status) ownPositions() map[int32]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.positions)
}

// see keeps the latest of the states that the lanes have read.
func (s *status) see(snapshot *state.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen := s.snapshot.Load(); seen == nil || seen.Offset <= snapshot.Offset {
		s.snapshot.Store(snapshot)
	}
}

func (s *status) committed(added state.Counts, took time.Duration) {
	s.metrics.committed(added, took)
	s.mu.Lock()
	s.counts = s.counts.Plus(added)
	s.mu.Unlock()
	// A lane's first checkpoint moves nothing, and says nothing about the fault that ended the last session.
	if added != (state.Counts{}) {
		s.wait(wait{onSession, noLane}, "")
	}
}

// keepReporting reminds of a long wait and passes on the progress, until the returned function is called.
func (s *status) keepReporting(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for retry.Sleep(ctx, reportInterval) == nil {
			s.report()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *status) report() {
	s.mu.Lock()
	progress := Progress{Waiting: s.reason(onSource)}
	switch since := time.Since(s.logged); {
	case progress.Waiting == "":
	case progress.Waiting != s.told && since > time.Second:
		s.tell("waiting", progress.Waiting)
	case since > remindEvery:
		s.tell("still waiting", progress.Waiting)
	}
	s.mu.Unlock()

	snapshot, look := s.snapshot.Load(), s.look.Load()
	if s.options.Progress == nil || look == nil || len(snapshot.Partitions) == 0 {
		return
	}
	for partition, p := range snapshot.Partitions {
		progress.Done += p.Position - p.Start
		progress.Total += max(kafka.OffsetAt(look.ends, partition), p.Position) - p.Start
	}
	s.options.Progress(progress)
}
