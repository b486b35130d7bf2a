package worker_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/worker"
)

func TestCopiesEachRecordOnceAcrossRuns(t *testing.T) {
	f := newCluster(t, kfake.NumBrokers(3))
	f.CreateTopic(source, 6)
	f.Fill(6, 0, 30_000)
	want(t, "first run", f.catchUp().Run.Copied, 30_000)
	want(t, "a run with nothing new", f.catchUp().Run.Copied, 0)
	f.Fill(6, 30_000, 30_010)
	result := f.catchUp()
	want(t, "third run", result.Run.Copied, 10)
	want(t, "total", result.Total.Copied, 30_010)
	f.wantExactCopy()
}

func TestKeepsPartitionKeyTimestampAndHeaders(t *testing.T) {
	f := newFixture(t, 6)
	keys := f.Register(source+"-key", testjob.OldKey)
	r := f.Order(4, 1) // not where its key hashes to
	r.Key, r.Timestamp = keys.Encode(`{"id":"k1"}`), time.UnixMilli(0)
	r.Headers = []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "migrate.source", Value: []byte("old")}, {Key: "a"}, {Key: "b", Value: []byte{}}}
	f.Produce(r)
	f.catchUp()

	got := f.ReadCommitted(target)[0]
	want(t, "partition", got.Partition, 4)
	want(t, "key", string(got.Key), string(r.Key))
	want(t, "timestamp", got.Timestamp.UnixMilli(), 0)
	headers := []kgo.RecordHeader{r.Headers[0], r.Headers[2], r.Headers[3], {Key: "migrate.source", Value: fmt.Appendf(nil, "1:%s:4:0", f.state().Job.ID)}}
	if !reflect.DeepEqual(got.Headers, headers) {
		t.Errorf("headers: got %q, want %q", got.Headers, headers)
	}
	for subject, id := range map[string]byte{target + "-key": got.Key[4], target + "-value": got.Value[4]} {
		latest, err := f.Conn.Registry.Latest(t.Context(), subject)
		f.Must(err)
		want(t, "id of "+subject, latest.ID, uint32(id))
	}
}

func TestTombstoneStaysAndZeroBytesFail(t *testing.T) {
	f := newFixture(t, 1)
	f.Produce(f.Order(0, 1), &kgo.Record{Topic: source, Key: []byte("k1")}, &kgo.Record{Topic: source, Key: []byte("k2"), Value: []byte{}})
	f.once(options{}).refuses("record-failed", "orders partition 0 offset 2")
	copies := f.ReadCommitted(target)
	if len(copies) != 2 || copies[1].Value != nil || string(copies[1].Key) != "k1" {
		t.Fatalf("got %v, want the order and its tombstone", copies)
	}
}

func TestEndsByPositionAndCountsRecords(t *testing.T) {
	f := newFixture(t, 3, "cleanup.policy=compact")
	f.transaction("producer", f.Order(0, 100), f.Order(0, 101))(kgo.TryCommit)
	for _, id := range []int64{0, 5, 5, 5, 5, 5, 5, 5, 5, 9} {
		f.Produce(f.Order(1, id))
	}
	f.Kafka.Compact()
	want(t, "copied", f.catchUp().Run.Copied, 5)
	f.wantIDs(100, 101, 0, 5, 9)

	offsets, err := f.Admin.FetchOffsets(t.Context(), state.Group(testjob.Name))
	f.Must(err)
	for partition, end := range []int64{3, 10, 0} {
		want(t, "position", f.state().Partitions[int32(partition)].Position, end)
		committed, ok := offsets.Lookup(source, int32(partition))
		want(t, "the group has an offset", ok, true)
		want(t, "the group's offset", committed.At, end)
	}
}

func TestOpenSourceTransactionHoldsItBack(t *testing.T) {
	f := newFixture(t, 1)
	f.transaction("a", f.Order(0, 1))(kgo.TryCommit)
	endB := f.transaction("b", f.Order(0, 2))
	endC := f.transaction("c", f.Order(0, 3))
	endB(kgo.TryAbort)
	f.transaction("d", f.Order(0, 4))(kgo.TryCommit)

	r := f.once(options{})
	f.waitForLog("for an open transaction in orders partition 0 offset 3")
	f.eventually("the position is past the aborted record", func() bool { return f.state().Partitions[0].Position == 3 })
	f.wantIDs(1)
	endC(kgo.TryCommit)
	r.ends(worker.CaughtUp)
	f.wantIDs(1, 3, 4)
}

