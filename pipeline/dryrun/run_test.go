package dryrun

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/planner/draft"
)

func record(name, idType string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[{"name":"id","type":%q},{"name":"note","type":"string","default":""}]}`, name, idType)
}

func draftFromCluster(t *testing.T, c *testcluster.Cluster) *draft.Draft {
	t.Helper()
	in := draft.Input{Source: "src", Target: "dst"}
	check(t, Complete(t.Context(), &job.Clusters{Source: c.Conn, Target: connect.Target{Cluster: c.Conn}}, &in, Options{}))
	d, err := draft.New(in)
	check(t, err)
	return d
}

func produce(c *testcluster.Cluster, partition int32, values ...[]byte) {
	for _, v := range values {
		c.Produce(&kgo.Record{Topic: "src", Partition: partition, Key: []byte("k"), Value: v})
	}
}

// dirtyTopic starts with records that have no framing, as a topic does that was once used by hand.
func dirtyTopic(t *testing.T) *testcluster.Cluster {
	t.Helper()
	c := testcluster.New(t)
	c.CreateTopic("src", 2)
	v1, v2 := c.Register("src-value", record("R", "int")), c.Register("src-value", record("R", "string"))
	c.Register("dst-value", record("R", "long"))
	produce(c, 0, []byte(`{"id":"secret"}`), []byte{0, 0, 0}, v1.Encode(`{"id":1}`), nil)
	produce(c, 1, v2.Encode(`{"id":"7"}`), v2.Encode(`{"id":"secret"}`), v2.Encode(`{"id":"n/a"}`), []byte{0, 0, 0, 0, 99, 2})
	return c
}

func TestDryRunCountsAndPlacesFailures(t *testing.T) {
	c := dirtyTopic(t)
	r, err := Run(t.Context(), job.New(draftFromCluster(t, c).Plan, c.Conn, c.Conn), Options{})
	check(t, err)
	if got := fmt.Sprint(r.Sampled, r.Total, r.Complete, r.Migrated, r.Tombstones, r.Failed, r.WouldStop); got != "8 8 true 2 1 5 true" {
		t.Errorf("counts are %s", got)
	}
	var failures []string
	for _, f := range r.Failures {
		failures = append(failures, fmt.Sprintf("%s %d %d/%d", f.Field, f.Count, f.First.Partition, f.First.Offset))
	}
	if got := strings.Join(failures, ", "); got != "id 2 1/1, $ 1 0/0, $ 1 0/1, $ 1 1/3" || r.Failures[0].Value != `"secret"` {
		t.Errorf("failures are %s: %+v", got, r.Failures)
	}
	if got := fmt.Sprint(r.Schemas); got != "[{1 dst/source-1.avsc 1 } {2 dst/source-2.avsc 3 }]" {
		t.Errorf("schemas are %s", got)
	}
	if len(r.Records) != 2 || r.Records[1].Before != `{"id":"7","note":""}` || r.Records[1].After != `{"id":7,"note":""}` {
		t.Errorf("records are %+v", r.Records)
	}
}

func TestDryRunHidesValues(t *testing.T) {
	c := dirtyTopic(t)
	c.Conn.Value = connect.Config{HideValues: true}.Value
	r, err := Run(t.Context(), job.New(draftFromCluster(t, c).Plan, c.Conn, c.Conn), Options{})
	check(t, err)
	if text, _ := json.Marshal(r); strings.Contains(string(text), "secret") || len(r.Records) > 0 || r.Failed != 5 {
		t.Errorf("the report is %s", text)
	}
}

func TestDryRunCountsRecordsTooLargeAsOneKind(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	c.CreateTopic("dst", 1, "max.message.bytes=500")
	v := c.Register("src-value", record("R", "int"))
	c.Register("dst-value", record("R", "long"))
	noise := ""
	for range 3 {
		produce(c, 0, v.Encode(`{"id":1,"note":"`+noise+`"}`))
		for range 40 {
			noise += rand.Text()
		}
	}
	r, err := Run(t.Context(), job.New(draftFromCluster(t, c).Plan, c.Conn, c.Conn), Options{})
	check(t, err)
	if r.TooLarge != 2 || len(r.Failures) != 1 || r.Failures[0].First.Offset != 1 || !strings.Contains(r.Failures[0].Reason, "at most 500") {
		t.Errorf("the report is %+v", r)
	}
}

func TestDryRunStopsAtAnUnplannedSchemaEvenWithDeadLetters(t *testing.T) {
	c := dirtyTopic(t)
	plan := draftFromCluster(t, c).Plan
	plan.DeadLetter = true
	wouldStop := func() bool {
		r, err := Run(t.Context(), job.New(plan, c.Conn, c.Conn), Options{})
		check(t, err)
		return r.WouldStop
	}
	for budget, want := range map[int64]bool{0: false, 5: false, 4: true} {
		if plan.MaxDeadLetters = budget; wouldStop() != want {
			t.Errorf("with a budget of %d, stopping is not %v", budget, want)
		}
	}
	plan.MaxDeadLetters = 0
	produce(c, 0, c.Register("src-value", `{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"new","type":"int"}]}`).Encode(`{"id":1,"new":2}`))
	if !wouldStop() {
		t.Error("an unplanned schema would not stop the job")
	}
}

func TestPlanningWritesNothing(t *testing.T) {
	c := dirtyTopic(t)
	var (
		mu   sync.Mutex
		seen = map[string]bool{}
	)
	note := func(request string) {
		mu.Lock()
		defer mu.Unlock()
		seen[request] = true
	}
	c.Kafka.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if create, ok := request.(*kmsg.CreateTopicsRequest); !ok || !create.ValidateOnly {
			note(kmsg.NameForKey(request.Key()))
		}
		if metadata, ok := request.(*kmsg.MetadataRequest); ok && metadata.AllowAutoTopicCreation {
			note("Metadata that creates topics")
		}
		return nil, nil, false
	})
	c.Registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		// A look-up by text and a test of compatibility are POSTs that store nothing.
		asks := r.Method == http.MethodPost && (strings.HasPrefix(r.URL.Path, "/compatibility/") || !strings.HasSuffix(r.URL.Path, "/versions"))
		if !asks {
			note(r.Method)
		}
		return false
	})

	plan := draftFromCluster(t, c).Plan
	_, err := Run(t.Context(), job.New(plan, c.Conn, c.Conn), Options{Sample: All})
	check(t, err)
	_, err = preflight.Check(t.Context(), job.New(plan, c.Conn, c.Conn), "", job.Overrides{})
	check(t, err)

	mu.Lock()
	defer mu.Unlock()
	if !seen["Fetch"] || !seen["GET"] {
		t.Fatalf("the requests were not observed: %v", seen)
	}
	for request := range seen {
		if !strings.Contains(" GET ApiVersions Metadata DescribeConfigs ListOffsets Fetch FindCoordinator OffsetFetch DescribeGroups GetTelemetrySubscriptions ", " "+request+" ") {
			t.Errorf("planning sent %s", request)
		}
	}
}
