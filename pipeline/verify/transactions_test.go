package verify

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

func TestAStrangersOpenTransactionIsAFault(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testjob.Edits{}, 1)
	f.copy(f.put("a", 1))
	end := f.Begin(&kgo.Record{Topic: target})
	f.copy(f.put("b", 2))
	report := f.wantMessage(faults{Hanging: 1}, "hides committed copies")
	if open := report.OpenTransactions; report.Matched != 2 || len(open) != 1 || !open[0].HidesCopies || !open[0].Stuck {
		t.Errorf("got %s", show(report))
	}
	end(kgo.TryAbort)
	f.wantSound(Counts{Matched: 2}, nil)
}

func TestAnExpectedProducersTransactionIsAFaultOnceItIsOld(t *testing.T) {
	for age, want := range map[time.Duration]faults{0: nil, time.Hour: {Hanging: 1}} {
		t.Run(age.String(), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testjob.Edits{Target: "shared: true", Source: "until: 2100-01-01T00:00:00Z"}, 1)
			f.copy(f.put("a", 1))
			f.Begin(&kgo.Record{Topic: target, Timestamp: time.Now().Add(-age)})
			f.copy(f.put("b", 2))
			if report := f.want(want); want == nil && !strings.Contains(strings.Join(report.Warnings, ""), "hides committed copies") {
				t.Errorf("no warning: %s", show(report))
			}
		})
	}
}

func TestAKilledWorkersTransactionIsAFaultIfItHidesCopies(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testjob.Edits{}, 1)
	f.copy(f.put("a", 1))
	left := &kgo.Record{Topic: target}
	f.Begin(left)
	f.WriteState(state.Lane{Name: "killed", Producer: kafka.Producer{ID: left.ProducerID}, Producers: []int64{left.ProducerID}})
	f.wantSound(Counts{Matched: 1}, nil)
	f.copy(f.put("b", 2))
	f.wantMessage(faults{Hanging: 1}, "migrate run")
}
