package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// Isolation is Kafka's isolation level.
type Isolation int8

// The levels.
const (
	Uncommitted Isolation = 0
	Committed   Isolation = 1
)

// Want asks for a partition's batches from an offset on.
type Want struct {
	Partition int32
	From      int64
}

// Fetched answers a Want. Its batches are still compressed.
type Fetched struct {
	Want
	Batches []Batch
	// Next is the offset to read next. It is past From if there are batches, or if compaction has left none.
	Next int64
	// Limit is where the partition ends, for this isolation level.
	Limit int64
	Err   error
}

// fetch is the form of one request.
type fetch struct {
	isolation Isolation
	bytes     int32
	wait      time.Duration // for the first byte; the connection is shared, so only where there must be one
	rack      string
}

// Fetch reads about so many compressed bytes of committed batches, in one request to each leader. The first partition
// of a request gets a batch whatever its size, so a caller takes turns with the order. It asks only once.
func (t *Topic) Fetch(ctx context.Context, wants []Want, bytes int32) ([]Fetched, error) {
	return t.fetch(ctx, wants, fetch{isolation: Committed, bytes: bytes})
}

// fetch returns an error beside the answers if any partition has one.
func (t *Topic) fetch(ctx context.Context, wants []Want, how fetch) ([]Fetched, error) {
	answers := make([]Fetched, len(wants))
	byNumber := make(map[int32]*Fetched, len(wants))
	partitions := make([]Partition, len(wants))
	leaders := map[int32]bool{}
	for i, want := range wants {
		answers[i] = Fetched{Want: want, Next: want.From, Err: errNoAnswer}
		byNumber[want.Partition] = &answers[i]
		partitions[i] = Partition{t, want.Partition}
		leaders[t.leader(want.Partition)] = true
	}
	how.bytes = max(how.bytes/int32(len(leaders)), 1)
	err := askLeaders(ctx, partitions, func(_ *Topic, leader int32, numbers []int32) error {
		share := make([]*Fetched, len(numbers))
		for i, number := range numbers {
			share[i] = byNumber[number]
		}
		t.fetchNearby(ctx, leader, share, how)
		t.explainEmpty(ctx, leader, share[0], how)
		var err error
		for _, f := range share {
			if f.Err != nil {
				err = worse(err, fmt.Errorf("read %s at offset %d: %w", Partition{t, f.Partition}, f.From, f.Err))
			}
		}
		return err
	})
	return answers, err
}

// fetchNearby follows the leader's word to a replica in the client's rack, and goes back for what that one lacks.
func (t *Topic) fetchNearby(ctx context.Context, leader int32, share []*Fetched, how fetch) {
	first := how
	if how.isolation == Committed {
		first.rack = t.cluster.Rack
	}
	for replica, sent := range t.fetchFrom(ctx, leader, share, first) {
		t.fetchFrom(ctx, replica, sent, how)
		lacking := slices.DeleteFunc(sent, func(f *Fetched) bool { return len(f.Batches) > 0 })
		if len(lacking) > 0 {
			t.fetchFrom(ctx, leader, lacking, how)
		}
	}
}

// explainEmpty is for the first partition of a request, which no size limit can have left empty. If it has offsets
// left and gives no batch, either compaction has emptied them, or the broker is still loading them from remote
// storage. Only the first lets a reader move on.
func (t *Topic) explainEmpty(ctx context.Context, leader int32, f *Fetched, how fetch) {
	empty := func() bool { return f.Err == nil && len(f.Batches) == 0 && f.From < f.Limit }
	if !empty() {
		return
	}
	how.wait = 500 * time.Millisecond
	t.fetchFrom(ctx, leader, []*Fetched{f}, how)
	switch {
	case !empty():
	case t.endsEmpty(ctx, leader, f, how):
		f.Next = f.Limit
	default:
		f.Err = retry.Later(fmt.Errorf("the broker sends no records, though the partition goes on to offset %d", f.Limit))
	}
}

// endsEmpty reports whether compaction can have emptied the partition's last offsets, and the very last is empty too.
func (t *Topic) endsEmpty(ctx context.Context, leader int32, f *Fetched, how fetch) bool {
	if t.Configs != nil && (!t.Configs.Compacted() || t.Configs.Tiered()) {
		return false
	}
	last := Fetched{Want: Want{f.Partition, f.Limit - 1}}
	t.fetchFrom(ctx, leader, []*Fetched{&last}, how)
	return last.Err == nil && len(last.Batches) == 0
}

