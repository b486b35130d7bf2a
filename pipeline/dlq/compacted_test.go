package dlq_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/dlq"
	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
)

// compactedTarget is for a source that keeps all its records until retention takes them.
var compactedTarget = edits{Target: "configs: {cleanup.policy: compact}"}

func TestOnlyTheLatestRecordOfAKeyIsReplayed(t *testing.T) {
	f := newFixture(t, edits{}, 1, compacted)
	f.copy(
		f.BadOrder(0, 1), f.Order(0, 1), // overwritten
		f.BadOrder(0, 2), tombstone(source, 2), // deleted
		f.Order(0, 3), f.BadOrder(0, 3), // the latest
		f.BadOrder(0, 4), f.OrderOf(0, 4, "x", ""), // followed by a letter that still fails
		f.OrderOf(0, 5, "x", ""), f.BadOrder(0, 5), // the other way round
		f.BadOrder(0, 6), f.BadOrder(0, 7),
	)
	f.Produce(f.Order(0, 6)) // not copied yet
	f.Begin(f.Order(0, 7))(kgo.TryAbort)
	f.replay(counts{Open: 1, Replayed: 3, Superseded: 5})
	f.wantTarget("k1=1001", "k2=", "k3=1003", "k3=-1", "k5=-1", "k7=-1")
}

func TestCompactedTargetNeedsTheWorkersStopped(t *testing.T) {
	f := newFixture(t, edits{}, 1, compacted)
	f.copyLetters(1)
	stop := f.startWorker()
	_, err := f.tryReplay()
	stop()
	wantRefusal(t, err, "workers-running")
	f.replay(counts{Replayed: 1})
}

func TestKeyStaysDeletedAfterItsTombstonesHaveExpired(t *testing.T) {
	f := newFixture(t, edits{}, 1, compacted)
	f.copy(f.Order(0, 0), f.Order(0, 1), f.BadOrder(0, 1), tombstone(source, 1), f.BadOrder(0, 2))
	f.copy(f.Order(0, 3))
	f.age()
	f.Compact(source, true)
	f.Compact(target, true)
	f.wantTarget("k0=1000", "k3=1003")
	f.replay(counts{Replayed: 1, Superseded: 1})
	f.wantTarget("k0=1000", "k3=1003", "k2=-1")
}

func TestLetterThatRetentionTookFromTheSource(t *testing.T) {
	for name, tc := range map[string]struct {
		old  bool
		want counts
	}{
		"the target has all its tombstones": {false, counts{Replayed: 2, Superseded: 2}},
		// Key 1 has an older copy, which no tombstone can have followed. Of key 2 nothing is known.
		"the target may have lost some": {true, counts{Open: 1, Replayed: 1, Superseded: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, compactedTarget, 1)
			f.copy(f.Order(0, 1), f.BadOrder(0, 1), f.BadOrder(0, 2), f.BadOrder(0, 3), tombstone(source, 3), f.BadOrder(0, 4), f.OrderOf(0, 4, "x", ""))
			_, err := dlq.Accept(t.Context(), f.Of(f.Current), dlq.Selection{At: []state.Position{{Offset: 6}}}, dlq.Options{})
			f.Must(err)
			f.Trim(source, 0, 7)
			if tc.old {
				f.age()
			}
			f.replay(tc.want)
		})
	}
}

func TestDeleteThatTheJobNeverReadIsNotOverlooked(t *testing.T) {
	f := newFixture(t, compactedTarget, 1)
	f.copy(f.Order(0, 1), f.BadOrder(0, 1))
	f.Produce(tombstone(source, 1))
	f.Trim(source, 0, 3)
	f.replay(counts{Open: 1})
	f.CatchUp() // accepts the loss
	f.replay(counts{Open: 1})
	f.wantTarget("k1=1001")
}

func TestRecordOutsideTheWindowSupersedesNothing(t *testing.T) {
	e := compactedTarget
	e.Source = "until: " + time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	f := newFixture(t, e, 1)
	later := f.Order(0, 1)
	later.Timestamp = time.Now().Add(2 * time.Hour)
	f.copy(f.BadOrder(0, 1), later)
	f.replay(counts{Replayed: 1})
}

