//go:build unix

package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// feed writes the source, no further than it is allowed to. So the workers cannot be done before the faults are.
type feed struct {
	recipe *recipe
	// allowed is the offset up to which each partition may be written.
	allowed atomic.Int64
}

// allow takes a share of all records, from 0 to 1.
func (f *feed) allow(share float64) {
	f.allowed.Store(int64(min(share, 1) * float64(f.recipe.perPartition)))
}

// run returns when the source is complete. Its producer is idempotent, and retries through the brokers' faults.
func (f *feed) run(ctx context.Context, brokers []string) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.WithContext(ctx), kgo.DefaultProduceTopic(sourceTopic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(256<<10), kgo.MaxBufferedRecords(200_000),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.StopProducerOnDataLossDetected())
	if err != nil {
		return err
	}
	defer client.Close()

	// The comparison computes each record from its offset, so a source with a gap or a repeat would be blamed on migrate.
	var acknowledged [partitions]int64
	check := func(r *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("writing the source: %w", err))
		} else if want := acknowledged[r.Partition]; r.Offset >= 0 && r.Offset != want {
			fail(fmt.Errorf("the soak's own record %d of source partition %d got offset %d", want, r.Partition, r.Offset))
		}
		acknowledged[r.Partition]++
	}

	const stride = 4000
	for from := int64(0); from < f.recipe.perPartition && ctx.Err() == nil; {
		to := min(from+stride, f.allowed.Load())
		if to <= from {
			sleep(ctx, 20*time.Millisecond)
			continue
		}
		for partition := range int32(partitions) {
			records := f.records(partition, from, to)
			for i := range records {
				client.Produce(context.Background(), &records[i], check)
			}
		}
		from = to
	}
	_ = client.Flush(ctx) // fails only with the context
	return context.Cause(ctx)
}

func (f *feed) records(partition int32, from, to int64) []kgo.Record {
	const valueBytes = 24
	records := make([]kgo.Record, to-from)
	values := make([]byte, len(records)*valueBytes)
	for i := range records {
		at := position{partition, from + int64(i)}
		room := values[i*valueBytes : i*valueBytes : (i+1)*valueBytes]
		records[i] = kgo.Record{
			Partition: partition, Timestamp: time.UnixMilli(at.millis()),
			Key: f.recipe.sourceKeys[at.key()], Value: f.recipe.appendSourceValue(room, at),
		}
	}
	return records
}

// sleep ends early with the context.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
