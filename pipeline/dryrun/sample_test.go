package dryrun

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbered(partition int32, count int) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Topic: "src", Partition: partition, Key: fmt.Append(nil, i), Value: []byte("v"), Timestamp: time.UnixMilli(int64(1000 + i))}
	}
	return records
}

// sampled reads a sample as "partition/offset", in order.
func sampled(t *testing.T, s *sample) (text string, whole bool) {
	t.Helper()
	var positions []Position
	whole, err := s.read(t.Context(), func(r *kgo.Record) error {
		positions = append(positions, positionOf(r))
		return nil
	})
	check(t, err)
	slices.SortFunc(positions, Position.compare)
	for _, p := range positions {
		text += fmt.Sprintf("%d/%d ", p.Partition, p.Offset)
	}
	return text, whole
}

func open(t *testing.T, c *testcluster.Cluster, size int64) *sample {
	t.Helper()
	s, err := openSample(t.Context(), c.Conn, "src", Options{Sample: size})
	check(t, err)
	return s
}

func TestSampleTakesBothEndsOfEveryPartition(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 4)
	c.Produce(slices.Concat(numbered(0, 50), numbered(1, 3), numbered(3, 5))...)
	for size, want := range map[int64]string{
		12: "0/0 0/1 0/48 0/49 1/0 1/1 1/2 3/0 3/1 3/3 3/4 ",
		1:  "0/0 0/49 1/0 1/2 3/0 3/4 ",
	} {
		if got, whole := sampled(t, open(t, c, size)); got != want || whole {
			t.Errorf("a sample of %d is %s (whole: %v)", size, got, whole)
		}
	}
	if _, whole := sampled(t, open(t, c, All)); !whole {
		t.Error("a sample of all is not whole")
	}
}

func TestSampleSeesOnlyCommittedRecordsAndEnds(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	producer := c.NewClient(kgo.TransactionalID("producer"))
	write := func(count int) {
		check(t, producer.BeginTransaction())
		check(t, producer.ProduceSync(t.Context(), numbered(0, count)...).FirstErr())
	}
	write(6) // 0 to 5, and a marker
	check(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	write(100)
	check(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	write(1) // left open
	c.Produce(numbered(0, 1)...)

	for size, want := range map[int64]string{4: "0/0 0/1 0/4 0/5 ", 8: "0/0 0/1 0/2 0/3 0/4 0/5 ", All: "0/0 0/1 0/2 0/3 0/4 0/5 "} {
		if got, whole := sampled(t, open(t, c, size)); got != want || whole != (size != 4) {
			t.Errorf("a sample of %d is %s (whole: %v)", size, got, whole)
		}
	}
}

func TestSampleGoesOnWhenRetentionOvertakesIt(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	c.Produce(numbered(0, 10)...)
	s := open(t, c, All)
	var before kadm.Offsets
	before.AddOffset("src", 0, 8, -1)
	_, err := c.Admin.DeleteRecords(t.Context(), before)
	check(t, err)
	if got, _ := sampled(t, s); got != "0/8 0/9 " {
		t.Errorf("got %s", got)
	}
}

func TestSampleStaysWithinSinceAndUntil(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 2)
	for _, r := range numbered(0, 20) {
		c.Produce(r)
	}
	s := open(t, c, 2)
	check(t, s.narrow(t.Context(), time.UnixMilli(1005), time.UnixMilli(1015)))
	if got, _ := sampled(t, s); got != "0/5 0/14 " {
		t.Errorf("got %s", got)
	}
}
