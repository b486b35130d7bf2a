package verify

import (
	"math"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// entry is what is kept of a copy.
type entry struct {
	source    int64 // the offset in its stamp
	offset    int64
	partition int32
	replay    bool
	late      bool // it comes after the copy of the same or a later record
	digest
}

func (e *entry) position() state.Position {
	return state.Position{Partition: e.partition, Offset: e.offset}
}

// targetReader picks the copies that are to be verified out of a target
// partition, and accounts for its other records.
type targetReader struct {
	*verifier
	*kafka.Cursor
	tally   *tally
	sources []sourceTrace // by source partition
	// excused counts the absent copies that were put down to retention.
	excused atomic.Int64
}

// sourceTrace follows the copies of one source partition in one target partition.
type sourceTrace struct {
	position int64 // of the job
	next     int64 // one past the highest stamp so far
	// horizon is the first stamp after the deletion that ended at floor.
	horizon, floor int64
}

func (v *verifier) newTargetReader(cursor *kafka.Cursor, t *tally) *targetReader {
	sources := make([]sourceTrace, v.Source.Partitions)
	for p := range sources {
		sources[p].position = v.Partitions[int32(p)].Position
	}
	cursor.Aborted = func(first *kgo.Record, count int32) {
		if _, ours := v.later.Origin(first); ours {
			t.repeats += int64(count)
		}
	}
	return &targetReader{verifier: v, Cursor: cursor, tally: t, sources: sources}
}

// next returns the next copy and its source partition, or false at the end.
func (t *targetReader) next() (entry, int32, bool) {
	for r := t.Next(); r != nil; r = t.Next() {
		from, ok := t.admit(r)
		if !ok {
			continue
		}
		if stamp.IsReplay(r.Headers) && lane.AwaitsCheckpoint(t.later, r, from) && t.later.Resolutions[from].Outcome == "" {
			continue
		}
		e := entry{source: from.Offset, offset: r.Offset, partition: r.Partition, replay: stamp.IsReplay(r.Headers), digest: digestOf(r)}
		if trace := &t.sources[from.Partition]; !e.replay {
			e.late, trace.next = e.source < trace.next, max(trace.next, e.source+1)
			if trace.floor != t.Floor {
				trace.horizon, trace.floor = e.source, t.Floor
			}
		}
		return e, from.Partition, true
	}
	return entry{}, 0, false
}

func (t *targetReader) admit(r *kgo.Record) (state.Position, bool) {
	from, ours := t.later.Origin(r)
	switch {
	case !ours && (t.Plan.Target.Shared || t.AfterFinish(r)):
		t.tally.Others++
	case !ours:
		t.tally.fault(Foreign, nowhere, positionOf(r), "the job did not write this record")
	case t.rules.Routing == nil && from.Partition != r.Partition:
		t.tally.fault(Unexpected, from, positionOf(r), "the copy is in the wrong partition")
	case int(from.Partition) < len(t.sources) && from.Offset < t.sources[from.Partition].position:
		return from, true
	case from.Offset >= t.later.Partitions[from.Partition].Position && !lane.AwaitsCheckpoint(t.later, r, from):
		t.tally.fault(Unexpected, from, positionOf(r), "the job has not reached this source offset")
	}
	return from, false
}

// expired reports whether retention can have removed the copy of a source
// record: no older copy outlasted it, and enough offsets are gone.
func (t *targetReader) expired(source state.Position) bool {
	trace := t.sources[source.Partition]
	if trace.floor != t.Floor {
		trace.horizon = math.MaxInt64
	}
	return source.Offset < trace.horizon && (t.rules.Compacted || t.excused.Add(1) <= t.Deleted)
}
