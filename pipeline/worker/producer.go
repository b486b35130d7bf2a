package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/job/route"
)

const (
	// What may wait for the target. With a stalled one, reading stops here.
	maxBufferedRecords = 50_000
	maxBufferedBytes   = 24 << 20
	// stopGrace is how long the last commit may take after a request to stop.
	stopGrace = 10 * time.Second
)

// producer writes a session's transactions. It is also the group's member,
// since offsets commit with a member's id, but it fetches nothing.
type producer struct {
	session *session
	txn     *kgo.GroupTransactSession
	client  *kgo.Client
	// ctx outlives a request to stop, which must not cut a commit short. It ends
	// when a transaction has run out of time.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release func() bool
	overdue *time.Timer // nil between transactions

	// promise is made once: a method value for each record would allocate.
	promise   func(*kgo.Record, error)
	unflushed int
	failed    atomic.Bool
	mu        sync.Mutex
	failure   error
}

func newProducer(stop context.Context, s *session) (*producer, error) {
	p := &producer{session: s}
	p.promise = p.delivered
	p.ctx, p.cancel = context.WithCancelCause(context.WithoutCancel(stop))
	options := slices.Concat(
		s.transactional(p.ctx),
		s.group.options(s.plan.Name, s.source.Name, s.options),
		[]kgo.Opt{kgo.MaxBufferedRecords(maxBufferedRecords)},
		s.large.options(s.targetLimit, s.letterLimit),
	)
	var err error
	if p.txn, err = kgo.NewGroupTransactSession(s.cluster.Options(options...)...); err != nil {
		p.cancel(err)
		return nil, permanentError{err}
	}
	p.client = p.txn.Client()
	p.client.PauseFetchTopics(s.source.Name)
	p.release = context.AfterFunc(stop, func() { time.AfterFunc(stopGrace, func() { p.cancel(errStopped) }) })
	return p, nil
}

func (p *producer) close() {
	p.release()
	p.cancel(context.Canceled)
	p.txn.Close()
}

// begin opens a transaction if none is open.
func (p *producer) begin() error {
	if p.overdue != nil {
		return nil
	}
	if err := p.txn.Begin(); err != nil {
		return p.failedTo("begin a transaction", err)
	}
	// The client retries a write for ever, though by then the broker has given up on the transaction.
	timeout := p.session.options.TransactionTimeout
	p.overdue = time.AfterFunc(timeout, func() {
		p.cancel(fmt.Errorf("the brokers did not take the transaction within %s", timeout))
	})
	p.session.status.transactionBegan()
	return nil
}

func (p *producer) failedTo(what string, err error) error {
	return fmt.Errorf("%s: %w", what, cmp.Or(context.Cause(p.ctx), err))
}

// send adds a record to the transaction. The limit is its topic's.
func (p *producer) send(record *kgo.Record, limit *route.Limit) error {
	size := route.Size(record.Key, record.Value, record.Headers)
	if err := p.session.large.admit(size, limit); err != nil {
		return err
	}
	if err := p.begin(); err != nil {
		return err
	}
	if p.session.large.on() {
		// The client does not bound its batches now. A large record is alone in
		// its batch, as it overflows both with what came before and with what follows.
		if p.unflushed+size > limit.Bytes {
			if err := p.flush(); err != nil {
				return err
			}
		}
		p.unflushed += size
	}
	p.client.Produce(p.ctx, record, p.promise)
	return nil
}

// delivered notes a failure. The client would commit a transaction without the record.
func (p *producer) delivered(record *kgo.Record, err error) {
	if err == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure == nil {
		p.failure = p.session.writeFailure(record, cmp.Or(context.Cause(p.ctx), err))
		p.failed.Store(true)
	}
	if rejected, ok := errors.AsType[*rejectedError](p.failure); ok && record.Topic == p.session.target.Name && route.IsRejection(err) {
		rejected.add(record, p.session.job.ID)
	}
}

// flush returns nil only if every record of the transaction is written.
func (p *producer) flush() error {
	p.unflushed = 0
	if err := p.client.Flush(p.ctx); err != nil {
		return p.failedTo("write a transaction", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

// commit ends a flushed transaction with the group's offsets, and reports
// whether it committed. After a rebalance it has not, and that is no error.
func (p *producer) commit(offsets []kmsg.TxnOffsetCommitRequestTopicPartition) (bool, error) {
	source := p.session.source
	ctx := kgo.PreTxnCommitFnContext(p.ctx, func(request *kmsg.TxnOffsetCommitRequest) error {
		request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: source.Name, TopicID: source.UUID(), Partitions: offsets}}
		return nil
	})
	return p.end(ctx, kgo.TryCommit)
}

// abort ends the transaction, if one is open, so that it does not hold back the
// target's readers. It also makes the client forget an earlier rebalance, for
// which it would abort the next transaction.
func (p *producer) abort() error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	_, err := p.end(ctx, kgo.TryAbort)
	return err
}

func (p *producer) end(ctx context.Context, how kgo.TransactionEndTry) (bool, error) {
	committed, err := p.txn.End(ctx, how)
	if p.overdue != nil {
		p.overdue.Stop()
		p.session.status.transactionEnded(committed)
	}
	p.overdue, p.unflushed = nil, 0
	if err != nil {
		return false, p.failedTo("end a transaction", err)
	}
	if !committed {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.failure = nil
		p.failed.Store(false)
	}
	return committed, nil
}
