package dryrun

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/planner/draft"
)

// subjects lists a plan's outputs with the number of their source versions.
func subjects(plan *plan.Plan) string {
	var all []string
	for _, out := range plan.Outputs() {
		all = append(all, fmt.Sprint(out.Subject, ":", len(out.Sources)))
	}
	return strings.Join(all, " ")
}

func TestSourcesAreTheSubjectAndTheSchemasMet(t *testing.T) {
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	c.Register("src-value", record("R", "int"))
	c.Register("dst-value", record("R", "long"))
	produce(c, 0, c.Register("elsewhere-value", record("R", "string")).Encode(`{"id":"1"}`))
	if got := subjects(draftFromCluster(t, c).Plan); got != "dst-value:2" {
		t.Errorf("got %s", got)
	}
}

func TestRecordTypesUnderEitherStrategy(t *testing.T) {
	for _, s := range []struct{ source, target, want string }{
		{"src-", "dst-", "dst-e.Cancelled:1 dst-e.Created:2"},
		{"", "dst-", "dst-e.Cancelled:1 dst-e.Created:2"},
		{"", "", "e.Cancelled:2 e.Created:3"},
	} {
		c := testcluster.New(t)
		c.CreateTopic("src", 1)
		c.Register("src-archive-e.Other", record("e.Other", "int"))
		c.Register(s.source+"e.Created", record("e.Created", "string"))
		for _, name := range []string{"e.Created", "e.Cancelled"} {
			produce(c, 0, c.Register(s.source+name, record(name, "int")).Encode(`{"id":1}`))
			c.Register(s.target+name, record(name, "long"))
		}
		d := draftFromCluster(t, c)
		r, err := Run(t.Context(), job.New(d.Plan, c.Conn, c.Conn), Options{})
		check(t, err)
		if got := subjects(d.Plan); got != s.want || r.Migrated != 2 {
			t.Errorf("%+v: got %s, with %d migrated, from\n%s", s, got, r.Migrated, d.Text)
		}
	}
}

func TestKeyIsPlannedOnlyIfTheTargetsDiffers(t *testing.T) {
	c := dirtyTopic(t)
	c.Register("src-key", `"int"`)
	for _, step := range [][2]string{{`"int"`, "dst-value:2"}, {`"long"`, "dst-value:2 dst-key:1"}} {
		c.Register("dst-key", step[0])
		if got := subjects(draftFromCluster(t, c).Plan); got != step[1] {
			t.Errorf("with a target key of %s: got %s", step[0], got)
		}
	}
}

func TestUpdateNeverGoesBackToAnOlderTarget(t *testing.T) {
	c := dirtyTopic(t)
	own, err := schema.ParseText(schema.Text{Text: record("R", "double")})
	check(t, err)
	in := draft.Input{File: filepath.Join(t.TempDir(), "p.yaml"), Source: "src", Target: "dst"}
	in.Value.To = []*schema.Schema{own}
	check(t, Complete(t.Context(), &job.Clusters{Source: c.Conn, Target: connect.Target{Cluster: c.Conn}}, &in, Options{}))
	d, err := draft.New(in)
	check(t, err)
	newTargets := func() int {
		var update draft.Schemas
		check(t, CompleteUpdate(t.Context(), job.New(d.Plan, c.Conn, c.Conn), &update, Options{}))
		return len(update.Value.To)
	}
	if newTargets() != 0 {
		t.Error("a target that is not registered yet was replaced")
	}
	c.Register("dst-value", record("R", "double"))
	c.Register("dst-value", record("R", "string"))
	if newTargets() != 1 {
		t.Error("a later version of the target was not taken")
	}
}

func TestPlainJSONNeedsNoRegistryUnlessOneIsNamed(t *testing.T) {
	t.Parallel() // it waits out the retries for the named one
	c := testcluster.New(t)
	c.CreateTopic("src", 1)
	produce(c, 0, []byte(`{"id":1}`))
	c.Registry.Close()
	named := &draft.Input{Source: "src", Target: "dst"}
	if err := Complete(t.Context(), &job.Clusters{Source: c.Conn, Target: connect.Target{Cluster: c.Conn}}, named, Options{}); err == nil {
		t.Error("a named registry that is down was taken to have no subjects")
	}
	c.Conn.RegistryURL = connect.DefaultRegistry // only its name: the client keeps the closed one's address
	r, err := Run(t.Context(), job.New(draftFromCluster(t, c).Plan, c.Conn, c.Conn), Options{})
	check(t, err)
	if r.Migrated != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestATeamWithNoRegistryCanDraft(t *testing.T) {
	text, err := schema.Plain("plain:string")
	check(t, err)
	long := []byte{0, 0, 0, 0, 2, 0, 0, 1} // starts as schema 2 does
	keepValues := func(s *draft.Schemas) error {
		s.Value.To = s.Value.From
		return nil
	}
	for name, c := range map[string]struct {
		key, value []byte
		in         draft.Input
		refused    bool
	}{
		"derived, with no keys": {value: []byte(`{"id":1}`), in: draft.Input{Derive: keepValues}},
		"a new key":             {key: []byte("k"), value: []byte("v"), in: draft.Input{Schemas: draft.Schemas{Key: draft.Side{To: []*schema.Schema{text}}}}},
		"longs":                 {key: long, value: long, in: draft.Input{Partitions: 1}},
		"framed values":         {value: []byte{0, 0, 0, 0, 1, 2}, in: draft.Input{Partitions: 1}, refused: true},
	} {
		cluster := testcluster.New(t)
		cluster.CreateTopic("src", 1)
		cluster.Produce(&kgo.Record{Topic: "src", Key: c.key, Value: c.value})
		var requests atomic.Int32
		cluster.Registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
		cluster.Conn.RegistryURL = connect.DefaultRegistry // only its name
		c.in.Source, c.in.Target = "src", "dst"
		err := Complete(t.Context(), &job.Clusters{Source: cluster.Conn, Target: connect.Target{Cluster: cluster.Conn}}, &c.in, Options{})
		if (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
		if err == nil {
			d, err := draft.New(c.in)
			check(t, err)
			r, err := Run(t.Context(), job.New(d.Plan, cluster.Conn, cluster.Conn), Options{})
			if err != nil || r.Migrated != 1 {
				t.Errorf("%s: got %+v, %v", name, r, err)
			}
		}
		if n := requests.Load(); n != 1 {
			t.Errorf("%s: the registry was asked %d times", name, n)
		}
	}
}
