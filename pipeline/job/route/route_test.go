package route_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/engine/transcode"
)

func newRouter(tb testing.TB, target kafka.Configs) (*testjob.Job, *route.Router) {
	tb.Helper()
	j := testjob.Start(tb)
	rules, err := route.Compile(j.Plan(testjob.Edits{}), &state.Job{ID: "0123abcd"}, &kafka.Topic{}, &kafka.Topic{Configs: target}, job.End{Cluster: j.Conn, Topic: "orders"}.Binding([]uint32{7}))
	j.Must(err)
	return j, route.New(rules)
}

func TestSourceKeepsItsValue(t *testing.T) {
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
	j, router := newRouter(t, kafka.Configs{"cleanup.policy": "compact"})
	r := j.Order(0, 1)
	r.Key = nil
	_, err := router.Route(t.Context(), r, r)
	if _, ok := errors.AsType[*transcode.RecordError](err); !ok || r.Topic != testjob.Source || r.Headers != nil {
		t.Errorf("got %v, and the record is %+v", err, r)
	}
}

func TestLimitFollowsTheTopicsCodec(t *testing.T) {
	value := []byte(strings.Repeat("x", 2<<20))
	for codec, fits := range map[string]bool{"producer": true, "snappy": true, "uncompressed": false} {
		limit := route.LimitOf(&kafka.Topic{Configs: kafka.Configs{"compression.type": codec}})
		if err := limit.Check(&kgo.Record{Value: value}); (err == nil) != fits {
			t.Errorf("%s: got %v", codec, err)
		}
	}
}
