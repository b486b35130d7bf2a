package worker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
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

// These write to the state in a transaction that is open when the worker comes to
// commit, and commit it then. So only the check within the commit can see them.
func TestCommitIsConditionalOnTheState(t *testing.T) {
	race := func(t *testing.T, entry func(*state.Snapshot) state.Entry) (*fixture, *running) {
		t.Helper()
		f := newFixture(t, 1)
		r := f.start(options{})
		f.waitForOwners(1)
		record, err := state.Record(testjob.Name, entry(f.state()))
		f.Must(err)
		end := f.transaction("rival", record)
		f.Fill(1, 0, 3)
		f.eventually("the worker has written its progress", func() bool {
			return f.Kafka.PartitionInfo(record.Topic, 0).HighWatermark > record.Offset+1
		})
		end(kgo.TryCommit)
		return f, r
	}
	t.Run("another plan", func(t *testing.T) {
		f, r := race(t, func(s *state.Snapshot) state.Entry {
			s.Job.Revision, s.Job.PlanHash = 2, "another"
			return *s.Job
		})
		r.refuses("plan-changed")
		f.wantIDs()
	})
	t.Run("the finish", func(t *testing.T) {
		f, r := race(t, func(*state.Snapshot) state.Entry { return state.Finish{} })
		want(t, "partitions with late records", len(r.ends(worker.Finished).Late), 1)
		f.wantIDs()
	})
	t.Run("another owner", func(t *testing.T) {
		f, _ := race(t, func(s *state.Snapshot) state.Entry {
			p := s.Partitions[0]
			p.Revision, p.Position, p.Copied = p.Revision+1, 3, 3
			return p
		})
		f.Fill(1, 3, 4)
		f.waitForCopies(4)
		f.wantIDs(3)
	})
}

func TestSuccessorAbortsWhatAKilledWorkerLeftOpen(t *testing.T) {
	f := newFixture(t, 1)
	f.catchUp()
	f.Fill(1, 0, 3)
	p := f.state().Partitions[0]
	p.Revision, p.Position = p.Revision+1, 3
	progress, err := state.Record(testjob.Name, p)
	f.Must(err)
	f.transaction(state.TransactionalID(testjob.Name, worker.DefaultName), progress)
	f.catchUp()
	f.wantExactCopy()
}

func TestWorkerGoesOnAfterItsTransactionTimedOut(t *testing.T) {
	f := newFixture(t, 1)
	f.catchUp()
	f.Fill(1, 0, 5)
	r := f.start(options{TransactionTimeout: time.Second})
	f.waitForCopies(5)
	frozen := f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: errUnavailable, Count: -1})
	f.Fill(1, 5, 10)
	f.waitForLog("did not take the transaction within 1s")
	frozen.Remove()
	f.waitForCopies(10)
	r.stop()
	f.wantExactCopy()
}
