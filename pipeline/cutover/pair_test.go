package cutover_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/transform/plan"
)

var seed = flag.Uint64("seed", 1, "of TestGroupsMoveForthAndBack")

// pair is the test job with its reverse.
type pair struct {
	*fixture
	back *plan.Plan
}

func startPair(t *testing.T, forward, back testjob.Edits) *pair {
	p := &pair{fixture: newFixture(t, forward, 1)}
	p.CatchUp()
	p.startReverse(back)
	return p
}

func (p *pair) startReverse(edits testjob.Edits) {
	p.back = p.Back(edits)
	p.CatchUpWith(p.back)
}

func (p *pair) planFrom(side string) *plan.Plan {
	if side == source {
		return p.Current
	}
	return p.back
}

func (p *pair) runBack(o options, rules ...string) *cutover.Report {
	p.t.Helper()
	return p.runPlan(p.back, o, rules...)
}

// wantKeysAhead checks what the group would now read from a topic, in order.
func (f *fixture) wantKeysAhead(topic string, want ...string) {
	f.t.Helper()
	var got []string
	at := f.committed(topic)
	for _, r := range f.ReadCommitted(topic) {
		if r.Offset >= at[r.Partition] {
			got = append(got, string(r.Key))
		}
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the group would read %v from %s, want %v", got, topic, want)
	}
}

// readThrough commits the offset after the last record with a key.
func (f *fixture) readThrough(topic, key string) {
	f.t.Helper()
	for _, r := range slices.Backward(f.ReadCommitted(topic)) {
		if string(r.Key) == key {
			f.Commit(group, topic, offsets{r.Partition: r.Offset + 1})
			return
		}
	}
	f.t.Fatalf("%s has no key %s", topic, key)
}

func TestEchoesDoNotPutAGroupAheadOfTheCopy(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Produce(p.NewOrder(0, 0), p.NewOrder(0, 1), p.NewOrder(0, 2))
	p.CatchUpWith(p.back)
	p.readThrough(source, "k1")
	if m := p.run(execute).Moves[0]; !m.Exact || m.Repeats != 0 {
		t.Errorf("got %s", text(m))
	}
	p.wantKeysAhead(target, "k2")
}

// A read_uncommitted consumer has read a record that may yet be copied, or never be.
func TestAGroupPastAnOpenTransactionIsRefused(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	open := p.Order(0, 0)
	end := p.Begin(open)
	p.Commit(group, source, offsets{0: open.Offset + 1})
	p.run(execute, "ahead-of-copy")
	end(kgo.TryAbort)
	p.run(execute)
}

func TestARecordWithNoEchoIsUnread(t *testing.T) {
	for name, edits := range map[string]testjob.Edits{"filtered": {Rest: "where: 'id != 1'"}, "dead letter": {Rest: "on_error: dead_letter"}} {
		t.Run(name, func(t *testing.T) {
			p := startPair(t, edits, testjob.Edits{})
			p.Produce(p.Order(0, 0), p.BadOrder(0, 1), p.Order(0, 2), p.Order(0, 3))
			p.CatchUp()
			p.readThrough(target, "k2")
			if m := p.runBack(execute).Moves[0]; m.Exact || m.Repeats != 1 || !m.RepeatsCounted {
				t.Errorf("got %s", text(m))
			}
			p.wantKeysAhead(source, "k1", "k2", "k3")
		})
	}
}

// The partner's checkpoint trails its records, and the group has read past it.
func TestEchoesPastTheCheckpointAreRead(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Fill(1, 0, 2)
	p.CatchUp()
	before := p.Inspect()
	p.Fill(1, 2, 5)
	p.CatchUp()
	p.WriteState(before.Partitions[0])
	for _, checkpoint := range before.Lanes {
		checkpoint.Producers = p.Inspect().Lanes[checkpoint.Name].Producers
		p.WriteState(checkpoint)
	}
	p.readThrough(target, "k3")
	p.runBack(execute)
	p.wantKeysAhead(source, "k4")
}

func TestAnUnreadEchoThatIsGoneLeavesItsOriginalUnread(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Fill(1, 0, 5)
	p.CatchUp()
	p.CatchUpWith(p.back)
	p.readThrough(target, "k0")
	p.Trim(target, 0, p.ReadCommitted(target)[3].Offset)
	// Nor can it be seen any longer that the group has read the first.
	if m := p.runBack(execute).Moves[0]; m.RepeatsCounted {
		t.Errorf("got %s", text(m))
	}
	p.wantKeysAhead(source, "k0", "k1", "k2", "k3", "k4")
}

func TestReadEchoesThatAreGoneDoNotSendAGroupBack(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Fill(1, 0, 5)
	p.CatchUp()
	p.CatchUpWith(p.back)
	p.readThrough(target, "k3")
	p.Trim(target, 0, p.committed(target)[0])
	if m := p.runBack(execute).Moves[0]; !m.RepeatsCounted || m.Repeats != 0 {
		t.Errorf("got %s", text(m))
	}
	p.wantKeysAhead(source, "k4")
}

