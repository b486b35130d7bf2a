package worker_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/worker"
)

var errUnavailable = kerr.CoordinatorNotAvailable

func TestFailedRequestLosesAndRepeatsNothing(t *testing.T) {
	for name, fault := range map[string]kfake.Fault{
		"a write fails":                  {Keys: []kmsg.Key{kmsg.Produce}, Topic: target, Err: kerr.UnknownServerError},
		"a batch is rejected once":       {Keys: []kmsg.Key{kmsg.Produce}, Topic: target, Err: kerr.MessageTooLarge},
		"a write's answer is lost":       {Keys: []kmsg.Key{kmsg.Produce}, Topic: target, Err: kerr.RequestTimedOut},
		"the group has moved on":         {Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.IllegalGeneration},
		"the commit's outcome is open":   {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.UnknownServerError},
		"the transaction has timed out":  {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced},
		"the group has lost this member": {Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.UnknownMemberID},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2)
			r := f.start(options{})
			f.waitForOwners(1)
			handle := f.Kafka.Fault(fault)
			f.Fill(2, 0, 100)
			f.eventually("the fault has struck", func() bool { return handle.Hits() > 0 })
			f.Fill(2, 100, 200)
			f.waitForCopies(200)
			r.stop()
			f.wantExactCopy()
		})
	}
}

func TestRegistryOutageIsWaitedThrough(t *testing.T) {
	f := newFixture(t, 1)
	var down atomic.Bool
	f.Registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		failing := down.Load()
		if failing {
			http.Error(w, "maintenance", http.StatusServiceUnavailable)
		}
		return failing
	})
	f.plan = f.Plan(deadLetters)
	r := f.start(options{Listen: "127.0.0.1:0", TransactionTimeout: 3 * time.Second})
	f.waitForOwners(1)
	down.Store(true)
	f.Fill(1, 0, 5)
	f.waitForLog(`reason="orders partition 0 offset 0`)
	want(t, "readiness", f.get("/readyz", "orders partition 0 offset 0"), http.StatusServiceUnavailable)
	want(t, "health", f.get("/healthz", "ok"), http.StatusOK)

	down.Store(false)
	f.waitForCopies(5)
	want(t, "counts", r.stop().Total, state.Counts{Copied: 5})
}

func TestRegistrySlowerThanATransactionIsWaitedFor(t *testing.T) {
	f := newFixture(t, 1)
	f.Registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/schemas/ids") {
			time.Sleep(1500 * time.Millisecond) // the fault: a look-up in a transaction has a third of its timeout
		}
		return false
	})
	r := f.start(options{TransactionTimeout: 3 * time.Second})
	f.waitForOwners(1)
	f.Fill(1, 0, 5)
	f.waitForCopies(5)
	f.waitForLog("orders partition 0 offset 0: the schema registry is slow to answer")
	r.stop()
	f.wantExactCopy()
}

func TestStartOutlastsALeaderElection(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 3)
	election := f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: source, Err: kerr.NotLeaderForPartition})
	f.catchUp()
	want(t, "the fault has struck", election.Hits() > 0, true)
	f.wantExactCopy()
}

func TestStalledTargetIsWaitedFor(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 0, 100)
	stall := f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: target, Err: kerr.NotEnoughReplicas, Count: -1})
	r := f.once(options{TransactionTimeout: time.Second})
	f.waitForLog("msg=waiting")
	stall.Remove()
	r.ends(worker.CaughtUp)
	f.wantExactCopy()
}

func TestMissingPermissionEndsTheRun(t *testing.T) {
	f := newFixture(t, 1)
	f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed, Count: -1, When: func(r kmsg.Request) bool {
		return r.(*kmsg.InitProducerIDRequest).TransactionalID != nil
	}})
	if err := f.once(options{}).wait(); err == nil || !strings.Contains(err.Error(), "Write on transactional id migrate.orders-job.control") {
		t.Errorf("the worker ended with %v", err)
	}
}

// get requires some text in the answer of the worker's HTTP server, and returns its status.
func (f *fixture) get(path string, texts ...string) int {
	f.t.Helper()
	status, body := f.fetch(path)
	for _, text := range texts {
		if !strings.Contains(body, text) {
			f.t.Errorf("%s lacks %q:\n%s", path, text, body)
		}
	}
	return status
}

func (f *fixture) fetch(path string) (int, string) {
	f.t.Helper()
	address := regexp.MustCompile(`address=(127\.0\.0\.1:\d+)`).FindStringSubmatch(f.logs.String())[1]
	response, err := http.Get("http://" + address + path)
	f.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.Must(err)
	return response.StatusCode, string(body)
}

func TestShowsMetricsAndProgress(t *testing.T) {
	f := newFixture(t, 1)
	f.plan = f.Plan(deadLetters)
	f.Produce(f.Order(0, 0), f.BadOrder(0, 1), f.Order(0, 2))
	var progress atomic.Value
	f.start(options{Name: "w", Listen: "127.0.0.1:0", Progress: func(p worker.Progress) { progress.Store(p) }})
	f.eventually("the progress is complete", func() bool { return progress.Load() == worker.Progress{Done: 3, Total: 3} })

	const labels = `plan="orders-job",worker="w"} `
	want(t, "readiness", f.get("/readyz", "ok"), http.StatusOK)
	f.get("/metrics",
		`migrate_records_total{outcome="copied",`+labels+"2", `migrate_records_total{outcome="dead_lettered",`+labels+"1",
		`migrate_position{partition="0",`+labels+"3", `migrate_lag{partition="0",`+labels+"0",
		`migrate_open_dead_letters{`+labels+"1", `migrate_waiting{`+labels+"0")
}
