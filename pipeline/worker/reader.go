package worker

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

const (
	// fetchBudget is the memory that one round of fetches, from all brokers,
	// should take once it is decompressed.
	fetchBudget = 16 << 20
	// recordMemory is what a fetched record takes besides its bytes.
	recordMemory = 200
	// The bounds of one fetch from one broker, and of one partition's part in it.
	minFetchBytes     = 64 << 10
	maxPartitionBytes = 1 << 20
)

// reader reads the source from exact positions.
//
// It is a client of its own, outside the group, and is thrown away after every
// abort. So no record that was fetched for one transaction can reach another,
// and the group's offsets, which expire, never decide where reading starts.
type reader struct {
	client  *kgo.Client
	source  state.Identity
	brokers int64
	// What the fetches since the last resize took on the wire, and in memory.
	wire, memory atomic.Int64
}

func newReader(c *connect.Cluster, source state.Identity, positions map[int32]int64, brokers int) (*reader, error) {
	offsets := make(map[int32]kgo.Offset, len(positions))
	for partition, position := range positions {
		offsets[partition] = kgo.NewOffset().At(position)
	}
	r := &reader{source: source, brokers: int64(max(brokers, 1))}
	var err error
	r.client, err = c.NewClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{source.Topic: offsets}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A reset would skip deleted records without a word.
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// Markers take up offsets. Without them the position stops short of the end.
		kgo.KeepControlRecords(),
		// A partition that is new to a broker's fetch waits for the current one to end.
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.FetchMaxBytes(minFetchBytes),
		kgo.FetchMaxPartitionBytes(minFetchBytes),
		kgo.WithHooks(r),
	)
	return r, err
}

func (r *reader) close() { r.client.Close() }

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (r *reader) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, m kgo.FetchBatchMetrics) {
	r.wire.Add(int64(m.CompressedBytes))
	r.memory.Add(int64(m.UncompressedBytes + m.NumRecords*recordMemory))
}

// resize keeps fetches within the budget. Kafka counts compressed bytes, and
// they may stand for twice or for a hundred times as many in memory.
func (r *reader) resize() {
	if r.wire.Load() < minFetchBytes/2 && r.memory.Load() < fetchBudget {
		return
	}
	wire, memory := r.wire.Swap(0), max(r.memory.Swap(0), 1)
	bytes := min(max(fetchBudget/r.brokers*wire/memory, minFetchBytes), fetchBudget)
	r.client.UpdateFetchMaxBytes(int32(bytes), int32(min(bytes, maxPartitionBytes)))
}

// poll appends up to limit records, each partition's in order. It returns none
// when ctx ends first.
func (r *reader) poll(ctx context.Context, dst []*kgo.Record, limit int) ([]*kgo.Record, error) {
	r.resize()
	for _, fetch := range r.client.PollRecords(ctx, limit) {
		for _, t := range fetch.Topics {
			if id := kadm.TopicID(t.TopicID); id != (kadm.TopicID{}) && r.source.ID != "" && id.String() != r.source.ID {
				return nil, errTopicsChanged
			}
			for _, p := range t.Partitions {
				if p.Err != nil && !errors.Is(p.Err, ctx.Err()) {
					return nil, fmt.Errorf("read %s partition %d: %w", r.source.Topic, p.Partition, p.Err)
				}
				dst = append(dst, p.Records...)
			}
		}
	}
	return dst, nil
}
