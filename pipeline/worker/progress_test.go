package worker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/worker"
)

type overrides = job.Overrides

var editedPlan = edits{Step: `{set: note, expr: 'note + "edited"'}`}

func TestStateOutranksTheGroupsOffsets(t *testing.T) {
	f := newFixture(t, 1)
	group := state.Group(testjob.Name)
	f.Fill(1, 0, 5)
	f.catchUp()
	_, err := f.Admin.DeleteGroup(t.Context(), group)
	f.Must(err)
	f.Fill(1, 5, 8)
	f.catchUp()

	var ahead kadm.Offsets
	ahead.AddOffset(source, 0, 9, -1)
	f.Must(f.Admin.CommitAllOffsets(t.Context(), group, ahead))
	f.Fill(1, 8, 10)
	f.catchUp()
	f.wantExactCopy()
}

func TestLostStateNeverCausesASecondCopy(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 5)
	f.catchUp()
	f.Must(f.Kafka.DeleteTopic(state.Topic(testjob.Name)))
	f.once(options{}).refuses("lost-state")
	f.wantIDs(0, 1, 2, 3, 4)
}

func TestEditedPlanNeedsConsent(t *testing.T) {
	f := newFixture(t, 1)
	first := f.plan
	f.Fill(1, 0, 3)
	f.catchUp()
	f.plan = f.Plan(edits{Rest: "# only a comment"})
	f.catchUp()

	f.Fill(1, 3, 5)
	f.plan = f.Plan(editedPlan)
	f.once(options{}).refuses("plan-changed", "--allow-plan-change")
	f.once(options{Overrides: overrides{AllowPlanChange: true}}).ends(worker.CaughtUp)
	f.wantExactCopy()
	want(t, "the last note", f.Decode(f.ReadCommitted(target)[4].Value).Note, "edited")
	if got := f.state().Partitions[0].Plans; !slices.Equal(got, []state.PlanStart{{Hash: first.Hash(), Engine: state.Engine}, {Hash: f.plan.Hash(), From: 3, Engine: state.Engine}}) {
		t.Errorf("the ranges of the plans are %v", got)
	}
}

func TestDeletedRecordsStopTheJob(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 10)
	f.catchUp()
	f.Fill(1, 10, 22)
	f.Must(f.Kafka.DeleteRecords(source, 0, 20))
	f.once(options{}).refuses("lost-records", "offsets 10 to 19", "--accept-lost-records")

	f.once(options{Overrides: overrides{AcceptLostRecords: true}}).ends(worker.CaughtUp)
	f.wantIDs(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 20, 21)
	lost := f.state().Partitions[0].Lost
	if len(lost) != 1 || lost[0].Kind != state.LostRecords || lost[0].From != 10 || lost[0].To != 20 {
		t.Errorf("the state's losses are %v", lost)
	}
	f.catchUp()
}

func TestRecordsDeletedAheadOfARunningJobStopIt(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 1)
	r := f.start(options{})
	f.waitForCopies(1)
	f.transaction("holds the reader back", f.Order(0, 1))
	f.Fill(1, 2, 6)
	f.Must(f.Kafka.DeleteRecords(source, 0, 4))
	r.refuses("lost-records", "offsets 1 to 3")
}

func TestRecreatedSourceStopsTheJob(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 2)
	r := f.start(options{})
	f.waitForCopies(2)
	first := f.state().Job.ID
	f.Must(f.Kafka.DeleteTopic(source))
	f.Must(f.Kafka.CreateTopic(source, 1, nil))
	f.Must(f.NewClient().ProduceSync(t.Context(), f.Order(0, 10), f.Order(0, 11), f.Order(0, 12)).FirstErr())
	r.refuses("recreated-topic", "topic orders was deleted")
	f.once(options{}).refuses("recreated-topic", "created again", "--accept-recreated-topic")
	f.wantIDs(0, 1)

	for range 2 {
		f.once(options{Overrides: overrides{AcceptRecreatedTopic: true}}).ends(worker.CaughtUp)
		f.wantIDs(0, 1, 10, 11, 12)
	}
	want(t, "the job's id is the same", f.state().Job.ID == first, false)
}

func TestDeletedTargetIsCopiedAgainOnRequest(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 0, 10)
	f.catchUp()
	f.Must(f.Kafka.DeleteTopic(target))
	f.once(options{}).refuses("recreated-topic", target)
	f.once(options{Overrides: overrides{AcceptRecreatedTopic: true}}).ends(worker.CaughtUp)
	f.wantExactCopy()
}

func TestFallingBehindTombstonesStopsTheJob(t *testing.T) {
	f := newFixture(t, 1, "cleanup.policy=compact", "delete.retention.ms=3600000")
	f.Fill(1, 0, 3)
	f.catchUp()
	age := func() {
		p := f.state().Partitions[0]
		p.CaughtUpAt = p.CaughtUpAt.Add(-2 * time.Hour)
		f.writeState(p)
	}
	age()
	f.catchUp() // nothing was written since, so nothing can have vanished

	age()
	f.Fill(1, 3, 5)
	f.once(options{}).refuses("lost-deletes", "offsets 3 to 4", "--accept-lost-deletes")
	f.once(options{Overrides: overrides{AcceptLostDeletes: true}}).ends(worker.CaughtUp)
	f.wantExactCopy()
	want(t, "the loss", f.state().Partitions[0].Lost[0].Kind, state.LostDeletes)
}

func TestFinishEndsWorkersAndLateRecordsAreNotCopied(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 0, 4)
	r := f.start(options{})
	f.waitForCopies(4)
	f.writeState(state.Finish{SourceEnds: []int64{2, 2}, At: time.Now()})
	r.ends(worker.Finished)
	f.Produce(f.Order(1, 5))

	late := f.start(options{}).ends(worker.Finished).Late
	if !slices.Equal(late, []worker.LateRecords{{Partition: 1, From: 2, To: 3}}) {
		t.Errorf("the late records are %v", late)
	}
	f.wantIDs(0, 2, 1, 3)
}
