package status_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/status"
)

func (f *fixture) finish() {
	job := f.Inspect()
	f.WriteState(state.Finish{SourceEnds: job.Source.Ends, TargetEnds: job.Target.Ends, At: time.Now()})
}

// wantSides requires a summary: for each topic its producers and groups, and then the rules of the blockers.
func (f *fixture) wantSides(r *status.Report, want string) {
	f.t.Helper()
	var got []string
	for _, topic := range []status.Topic{r.Sides.Old, r.Sides.New} {
		words := []string{topic.Topic}
		if topic.LastRecordAt != nil {
			words = append(words, "read")
		}
		if topic.Uncopied != nil {
			words = append(words, "uncopied")
		}
		for _, g := range topic.Groups {
			words = append(words, g.Group)
		}
		got = append(got, strings.Join(words, " "))
	}
	for _, blocker := range r.Sides.Blockers {
		got = append(got, blocker.Rule)
	}
	if text := strings.Join(got, "; "); text != want || r.Sides.CanRetire != (len(r.Sides.Blockers) == 0) {
		f.t.Errorf("the sides are %q (can retire: %t), want %q", text, r.Sides.CanRetire, want)
	}
}

func TestWriteToTheTargetShowsUntilTheReverseJobStarts(t *testing.T) {
	f := newFixture(t, 2)
	f.Fill(2, 3, 7)
	f.CatchUp()
	f.want(status.Stopped)
	early := f.NewOrder(1, 10)
	f.Produce(early, f.NewOrder(1, 11))
	place := fmt.Sprint("the first is at partition 1 offset ", early.Offset)
	wantWarning := func(r *status.Report) {
		t.Helper()
		if w := r.Warnings[0]; !strings.Contains(w.Message, "lacks: 2,") || !strings.HasSuffix(w.Message, place) || !strings.Contains(w.Remedy, "--reverse") {
			t.Errorf("the warning is %+v, want %s", w, place)
		}
	}
	wantWarning(f.want(status.Stopped, "foreign-records"))

	f.startWorker("a", 0)
	wantWarning(f.await(func(r *status.Report) bool { return r.State == status.Running && len(r.Warnings) > 0 }))

	f.CatchUpWith(f.Back(testjob.Edits{}))
	f.await(func(r *status.Report) bool { return r.Total.Echoes == 2 && len(r.Warnings) == 0 })
}

func TestCompactedTargetGetsNoAdviceToStartTheReverseJob(t *testing.T) {
	f := newFixture(t, 1, "cleanup.policy=compact")
	f.Fill(1, 0, 2)
	f.CatchUp()
	f.Produce(f.NewOrder(0, 10))
	if remedy := f.want(status.Stopped, "foreign-records").Warnings[0].Remedy; !strings.Contains(remedy, "one side at a time") {
		t.Errorf("the remedy is %q", remedy)
	}
}

func TestSidesOfAPairUpToRetirement(t *testing.T) {
	f := newFixture(t, 1)
	back := f.Back(testjob.Edits{})
	f.Fill(1, 3, 6)
	f.CatchUp()
	if r := f.want(status.Stopped); r.Sides != nil || r.Partner != nil {
		t.Errorf("without a pair: %+v", r)
	}
	f.CatchUpWith(back)
	f.Commit("billing", testjob.Source, map[int32]int64{0: 1})
	f.Commit("search", testjob.Target, map[int32]int64{0: 1})
	f.wantSides(f.want(status.Stopped), "orders read billing; orders-v2 search; not-finished; groups")

	f.Produce(f.NewOrder(0, 10))
	r := f.want(status.Stopped, "partner-stopped: job orders-back has no worker")
	f.wantSides(r, "orders read billing; orders-v2 uncopied search; not-finished; groups")

	// The reverse plan tells of the same two topics, and sees the other job's worker.
	forward := f.Current
	f.startWorker("a", 0)
	f.await(func(r *status.Report) bool { return r.State == status.Running })
	f.CatchUpWith(back)
	f.Current = back
	r = f.want(status.Stopped)
	f.wantSides(r, "orders read billing; orders-v2 read search; not-finished; groups")
	if r.Partner.Job != testjob.Name || r.Partner.State != status.Running || r.Partner.Workers[0].Name != "a" {
		t.Errorf("the partner is %+v", r.Partner)
	}

	// Echoes after the finish are no late records.
	f.Current = forward
	f.finish()
	f.Produce(f.NewOrder(0, 11))
	f.CatchUpWith(back)
	_, err := f.Admin.DeleteGroup(t.Context(), "billing")
	f.Must(err)
	f.wantSides(f.want(status.Finished), "orders read; orders-v2 read search")
	f.Produce(f.Order(0, 12))
	f.wantSides(f.want(status.Finished, "late-records"), "orders read uncopied; orders-v2 read search; late-records")
}

