package dlq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/inspect"
	"github.com/migrate/migrate/pipeline/internal/orphan"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
)

const (
	// The bounds of a transaction. Its resolutions fit one batch of the state topic.
	batchLetters = 1000
	batchBytes   = 8 << 20
	// transactionTimeout is how long a killed replay can hold back the target's consumers.
	transactionTimeout = 40 * time.Second
)

// ErrOvertaken is wrapped by the error of a replay or an acceptance that lost its turn.
var ErrOvertaken = errors.New("overtaken")

// entry is the resolution of one letter, with its copy if it has one.
type entry struct {
	source  state.Position
	outcome state.Outcome
	copy    *kgo.Record
}

// writer commits resolutions. All writers of a job have one transactional id, and
// each reads the state only when it has fenced the others. So what it finds open
// stays open until it resolves it, or is fenced itself.
type writer struct {
	// job is the state as it was then, with Resolved kept up to date.
	job      *inspect.Job
	target   *route.Limit // nil if it writes no copies
	client   *kgo.Client
	follower *state.Follower
	// abandon fails all that the client is doing. A write in flight heeds no other context.
	abandon context.CancelFunc
}

func newWriter(ctx context.Context, job *inspect.Job, target *route.Limit) (_ *writer, err error) {
	lifetime, abandon := context.WithCancel(context.WithoutCancel(ctx))
	w := &writer{job: job, target: target, abandon: abandon}
	options := []kgo.Opt{
		kgo.WithContext(lifetime), kgo.TransactionalID(state.ReplayID(job.Plan.Name)), kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	}
	if target != nil {
		options = append(options, target.LargeRecords()...)
	}
	if w.client, err = job.Cluster.NewClient(options...); err == nil {
		err = w.takeTurn(ctx)
	}
	if err != nil {
		w.close()
		return nil, w.explain(err)
	}
	return w, nil
}

func (w *writer) takeTurn(ctx context.Context) error {
	// The state may be in the open transaction of a killed worker.
	ctx, cancel := context.WithTimeout(ctx, 3*transactionTimeout)
	defer cancel()
	name := w.job.Plan.Name
	written := []string{state.Topic(name)}
	if w.target != nil {
		written = append(written, w.target.Topic)
	}
	if err := orphan.Check(ctx, w.client, state.ReplayID(name), written...); err != nil {
		return fmt.Errorf("%w; run it again", err)
	}
	now, err := inspect.Load(ctx, w.job.Cluster, w.job.Plan, state.Options{Settled: true, Resolutions: true})
	if err != nil {
		return err
	}
	if now.Job.Generation != w.job.Job.Generation {
		return errStateMoved
	}
	w.job = now
	w.follower, err = state.Follow(now.Cluster, now.Plan.Name)
	return err
}

func (w *writer) close() {
	w.abandon()
	if w.client != nil {
		w.client.Close()
	}
	if w.follower != nil {
		w.follower.Close()
	}
}

// commit writes entries in one transaction, if confirm, which may be nil, agrees when their copies
// have their offsets. Once begun it goes on although ctx ends, and so leaves no transaction open.
func (w *writer) commit(ctx context.Context, entries []entry, confirm func(context.Context, []entry) error) error {
	if err := ctx.Err(); err != nil || len(entries) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transactionTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, w.abandon)()
	if err := w.client.BeginTransaction(); err != nil {
		return w.explain(fmt.Errorf("begin a transaction: %w", err))
	}
	err := w.writeCopies(ctx, entries)
	if err == nil && confirm != nil {
		err = confirm(ctx, entries)
	}
	if err == nil {
		err = w.writeResolutions(ctx, entries)
	}
	// The client would commit although a record has failed.
	if endErr := w.client.EndTransaction(ctx, err == nil); endErr != nil && (err == nil || canRedo(err)) {
		err = fmt.Errorf("end a transaction: %w", endErr)
	}
	switch {
	case err == nil:
		w.job.Resolved += int64(len(entries))
	case ctx.Err() != nil:
		err = fmt.Errorf("the brokers did not take a transaction within %s; what is committed stays, so run it again", transactionTimeout)
	}
	return w.explain(err)
}

// writeCopies keeps each write within the target's limit, as the client does not.
func (w *writer) writeCopies(ctx context.Context, entries []entry) error {
	var records []*kgo.Record
	bytes := 0
	for _, e := range entries {
		if e.copy == nil {
			continue
		}
		size := route.Size(e.copy.Key, e.copy.Value, e.copy.Headers)
		if bytes += size; bytes > w.target.Bytes {
			if err := w.produce(ctx, records); err != nil {
				return err
			}
			records, bytes = nil, size
		}
		records = append(records, e.copy)
	}
	return w.produce(ctx, records)
}

// rejectedError says that the target would not take one of a transaction's copies.
type rejectedError struct{ error }

func (w *writer) produce(ctx context.Context, records []*kgo.Record) error {
	for _, r := range records {
		r.Context = ctx // it may hold that of an aborted transaction
	}
	for _, result := range w.client.ProduceSync(ctx, records...) {
		switch topic := result.Record.Topic; {
		case route.IsRejection(result.Err) && topic == w.job.Job.Target.Topic:
			return rejectedError{result.Err}
		case result.Err != nil:
			return fmt.Errorf("write to %s: %w", topic, result.Err)
		}
	}
	return nil
}

var errStateMoved = errors.New("the job's state has changed")

func (w *writer) writeResolutions(ctx context.Context, entries []entry) (err error) {
	records := make([]*kgo.Record, len(entries))
	resolution := state.Resolution{Generation: w.job.Job.Generation, At: time.Now().UTC()}
	if w.target != nil {
		resolution.PlanHash = w.job.Plan.Hash()
	}
	for i, e := range entries {
		resolution.Source, resolution.Outcome = e.source, e.outcome
		if records[i], err = state.Record(w.job.Plan.Name, resolution); err != nil {
			return err
		}
	}
	if err := w.produce(ctx, records); err != nil {
		return err
	}
	// A job that starts over fences no replay, so the commit is conditional as a worker's is.
	if err := w.follower.Settle(ctx, records[0].Offset, state.Job{}); err != nil {
		return err
	}
	now, err := w.follower.Snapshot()
	if err == nil && (now.Job == nil || now.Job.Generation != resolution.Generation || now.Resolved != w.job.Resolved) {
		return errStateMoved
	}
	return err
}

var overtakenErrors = []error{errStateMoved, kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping, kerr.InvalidTxnState}

func (w *writer) explain(err error) error {
	switch {
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		return fmt.Errorf("%w\n  missing permission: Write on transactional id %s", err, state.ReplayID(w.job.Plan.Name))
	case slices.ContainsFunc(overtakenErrors, func(known error) bool { return errors.Is(err, known) }):
		return fmt.Errorf("%w: another dlq replay or accept of job %s has started, or this one stalled (%w)\n  what is committed stays; see what is left with: migrate dlq list %s",
			ErrOvertaken, w.job.Plan.Name, err, w.job.Plan.Path)
	}
	return err
}