// Retention has got further in the new topic than in the old one, where it has passed the dead letter.
func TestAnOldDeadLetterDoesNotSendAGroupBack(t *testing.T) {
	p := startPair(t, testjob.Edits{Rest: "on_error: dead_letter"}, testjob.Edits{})
	p.Produce(p.BadOrder(0, 0))
	p.Fill(1, 1, 6)
	p.CatchUp()
	p.CatchUpWith(p.back)
	p.readThrough(target, "k4")
	p.Trim(source, 0, p.ReadCommitted(source)[1].Offset)
	p.Trim(target, 0, p.ReadCommitted(target)[2].Offset)
	if m := p.runBack(execute).Moves[0]; !m.RepeatsCounted || m.Repeats != 0 {
		t.Errorf("got %s", text(m))
	}
	p.wantKeysAhead(source, "k5")
}

// A lane began after the job's state was read, and the partner had passed its copies by the time that its own was.
func TestCopiesOfAnUnknownProducerAreNotPassed(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	before := p.Inspect()
	p.Fill(1, 0, 3)
	p.readThrough(source, "k0")
	p.CatchUp()
	p.CatchUpWith(p.back)
	p.WriteState(before.Watches[0])
	for _, checkpoint := range before.Lanes {
		checkpoint.Producers = nil
		p.WriteState(checkpoint)
	}
	p.run(execute)
	p.wantKeysAhead(target, "k1", "k2")
}

func TestOriginalsThatAreGoneWouldBeMissed(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Fill(1, 0, 5)
	p.CatchUp()
	p.Trim(source, 0, p.ReadCommitted(source)[3].Offset)
	p.readThrough(target, "k1")
	p.runBack(execute, wouldMiss)
	p.readThrough(target, "k2")
	p.runBack(execute)
	p.wantKeysAhead(source, "k3", "k4")
}

func TestLateRecordsInAPair(t *testing.T) {
	p := &pair{fixture: newFixture(t, testjob.Edits{}, 1)}
	p.Fill(1, 0, 2)
	p.CatchUp()
	p.run(finish)
	p.startReverse(testjob.Edits{})
	p.Produce(p.NewOrder(0, 2), p.NewOrder(0, 3))
	p.CatchUpWith(p.back)
	p.readThrough(source, "k2")
	p.run(execute) // echoes are not late
	p.wantKeysAhead(target, "k3")

	p.Produce(p.Order(0, 4), p.Order(0, 5))
	p.readThrough(target, "k3")
	p.runBack(execute)
	p.wantKeysAhead(source, "k4", "k5")
	p.run(execute, wouldMiss)
}

// Compaction has removed the copies of the old topic's last records, which the group had read in the new one.
func TestTheWayBackFromACompactedTopic(t *testing.T) {
	p := &pair{fixture: newFixture(t, testjob.Edits{}, 1, "cleanup.policy=compact")}
	p.Fill(1, 0, 4)
	p.CatchUp()
	p.run(finish)
	p.Produce(p.NewOrder(0, 2), p.NewOrder(0, 3))
	p.Produce(p.NewOrder(0, 4))
	p.Compact(target, false)
	p.startReverse(testjob.Edits{})
	p.readThrough(target, "k2")
	if m := p.runBack(execute).Moves[0]; !m.RepeatsCounted || m.Repeats != 0 {
		t.Errorf("got %s", text(m))
	}
	p.wantKeysAhead(source, "k3", "k4")
}

func TestThePairsGroupsAreNoReaders(t *testing.T) {
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	p.Produce(p.Order(0, 0), p.NewOrder(0, 1))
	p.CatchUp()
	p.CatchUpWith(p.back)
	own := options{Groups: []string{p.Of(p.back).Group(), p.Of(p.Current).Group()}}
	if readers := slices.Concat(p.run(own, "own-group", "own-group").Readers, p.runBack(own, "own-group", "own-group").Readers); len(readers) > 0 {
		t.Errorf("readers: %s", text(readers))
	}
}

func TestAReverseMadeByHandIsNotTakenForMoved(t *testing.T) {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 6)
	f.CatchUp()
	f.readThrough(source, "k1")
	f.run(execute)
	f.run(finish)
	f.Produce(f.NewOrder(0, 6), f.NewOrder(0, 7))
	f.readThrough(target, "k6")
	back := f.Back(testjob.Edits{Target: "shared: true, configs: {max.message.bytes: '1048588'}"})
	back.Reverses = ""
	f.CatchUpWith(back)

	report := f.runPlan(back, execute, "unpaired-target")
	if report.Readers[0].Moved {
		t.Errorf("readers: %s", text(report.Readers))
	}
	f.Commit(group, source, offsets{0: report.Moves[0].To[0].Offset}) // as the remedy says
	f.wantKeysAhead(source, "k7")
	if m := f.runPlan(back, execute).Moves[0]; m.Status != cutover.AlreadyMoved {
		t.Errorf("after the remedy: %s", text(m))
	}
}

// The history of both topics is long, and nothing of it need be read.
func TestAMoveInAPairFetchesLittle(t *testing.T) {
	const batches = 64
	p := startPair(t, testjob.Edits{}, testjob.Edits{})
	plain := p.NewClient(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0))
	for id := range int64(batches) {
		r := p.Order(0, id)
		r.Headers = []kgo.RecordHeader{{Key: "ballast", Value: make([]byte, 300_000)}} // a fetch holds one batch
		p.Must(plain.ProduceSync(t.Context(), r).FirstErr())
	}
	p.CatchUp()
	p.CatchUpWith(p.back)
	p.readThrough(target, "k61")
	fetches := p.countFetches(source)
	p.runBack(execute)
	if n := fetches.Load(); n == 0 || n > batches/4 {
		t.Errorf("%d fetches", n)
	}
	p.wantKeysAhead(source, "k62", "k63")
}