// fetchFrom fills in the answers of one broker. It returns those that it sends to other replicas.
func (t *Topic) fetchFrom(ctx context.Context, broker int32, share []*Fetched, how fetch) map[int32][]*Fetched {
	response, err := send[*kmsg.FetchResponse](ctx, t.cluster.Client, broker, t.fetchRequest(share, how))
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	byNumber := make(map[int32]*Fetched, len(share))
	for _, f := range share {
		*f = Fetched{Want: f.Want, Next: f.From, Err: cmp.Or(err, errNoAnswer)}
		byNumber[f.Partition] = f
	}
	if err != nil {
		return nil
	}
	elsewhere := map[int32][]*Fetched{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answer := &topic.Partitions[i]
			f := byNumber[answer.Partition]
			switch {
			case f == nil:
			case answer.ErrorCode != 0:
				f.Err = kerr.ErrorForCode(answer.ErrorCode)
			case how.rack != "" && answer.PreferredReadReplica >= 0:
				elsewhere[answer.PreferredReadReplica] = append(elsewhere[answer.PreferredReadReplica], f)
			default:
				f.Err = f.take(t.Name, answer, how.isolation)
			}
		}
	}
	return elsewhere
}

func (t *Topic) fetchRequest(share []*Fetched, how fetch) kmsg.Request {
	topic := kmsg.NewFetchRequestTopic()
	topic.Topic = t.Name
	topic.TopicID = t.uuid
	for _, f := range share {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition = f.Partition
		p.FetchOffset = f.From
		p.PartitionMaxBytes = how.bytes
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = int8(how.isolation)
	request.MinBytes = 1
	request.MaxBytes = how.bytes
	request.MaxWaitMillis = int32(how.wait.Milliseconds())
	request.Rack = how.rack
	request.Topics = []kmsg.FetchRequestTopic{topic}
	if t.ID == "" {
		return fetchByName{request}
	}
	return request
}

// fetchByName is for a cluster whose brokers know topic ids and whose topics have none, as during an upgrade.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

// take splits a partition's bytes into batches, and marks those of the transactions that the broker lists as aborted.
func (f *Fetched) take(topic string, answer *kmsg.FetchResponseTopicPartition, isolation Isolation) error {
	f.Limit = answer.HighWatermark
	var aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction
	if isolation == Committed {
		f.Limit = answer.LastStableOffset
		aborted = answer.AbortedTransactions
		slices.SortFunc(aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
			return cmp.Compare(a.FirstOffset, b.FirstOffset)
		})
	}
	aborting := map[int64]bool{} // by producer id
	for data := answer.RecordBatches; ; {
		b := Batch{Topic: topic, Partition: f.Partition, from: f.From}
		size, err := b.parse(data)
		if size == 0 || err != nil {
			return err
		}
		data = data[size:]
		for len(aborted) > 0 && aborted[0].FirstOffset < b.Next {
			aborting[aborted[0].ProducerID] = true
			aborted = aborted[1:]
		}
		if b.Marker == AbortMarker {
			delete(aborting, b.Producer.ID)
		}
		b.Aborted = b.Transactional && !b.Control && aborting[b.Producer.ID]
		if b.Next > f.Next {
			f.Batches = append(f.Batches, b)
			f.Next = b.Next
		}
	}
}

// rangeBytes is what one request of Batches asks for.
const rangeBytes = 512 << 10

// Batches yields the batches of a partition from one offset up to another, which it must have reached.
// It waits out a change of leader, and fetches only on demand.
func (t *Topic) Batches(ctx context.Context, isolation Isolation, partition int32, from, to int64) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for from < to {
			var f Fetched
			err := retry.Do(ctx, func() (err error) {
				f, err = t.fetchInRange(ctx, isolation, Want{partition, from}, to)
				return err
			})
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range f.Batches {
				if b := &f.Batches[i]; b.First >= to || !yield(b, nil) {
					return
				}
			}
			from = f.Next
		}
	}
}

// fetchInRange makes progress, or fails.
func (t *Topic) fetchInRange(ctx context.Context, isolation Isolation, want Want, to int64) (Fetched, error) {
	p := Partition{t, want.Partition}
	answers, err := t.fetch(ctx, []Want{want}, fetch{isolation: isolation, bytes: rangeBytes})
	f := answers[0]
	if errors.Is(err, kerr.OffsetOutOfRange) {
		starts, listErr := TryList(ctx, Start, []Partition{p})
		if listErr != nil || starts[p] <= want.From {
			return f, retry.Later(cmp.Or(listErr, err))
		}
		f.Next = min(starts[p], to)
		if t.Configs.Deletes() {
			f.Batches = []Batch{{Topic: t.Name, Partition: p.Number, First: want.From, Next: f.Next, Deleted: true}}
		}
		return f, nil
	}
	if err == nil && f.Next == want.From {
		// A new leader's end lags for a moment. Taking it for the end of the range would make records look missing.
		err = retry.Later(fmt.Errorf("%s had reached offset %d, and now ends at %d", p, to, f.Limit))
	}
	return f, err
}