func TestRekeyedLettersGoByTheirNewKeys(t *testing.T) {
	f := newFixture(t, edits{Rest: testjob.Rekey}, 2, compacted)
	// Under two schema ids, one key has two forms in the source.
	first := f.Register(source+"-key", testjob.OldKey)
	second := f.Register(source+"-key", `{"doc":"again",`+testjob.OldKey[1:])
	at := time.Now().Add(-time.Hour)
	keyed := func(encode func(string) []byte, r *kgo.Record) *kgo.Record {
		at = at.Add(time.Second)
		r.Key, r.Timestamp = encode(fmt.Sprintf(`{"id":%q}`, r.Key)), at
		return r
	}
	f.copy(
		keyed(first.Encode, f.BadOrder(0, 1)), keyed(second.Encode, tombstone(source, 1)),
		keyed(first.Encode, f.BadOrder(1, 2)), keyed(second.Encode, f.Order(0, 2)), // later, in another partition
		keyed(second.Encode, f.Order(1, 3)), keyed(first.Encode, f.BadOrder(0, 3)), // earlier, in another partition
		keyed(first.Encode, f.BadOrder(0, 4)),
	)
	f.Produce(keyed(second.Encode, tombstone(source, 4)))
	f.replay(counts{Replayed: 1, Superseded: 3})

	var history []int64
	var last *kgo.Record
	for _, r := range f.ReadCommitted(target) {
		if r.Value == nil || f.Decode(r.Value).ID != 3 {
			continue
		}
		if last != nil && (r.Partition != last.Partition || string(r.Key) != string(last.Key)) {
			t.Errorf("the replay is %+v, and the key's older copy %+v", r, last)
		}
		history, last = append(history, f.Decode(r.Value).Customer), r
	}
	if fmt.Sprint(history) != "[1003 -1]" {
		t.Errorf("key 3 has the customers %v", history)
	}
}

func TestProducersWinAfterTheFinish(t *testing.T) {
	f := newFixture(t, edits{}, 1, compacted)
	f.copy(f.Order(0, 2), f.BadOrder(0, 1), f.BadOrder(0, 2), f.BadOrder(0, 3))
	f.finish(0)
	// An application may pass on the headers of what it has read.
	passedOn := f.ReadCommitted(target)[0]
	f.Produce(tombstone(target, 1), &kgo.Record{Topic: target, Key: passedOn.Key, Value: passedOn.Value, Headers: passedOn.Headers})
	_, err := f.Admin.DeleteTopic(t.Context(), source)
	f.Must(err)
	f.replay(counts{Replayed: 1, Superseded: 2})
	f.wantTarget("k2=1002", "k1=", "k2=1002", "k3=-1")
}

func TestLongAfterTheFinish(t *testing.T) {
	for name, tc := range map[string]struct {
		compact bool
		want    counts
	}{
		"all that producers wrote is there": {false, counts{Replayed: 2, Superseded: 1}},
		"a delete has vanished":             {true, counts{Open: 2, Replayed: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, edits{}, 1, compacted)
			f.copy(f.Order(0, 1), f.BadOrder(0, 1), f.BadOrder(0, 2), f.BadOrder(0, 3))
			f.finish(72 * time.Hour)
			f.Produce(tombstone(target, 2))
			f.Produce(tombstone(target, 9))
			if tc.compact {
				f.Compact(target, true)
			}
			f.replay(tc.want)
		})
	}
}

func TestProducerThatWritesDuringTheReplayWins(t *testing.T) {
	f := newFixture(t, edits{}, 1, compacted)
	f.copyLetters(2)
	f.finish(0)
	held, release := f.hold(kmsg.Produce)
	replay := f.replayMeanwhile()
	<-held
	f.Produce(tombstone(target, 0))
	release()
	if report, err := replay(); err != nil || report.Counts != (counts{Replayed: 1, Superseded: 1}) {
		t.Fatalf("the replay ended with %+v, %v", report, err)
	}
	f.wantTarget("k0=", "k1=-1")
}
