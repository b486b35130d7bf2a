// Package orphan finds records of a producer that no transaction owns any more.
//
// After a broker's crash, a new producer of a transactional id can start although
// a partition never got the abort marker of the last one's transaction. Both have
// one producer id, so the next commit there would commit the old records too.
package orphan

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrFound says that the producer must not be used. The next one of its transactional id aborts the orphans.
var ErrFound = errors.New("the brokers left an earlier transaction open, which a new producer will abort")

// Check is for a transactional producer that has written nothing yet. It passes over the
// topics that it cannot ask about: before Kafka 2.8, or without permission to read them.
func Check(ctx context.Context, producer *kgo.Client, transactionalID string, topics ...string) (err error) {
	adopt := kmsg.NewPtrAddPartitionsToTxnRequest()
	adopt.TransactionalID = transactionalID
	if adopt.ProducerID, adopt.ProducerEpoch, err = producer.ProducerID(ctx); err != nil {
		return fmt.Errorf("start a transactional producer: %w", err)
	}
	for _, topic := range topics {
		open, err := openPartitions(ctx, producer, topic, adopt.ProducerID)
		if err != nil {
			return fmt.Errorf("describe the producers of topic %s: %w", topic, err)
		}
		if len(open) > 0 {
			adopt.Topics = append(adopt.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: open})
		}
	}
	if len(adopt.Topics) == 0 {
		return nil
	}
	// A partition that the coordinator refuses is found again by the next check.
	if _, err := adopt.RequestWith(ctx, producer); err != nil {
		return fmt.Errorf("take over an open transaction: %w", err)
	}
	return ErrFound
}

func openPartitions(ctx context.Context, client *kgo.Client, topic string, producerID int64) (open []int32, err error) {
	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, client)
	if err != nil || !supported(versions) {
		return nil, err
	}
	described, err := kadm.NewClient(client).DescribeProducers(ctx, kadm.TopicsSet{topic: nil})
	for _, partition := range described[topic].Partitions {
		err = errors.Join(err, partition.Err)
		if p, ok := partition.ActiveProducers[producerID]; ok && p.CurrentTxnStartOffset >= 0 {
			open = append(open, partition.Partition)
		}
	}
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return nil, nil
	}
	return open, err
}

func supported(versions *kmsg.ApiVersionsResponse) bool {
	for _, api := range versions.ApiKeys {
		if api.ApiKey == kmsg.DescribeProducers.Int16() {
			return true
		}
	}
	return false
}
