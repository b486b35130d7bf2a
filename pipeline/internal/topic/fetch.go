package topic

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// fetchBytes is what one Fetch asks for. A larger batch still arrives whole.
const fetchBytes = 256 << 10

// decompressor is shared for its pools: a zstd or gzip reader costs more to make than a fetch to decode.
var decompressor = kgo.DefaultDecompressor()

// Fetch reads some committed records of a partition, from an offset on, and
// returns the offset to read next. That is `from` only if nothing more is
// committed. Unlike a consumer it never waits, and it tells how far it got even
// through aborted transactions and batches that compaction has emptied.
func (t *Info) Fetch(ctx context.Context, c *connect.Cluster, partition int32, from int64) ([]*kgo.Record, int64, error) {
	fetched, err := t.fetch(ctx, c, partition, from)
	if err == nil {
		how := kgo.ProcessFetchPartitionOpts{Topic: t.Name, Partition: partition, Offset: from, IsolationLevel: kgo.ReadCommitted()}
		read, next := kgo.ProcessFetchPartition(how, fetched, decompressor, nil)
		if err = read.Err; err == nil {
			return read.Records, next, nil
		}
	}
	return nil, from, fmt.Errorf("read %s partition %d at offset %d: %w", t.Name, partition, from, err)
}

func (t *Info) fetch(ctx context.Context, c *connect.Cluster, partition int32, from int64) (*kmsg.FetchResponseTopicPartition, error) {
	detail, ok := t.detail.Partitions[partition]
	if !ok || detail.Leader < 0 {
		return nil, kerr.LeaderNotAvailable
	}
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, from, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel = fetchBytes, 1 // read_committed
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.Name, TopicID: t.detail.ID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	response, err := request.RequestWith(ctx, c.Client.Broker(int(detail.Leader)))
	if err != nil {
		return nil, err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, kerr.UnknownTopicOrPartition
	}
	return &response.Topics[0].Partitions[0], nil
}

// Scan calls visit with the committed records of a partition from one offset up
// to another, until visit returns false. It stops at an open transaction. It is
// for short ranges: a consumer is faster.
func (t *Info) Scan(ctx context.Context, c *connect.Cluster, partition int32, from, to int64, visit func(*kgo.Record) bool) error {
	for from < to {
		records, next, err := t.Fetch(ctx, c, partition, from)
		if err != nil || next <= from {
			return err
		}
		for _, r := range records {
			if r.Offset >= to || !visit(r) {
				return nil
			}
		}
		from = next
	}
	return nil
}
