package verify

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/kafka"
)

// retention says what a target partition's settings allow the broker to delete. It deletes a segment when all
// its timestamps are older than retention.ms, or when what is left is no smaller than retention.bytes.
type retention struct {
	// keeps is in milliseconds, or -1 for ever. It allows for a broker's clock that is ahead of ours.
	keeps int64
	// full reads the partition, at most once.
	full func() (bool, error)
	// opened is when the round began, in milliseconds.
	opened int64
}

func newRetention(ctx context.Context, target *kafka.Topic, partition int32) retention {
	const mostSkew = 5 * time.Minute
	keeps := target.Configs.Retention("retention.ms")
	if keeps > 0 {
		keeps -= min(keeps/10, mostSkew.Milliseconds())
	}
	return retention{
		keeps: keeps, opened: time.Now().UnixMilli(),
		full: sync.OnceValues(func() (bool, error) { return isFull(ctx, target, partition) }),
	}
}

// removes reports whether retention explains that a copy is gone, given its timestamp, which is its source record's.
func (r *retention) removes(timestamp int64) (bool, error) {
	// Kafka judges records with no timestamp by the age of their file, which no client sees.
	if r.keeps >= 0 && (timestamp < 0 || time.Now().UnixMilli()-timestamp > r.keeps) {
		return true, nil
	}
	return r.full()
}

// isFull reports whether a partition is as large as retention.bytes leaves one.
func isFull(ctx context.Context, target *kafka.Topic, partition int32) (bool, error) {
	limit := target.Configs.Retention("retention.bytes")
	if limit <= 0 {
		return limit == 0, nil
	}
	const tries = 3
	for range tries {
		log, err := target.Open(ctx)
		if err != nil {
			return false, err
		}
		size, moved, err := measure(ctx, log, partition, limit)
		if err != nil || !moved {
			// Compaction can have shrunk what retention left.
			return size >= limit || size > 0 && target.Configs.Compacted(), err
		}
	}
	return true, nil // the start keeps moving, as it does under this limit
}

// measure stops at the limit, and when the partition's start has moved under it.
func measure(ctx context.Context, log *kafka.Log, partition int32, limit int64) (size int64, moved bool, err error) {
	for b, err := range log.Topic.Batches(ctx, kafka.Uncommitted, partition, log.Starts[partition], log.Ends[partition]) {
		if err != nil {
			return 0, false, err
		}
		if b.Deleted {
			return 0, true, nil
		}
		size += b.StoredBytes()
		if size >= limit {
			break
		}
	}
	return size, false, nil
}

// ages holds the copies of a partition at which the greatest timestamp so far has risen by a step: about
// a thousand at most. They tell a later round whether a deletion since was retention's, with no record to read.
type ages []age

type age struct{ offset, timestamp int64 }

func (a *ages) note(r *kgo.Record, by *retention) {
	const steps = 1000
	timestamp := r.Timestamp.UnixMilli()
	if by.keeps >= 0 && timestamp < by.opened-by.keeps {
		return // it may go at any time
	}
	if n := len(*a); n > 0 {
		step := int64(math.MaxInt64) // if nothing expires, the first copy says it all
		if by.keeps >= 0 {
			step = by.keeps / steps
		}
		if min(timestamp, by.opened)-(*a)[n-1].timestamp <= step {
			return
		}
	}
	*a = append(*a, age{r.Offset, timestamp})
}

// newestBelow returns the greatest timestamp below an offset, to within a step.
func (a ages) newestBelow(offset int64) (int64, bool) {
	for _, step := range slices.Backward(a) {
		if step.offset < offset {
			return step.timestamp, true
		}
	}
	return 0, false
}
