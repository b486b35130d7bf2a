package worker_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/worker"
	"github.com/migrate/migrate/transform/plan"
)

func (f *fixture) keys(topic string) (keys []string) {
	for _, r := range f.ReadUncommitted(topic) {
		keys = append(keys, string(r.Key))
	}
	slices.Sort(keys)
	return keys
}

func (f *fixture) waitForKeys(want ...string) {
	f.t.Helper()
	f.eventually(fmt.Sprint("both topics hold ", want), func() bool { return len(f.keys(source)) >= len(want) && len(f.keys(target)) >= len(want) })
}

func (f *fixture) wantKeys(want ...string) {
	f.t.Helper()
	for _, topic := range []string{source, target} {
		if got := f.keys(topic); !slices.Equal(got, want) {
			f.t.Errorf("%s holds %v, want %v", topic, got, want)
		}
	}
}

// with runs a worker of another plan.
func (f *fixture) with(p *plan.Plan, start func(options) *running) *running {
	was := f.plan
	defer func() { f.plan = was }()
	f.plan = p
	return start(options{})
}

func TestPairHoldsEveryEventOnceOnBothSides(t *testing.T) {
	f := newFixture(t, 2)
	back := f.Back(edits{})
	f.Produce(f.Order(0, 0))
	forward := f.start(options{})
	f.waitForCopies(1)
	f.Produce(f.NewOrder(1, 1)) // before the reverse job has started
	reverse := f.with(back, f.start)
	f.waitForKeys("k0", "k1")

	// An application passes on the headers of a copy that it has read, on either side.
	onNew, onOld := f.NewOrder(0, 2), f.Order(1, 3)
	onNew.Headers, onOld.Headers = f.ReadCommitted(target)[0].Headers, f.ReadCommitted(source)[1].Headers
	f.Produce(onNew, onOld)
	f.waitForKeys("k0", "k1", "k2", "k3")
	forward.stop()
	reverse.stop()

	for range 2 {
		f.catchUp()
		f.with(back, f.once).ends(worker.CaughtUp)
	}
	f.wantKeys("k0", "k1", "k2", "k3")
	want(t, "the forward job's counts", f.state().Totals(), state.Counts{Copied: 2, Echoes: 2})
}

func TestReverseOfACompactedTopicStartsAtTheFinish(t *testing.T) {
	f := newFixture(t, 1, "cleanup.policy=compact")
	back := f.Back(edits{})
	f.CreateTopic(target, 1, "cleanup.policy=compact")
	f.with(back, f.once).refuses("reverse", "has never run")
	f.Produce(f.Order(0, 0))
	f.catchUp()
	f.with(back, f.once).refuses("reverse-compacted", "--finish")

	f.writeState(state.Finish{SourceEnds: []int64{1}, TargetEnds: []int64{f.Kafka.PartitionInfo(target, 0).HighWatermark}, At: time.Now()})
	f.Produce(f.NewOrder(0, 1))
	f.with(back, f.once).ends(worker.CaughtUp)
	f.wantKeys("k0", "k1")
	want(t, "partitions with late records", len(f.start(options{}).ends(worker.Finished).Late), 0)
}

func TestPairNeedsBothStates(t *testing.T) {
	f := newFixture(t, 1)
	f.catchUp()
	f.Produce(f.NewOrder(0, 1))
	f.with(f.Back(edits{}), f.once).ends(worker.CaughtUp)
	f.Must(f.Kafka.DeleteTopic(state.Topic(testjob.BackName)))
	f.once(options{}).refuses("partner-gone", testjob.BackName)
	f.wantKeys("k1")
}

func TestWriteToTheTargetIsNoticed(t *testing.T) {
	for name, edits := range map[string]edits{"partitions kept": {}, "placed by key": {Target: "partitions: 3"}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2)
			f.plan = f.Plan(edits)
			f.Fill(2, 0, 10)
			r := f.start(options{})
			f.waitForCopies(10)
			early := f.NewOrder(1, 100)
			early.Headers = f.ReadCommitted(target)[0].Headers
			f.Produce(early)
			f.eventually("the state has the write", func() bool { return f.state().Watches[1].Foreign == 1 })
			f.waitForLog("a producer has written to the target")
			want(t, "own up to", f.state().OwnUpTo(1), early.Offset)

			f.Fill(2, 10, 20)
			f.waitForCopies(20)
			r.stop()
			f.catchUp()
			want(t, "others' records in the other partition", f.state().Watches[0].Foreign, 0)
			want(t, "others' records", f.state().Watches[1].Foreign, 1)
		})
	}
}

func TestWriteToACompactedTargetStopsTheJob(t *testing.T) {
	f := newFixture(t, 1, "cleanup.policy=compact")
	f.Fill(1, 0, 2)
	r := f.start(options{})
	f.waitForCopies(2)
	f.Produce(f.NewOrder(0, 1))
	r.refuses("foreign-records", "--accept-foreign-records")
	f.Fill(1, 2, 3)
	f.once(options{}).refuses("foreign-records")
	want(t, "copied", f.state().Totals().Copied, 2)

	r = f.start(options{Overrides: overrides{AcceptForeignRecords: true}})
	f.eventually("the state has the write", func() bool { return f.state().Watches[0].Foreign == 1 })
	r.stop()
	f.catchUp()
}
