package dryrun

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/load"
	"github.com/migrate/migrate/transform/plan/plantest"
	"github.com/migrate/migrate/transform/planner/reverse"
)

// forwardPlan loads a plan from src to dst, given the rest of its target and all that follows.
func forwardPlan(t *testing.T, target, rest string, files map[string]string) *plan.Plan {
	t.Helper()
	p := load.Text("p.yaml", []byte("version: 1\nname: there\nsource: {topic: src}\ntarget: {topic: dst, "+target+"}\n"+rest), files)
	if !p.Ready() {
		t.Fatal(p.Findings)
	}
	return p
}

func reverseOf(t *testing.T, c *testcluster.Cluster, forward *plan.Plan) *plan.Plan {
	t.Helper()
	topics, err := SurveyTopics(t.Context(), job.New(forward, c.Conn, c.Conn), Options{})
	check(t, err)
	d, err := reverse.Draft(reverse.Input{Forward: forward, Topics: topics, Accept: true})
	check(t, err)
	return d.Plan
}

// thereAndBack gives the counts of a round trip, and then those of its fields.
func thereAndBack(t *testing.T, c *testcluster.Cluster, forward, back *plan.Plan) (*RoundTrip, string) {
	t.Helper()
	r, err := RunRoundTrip(t.Context(), job.New(back, c.Conn, c.Conn), forward, Options{})
	check(t, err)
	summary := fmt.Sprintf("%d returned, %d changed, %d failed", r.Returned, r.Changed, r.Failed)
	for _, f := range r.Fields {
		summary += fmt.Sprintf("; %s %d", f.Field, f.Count)
	}
	return r, summary
}

func TestRoundTripCountsARecordOnceForEachField(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	v1 := plantest.Record("R", "ids "+plantest.Array("string"), "gone int = 0")
	v2 := plantest.Record("R", "ids "+plantest.Array("string"), "later int = 5")
	first, second := c.Register("src-value", v1), c.Register("src-value", v2)
	produce(c, 0, first.Encode(`{"ids":["1"],"gone":3}`), second.Encode(`{"ids":["01","02"]}`), second.Encode(`{"ids":["3"]}`), second.Encode(`{"ids":[],"later":0}`))
	forward := forwardPlan(t, "", "value: {from: [v1.avsc, v2.avsc], to: new.avsc, steps: [{cast: 'ids[]'}, {drop: gone}]}\ntombstone_if: later == 0",
		map[string]string{"v1.avsc": v1, "v2.avsc": v2, "new.avsc": plantest.Record("R", "ids "+plantest.Array("long"), "later int = 5")})

	// The record of the first version gains "later", which is not a field that fails to return.
	r, got := thereAndBack(t, c, forward, reverseOf(t, c, forward))
	if want := "1 returned, 3 changed, 0 failed; $ 1; gone 1; ids[] 1"; got != want || r.Fields[0].After != "a tombstone" {
		t.Errorf("got %s, want %s: %+v", got, want, r.Fields)
	}
}

func TestRoundTripStopsAtAGapAndNamesAnUnregisteredSchema(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	old := plantest.Record("R", "a int", "b int")
	produce(c, 0, c.Register("a-subject-of-its-own", old).Encode(`{"a":1,"b":2}`))
	forward := forwardPlan(t, "", "value: {from: old.avsc, to: new.avsc, steps: [{drop: b}]}", map[string]string{"old.avsc": old, "new.avsc": plantest.Record("R", "a int")})
	back := reverseOf(t, c, forward)
	if review := back.File.Values[0].Review.Value; !strings.Contains(review, "a run would register them") {
		t.Errorf("the review is %q", review)
	}
	r, got := thereAndBack(t, c, forward, back)
	if got != "0 returned, 0 changed, 1 failed" || !r.WouldStop || r.Failures[0].Field != "b" || fmt.Sprint(r.Unregistered) != "[src-value]" {
		t.Errorf("the report is %+v", r)
	}
}

func TestKeysReturnToThePartitionsOfTheirProducers(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 3)
	value, oldKey := plantest.Record("R", "a int"), plantest.Record("K", "id string")
	values, keys := c.Register("src-R", value), c.Register("src-key", oldKey)
	for _, id := range []string{"1", "2", "3", "4", "5", "6", "7", "8", "09"} {
		key := keys.Encode(`{"id":"` + id + `"}`)
		c.Produce(&kgo.Record{Topic: "src", Partition: int32(crc32.ChecksumIEEE(key) % 3), Key: key, Value: values.Encode(`{"a":1}`)})
	}
	forward := forwardPlan(t, "partitions: 5", "value: {from: v.avsc, to: v.avsc}\nkey: {from: old.avsc, to: new.avsc, steps: [{cast: id}]}",
		map[string]string{"v.avsc": value, "old.avsc": oldKey, "new.avsc": plantest.Record("K", "id long")})
	back := reverseOf(t, c, forward)
	if got := fmt.Sprint(back.Target.Partitions, " ", back.Target.Partitioner, " ", back.Target.SubjectStrategy); got != "3 crc32 topic_record" {
		t.Errorf("the target has %s", got)
	}
	if r, got := thereAndBack(t, c, forward, back); got != "8 returned, 1 changed, 0 failed; $key.id 1" || len(r.Unregistered) > 0 {
		t.Errorf("got %s, with %v unregistered", got, r.Unregistered)
	}
	back.Target.Partitioner = "murmur2"
	if _, got := thereAndBack(t, c, forward, back); !strings.Contains(got, "$partition") {
		t.Errorf("with another partitioner: %s", got)
	}
}

func TestRoundTripComparesPlainJSONByItsFields(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	produce(c, 0, []byte(`{ "a": 1 }`), []byte(`{"a":1,"b":"x"}`))
	forward := forwardPlan(t, "", "value: {framing: none, from: old.json, to: new.avsc, steps: [{drop: b}]}", map[string]string{
		"old.json": `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"string"}},"required":["a"]}`,
		"new.avsc": plantest.Record("R", "a long"),
	})
	back := reverseOf(t, c, forward)
	if _, got := thereAndBack(t, c, forward, back); got != "1 returned, 1 changed, 0 failed; b 1" || back.Outputs()[0].Registered() {
		t.Errorf("got %s, with the subject %q", got, back.Outputs()[0].Subject)
	}
}
