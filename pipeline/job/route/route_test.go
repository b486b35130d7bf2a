package route

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/transcode"
)

func newRouter(tb testing.TB, target topic.Configs) (*testjob.Job, *Router) {
	tb.Helper()
	j := testjob.Start(tb)
	rules, err := Compile(j.Plan(testjob.Edits{}), &state.Job{ID: "0123abcd"}, target, j.Conn.Registry.Lookup, []uint32{7})
	j.Must(err)
	return j, New(rules)
}

func TestCopiesKeepTheirBytes(t *testing.T) {
	j, router := newRouter(t, nil)
	records := make([]*kgo.Record, 3000) // more than a chunk of the arena
	for i := range records {
		records[i] = j.Order(1, int64(i))
		_, err := router.Route(t.Context(), records[i], records[i])
		j.Must(err)
	}
	for i, r := range records {
		if got := j.Decode(r.Value); got.ID != int64(i) || r.Topic != testjob.Target || string(r.Headers[0].Value) != "1:0123abcd:1:0" {
			t.Fatalf("record %d became %+v with %q", i, got, r.Headers)
		}
	}
}

func TestSourceKeepsItsValueUnlessItIsTheDestination(t *testing.T) {
	j, router := newRouter(t, nil)
	src := j.Order(0, 1)
	before := string(src.Value)
	_, err := router.Route(t.Context(), src, new(kgo.Record))
	if j.Must(err); string(src.Value) != before {
		t.Errorf("the value went from %x to %x", before, src.Value)
	}
}

func TestRecordCostsNoAllocation(t *testing.T) {
	j, router := newRouter(t, nil)
	src, dst := j.Order(0, 1), new(kgo.Record)
	src.Headers = []kgo.RecordHeader{{Key: "trace"}}
	if n := testing.AllocsPerRun(5000, func() { _, _ = router.Route(t.Context(), src, dst) }); n > 0 || dst.Value == nil {
		t.Errorf("%v allocations for each record", n)
	}
}

func TestNullKeyFailsOnACompactedTargetAndStaysAsItWas(t *testing.T) {
	j, router := newRouter(t, topic.Configs{"cleanup.policy": "compact"})
	r := j.Order(0, 1)
	r.Key = nil
	_, err := router.Route(t.Context(), r, r)
	if _, ok := errors.AsType[*transcode.RecordError](err); !ok || r.Topic != testjob.Source || r.Headers != nil {
		t.Errorf("got %v, and the record is %+v", err, r)
	}
}

func TestPartitionersMatchTheirClients(t *testing.T) {
	for _, c := range []struct {
		partitioner string
		key         []byte
		want        int32
	}{
		{Murmur2, []byte("foobar"), (-790332482 & 0x7fffffff) % 1000}, // the hash is from Kafka's own tests
		{Murmur2, nil, 1},
		{CRC32, []byte("123456789"), 0xcbf43926 % 1000}, // the standard check value
		{CRC32, []byte{}, 1},
	} {
		if got := newPlacer(&state.Routing{Partitioner: c.partitioner, Partitions: 1000})(c.key, 1001); got != c.want {
			t.Errorf("%s of %q: got %d, want %d", c.partitioner, c.key, got, c.want)
		}
	}
}

func TestLimitFollowsTheTopicsCodec(t *testing.T) {
	value := []byte(strings.Repeat("x", 2<<20))
	for codec, fits := range map[string]bool{"producer": true, "snappy": true, "uncompressed": false} {
		limit := LimitOf("t", topic.Configs{"compression.type": codec})
		if err := limit.Check(nil, value, nil); (err == nil) != fits {
			t.Errorf("%s: got %v", codec, err)
		}
	}
}
