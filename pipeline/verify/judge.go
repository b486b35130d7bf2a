package verify

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/spill"
)

// lastWord is the last record of a key in the target, if it is the copy of the
// record in doubt or of an earlier one.
type lastWord struct {
	offset    int64
	partition int32
	tombstone bool
	same      bool // it is the copy of the record in doubt
}

// judge settles the doubts that outlasted the walk. It reads the target again, to
// its end of now: compaction may have acted on records that came since the start.
func (l section) judge(ctx context.Context, t *tally, doubts *standingDoubts) error {
	doubts, err := l.excuseByNewSource(ctx, doubts)
	if err != nil || doubts.empty() {
		return err
	}
	target, err := l.Target.Open(ctx)
	if err != nil {
		return err
	}
	if err := target.SettleNow(ctx); err != nil {
		return err
	}
	records, err := l.recordsByKey(ctx, target, doubts)
	if err != nil {
		return err
	}
	othersMayDelete := l.othersMayDelete(target)
	verdicts := newTally()
	for d := range doubts.byKey.Sorted().All() {
		word, found, newer := l.lastWord(d, records.While(func(r keyedRecord) bool { return r.key <= d.key }))
		if !newer && (found || d.kind != noValue && d.kind != noRecord || !othersMayDelete) {
			sentence(verdicts, d.doubt, word, found)
		}
	}
	t.add(verdicts)
	return nil
}

func sentence(t *tally, d doubt, word lastWord, found bool) {
	at := nowhere
	if found {
		at = state.Position{Partition: word.partition, Offset: word.offset}
	}
	switch {
	case d.kind == deadLetter:
		t.faultInAnyOrder(DeadKey, d.source(), at, "the key's latest record is a dead letter, so the target does not have its value")
	case d.kind == noValue && !word.same:
		t.unchecked[TargetCompacted]--
		t.faultInAnyOrder(Missing, d.source(), nowhere, "the key's latest record has no copy")
	case d.kind == noRecord && !found:
		t.faultInAnyOrder(Missing, d.source(), nowhere, "the key's latest record has no copy")
	case (d.kind == noDelete || d.kind == noRecord) && found && !word.same && !word.tombstone:
		t.faultInAnyOrder(Stale, d.source(), at, "the key outlived its delete: its latest record has no copy, and the target keeps an older value")
	case d.kind == orphan && word.same:
		t.faultInAnyOrder(Stale, d.source(), at, "the key outlived its delete: the source no longer has it")
	case d.kind == overtaken && word.same:
		t.faultInAnyOrder(Stale, d.source(), at, "a replayed dead letter has overwritten a later record of its key")
	}
}

var keyFormat = spill.Format[uint64]{
	Compare: cmp.Compare[uint64],
	Append:  func(n []uint64, key uint64) []uint64 { return append(n, key) },
	Parse:   func(n []uint64) uint64 { return n[0] },
}

// excuseByNewSource leaves out the doubts that a record beyond the job's position
// answers, as it has replaced the record in doubt and is yet to be copied.
func (l section) excuseByNewSource(ctx context.Context, doubts *standingDoubts) (*standingDoubts, error) {
	if doubts.empty() {
		return doubts, nil
	}
	source, err := l.Source.Open(ctx)
	if err != nil {
		return nil, err
	}
	oracle := l.newOracle()
	keys := newKeySorter(l, keyFormat)
	for _, p := range l.sources {
		err := l.scan(ctx, source, p, l.Partitions[p].Position, source.Stable[p], func(r *kgo.Record) error {
			key, err := oracle.key(ctx, r)
			if doubts.mayHold(key) {
				keys.Add(key)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	newKeys := keys.Sorted()
	if _, some := newKeys.Peek(); !some {
		return doubts, nil
	}
	left := l.newStandingDoubts()
	for d := range doubts.byKey.Sorted().All() {
		replaced := false
		for key := range newKeys.While(func(key uint64) bool { return key <= d.key }) {
			replaced = key == d.key
		}
		// After the finish nothing more is copied, so a dead letter stays the last that the target got.
		excusable := d.kind == orphan || d.kind == deadLetter && l.Finish == nil
		if !replaced || !excusable {
			left.add(d)
		}
	}
	return left, nil
}

// keyedRecord is a target record whose key may be in doubt.
type keyedRecord struct {
	key    uint64
	offset int64
	// from is nowhere if the job did not write it.
	from      state.Position
	partition int32
	tombstone bool
}

var keyedRecordFormat = spill.Format[keyedRecord]{
	Compare: func(a, b keyedRecord) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
	},
	Append: func(n []uint64, r keyedRecord) []uint64 {
		return append(n, r.key, uint64(r.offset), uint64(r.from.Partition), uint64(r.from.Offset), uint64(r.partition), bit(r.tombstone))
	},
	Parse: func(n []uint64) keyedRecord {
		from := state.Position{Partition: int32(n[2]), Offset: int64(n[3])}
		return keyedRecord{key: n[0], offset: int64(n[1]), from: from, partition: int32(n[4]), tombstone: n[5] == 1}
	},
}

// recordsByKey returns the target's records of the keys in doubt, and some others.
func (l section) recordsByKey(ctx context.Context, target *kafka.Log, doubts *standingDoubts) (*spill.Reader[keyedRecord], error) {
	records := newKeySorter(l, keyedRecordFormat)
	for _, p := range l.targets {
		err := l.scan(ctx, target, p, l.targetFrom(p), target.Ends[p], func(r *kgo.Record) error {
			key := hash(r.Key)
			if !doubts.mayHold(key) {
				return nil
			}
			from, ours := l.later.Origin(r)
			if !ours {
				from = nowhere
			}
			records.Add(keyedRecord{key: key, offset: r.Offset, from: from, partition: p, tombstone: r.Value == nil})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return records.Sorted(), nil
}

// lastWord also reports whether the key went on to something newer, which answers the doubt.
// Among source partitions there is no order, so another's copy counts as newer.
func (l section) lastWord(d keyDoubt, records iter.Seq[keyedRecord]) (word lastWord, found, newer bool) {
	for r := range records {
		if r.key != d.key {
			continue
		}
		switch {
		case r.offset < l.TargetStart(r.partition): // a producer's, from before the reverse job
			word = lastWord{offset: r.offset, partition: r.partition, tombstone: r.tombstone}
			found = true
		case r.from == nowhere || r.from.Partition != d.partition || r.from.Offset > d.offset:
			newer = true
		default:
			word = lastWord{offset: r.offset, partition: r.partition, tombstone: r.tombstone, same: r.from.Offset == d.offset}
			found = true
			newer = false
		}
	}
	return word, found, newer
}

func (l section) scan(ctx context.Context, log *kafka.Log, partition int32, from, to int64, visit func(*kgo.Record) error) error {
	l.progress.expect(max(to-from, 0))
	cursor := log.Read(ctx, partition, from, to, l.progress.advance)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if err := visit(r); err != nil {
			return err
		}
	}
	return cursor.Err()
}

// othersMayDelete reports whether producers have written to the target since
// the finish for long enough that a key and its tombstone can both be gone.
func (l section) othersMayDelete(target *kafka.Log) bool {
	kept := target.Configs.TombstonesKept()
	return l.Finish != nil && time.Since(l.Finish.At) > kept && slices.ContainsFunc(l.targets, func(p int32) bool {
		return target.Ends[p] > kafka.OffsetAt(l.Finish.TargetEnds, p)
	})
}
