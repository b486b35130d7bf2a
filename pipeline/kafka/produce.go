package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// RejectedError says that a partition will not take a record. All of the round that came before it in that partition
// is written, and nothing after it. The round no longer has the record, so a second Send goes on without it.
type RejectedError struct {
	Record *kgo.Record
	// Others are later records of the round that the broker has named too. They are still in the round.
	Others []*kgo.Record
	Cause  error
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("topic %s rejected the record, of %d bytes: %v", e.Record.Topic, len(e.Record.Key)+len(e.Record.Value), e.Cause)
}

// rejections are the broker's verdicts on records, as opposed to its outages.
var rejections = []error{kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.PolicyViolation}

// Send writes a round in the open transaction, or in a new one, and empties it. A partition has one batch in flight,
// which is sent again until its answer is certain. So each holds an unbroken start of what the round had for it.
func (w *Writer) Send(ctx context.Context, round *Round, confirm Confirm) error {
	var added []Partition
	for p, q := range round.queues {
		if _, open := w.open[p]; !open && len(q.batches) > 0 {
			added = append(added, p)
		}
	}
	if err := w.addPartitions(ctx, added, confirm); err != nil {
		return err
	}
	for _, p := range added {
		w.open[p] = unwritten
	}
	for {
		// One step is one batch for each partition. Patience starts anew with each.
		var waiting []Partition
		for p, q := range round.queues {
			if len(q.batches) > 0 {
				waiting = append(waiting, p)
			}
		}
		if len(waiting) == 0 {
			round.Reset()
			return nil
		}
		if err := retry.Do(ctx, func() error { return w.produce(ctx, round, &waiting) }); err != nil {
			return cmp.Or(w.locateUnwritten(ctx, err), err)
		}
	}
}

// unwritten stands in Writer.open for a partition that has had no batch yet.
const unwritten = -1

// locateUnwritten gives End a place to look for the markers of partitions that a rejection has left with no batch.
func (w *Writer) locateUnwritten(ctx context.Context, cause error) error {
	if _, rejected := errors.AsType[*RejectedError](cause); !rejected {
		return nil
	}
	var partitions []Partition
	for p, from := range w.open {
		if from == unwritten {
			partitions = append(partitions, p)
		}
	}
	ends, err := List(ctx, End, partitions)
	maps.Copy(w.open, ends)
	return err
}

// produce sends the first batch of each waiting partition, and leaves those waiting that have no certain answer.
func (w *Writer) produce(ctx context.Context, round *Round, waiting *[]Partition) error {
	for _, p := range *waiting {
		if q := round.queues[p]; q.batches[0].wire == nil {
			if err := q.seal(w.Producer, w.sequences[p]); err != nil {
				return err
			}
		}
	}
	var mu sync.Mutex
	answers := map[Partition]*kmsg.ProduceResponseTopicPartition{}
	failure := askLeaders(ctx, *waiting, func(t *Topic, leader int32, numbers []int32) error {
		response, err := send[*kmsg.ProduceResponse](ctx, t.cluster.Client, leader, w.produceRequest(t, numbers, round))
		if err != nil {
			return w.failure("write to "+t.Name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, topic := range response.Topics {
			for i, answer := range topic.Partitions {
				p := Partition{t, answer.Partition}
				answers[p] = &topic.Partitions[i]
				if failure := kerr.ErrorForCode(answer.ErrorCode); !isAny(failure, rejections) {
					err = worse(err, w.failure("write to "+p.String(), failure))
				}
			}
		}
		return err
	})

	var rejected []Partition
	*waiting = slices.DeleteFunc(*waiting, func(p Partition) bool {
		q, answer := round.queues[p], answers[p]
		d := q.batches[0]
		switch {
		case answer != nil && answer.ErrorCode == 0:
			w.sequences[p] = int32((int64(w.sequences[p]) + int64(d.count)) % (math.MaxInt32 + 1))
			w.open[p] = answer.BaseOffset + int64(d.count)
			w.report(p, answer.BaseOffset, w.open[p])
			q.batches = q.batches[1:]
			round.recycle(d)
			return true
		case answer != nil && isAny(kerr.ErrorForCode(answer.ErrorCode), rejections):
			rejected = append(rejected, p)
		default:
			d.mayBeWritten = true
			failure = worse(failure, errNoAnswer)
		}
		return false
	})
	if failure != nil {
		return failure
	}
	for _, p := range rejected {
		if err := round.queues[p].reject(answers[p]); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) produceRequest(t *Topic, numbers []int32, round *Round) *kmsg.ProduceRequest {
	topic := kmsg.NewProduceRequestTopic()
	topic.Topic = t.Name
	for _, number := range numbers {
		p := kmsg.NewProduceRequestTopicPartition()
		p.Partition = number
		p.Records = round.queues[Partition{t, number}].batches[0].wire
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrProduceRequest()
	request.TransactionID = &w.id
	request.Acks = -1 // all replicas that are in sync
	request.Topics = []kmsg.ProduceRequestTopic{topic}
	return request
}

// reject narrows a rejected batch down to the record at fault: it puts two smaller batches in its place, or
// returns the error for its only record. A rejected batch has not used its sequence numbers.
func (q *queue) reject(answer *kmsg.ProduceResponseTopicPartition) error {
	d, cause := q.batches[0], kerr.ErrorForCode(answer.ErrorCode)
	if d.mayBeWritten {
		// A broker validates a batch before it looks whether it has it already.
		return fmt.Errorf("%w: %s may hold a batch that it now rejects: %w", ErrFenced, q.Partition, cause)
	}
	records, err := d.decode(q.Partition)
	if err != nil {
		return err
	}
	var named []*kgo.Record
	cut := len(records) / 2
	for _, e := range answer.ErrorRecords {
		if i := int(e.RelativeOffset); i >= 0 && i < len(records) {
			if len(named) == 0 {
				cut = i
			}
			named = append(named, records[i])
		}
	}
	if q.whole || cut == 0 {
		rest := d.split(records[1:])
		if q.whole {
			rest = nil
		}
		q.batches = slices.Replace(q.batches, 0, 1, rest...)
		return &RejectedError{Record: records[0], Others: named[min(len(named), 1):], Cause: cause}
	}
	q.batches = slices.Replace(q.batches, 0, 1, d.split(records[:cut], records[cut:])...)
	return nil
}
