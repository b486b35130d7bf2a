package dlq_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/dlq"
	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
)

func (f *fixture) unframed(id int64) *kgo.Record {
	r := f.Order(0, id)
	r.Value = []byte("garbage")
	return r
}

func TestListGroupsByFieldAndReason(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	f.copy(f.unframed(0), f.BadOrder(0, 1), f.Order(0, 2), f.BadOrder(0, 3), f.OrderOf(0, 4, "x", ""), f.BadOrder(0, 5))
	groups := f.list(counts{Open: 5}).Groups
	if len(groups) != 2 || groups[0].Field != "customer" || groups[0].Open != 4 || groups[1].Field != "$" ||
		!slices.Equal(groups[0].First, []state.Position{{Offset: 1}, {Offset: 3}, {Offset: 4}}) {
		t.Fatalf("the groups are %+v and %+v", groups[0], groups[1:])
	}
	f.replay(counts{Open: 2, Replayed: 3})
	customer := f.list(counts{Open: 2, Replayed: 3}).Groups[1]
	if customer.Counts != (counts{Open: 1, Replayed: 3}) || !slices.Equal(customer.First, []state.Position{{Offset: 4}}) {
		t.Errorf("after the replay the group is %+v", customer)
	}
}

func TestOnlyTheJobsOwnLettersCount(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	ids := f.copyLetters(1)
	own := f.ReadCommitted(deadletter.Topic(target))[0]
	others, err := deadletter.Encode(target, f.BadOrder(0, 9), deadletter.Cause{Job: "0badc0de"})
	f.Must(err)
	f.Produce(others, &kgo.Record{Topic: own.Topic, Value: []byte("foreign")}, &kgo.Record{Topic: own.Topic, Key: own.Key, Value: own.Value, Headers: own.Headers})
	f.replay(counts{Replayed: 1})
	f.wantTarget(ids...)
}

func TestDeletedLettersStayOpen(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	f.copyLetters(3)
	f.Trim(deadletter.Topic(target), 0, f.ReadCommitted(deadletter.Topic(target))[2].Offset)
	if listed, replayed := f.list(counts{Open: 3}), f.replay(counts{Open: 2, Replayed: 1}); listed.Missing != 2 || replayed.Missing != 2 {
		t.Errorf("the list misses %d letters and the replay %d", listed.Missing, replayed.Missing)
	}
}

func TestAcceptedLettersAreNeverReplayed(t *testing.T) {
	f := newFixture(t, edits{}, 1)
	f.copy(f.unframed(0), f.BadOrder(0, 1), f.BadOrder(0, 2), f.OrderOf(0, 3, "x", ""), f.Order(0, 4))
	accept := func(s dlq.Selection, want counts) {
		t.Helper()
		if report, err := dlq.Accept(t.Context(), f.Of(f.Current), s, dlq.Options{}); err != nil || report.Counts != want || report.Missing != 0 {
			t.Fatalf("accepting %+v gave %+v, %v; want %+v", s, report, err, want)
		}
	}
	for _, mistaken := range []dlq.Selection{{Field: "custmer"}, {Reason: "none"}, {At: []state.Position{{Offset: 1}, {Offset: 4}}}, {Field: "$", At: []state.Position{{Offset: 1}}}} {
		_, err := dlq.Accept(t.Context(), f.Of(f.Current), mistaken, dlq.Options{})
		wantRefusal(t, err, "no-such-letter")
	}
	accept(dlq.Selection{Field: "$"}, counts{Open: 3, Accepted: 1})
	accept(dlq.Selection{Field: "$"}, counts{Open: 3})
	accept(dlq.Selection{At: []state.Position{{Offset: 1}}}, counts{Open: 2, Accepted: 1})
	f.replay(counts{Open: 1, Replayed: 1})
	accept(dlq.Selection{All: true}, counts{Accepted: 1})
	f.list(counts{Replayed: 1, Accepted: 3})
	f.wantTarget("k4=1004", "k2=-1")
}
