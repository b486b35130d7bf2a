package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// stallLimit is how long a read of the state may bring nothing, while there is more to read.
var stallLimit = 30 * time.Second

// Options say what Load waits for and what it keeps.
type Options struct {
	// Settled waits for the transactions that are open when Load starts. That
	// takes milliseconds, or the transaction timeout if a worker was killed
	// while it committed. Without it Load never waits, and still sees every
	// commit whose marker has reached the topic.
	Settled bool
	// Resolutions fills Snapshot.Resolutions, which grows with every replay.
	Resolutions bool
}

// Load reads the committed state of the job of that name. If the job has never
// run, the snapshot's Job is nil. It writes nothing.
func Load(ctx context.Context, c *connect.Cluster, job string, o Options) (*Snapshot, error) {
	ends, err := topic.Ends(ctx, c, Topic(job))
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return emptySnapshot(), nil
	}
	if err != nil {
		return nil, err
	}
	f, err := follow(c, job, o.Resolutions)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	keys := map[string]bool{}
	if o.Settled {
		keys = nil
	}
	if err := f.wait(ctx, ends[0], keys); err != nil {
		return nil, err
	}
	return f.Snapshot()
}

// Follower keeps up with a job's state topic until it is closed.
//
// It also makes writes conditional, which Kafka does not. A writer produces its
// entries in a transaction, calls Settle for each with the offset that it got, and
// commits only if the Snapshot still holds what it built on. Of two writers
// that race, the one with the later offset sees the other's entry.
type Follower struct {
	cluster *connect.Cluster
	client  *kgo.Client
	done    chan struct{}

	mu       sync.Mutex
	ledger   *ledger
	err      error
	snapshot *Snapshot     // nil if it is out of date
	changed  chan struct{} // closed and replaced with each fetch
}

// Follow starts to read a state topic, which must exist.
func Follow(c *connect.Cluster, job string) (*Follower, error) { return follow(c, job, false) }

func follow(c *connect.Cluster, job string, keepResolutions bool) (*Follower, error) {
	client, err := c.NewClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{Topic(job): {0: kgo.NewOffset().AtStart()}}),
		kgo.FetchIsolationLevel(kgo.ReadUncommitted()),
		kgo.KeepControlRecords(),
	)
	if err != nil {
		return nil, err
	}
	f := &Follower{
		cluster: c, client: client, ledger: newLedger(job, keepResolutions),
		done: make(chan struct{}), changed: make(chan struct{}),
	}
	go f.read()
	return f, nil
}

// Close stops the follower.
func (f *Follower) Close() {
	f.client.Close()
	<-f.done
}

func (f *Follower) read() {
	defer close(f.done)
	for f.err == nil {
		fetches := f.client.PollFetches(context.Background())
		f.mu.Lock()
		for record := range fetches.RecordsAll() {
			if f.ledger.add(record) {
				f.snapshot = nil
			}
		}
		if err := fetches.Err(); err != nil {
			f.err = fmt.Errorf("read %s: %w", Topic(f.ledger.job), err)
		}
		close(f.changed)
		f.changed = make(chan struct{})
		f.mu.Unlock()
	}
}

// Sync waits until the follower has seen all that the topic holds now, and no
// transaction that has written one of the given entries so far is open. Only
// the identity of the entries counts, such as a Partition's number.
func (f *Follower) Sync(ctx context.Context, entries ...Entry) error {
	ends, err := topic.Ends(ctx, f.cluster, Topic(f.ledger.job))
	if err != nil {
		return err
	}
	return f.Settle(ctx, ends[0], entries...)
}

// Settle is like Sync for the part of the topic below an offset.
func (f *Follower) Settle(ctx context.Context, below int64, entries ...Entry) error {
	keys := make(map[string]bool, len(entries))
	for _, e := range entries {
		keys[e.key()] = true
	}
	return f.wait(ctx, below, keys)
}

func (f *Follower) wait(ctx context.Context, below int64, keys map[string]bool) error {
	for {
		f.mu.Lock()
		settled, err, changed := f.ledger.settled(below, keys), f.err, f.changed
		unread := !f.ledger.settled(below, map[string]bool{})
		f.mu.Unlock()
		if settled || err != nil {
			return err
		}
		// An open transaction ends by its timeout, but the client would wait out an outage for ever.
		var stalled <-chan time.Time
		if unread {
			stalled = time.After(stallLimit)
		}
		select {
		case <-changed:
		case <-stalled:
			return fmt.Errorf("read %s: the brokers sent nothing for %s; check that they are up, and try again", Topic(f.ledger.job), stallLimit)
		case <-ctx.Done():
			return fmt.Errorf("read %s: %w", Topic(f.ledger.job), context.Cause(ctx))
		}
	}
}

// Snapshot returns the committed state as far as the follower has seen it. It
// returns the same one, which callers must not change, until there is news.
func (f *Follower) Snapshot() (*Snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		return nil, f.err
	}
	var err error
	if f.snapshot == nil {
		f.snapshot, err = f.ledger.snapshot()
	}
	return f.snapshot, err
}

// Claim returns the latest claim to a worker's name, or the zero Claim.
func (f *Follower) Claim(worker string) (Claim, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var c Claim
	_, err := f.ledger.get(Claim{Worker: worker}.key(), &c)
	return c, err
}