func TestFiltersByTimeAndCondition(t *testing.T) {
	f := newFixture(t, 1, "retention.ms=-1")
	for id := range int64(5) {
		r := f.Order(0, id)
		r.Timestamp = time.Date(2020, 1, 1+int(id), 0, 0, 0, 0, time.UTC)
		f.Produce(r)
	}
	f.plan = f.Plan(edits{Source: "since: 2020-01-02T00:00:00Z, until: 2020-01-05T00:00:00Z", Rest: "where: 'id != 2'"})
	want(t, "counts", f.catchUp().Total, state.Counts{Copied: 2, Filtered: 3})
	f.wantIDs(1, 3)
}

func TestRekeysAndPlacesAsProducersWill(t *testing.T) {
	f := newFixture(t, 2, "cleanup.policy=compact")
	keys := f.Register(source+"-key", testjob.OldKey)
	var records []*kgo.Record
	for id := range int64(40) {
		r := f.Order(int32(id%2), id)
		r.Key = keys.Encode(fmt.Sprintf(`{"id":"k%d"}`, id))
		records = append(records, r, &kgo.Record{Topic: source, Partition: r.Partition, Key: r.Key})
	}
	f.Produce(records...)
	f.plan = f.Plan(edits{Target: "partitions: 5", Rest: testjob.Rekey})
	f.catchUp()

	java, newKeys := kgo.StickyKeyPartitioner(nil).ForTopic(target), f.Register(target+"-key", testjob.NewKey)
	copies := f.ReadCommitted(target)
	want(t, "records", len(copies), 80)
	for i := 0; i < len(copies); i += 2 {
		key := newKeys.Encode(fmt.Sprintf(`{"id":"k%d","region":"EU"}`, f.Decode(copies[i].Value).ID))
		want(t, "key", string(copies[i].Key), string(key))
		want(t, "partition", int(copies[i].Partition), java.Partition(&kgo.Record{Key: key}, 5))
		want(t, "a tombstone follows", copies[i+1].Value == nil && string(copies[i+1].Key) == string(key), true)
	}
}

func TestStopCommitsWhatWasRead(t *testing.T) {
	f := newFixture(t, 1)
	r := f.start(options{CommitInterval: time.Minute})
	f.eventually("the partition is taken", func() bool { return len(f.state().Partitions) == 1 })
	before := f.Kafka.PartitionInfo(target, 0).HighWatermark
	f.Fill(1, 0, 10)
	f.eventually("the records are sent", func() bool { return f.Kafka.PartitionInfo(target, 0).HighWatermark == before+10 })
	want(t, "copied before the stop", f.state().Totals().Copied, 0)
	want(t, "total", r.stop().Total.Copied, 10)
	f.wantExactCopy()
	want(t, "members left in the group", len(f.Kafka.GroupInfo(state.Group(testjob.Name)).Members), 0)
}

func TestRateLimitsReading(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 0, 300)
	began := time.Now()
	f.once(options{Rate: 300}).ends(worker.CaughtUp)
	if took := time.Since(began); took < 900*time.Millisecond {
		t.Errorf("300 records at 300 a second took only %s", took)
	}
	f.wantExactCopy()
}

func TestFollowsNewPartitions(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 5)
	r := f.start(options{})
	f.waitForCopies(5)
	_, err := f.Admin.UpdatePartitions(t.Context(), 3, source)
	f.Must(err)
	f.Must(f.NewClient().ProduceSync(t.Context(), f.Order(2, 5), f.Order(1, 6), f.Order(0, 7)).FirstErr())
	f.waitForCopies(8)
	r.stop()
	want(t, "partitions of the target", len(f.Kafka.PartitionInfos(target)), 3)
	want(t, "records in the new partition", f.state().Partitions[2].Copied, 1)
}
