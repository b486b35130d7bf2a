// Package worker copies a source topic to a target through a plan, each record once.
//
// A worker runs one session at a time: a set of connections, with a place in the
// job's consumer group. Within a session it holds one lease at a time: the
// partitions of one assignment, read from the positions in the job's state.
// Within a lease it commits one transaction after another.
//
// Nothing is ever repaired in place. When a transaction does not commit, its
// lease is thrown away, and after any error so is its session; the next one
// starts from the state. So recovery from every fault takes the path of a
// restart after kill -9.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"golang.org/x/time/rate"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// The pause before a new session doubles from the first of these to the second, until one commits.
const (
	leastPause = 100 * time.Millisecond
	mostPause  = 5 * time.Second
)

// worker holds what outlasts a session.
type worker struct {
	cluster *connect.Cluster
	plan    *plan.Plan
	options Options
	log     *slog.Logger
	// process tells this run from another under the same name.
	process string
	status  *status
	limiter *rate.Limiter

	job       state.Job
	outputIDs []uint32
	// goal holds the source's end offsets at the start.
	goal []int64

	rejections rejections
	large      largeRecords
	counts     state.Counts              // committed by this run
	latest     map[int32]state.Partition // its last commit of each partition
	pause      time.Duration
	misses     int // sessions in a row that did not find a topic
}

// Run checks that the job is safe to run, creates what it needs, and copies until
// ctx ends, the job is finished, or it is caught up if the options say so. When
// ctx ends it commits what it has read, and that is no error.
func Run(ctx context.Context, c *connect.Cluster, plan *plan.Plan, options Options) (*Result, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	if !plan.Ready() {
		return nil, finding.Refuse("plan-not-ready", "plan "+plan.Path+" is not ready", "see its findings with: migrate plan "+plan.Path)
	}
	w := &worker{
		cluster: c, plan: plan, options: options, process: rand.Text(),
		log: c.Log.With("job", plan.Name, "worker", options.Name), pause: leastPause,
		latest: map[int32]state.Partition{}, rejections: rejections{proven: map[state.Position]error{}},
	}
	w.status = newStatus(w.log, plan.Name, options)
	if options.Rate > 0 {
		// The burst keeps what accrues while a lease sleeps for a tick or commits.
		w.limiter = rate.NewLimiter(rate.Limit(options.Rate), 2*w.pollLimit()+1)
	}
	stopServing, err := w.status.serve(ctx, options.Listen)
	if err != nil {
		return nil, err
	}
	defer stopServing()

	if err = w.startPatiently(ctx); err == nil {
		err = w.work(ctx)
	}
	return w.result(ctx, err)
}

// pollLimit is the most records to take at once. Under a rate it is a small part
// of a transaction's share, so that records flow evenly.
func (w *worker) pollLimit() int {
	const most = 5000
	if w.options.Rate == 0 {
		return most
	}
	return min(max(int(float64(w.options.Rate)*w.tick().Seconds()), 1), most)
}

// tick is the longest that a lease goes without checking on the world.
func (w *worker) tick() time.Duration { return min(w.options.CommitInterval, 50*time.Millisecond) }

// startPatiently outlasts the election of a leader, or the spread of a new topic
// among the brokers. A cluster that does not answer at all is an error at once.
func (w *worker) startPatiently(ctx context.Context) error {
	for deadline := time.Now().Add(w.options.TransactionTimeout); ; {
		err := w.start(ctx)
		if !kerr.IsRetriable(err) || time.Now().After(deadline) {
			return err
		}
		w.status.wait(onSession, err.Error())
		if !w.rest(ctx) {
			return errStopped
		}
	}
}

// rest pauses, longer each time, and reports whether to go on.
func (w *worker) rest(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(w.pause):
		w.pause = min(2*w.pause, mostPause)
		return true
	}
}

// start ends with the job's entry in the state, and this process holding the worker's name.
func (w *worker) start(ctx context.Context) error {
	for {
		survey, err := preflight.Check(ctx, w.cluster, w.plan, w.options.Name, w.options.Overrides)
		if err != nil {
			return err
		}
		if survey.State != nil {
			w.status.snapshot.Store(survey.State)
			if survey.Finished() {
				return errFinished
			}
		}
		w.logNotices(survey.Notices)
		prepared, err := survey.Prepare(ctx)
		if err != nil {
			return err
		}
		w.job, w.outputIDs, w.goal = prepared.Job, prepared.OutputIDs, survey.SourceEnds
		if err := w.claim(ctx); err != nil || w.job.Revision == survey.State.Job.RevisionOrZero() {
			return err
		}
		if err := w.writeJob(ctx); !errors.Is(err, errLostRace) {
			return err
		}
	}
}

func (w *worker) logNotices(notices []finding.Finding) {
	for _, n := range notices {
		attributes := []any{"rule", n.Rule}
		if n.Remedy != "" {
			attributes = append(attributes, "remedy", n.Remedy)
		}
		w.log.Warn(n.Message, attributes...)
	}
}

// work runs sessions until one ends for a reason that waiting cannot mend.
func (w *worker) work(ctx context.Context) (err error) {
	defer w.watch(ctx)()
	defer func() {
		// A successor has our instance id, and leaving would throw it out.
		if !errors.Is(err, ErrFenced) {
			w.leave(context.WithoutCancel(ctx))
		}
	}()
	for {
		err := w.runSession(ctx)
		w.learn(err)
		switch {
		case isFinal(err):
			return err
		case ctx.Err() != nil:
			return errStopped
		case errors.Is(err, errReopen):
			w.log.Info("reconnecting", "reason", err.Error())
		default:
			w.status.wait(onSession, err.Error())
		}
		if !w.rest(ctx) {
			return errStopped
		}
	}
}
