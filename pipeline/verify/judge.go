package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// lastWord is the last record of a key in the target, if it is the copy of the
// record in doubt or of an earlier one.
type lastWord struct {
	offset    int64
	partition int32
	tombstone bool
	same      bool // it is the copy of the record in doubt
}

// judge settles the doubts that outlasted a pass. It reads the target again, to
// its end of now: compaction may have acted on records that came since the start.
func (l section) judge(ctx context.Context, t *tally, keys *doubts) error {
	if err := l.excuseByNewSource(ctx, keys); err != nil || len(keys.byKey) == 0 {
		return err
	}
	target, err := l.Target.Open(ctx)
	if err != nil {
		return err
	}
	if err := target.SettleNow(ctx); err != nil {
		return err
	}
	last, err := l.lastWords(ctx, target, keys)
	if err != nil {
		return err
	}
	inSourceOrder := slices.SortedFunc(maps.Keys(keys.byKey), func(a, b uint64) int {
		x, y := keys.byKey[a], keys.byKey[b]
		return cmp.Or(cmp.Compare(x.partition, y.partition), cmp.Compare(x.offset, y.offset))
	})
	othersMayDelete := l.othersMayDelete(target)
	for _, key := range inSourceOrder {
		d := keys.byKey[key]
		word, found := last[key]
		if found || d.kind != noValue && d.kind != noRecord || !othersMayDelete {
			sentence(t, d, word, found)
		}
	}
	return nil
}

func sentence(t *tally, d doubt, word lastWord, found bool) {
	at := nowhere
	if found {
		at = state.Position{Partition: word.partition, Offset: word.offset}
	}
	switch {
	case d.kind == deadLetter:
		t.fault(DeadKey, d.source(), at, "the key's latest record is a dead letter, so the target does not have its value")
	case d.kind == noValue && !word.same:
		t.unchecked[TargetCompacted]--
		t.fault(Missing, d.source(), nowhere, "the key's latest record has no copy")
	case d.kind == noRecord && !found:
		t.fault(Missing, d.source(), nowhere, "the key's latest record has no copy")
	case (d.kind == noDelete || d.kind == noRecord) && found && !word.same && !word.tombstone:
		t.fault(Stale, d.source(), at, "the key outlived its delete: its latest record has no copy, and the target keeps an older value")
	case d.kind == orphan && word.same:
		t.fault(Stale, d.source(), at, "the key outlived its delete: the source no longer has it")
	case d.kind == overtaken && word.same:
		t.fault(Stale, d.source(), at, "a replayed dead letter has overwritten a later record of its key")
	}
}

// excuseByNewSource drops the doubts that a record beyond the job's position
// answers, as it has replaced the record in doubt and is yet to be copied.
func (l section) excuseByNewSource(ctx context.Context, keys *doubts) error {
	if len(keys.byKey) == 0 {
		return nil
	}
	source, err := l.Source.Open(ctx)
	if err != nil {
		return err
	}
	oracle := l.newOracle()
	for _, p := range l.sources {
		err := l.scan(ctx, source, p, l.Partitions[p].Position, source.Stable[p], func(r *kgo.Record) error {
			key, err := oracle.key(ctx, r)
			// After the finish nothing more is copied, so a dead letter stays the last that the target got.
			if kind := keys.byKey[key].kind; kind == orphan || kind == deadLetter && l.Finish == nil {
				keys.clear(key)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lastWords also drops the doubts about keys that went on to something newer.
// Among source partitions there is no order, so another's copy counts as newer.
func (l section) lastWords(ctx context.Context, target *kafka.Log, keys *doubts) (map[uint64]lastWord, error) {
	last, newer := map[uint64]lastWord{}, map[uint64]bool{}
	for _, p := range l.targets {
		err := l.scan(ctx, target, p, l.targetFrom(p), target.Ends[p], func(r *kgo.Record) error {
			key := hash(r.Key)
			d, doubted := keys.byKey[key]
			if !doubted {
				return nil
			}
			if r.Offset < l.TargetStart(p) { // a producer's, from before the reverse job
				last[key] = lastWord{offset: r.Offset, partition: p, tombstone: r.Value == nil}
			} else if from, ours := l.later.Origin(r); !ours || from.Partition != d.partition || from.Offset > d.offset {
				newer[key] = true
			} else {
				delete(newer, key)
				last[key] = lastWord{offset: r.Offset, partition: p, tombstone: r.Value == nil, same: from.Offset == d.offset}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for key := range newer {
		keys.clear(key)
	}
	return last, nil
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
