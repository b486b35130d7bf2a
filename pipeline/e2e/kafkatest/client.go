// Package kafkatest fills and reads topics for tests, on any broker, with none of the product's code.
// It is test support, not API: it may change in any release.
package kafkatest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// patience is how long any one step may take on a loaded machine.
const patience = 2 * time.Minute

// T is the part of testing.TB that the helpers need.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Client fails its test on any error, and is closed when the test ends.
type Client struct {
	Admin *kadm.Client

	t        T
	options  []kgo.Opt
	producer *kgo.Client
}

// Dial returns a client for the cluster that the options name.
func Dial(t T, options ...kgo.Opt) *Client {
	t.Helper()
	c := &Client{t: t, options: options}
	c.producer = c.NewClient()
	c.Admin = kadm.NewClient(c.producer)
	return c
}

// NewClient returns a plain client that sends each record to the partition that it names, and caps no size.
func (c *Client) NewClient(more ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	own := []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(64 << 20),
		kgo.MetadataMinAge(10 * time.Millisecond),
	}
	client, err := kgo.NewClient(slices.Concat(c.options, own, more)...)
	c.must("creating a client", err)
	c.t.Cleanup(client.Close)
	return client
}

// CreateTopic creates a topic with the broker's default replication, and waits until each partition has a leader.
// Configs are written as "name=value".
func (c *Client) CreateTopic(topic string, partitions int32, configs ...string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	settings := map[string]*string{}
	for _, config := range configs {
		name, value, _ := strings.Cut(config, "=")
		settings[name] = &value
	}
	_, err := c.Admin.CreateTopic(ctx, partitions, -1, settings, topic)
	c.must("creating topic "+topic, err)
	c.offsets(ctx, topic, c.Admin.ListEndOffsets)
}

// PlaceTopic is like CreateTopic, with one replica of each partition on the broker that is named for it.
func (c *Client) PlaceTopic(topic string, brokers []int32, configs ...string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	wanted := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: -1, ReplicationFactor: -1}
	for partition, broker := range brokers {
		assignment := kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: []int32{broker}}
		wanted.ReplicaAssignment = append(wanted.ReplicaAssignment, assignment)
	}
	for _, config := range configs {
		name, value, _ := strings.Cut(config, "=")
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, wanted)
	answer, err := request.RequestWith(ctx, c.producer)
	c.must("creating topic "+topic, err)
	c.must("creating topic "+topic, kerr.ErrorForCode(answer.Topics[0].ErrorCode))
	c.offsets(ctx, topic, c.Admin.ListEndOffsets)
}

// Produce writes records outside any transaction, and fills in their offsets.
func (c *Client) Produce(records ...*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c.must("producing", c.producer.ProduceSync(ctx, records...).FirstErr())
}

// ReadCommitted returns what a read_committed consumer sees in a topic now, by partition and then offset.
func (c *Client) ReadCommitted(topic string) []*kgo.Record {
	c.t.Helper()
	return c.read(topic, kgo.ReadCommitted(), c.Admin.ListCommittedOffsets)
}

// ReadUncommitted is like ReadCommitted for a consumer with Java's default isolation level, which sees aborted records too.
func (c *Client) ReadUncommitted(topic string) []*kgo.Record {
	c.t.Helper()
	return c.read(topic, kgo.ReadUncommitted(), c.Admin.ListEndOffsets)
}

func (c *Client) read(topic string, isolation kgo.IsolationLevel, listEnds func(context.Context, ...string) (kadm.ListedOffsets, error)) []*kgo.Record {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	starts := c.offsets(ctx, topic, c.Admin.ListStartOffsets)
	ends := c.offsets(ctx, topic, listEnds)
	pending := map[int32]kgo.Offset{}
	for partition, end := range ends {
		if end.Offset > starts[partition].Offset {
			pending[partition] = kgo.NewOffset().AtStart()
		}
	}
	// Markers are kept because one may be the last thing in a partition.
	consumer := c.NewClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: maps.Clone(pending)}),
		kgo.FetchIsolationLevel(isolation), kgo.KeepControlRecords(), kgo.FetchMaxWait(100*time.Millisecond))
	defer consumer.Close()

	var records []*kgo.Record
	for len(pending) > 0 {
		fetches := consumer.PollFetches(ctx)
		c.must("reading topic "+topic, fetches.Err())
		for r := range fetches.RecordsAll() {
			end := ends[r.Partition].Offset
			if r.Offset < end && !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset >= end-1 {
				delete(pending, r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// offsets asks again while a partition has no leader, as after its creation or a broker's restart.
func (c *Client) offsets(ctx context.Context, topic string, list func(context.Context, ...string) (kadm.ListedOffsets, error)) map[int32]kadm.ListedOffset {
	c.t.Helper()
	const unknownTopicGrace = 10 * time.Second
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		listed, err := list(ctx, topic)
		if err = cmp.Or(err, listed.Error()); err == nil {
			return listed[topic]
		}
		if ctx.Err() != nil || errors.Is(err, kerr.UnknownTopicOrPartition) && time.Since(began) > unknownTopicGrace {
			c.must("listing the offsets of topic "+topic, err)
		}
	}
}

func (c *Client) must(doing string, err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%s: %v", doing, err)
	}
}
