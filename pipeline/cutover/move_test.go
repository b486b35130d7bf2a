package cutover_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

const wouldMiss = "would-miss-records"

// Offsets 0, 5 and 9 share a timestamp, so a search by time would rewind the group to 0.
func TestAGroupInAHoleResumesAtTheNextRecord(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1, "cleanup.policy=compact")
	now := time.Now()
	var records []*kgo.Record
	for id, key := range "abbbbbcccc" {
		r := f.Order(0, int64(id))
		r.Key, r.Timestamp = []byte{byte(key)}, now
		records = append(records, r)
	}
	f.Begin(records...)(kgo.TryCommit)
	f.Kafka.Compact()
	f.CatchUp()
	f.Commit(group, source, offsets{0: 6})
	f.wantUnread(0, 5, 9)

	if m := f.run(show).Moves[0]; m.Status != cutover.Ready || !m.Exact || m.Repeats != 0 {
		t.Errorf("shown: %s", text(m))
	}
	f.wantCommitted(target, offsets{})
	f.run(execute)
	f.wantUnread(9)
	f.wantCommitted(source, offsets{0: 6})
}

func TestAGroupIsNeverRewound(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 2)
	f.Fill(2, 0, 10)
	f.CatchUp()
	f.Commit(group, source, offsets{0: 2, 1: 3})
	f.run(execute)
	f.wantUnread(4, 6, 7, 8, 9)

	ends := f.Inspect().Target.Ends
	f.Commit(group, target, offsets{0: ends[0]})
	member := f.join(target)
	if r := f.run(execute); r.Changed || r.Moves[0].Status != cutover.AlreadyMoved || !r.Readers[0].Moved {
		t.Errorf("the second call: %s", text(r))
	}
	f.wantUnread(7, 9)
	member.Close()

	// It goes back to the source, reads on, and moves again.
	f.Commit(group, source, offsets{0: 3, 1: 4})
	f.run(execute)
	f.wantUnread(9)
}

func TestLiveMembersAreRefused(t *testing.T) {
	for name, options := range map[string][]kgo.Opt{"classic": nil, "consumer": {kgo.ServerSideBalancer()}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, testjob.Edits{}, 1)
			f.Fill(1, 0, 3)
			f.CatchUp()
			member := f.join(source, options...)
			f.Must(member.CommitUncommittedOffsets(t.Context()))
			listed, err := f.Admin.ListGroupsByType(t.Context(), []string{name})
			if f.Must(err); !slices.Contains(listed.Groups(), group) {
				t.Fatalf("the group is not of type %s", name)
			}
			readers := f.run(execute, "live-members").Readers
			if !slices.Equal(readers, []job.Reader{{Group: group, Type: kafka.GroupType(name), Side: job.OnSource, Members: 1, Active: true}}) {
				t.Errorf("readers: %s", text(readers))
			}
			member.Close()
			f.run(execute)
		})
	}
}

func TestTheJobNeedOnlyHaveReachedTheGroup(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 3)
	f.CatchUp()
	f.Begin(f.Order(0, 99))(kgo.TryAbort) // offsets 3 and 4
	f.Fill(1, 3, 6)
	for _, offset := range []int64{6, 100} {
		f.Commit(group, source, offsets{0: offset})
		f.run(execute, "ahead-of-copy")
	}
	f.Commit(group, source, offsets{0: 5})
	f.run(execute)
	f.CatchUp()
	f.wantUnread(3, 4, 5)
}

func TestGroupsThatCannotMove(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 3)
	f.CatchUp()
	f.Commit(group, source, offsets{0: 1})
	f.run(options{Groups: []string{group, state.Group(testjob.Name), "typo"}, Execute: true}, "own-group", "no-offsets")
	f.wantCommitted(target, offsets{})
}

func TestUnreadDeadLetters(t *testing.T) {
	f := newFixture(t, testjob.Edits{Rest: "on_error: dead_letter"}, 1)
	f.Produce(f.Order(0, 0), f.BadOrder(0, 1), f.Order(0, 2))
	f.CatchUp()
	f.Commit(group, source, offsets{0: 2})
	f.run(show)
	f.Commit(group, source, offsets{0: 1})
	f.run(execute, wouldMiss)
	f.run(options{Groups: execute.Groups, Execute: true, AcceptDeadLetters: true})
	f.wantUnread(2)
}

func TestRecordsThatWereLostBeforeTheCopy(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 3)
	f.CatchUp()
	f.Fill(1, 3, 8)
	f.Trim(source, 0, 6)
	f.run(options{}, "caught-up")
	f.CatchUp()
	f.Commit(group, source, offsets{0: 5})
	f.run(execute, wouldMiss)
	f.Commit(group, source, offsets{0: 6})
	f.run(execute)
	f.wantUnread(6, 7)
}

func TestRetentionOfTheTarget(t *testing.T) {
	f := newFixture(t, testjob.Edits{Rest: "where: 'id != 2'"}, 1)
	f.Fill(1, 0, 5)
	f.CatchUp()
	f.Trim(target, 0, f.ReadCommitted(target)[2].Offset)
	f.Commit(group, source, offsets{0: 1})
	f.run(execute, wouldMiss)
	f.Commit(group, source, offsets{0: 2}) // all that it lacks is filtered
	f.run(execute)
	f.wantUnread(3, 4)
}

func TestRetentionOfTheSourceDoesNotMatter(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 4)
	f.CatchUp()
	f.Trim(source, 0, 3)
	f.Commit(group, source, offsets{0: 1})
	f.run(execute)
	f.wantUnread(1, 2, 3)
}

func TestRecordsThatChangePartitionsAreNotMissed(t *testing.T) {
	f := newFixture(t, testjob.Edits{Target: "partitions: 3"}, 2)
	for id := int64(0); id < 60; id += 20 {
		f.Fill(2, id, id+20)
		f.CatchUp()
	}
	read := offsets{0: 25, 1: 5}
	f.Commit(group, source, read)
	m := f.run(execute).Moves[0]

	var repeats int64
	unread := f.unread()
	for id := range int64(60) {
		switch wasRead, ahead := id/2 < read[int32(id%2)], slices.Contains(unread, id); {
		case wasRead && ahead:
			repeats++
		case !wasRead && !ahead:
			t.Errorf("order %d is missed", id)
		}
	}
	if m.Exact || m.Repeats != repeats || repeats == 0 || len(unread) == 60 {
		t.Errorf("%d of %d repeat: %s", repeats, len(unread), text(m))
	}
	f.Fill(2, 60, 70)
	f.CatchUp()
	if r := f.run(execute); r.Changed {
		t.Errorf("the second call: %s", text(r))
	}
}

func TestWhatOthersWroteToASharedTargetIsNotMissed(t *testing.T) {
	f := newFixture(t, testjob.Edits{Source: "until: 2100-01-01T00:00:00Z", Target: "shared: true"}, 1)
	f.Fill(1, 0, 2)
	f.CatchUp()
	direct := &kgo.Record{Topic: target}
	f.Produce(direct)
	f.Fill(1, 2, 5)
	f.CatchUp()
	f.Commit(group, source, offsets{0: 4})
	m := f.run(show).Moves[0]
	if copies := f.ReadCommitted(target); m.Exact || m.Repeats != 2 || m.To[0].Offset != copies[1].Offset+1 {
		t.Errorf("with a direct write at %d: %s", direct.Offset, text(m))
	}
}
