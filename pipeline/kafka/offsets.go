package kafka

import (
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// Bound is one of a partition's limits.
type Bound int

// The bounds.
const (
	Start  Bound = iota // the offset of the oldest record that is kept
	Stable              // the first offset of an open transaction, or else the End
	End                 // the offset that the next record will get
)

// Offsets lists a bound of each of the topic's partitions.
func (t *Topic) Offsets(ctx context.Context, bound Bound) ([]int64, error) {
	listed, err := List(ctx, bound, t.All())
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, t.Partitions)
	for p, offset := range listed {
		offsets[p.Number] = offset
	}
	return offsets, nil
}

// List lists a bound of some partitions.
func List(ctx context.Context, bound Bound, partitions []Partition) (listed map[Partition]int64, err error) {
	err = retry.Do(ctx, func() error {
		listed, err = TryList(ctx, bound, partitions)
		return err
	})
	return listed, err
}

// TryList is like List, but asks only once. Beside an error it returns the partitions that did answer.
func TryList(ctx context.Context, bound Bound, partitions []Partition) (map[Partition]int64, error) {
	var mu sync.Mutex
	listed := make(map[Partition]int64, len(partitions))
	err := askLeaders(ctx, partitions, func(t *Topic, leader int32, numbers []int32) error {
		response, err := send[*kmsg.ListOffsetsResponse](ctx, t.cluster.Client, leader, listRequest(t, bound, numbers))
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, topic := range response.Topics {
			for _, answer := range topic.Partitions {
				p := Partition{t, answer.Partition}
				if failure := kerr.ErrorForCode(answer.ErrorCode); failure != nil {
					err = worse(err, fmt.Errorf("%s: %w", p, failure))
				} else {
					listed[p] = answer.Offset
				}
			}
		}
		return err
	})
	if err == nil && len(listed) < len(partitions) {
		err = errNoAnswer
	}
	if err != nil {
		return listed, fmt.Errorf("list offsets: %w", err)
	}
	return listed, nil
}

func listRequest(t *Topic, bound Bound, numbers []int32) *kmsg.ListOffsetsRequest {
	const latest, earliest = -1, -2
	request := kmsg.NewPtrListOffsetsRequest()
	if bound == Stable {
		request.IsolationLevel = int8(Committed)
	}
	topic := kmsg.NewListOffsetsRequestTopic()
	topic.Topic = t.Name
	for _, number := range numbers {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition = number
		p.Timestamp = latest
		if bound == Start {
			p.Timestamp = earliest
		}
		topic.Partitions = append(topic.Partitions, p)
	}
	request.Topics = append(request.Topics, topic)
	return request
}

// EpochEnd returns the offset at which a leader epoch ends in a partition, or -1 if the broker cannot tell.
// A reader that has read further in that epoch has read records that the partition has since lost.
func (t *Topic) EpochEnd(ctx context.Context, partition, epoch int32) (end int64, err error) {
	var request kadm.OffsetForLeaderEpochRequest
	request.Add(t.Name, partition, epoch)
	err = retry.Do(ctx, func() error {
		answers, err := t.cluster.Admin.OffsetForLeaderEpoch(uncached(ctx), request)
		if err != nil {
			return retry.Later(err)
		}
		end = answers[t.Name][partition].EndOffset
		return answers[t.Name][partition].Err
	})
	if err != nil {
		return -1, fmt.Errorf("find the end of leader epoch %d in %s: %w", epoch, Partition{t, partition}, err)
	}
	return end, nil
}

// OffsetAt returns the offset of a partition from a list. A partition that was added later began at 0.
func OffsetAt(offsets []int64, partition int32) int64 {
	if int(partition) < len(offsets) {
		return offsets[partition]
	}
	return 0
}
