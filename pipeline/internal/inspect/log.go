package inspect

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

const (
	// patience bounds each wait. It outlasts a change of leader, and the
	// transaction that a killed worker leaves open.
	patience = 2 * time.Minute
	pause    = 50 * time.Millisecond
)

// Log is a topic with its offsets at one time, each by partition.
type Log struct {
	*topic.Info
	// Stable stops at the first open transaction, and Ends does not.
	Starts, Stable, Ends []int64

	cluster *connect.Cluster
}

// OpenLog lists the offsets of a topic.
func OpenLog(ctx context.Context, c *connect.Cluster, info *topic.Info) (*Log, error) {
	l := &Log{Info: info, cluster: c}
	var err error
	if l.Starts, err = l.list(ctx, topic.Starts); err != nil {
		return nil, err
	}
	// In this order a record that arrives in between does not look like an open transaction.
	if l.Ends, err = l.list(ctx, topic.Ends); err != nil {
		return nil, err
	}
	l.Stable, err = l.list(ctx, topic.StableEnds)
	return l, err
}

// Now returns the same topic with its offsets of now.
func (l *Log) Now(ctx context.Context) (*Log, error) { return OpenLog(ctx, l.cluster, l.Info) }

// list gives one offset for each partition that the Info knows, even while partitions are added.
func (l *Log) list(ctx context.Context, ask func(context.Context, *connect.Cluster, string) ([]int64, error)) ([]int64, error) {
	listed, err := ask(ctx, l.cluster, l.Name)
	offsets := make([]int64, l.Partitions)
	copy(offsets, listed)
	return offsets, err
}

// Deletes reports whether the topic can lose its oldest records whatever their
// keys. If not, a start that has moved is the work of compaction.
func (l *Log) Deletes() bool {
	return !l.Configs.Compacted() || strings.Contains(l.Configs["cleanup.policy"], "delete")
}

// Open returns a partition that has an open transaction, or false if none has.
func (l *Log) Open() (int32, bool) {
	for p, end := range l.Ends {
		if l.Stable[p] < end {
			return int32(p), true
		}
	}
	return 0, false
}

// Settle waits for the transactions that are open below Ends. One of them hides
// all after it, also records that the job's state already counts.
func (l *Log) Settle(ctx context.Context) (err error) {
	const quietly = 3 * time.Second
	for began, told := time.Now(), false; ; {
		p, open := l.Open()
		switch waited := time.Since(began); {
		case !open:
			return nil
		case waited > patience:
			return fmt.Errorf("%s partition %d: a transaction at offset %d is still open after %s; try again when its producer has ended it",
				l.Name, p, l.Stable[p], patience)
		case waited > quietly && !told:
			told = true
			l.cluster.Log.Info("waiting for an open transaction to end", "topic", l.Name, "partition", p, "offset", l.Stable[p])
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		if l.Stable, err = l.list(ctx, topic.StableEnds); err != nil {
			return err
		}
	}
}

// Sleep waits for a time, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Records yields the committed records that a partition still has from one
// offset up to another, which must be stable. It fetches only on demand.
func (l *Log) Records(ctx context.Context, partition int32, from, to int64) iter.Seq2[*kgo.Record, error] {
	return func(yield func(*kgo.Record, error) bool) {
		for b := range l.batches(ctx, partition, from, to) {
			for _, r := range b.records {
				if !yield(r, nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
			}
		}
	}
}

// First returns the first of Records, or nil.
func (l *Log) First(ctx context.Context, partition int32, from, to int64) (*kgo.Record, error) {
	for r, err := range l.Records(ctx, partition, from, to) {
		return r, err
	}
	return nil, nil
}

// FirstBetween is First for the lowest partition that has a record in its range.
func (l *Log) FirstBetween(ctx context.Context, from, to []int64) (first *kgo.Record, err error) {
	for p := int32(0); p < l.Partitions && first == nil && err == nil; p++ {
		first, err = l.First(ctx, p, state.OffsetAt(from, p), to[p])
	}
	return first, err
}

// batch covers the offsets from where the last one ended up to next.
type batch struct {
	records []*kgo.Record
	next    int64
	deleted bool // retention has removed these offsets
	err     error
}

func (l *Log) batches(ctx context.Context, partition int32, from, to int64) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		f := fetcher{log: l, info: l.Info, partition: partition, to: to}
		for at := from; at < to; {
			b := f.fetch(ctx, at)
			if !yield(b) || b.err != nil {
				return
			}
			at = b.next
		}
	}
}

// fetcher reads one range through changes of leader and deletions.
type fetcher struct {
	log       *Log
	info      *topic.Info // with the leaders as last seen
	partition int32
	to        int64
}

func (f *fetcher) fetch(ctx context.Context, from int64) batch {
	if start := f.log.Starts[f.partition]; from < start {
		return f.skipTo(start)
	}
	for began := time.Now(); ; {
		b := f.try(ctx, from)
		if b.err == nil || final(b.err) || time.Since(began) > patience || Sleep(ctx, 5*pause) != nil {
			return b
		}
		if now, _ := topic.Identify(ctx, f.log.cluster, f.info.Name); now != nil && now.ID == f.info.ID {
			f.info = now // a failure here shows again in the next try
		}
	}
}

func (f *fetcher) skipTo(start int64) batch {
	return batch{next: min(start, f.to), deleted: f.log.Deletes()}
}

func final(err error) bool {
	answer, ok := errors.AsType[*kerr.Error](err)
	return ok && !answer.Retriable
}

func (f *fetcher) try(ctx context.Context, from int64) batch {
	records, next, err := f.info.Fetch(ctx, f.log.cluster, f.partition, from)
	if err == nil && next <= from || errors.Is(err, kerr.OffsetOutOfRange) {
		return f.explain(ctx, from)
	}
	return f.within(records, next, err)
}

// explain finds out why a fetch gave nothing. Taking that for the end of the
// range would turn a new leader that is still catching up into missing records.
func (f *fetcher) explain(ctx context.Context, from int64) batch {
	now, err := f.log.Now(ctx)
	switch {
	case err != nil:
		return batch{err: err}
	case now.Starts[f.partition] > from:
		return f.skipTo(now.Starts[f.partition])
	case now.Stable[f.partition] < f.to:
		return batch{err: fmt.Errorf("%s partition %d had reached offset %d, and now ends at %d", f.info.Name, f.partition, f.to, now.Stable[f.partition])}
	}
	records, next, err := f.info.Fetch(ctx, f.log.cluster, f.partition, from)
	if next <= from {
		next = f.to // compaction has left nothing here
	}
	return f.within(records, next, err)
}

func (f *fetcher) within(records []*kgo.Record, next int64, err error) batch {
	for len(records) > 0 && records[len(records)-1].Offset >= f.to {
		records = records[:len(records)-1]
	}
	return batch{records: records, next: min(next, f.to), err: err}
}
