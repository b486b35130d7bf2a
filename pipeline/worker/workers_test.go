package worker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/worker"
)

func (f *fixture) waitForOwners(n int) {
	f.t.Helper()
	f.eventually("the workers have shared the partitions", func() bool {
		owners := map[string]bool{}
		for _, p := range f.state().Partitions {
			owners[p.Owner] = true
		}
		return len(owners) == n
	})
}

func TestWorkersJoinAndLeaveWithoutLoss(t *testing.T) {
	f := newFixture(t, 6)
	var written int64
	write := func() {
		f.Fill(6, written, written+2000)
		written += 2000
	}
	write()
	a, b := f.start(options{Name: "a", Rate: 5000}), f.start(options{Name: "b", Rate: 5000})
	f.waitForOwners(2)
	write()
	c := f.start(options{Name: "c", Rate: 5000})
	f.waitForOwners(3)
	write()
	copied := a.stop().Run.Copied
	write()
	copied += b.stop().Run.Copied
	f.waitForCopies(written)
	want(t, "the workers' counts", copied+c.stop().Run.Copied, written)
	f.wantExactCopy()
}

func TestEveryWorkerWaitsForTheWholeJob(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 200)
	for _, r := range []*running{f.once(options{Name: "a", Rate: 400}), f.once(options{Name: "b", Rate: 400})} {
		want(t, "total", r.ends(worker.CaughtUp).Total.Copied, 200)
	}
	f.wantExactCopy()
}

func TestSecondWorkerOfANameFencesTheFirst(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 0, 2000)
	first := f.start(options{Rate: 100})
	f.waitForCopies(1)
	second := f.once(options{})
	if err := first.wait(); !errors.Is(err, worker.ErrFenced) {
		t.Errorf("the first worker ended with %v", err)
	}
	second.ends(worker.CaughtUp)
	f.wantExactCopy()
}

func TestPlanCannotChangeWhileOthersRun(t *testing.T) {
	f := newFixture(t, 2)
	f.start(options{Name: "old"})
	f.waitForOwners(1)
	f.plan = f.Plan(editedPlan)
	f.once(options{Name: "new", Overrides: overrides{AllowPlanChange: true}}).refuses("workers-running", "old")
}

func TestWorkerGoesOnAfterItsTransactionTimedOut(t *testing.T) {
	f := newFixture(t, 1)
	f.catchUp()
	f.Fill(1, 0, 5)
	r := f.start(options{TransactionTimeout: time.Second})
	f.waitForCopies(5)
	frozen := f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: errUnavailable, Count: -1})
	f.Fill(1, 5, 10)
	f.waitForLog("end a transaction: COORDINATOR_NOT_AVAILABLE")
	frozen.Remove()
	f.waitForCopies(10)
	r.stop()
	f.wantExactCopy()
}
