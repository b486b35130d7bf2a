package kafka_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka"
)

func TestReadsWhatFranzGoWrites(t *testing.T) {
	for codecName, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(codecName, func(t *testing.T) {
			f := newFixture(t)
			records := varied()
			f.must(f.NewClient(kgo.ProducerBatchCompression(codec), kgo.ProducerLinger(50*time.Millisecond)).ProduceSync(t.Context(), records...).FirstErr())
			f.wantSame(f.read(), records)

			var scratch kafka.Scratch
			var reused []*kgo.Record
			for b, err := range f.topic.Batches(t.Context(), kafka.Committed, 0, 2, int64(len(records))) {
				f.must(err)
				f.must(b.Each(&scratch, func(r *kgo.Record) error {
					reused = append(reused, kafka.Clone(r))
					return nil
				}))
			}
			f.wantSame(reused, records[2:])
		})
	}
}

func (f *fixture) begin(id string, keys ...string) (end func(kgo.TransactionEndTry)) {
	client := f.NewClient(kgo.TransactionalID(id))
	f.must(client.BeginTransaction())
	f.must(client.ProduceSync(f.t.Context(), keyed(keys...)...).FirstErr())
	return func(how kgo.TransactionEndTry) { f.must(client.EndTransaction(f.t.Context(), how)) }
}

func TestAnOpenTransactionHidesOnlyItself(t *testing.T) {
	f := newFixture(t)
	f.begin("a", "committed")(kgo.TryCommit)
	endB := f.begin("b", "aborted-across")
	f.begin("killed", "open")
	endB(kgo.TryAbort)
	f.begin("c", "aborted-behind")(kgo.TryAbort)
	f.begin("c", "behind")(kgo.TryCommit)
	f.Produce(keyed("plain")...)
	f.wantKeys(f.read(), "committed behind plain")
}

func TestCursorTellsWhatRetentionHasRemoved(t *testing.T) {
	f := newFixture(t)
	for _, r := range keyed("a", "b", "c") {
		f.Produce(r)
	}
	log, err := f.topic.Open(t.Context())
	f.must(err)
	f.must(f.Kafka.DeleteRecords(name, 0, 2))
	cursor := log.Read(t.Context(), 0, 0, 3, func(int64) {})
	if r := cursor.Next(); r == nil || r.Offset != 2 || cursor.Deleted != 2 || cursor.Floor != 2 {
		t.Errorf("got %v after %d deleted offsets: %v", r, cursor.Deleted, cursor.Err())
	}
}

// answerEmpty makes the broker say, so many times, that partition 0 ends at an offset, and send no batch.
func (f *fixture) answerEmpty(times int, end int64) {
	f.Kafka.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if times == 0 {
			return nil, nil, false
		}
		times--
		f.Kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark, partition.LastStableOffset = end, end
		response.Topics = []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
		return response, nil, true
	})
}

func TestAnEmptyFetchIsNotTheEnd(t *testing.T) {
	for about, end := range map[string]int64{"remote storage is slow": 2, "a new leader lags": 0} {
		t.Run(about, func(t *testing.T) {
			f := newFixture(t)
			f.Produce(keyed("a", "b")...)
			f.answerEmpty(8, end)
			f.wantKeys(f.read(), "a b")
		})
	}
}

func TestOffsetsThatCompactionHasEmptiedArePassed(t *testing.T) {
	f := newFixture(t, "cleanup.policy=compact")
	f.answerEmpty(3, 7)
	fetched, err := f.topic.Fetch(t.Context(), []kafka.Want{{}}, 1000)
	if f.must(err); fetched[0].Next != 7 {
		t.Errorf("got %+v", fetched)
	}
}

func TestReadingFollowsTheLeader(t *testing.T) {
	f := newFixture(t)
	f.Produce(keyed("a")...)
	f.must(f.Kafka.MoveTopicPartition(name, 0, 1-f.Kafka.LeaderFor(name, 0)))
	f.wantKeys(f.read(), "a")
}

func TestAReplicaInTheRackIsAskedFirst(t *testing.T) {
	f := newFixture(t)
	f.Produce(keyed("a")...)
	f.Conn.Rack = "near"
	follower := 1 - f.Kafka.LeaderFor(name, 0)
	f.Kafka.SetFollowers(name, 0, []int32{follower})
	var asked atomic.Int32
	f.Kafka.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Kafka.KeepControl()
		if request.(*kmsg.FetchRequest).Rack == "" {
			asked.Store(f.Kafka.CurrentNode())
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{PreferredReadReplica: follower}}}}
		return response, nil, true
	})
	if f.wantKeys(f.read(), "a"); asked.Load() != follower {
		t.Errorf("the records came from broker %d", asked.Load())
	}
}

func TestACompactedTopicThatIsSlowToAnswerIsNotPassed(t *testing.T) {
	for about, tc := range map[string]struct {
		empty  int
		tiered string
	}{"its last offset answers": {2, "false"}, "it is tiered": {3, "true"}} {
		t.Run(about, func(t *testing.T) {
			f := newFixture(t, "cleanup.policy=compact")
			f.topic.Configs["remote.storage.enable"] = tc.tiered
			f.Produce(keyed("a", "b")...)
			f.answerEmpty(tc.empty, 2)
			f.wantKeys(f.read(), "a b")
		})
	}
}

func TestATopicWithNoIDIsFetchedByName(t *testing.T) {
	f := newFixture(t)
	f.Produce(keyed("a")...)
	f.topic.ID = ""
	byID := f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Observe: true, When: func(r kmsg.Request) bool { return r.GetVersion() > 12 }})
	if f.wantKeys(f.read(), "a"); byID.Hits() > 0 {
		t.Error("a request named the topic by its id")
	}
}
