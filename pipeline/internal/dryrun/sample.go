// Package dryrun reads a sample of a topic, to find its schemas and to show what a plan would
// make of real records. It writes nothing to Kafka or the registry, and joins no group.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/internal/connect"
	"github.com/migrate/migrate/pipeline/internal/topic"
)

// The sizes of a sample, beside a number of records.
const (
	DefaultSample = 2000
	All           = -1
)

// readers is how many partitions are read at once.
const readers = 8

// Options say how much to read.
type Options struct {
	// Sample is about how many records to read, from both ends of every partition, or All. 0 is DefaultSample.
	Sample int64
	// Progress, unless nil, is told after each record how many are read, and about how many will be.
	Progress func(done, total int64)
}

// sample is a part of a topic's committed records.
type sample struct {
	conn    *connect.Cluster
	topic   *topic.Info
	options Options
	// starts and ends bound each partition. An end stands before the first open transaction.
	starts, ends []int64
}

func openSample(ctx context.Context, c *connect.Cluster, name string, options Options) (*sample, error) {
	info, err := topic.Describe(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if info == nil {
		return nil, fmt.Errorf("there is no topic %s; check its name and --brokers, or work from files with --offline", name)
	}
	options.Sample = cmp.Or(options.Sample, DefaultSample)
	s := &sample{conn: c, topic: info, options: options}
	if s.starts, err = topic.Starts(ctx, c, name); err != nil {
		return nil, err
	}
	if s.ends, err = topic.StableEnds(ctx, c, name); err != nil {
		return nil, err
	}
	s.ends = s.ends[:min(len(s.ends), len(s.starts))] // partitions may have been added in between
	return s, nil
}

// narrow spends the sample on the records that a plan with since and until would copy.
func (s *sample) narrow(ctx context.Context, since, until time.Time) error {
	if s.options.Sample == All {
		return nil // timestamps can be out of order, and only reading them all is exact
	}
	for _, bound := range []struct {
		at      time.Time
		offsets []int64
	}{{since, s.starts}, {until, s.ends}} {
		if bound.at.IsZero() {
			continue
		}
		listed, err := s.conn.Admin.ListOffsetsAfterMilli(ctx, max(bound.at.UnixMilli(), 0), s.topic.Name)
		if err = cmp.Or(err, listed.Error()); err != nil {
			return fmt.Errorf("find the offsets of topic %s at %s: %w", s.topic.Name, bound.at.Format(time.RFC3339), err)
		}
		for p, end := range s.ends {
			if o, ok := listed.Lookup(s.topic.Name, int32(p)); ok {
				bound.offsets[p] = min(o.Offset, end)
			}
		}
	}
	return nil
}

// offsets is an upper bound on the number of records: it counts markers and gaps too.
func (s *sample) offsets() (total int64, partitions int64) {
	for p, end := range s.ends {
		if n := end - s.starts[p]; n > 0 {
			total, partitions = total+n, partitions+1
		}
	}
	return total, partitions
}

// read calls visit with each record of the sample, one call at a time, in order within a partition.
// It reports whether that was every record.
func (s *sample) read(ctx context.Context, visit func(*kgo.Record) error) (whole bool, err error) {
	total, partitions := s.offsets()
	share := total
	if s.options.Sample != All && s.options.Sample < total {
		share, total = max(s.options.Sample/partitions, 2), s.options.Sample
	}
	var (
		mu     sync.Mutex
		done   int64
		failed error // or each waiting reader would sit through the same registry outage in turn
	)
	inTurn := func(r *kgo.Record) error {
		mu.Lock()
		defer mu.Unlock()
		if failed != nil {
			return failed
		}
		if done++; s.options.Progress != nil {
			s.options.Progress(done, total)
		}
		failed = visit(r)
		return failed
	}
	wholes := make([]bool, len(s.ends))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for p := range s.ends {
		group.Go(func() (err error) {
			wholes[p], err = s.readEnds(ctx, int32(p), share, inTurn)
			return err
		})
	}
	err = group.Wait()
	return !slices.Contains(wholes, false), err
}

var errEnough = errors.New("enough records")

// readEnds visits the oldest and the newest records of a partition, count of them in all.
func (s *sample) readEnds(ctx context.Context, p int32, count int64, visit func(*kgo.Record) error) (whole bool, err error) {
	from, end := s.starts[p], s.ends[p]
	if count >= end-from {
		return true, s.scan(ctx, p, from, end, visit)
	}
	oldest := count - count/2
	err = s.scan(ctx, p, from, end, func(r *kgo.Record) error {
		from, oldest = r.Offset+1, oldest-1
		if err := visit(r); err != nil || oldest > 0 {
			return err
		}
		return errEnough
	})
	if !errors.Is(err, errEnough) {
		return true, err
	}
	start, skip, err := s.findNewest(ctx, p, from, count/2)
	if err != nil {
		return false, err
	}
	return start == from && skip == 0, s.scan(ctx, p, start, end, func(r *kgo.Record) error {
		if skip--; skip >= 0 {
			return nil
		}
		return visit(r)
	})
}

// findNewest says where the last records of a partition begin: after skip records from start.
// Offsets cannot tell, since compaction, markers and aborted transactions leave gaps of any
// length. So it counts records in ever larger steps back from the end, and keeps none.
func (s *sample) findNewest(ctx context.Context, p int32, floor, count int64) (start, skip int64, err error) {
	start = s.ends[p]
	var found int64
	for step := count; found < count && start > floor && err == nil; step *= 2 {
		end := start
		start = max(end-step, floor)
		err = s.scan(ctx, p, start, end, func(*kgo.Record) error { found++; return nil })
	}
	return start, max(found-count, 0), err
}

// scan visits a range of offsets. It goes on if retention deletes its start, or the partition's leader moves.
func (s *sample) scan(ctx context.Context, p int32, from, to int64, visit func(*kgo.Record) error) error {
	const attempts, pause = 5, 250 * time.Millisecond
	info := s.topic
	for failures := 0; ; failures++ {
		var stop error
		err := info.Scan(ctx, s.conn, p, from, to, func(r *kgo.Record) bool {
			from, stop, failures = r.Offset+1, visit(r), 0
			return stop == nil
		})
		deleted := errors.Is(err, kerr.OffsetOutOfRange)
		if failures == attempts || !deleted && !kerr.IsRetriable(err) {
			return cmp.Or(stop, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(failures) * pause):
		}
		if fresh, _ := topic.Identify(ctx, s.conn, info.Name); fresh != nil {
			info = fresh
		}
		if starts, _ := topic.Starts(ctx, s.conn, info.Name); int(p) < len(starts) {
			from = max(from, starts[p])
		}
	}
}

// earliest keeps the few items with the lowest positions, whatever the order in which they come.
type earliest[T any] struct {
	positions []Position
	items     []T
}

// offer calls item only if it is among the first `most` so far.
func (e *earliest[T]) offer(at Position, most int, item func() T) {
	if i, _ := slices.BinarySearchFunc(e.positions, at, Position.compare); i < most {
		e.positions, e.items = slices.Insert(e.positions, i, at), slices.Insert(e.items, i, item())
		n := min(len(e.items), most)
		e.positions, e.items = e.positions[:n], e.items[:n]
	}
}

// Position is the place of a record in the source.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

func positionOf(r *kgo.Record) Position { return Position{r.Partition, r.Offset} }

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Partition, other.Partition), cmp.Compare(p.Offset, other.Offset))
}

func (p Position) String() string {
	return fmt.Sprintf("partition %d, offset %d", p.Partition, p.Offset)
}
