package topic

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// readers is how many partitions are sampled at once.
const readers = 8

type sampler struct {
	cluster      *connect.Cluster
	topic        *Info
	starts, ends []int64
}

// Sample visits the oldest and the newest committed records between each partition's start and end, count of
// them in each: one call at a time, in order within a partition. It reports whether that was every record.
func (t *Info) Sample(ctx context.Context, c *connect.Cluster, starts, ends []int64, count int64, visit func(*kgo.Record) error) (whole bool, err error) {
	var (
		mu     sync.Mutex
		failed error // or each waiting reader would sit through the same registry outage in turn
	)
	inTurn := func(r *kgo.Record) error {
		mu.Lock()
		defer mu.Unlock()
		if failed == nil {
			failed = visit(r)
		}
		return failed
	}
	s := &sampler{cluster: c, topic: t, starts: starts, ends: ends}
	wholes := make([]bool, min(len(starts), len(ends))) // partitions may have been added in between
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for p := range wholes {
		group.Go(func() (err error) {
			wholes[p], err = s.readEnds(ctx, int32(p), count, inTurn)
			return err
		})
	}
	err = group.Wait()
	return !slices.Contains(wholes, false), err
}

var errEnough = errors.New("enough records")

// readEnds visits the oldest and the newest records of a partition, count of them in all.
func (s *sampler) readEnds(ctx context.Context, p int32, count int64, visit func(*kgo.Record) error) (whole bool, err error) {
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
func (s *sampler) findNewest(ctx context.Context, p int32, floor, count int64) (start, skip int64, err error) {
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
func (s *sampler) scan(ctx context.Context, p int32, from, to int64, visit func(*kgo.Record) error) error {
	const attempts, pause = 5, 250 * time.Millisecond
	info := s.topic
	for failures := 0; ; failures++ {
		var stop error
		err := info.Scan(ctx, s.cluster, p, from, to, func(r *kgo.Record) bool {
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
		if fresh, _ := Identify(ctx, s.cluster, info.Name); fresh != nil {
			info = fresh
		}
		if starts, _ := Starts(ctx, s.cluster, info.Name); int(p) < len(starts) {
			from = max(from, starts[p])
		}
	}
}
