package kafka_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
	"github.com/migrate/migrate/pipeline/kafka"
)

const name = "topic"

type fixture struct {
	*testcluster.Cluster
	t     *testing.T
	topic *kafka.Topic
}

func newFixture(t *testing.T, configs ...string) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Cluster: testcluster.New(t, kfake.NumBrokers(2)), t: t}
	f.CreateTopic(name, 2, configs...)
	var err error
	f.topic, err = kafka.Describe(t.Context(), f.Conn, name)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func keyed(keys ...string) (records []*kgo.Record) {
	for _, key := range keys {
		records = append(records, &kgo.Record{Topic: name, Key: []byte(key), Timestamp: time.Now()})
	}
	return records
}

func keysOf(records []*kgo.Record) string {
	var keys []string
	for _, r := range records {
		keys = append(keys, string(r.Key))
	}
	return strings.Join(keys, " ")
}

func (f *fixture) wantKeys(records []*kgo.Record, want string) {
	f.t.Helper()
	if got := keysOf(records); got != want {
		f.t.Errorf("got the keys %q, want %q", got, want)
	}
}

// read gives partition 0 by our reader, once as an iterator and once as a cursor.
func (f *fixture) read() (records []*kgo.Record) {
	f.t.Helper()
	log, err := f.topic.Open(f.t.Context())
	f.must(err)
	f.must(log.Settle(f.t.Context()))
	cursor := log.Read(f.t.Context(), 0, 0, log.Ends[0], func(int64) {})
	for r, err := range log.Records(f.t.Context(), 0, 0, log.Ends[0]) {
		f.must(err)
		if pulled := cursor.Next(); !reflect.DeepEqual(pulled, r) {
			f.t.Fatalf("at offset %d the cursor gives another record, with the error %v", r.Offset, cursor.Err())
		}
		records = append(records, r)
	}
	if cursor.Next() != nil || cursor.Err() != nil {
		f.t.Fatalf("the cursor goes on, or fails: %v", cursor.Err())
	}
	return records
}

func (f *fixture) writer() *kafka.Writer {
	w := kafka.NewWriter(f.Conn, "writer")
	f.must(w.Start(f.t.Context(), time.Minute, nil))
	return w
}

func (f *fixture) round(records ...*kgo.Record) *kafka.Round {
	var round kafka.Round
	for _, r := range records {
		round.Add(kafka.Partition{Topic: f.topic, Number: r.Partition}, r)
	}
	return &round
}

func (f *fixture) commit(w *kafka.Writer) {
	f.t.Helper()
	_, err := w.End(f.t.Context(), kafka.CommitMarker, nil)
	f.must(err)
}

// varied has nulls, empties, repeated headers, and records below and above the size of a chunk.
func varied() (records []*kgo.Record) {
	for i, size := range []int{0, 1, 100_000, 300_000, 5, 200_000, 200_000, 7} {
		records = append(records, &kgo.Record{
			Topic: name, Key: fmt.Append(nil, i), Value: bytes.Repeat([]byte{'a' + byte(i)}, size), Timestamp: time.UnixMilli(int64(1000 - i*i)),
			Headers: []kgo.RecordHeader{{Key: "same"}, {Key: fmt.Sprint("h", i/2), Value: []byte{}}, {Key: "same", Value: []byte("v")}},
		})
	}
	return append(records, &kgo.Record{Topic: name, Timestamp: time.UnixMilli(1)})
}

func (f *fixture) wantSame(got, want []*kgo.Record) {
	f.t.Helper()
	content := func(r *kgo.Record) []any {
		return []any{r.Key, r.Value, append([]kgo.RecordHeader{}, r.Headers...), r.Timestamp.UnixMilli()}
	}
	if !slices.EqualFunc(got, want, func(a, b *kgo.Record) bool { return reflect.DeepEqual(content(a), content(b)) }) {
		f.t.Errorf("the records %q differ from the records %q", keysOf(got), keysOf(want))
	}
}