func TestOldTopicIsKeptOnceProducersHaveGoneBack(t *testing.T) {
	f := newFixture(t, 1)
	back := f.Back(testjob.Edits{})
	f.CatchUp()
	f.finish()
	f.CatchUpWith(back)
	view, err := f.Of(back).Open(t.Context())
	f.Must(err)
	record, err := state.Record(testjob.BackName, state.Finish{SourceEnds: view.Source.Ends, TargetEnds: view.Target.Ends, At: time.Now()})
	f.Must(err)
	f.Produce(record, f.Order(0, 0))
	f.wantSides(f.want(status.Finished), "orders uncopied; orders-v2; went-back")
	f.Current = back
	f.wantSides(f.want(status.Finished), "orders uncopied; orders-v2; went-back")
}

func TestOpenDeadLettersKeepTheOldTopic(t *testing.T) {
	f := newFixture(t, 1)
	f.Produce(f.BadOrder(0, 0))
	f.CatchUp()
	f.finish()
	f.Produce(f.NewOrder(0, 1))
	f.wantSides(f.want(status.Finished), "orders read; orders-v2 uncopied; dead-letters")
}

func TestWhatMayNotBeSeenIsSaidAndKeepsTheOldTopic(t *testing.T) {
	for hidden, fault := range map[string]kfake.Fault{
		"all groups":                   {Keys: []kmsg.Key{kmsg.ListGroups}, Err: kerr.ClusterAuthorizationFailed},
		"the state of job orders-back": {Keys: []kmsg.Key{kmsg.Fetch}, Topic: state.Topic(testjob.BackName), Err: kerr.TopicAuthorizationFailed},
	} {
		t.Run(hidden, func(t *testing.T) {
			f := newFixture(t, 1)
			f.Fill(1, 0, 1)
			f.CatchUp()
			f.finish()
			f.Produce(f.NewOrder(0, 1))
			f.CatchUpWith(f.Back(testjob.Edits{}))
			fault.Count = -1
			f.Kafka.Fault(fault)
			r := f.want(status.Finished)
			if len(r.Unseen) != 1 || !strings.HasPrefix(r.Unseen[0], hidden) || r.Sides.CanRetire || r.Sides.Blockers[0].Rule != "unseen" {
				t.Errorf("unseen: %q, with %+v", r.Unseen, r.Sides)
			}
		})
	}
}

func TestOldEchoesAreNoCauseOfARetentionWarning(t *testing.T) {
	f := newFixture(t, 1, "retention.ms=86400000")
	f.CatchUp()
	old := time.Now().Add(-23 * time.Hour)
	onNew := f.NewOrder(0, 0)
	onNew.Timestamp = old
	f.Produce(onNew)
	f.CatchUpWith(f.Back(testjob.Edits{}))
	if r := f.want(status.Stopped); r.Total.Lag == 0 {
		t.Fatal("the job has no echo to read")
	}
	onOld := f.Order(0, 1)
	onOld.Timestamp = old
	f.Produce(onOld)
	f.want(status.Stopped, "retention")
}
