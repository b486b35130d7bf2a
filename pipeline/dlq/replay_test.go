package dlq_test

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/dlq"
	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

func TestReplayWritesEachLetterOnce(t *testing.T) {
	f := newFixture(t, edits{}, 2)
	mendable := f.BadOrder(1, 2)
	mendable.Timestamp, mendable.Headers = time.Now().Add(-time.Hour).Truncate(time.Millisecond), []kgo.RecordHeader{{Key: "trace"}}
	f.copy(f.Order(0, 0), f.OrderOf(0, 1, "hopeless", ""), mendable, f.Order(1, 3))

	left := f.replay(counts{Open: 1, Replayed: 1}).Groups
	if len(left) != 1 || left[0].Field != "customer" || left[0].Value != `"hopeless"` || !slices.Equal(left[0].First, []state.Position{{Offset: 1}}) {
		t.Errorf("left open: %+v", left[0])
	}
	f.replay(counts{Open: 1})
	f.list(counts{Open: 1, Replayed: 1})
	f.wantTarget("k0=1000", "k3=1003", "k2=-1")

	got := f.ReadCommitted(target)[2]
	headers := []kgo.RecordHeader{
		{Key: "trace"}, {Key: "migrate.source", Value: []byte("1:" + f.Inspect().Job.ID + ":1:0")}, {Key: "migrate.replay", Value: []byte("1")},
	}
	if got.Partition != 1 || !got.Timestamp.Equal(mendable.Timestamp) || !reflect.DeepEqual(got.Headers, headers) {
		t.Errorf("the copy is %+v", got)
	}
	if hash := f.Inspect().Resolutions[state.Position{Partition: 1}].PlanHash; hash != f.mended.Hash() {
		t.Errorf("the resolution names plan %q", hash)
	}
}

func TestLetterThatThePlanNowFiltersIsResolved(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	f.copyLetters(1)
	f.mended = f.Plan(edits{Rest: `where: 'customer != "n/a"'`})
	f.replay(counts{Filtered: 1})
	f.wantTarget()
}

func TestReplayBesideAWorker(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	ids := f.copyLetters(3)
	defer f.startWorker()()
	f.replay(counts{Replayed: 3})
	f.wantTarget(ids...)
}

// To the broker, a replay that is held in a transaction is one that was killed there.
func TestSecondReplayTakesOverFromTheFirst(t *testing.T) {
	const letters, inFirstTransaction = 1200, 1000
	for name, kind := range map[string]kmsg.Key{"before its commit": kmsg.EndTxn, "before its first write": kmsg.Produce} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, edits{}, 1)
			ids := f.copyLetters(letters)
			left := int64(letters)
			if kind == kmsg.EndTxn {
				left -= inFirstTransaction // the second commits them, and finds them
			}
			held, release := f.hold(kind)
			first := f.replayMeanwhile()
			<-held
			f.replay(counts{Replayed: left})
			release()
			if _, err := first(); !errors.Is(err, dlq.ErrOvertaken) {
				t.Errorf("the first replay ended with %v", err)
			}
			f.list(counts{Replayed: letters})
			if seen := len(f.ReadUncommitted(target)); seen != letters {
				t.Errorf("a read_uncommitted consumer sees %d records", seen)
			}
			f.wantTarget(ids...)
		})
	}
}

func TestInterruptedReplayGoesOnWhereItWas(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	ids := f.copyLetters(1100)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := dlq.Replay(ctx, f.Of(f.mended), dlq.Options{Progress: func(done, _ int64) {
		if done == 1050 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the replay ended with %v", err)
	}
	f.replay(counts{Replayed: 100})
	f.wantTarget(ids...)
}

func TestFailedWriteResolvesNothing(t *testing.T) {
	for _, topic := range []string{target, state.Topic(testjob.Name)} {
		t.Run(topic, func(t *testing.T) {
			f := newFixture(t, edits{}, 1)
			ids := f.copyLetters(3)
			f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: topic, Err: kerr.UnknownServerError})
			if _, err := f.tryReplay(); !errors.Is(err, kerr.UnknownServerError) {
				t.Fatalf("the replay ended with %v", err)
			}
			f.wantTarget()
			f.replay(counts{Replayed: 3})
			f.wantTarget(ids...)
		})
	}
}

func TestRecordThatTheTargetRejectsStaysOpen(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	ids := f.copyLetters(4)
	// The batches hold four letters, then the first two, then the first.
	f.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: target, Err: kerr.InvalidRecord, Count: 3})
	if reason := f.replay(counts{Open: 1, Replayed: 3}).Groups[0].Reason; !strings.Contains(reason, "INVALID_RECORD") {
		t.Errorf("the reason is %q", reason)
	}
	f.wantTarget(ids[1:]...)
}

func TestRecordsThatFitOnlyCompressedAreReplayed(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	note := strings.Repeat("a", 2<<20)
	f.copy(f.BadOrder(0, 0), f.OrderOf(0, 1, "n/a", note), f.OrderOf(0, 2, "n/a", note))
	f.replay(counts{Replayed: 3})
	f.wantTarget("k0=-1", "k1=-1", "k2=-1")
}

func TestRegistryOutageIsNotTheLettersFault(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	f.copyLetters(1)
	uncached, err := connect.Open(t.Context(), f.Config)
	f.Must(err)
	defer uncached.Close()
	f.Conn = uncached
	f.Registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		// The target's id is read before any letter, to check its format.
		lookup := strings.HasPrefix(r.URL.Path, "/schemas/ids") && r.URL.Query().Get("subject") != testjob.Target+"-value"
		if lookup {
			w.Header().Set("Retry-After", "60")
			http.Error(w, "maintenance", http.StatusServiceUnavailable)
		}
		return lookup
	})
	if _, err := f.tryReplay(); err == nil || !strings.Contains(err.Error(), "orders partition 0 offset 0: schema registry") {
		t.Errorf("the replay ended with %v", err)
	}
	f.list(counts{Open: 1})
}

func TestUnsafeReplayIsRefused(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	_, err := f.tryReplay()
	wantRefusal(t, err, "not-started")

	f.copyLetters(1)
	_, err = dlq.Replay(t.Context(), f.Of(f.Plan(edits{Step: mend, Rest: testjob.Rekey})), dlq.Options{})
	wantRefusal(t, err, "partitions")

	_, err = f.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "message.timestamp.type", Value: new("LogAppendTime")}}, target)
	f.Must(err)
	_, err = f.tryReplay()
	wantRefusal(t, err, "timestamps")

	_, err = f.Admin.DeleteTopic(t.Context(), target)
	f.Must(err)
	_, err = f.tryReplay()
	wantRefusal(t, err, "recreated-topic")
}
