package verify

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// merge walks one source partition beside its copies.
type merge struct {
	*oracle
	tally     *tally
	keys      *doubts
	readers   map[int32]*targetReader // by target partition
	progress  state.Partition
	partition int32

	source *kafka.Cursor
	// seen holds the source offsets that have a copy, and missing those that lack one so far.
	seen, missing roaring64.Bitmap
	// Replays are out of order, so both sides are kept until the end.
	replays []entry
	awaited map[int64]expectation
}

func (m *merge) run(ctx context.Context, copies stream) error {
	m.source = m.Source.Read(ctx, m.partition, m.progress.Start, m.progress.Position, m.oracle.progress.advance)
	m.awaited = map[int64]expectation{}
	faultsBefore := m.miscounted()
	head, more := m.advance(copies)
	for r := m.source.Next(); r != nil; r = m.source.Next() {
		for ; more && head.source < r.Offset; head, more = m.advance(copies) {
			m.copyAlone(&head)
		}
		want, err := m.expect(ctx, &m.progress, r)
		if err != nil {
			return err
		}
		if more && head.source == r.Offset {
			m.pair(&want, &head)
			head, more = m.advance(copies)
		} else {
			m.sourceAlone(&want, r.Offset)
		}
		if m.rules.Compacted && m.Plan.Rekeys() && m.progress.DeadLettered > 0 {
			m.followKeyless(&want, hash(r.Key), r.Offset)
		}
	}
	if err := m.source.Err(); err != nil {
		return err
	}
	for ; more; head, more = m.advance(copies) {
		m.copyAlone(&head)
	}
	for offsets := m.missing.Iterator(); offsets.HasNext(); {
		m.tally.fault(Missing, m.at(int64(offsets.Next())), nowhere, "the record has no copy and no dead letter")
	}
	if m.miscounted() == faultsBefore {
		m.checkCount()
	}
	m.settleReplays()
	return nil
}

func (m *merge) at(offset int64) state.Position {
	return state.Position{Partition: m.partition, Offset: offset}
}

// miscounted counts the faults so far that checkCount would report a second time.
func (m *merge) miscounted() int64 { return m.tally.faults[Missing] + m.tally.faults[Unexpected] }

// advance returns the next copy that can still meet its source record. It is
// called only when the walk has passed the copy before.
func (m *merge) advance(copies stream) (entry, bool) {
	for e, ok := copies(); ok; e, ok = copies() {
		switch {
		case e.replay:
			m.replays = append(m.replays, e)
		case !m.seen.CheckedAdd(uint64(e.source)):
			m.tally.fault(Repeated, m.at(e.source), e.position(), "the record was copied before")
		case !e.late:
			return e, true
		default:
			m.tally.fault(Reordered, m.at(e.source), e.position(), "the copy comes after that of a later record")
			if m.rules.Routing != nil {
				return e, true // the index has put it back in its place
			}
			m.missing.Remove(uint64(e.source))
		}
	}
	return entry{}, false
}

func (m *merge) pair(want *expectation, got *entry) {
	if want.replay {
		m.tally.fault(Unexpected, m.at(got.source), got.position(), "the record became a dead letter, and yet it has a copy that is no replay")
		m.awaited[got.source] = *want
	} else {
		m.compare(want, got)
	}
	m.keys.clear(got.key)
}

var noCopyExpected = map[fate]string{
	filtered:  "the plan filters this record",
	lettered:  "the record has a dead letter too",
	dismissed: "the record has a dead letter too",
	failed:    "the plan fails on this record",
}

func (m *merge) compare(want *expectation, got *entry) {
	switch {
	case want.fate == copied && want.digest == got.digest && want.partition == got.partition:
		m.tally.Matched++
	case want.fate == unknown && m.plausible(want, got):
		m.tally.unchecked[want.why]++
	case want.fate == copied || want.fate == unknown:
		m.tally.fault(Altered, m.at(got.source), got.position(), "the copy differs from what the plan makes")
	default:
		m.tally.fault(Unexpected, m.at(got.source), got.position(), noCopyExpected[want.fate])
	}
}

// plausible compares what no plan changes. Keys can have changed only in a job that places records by key.
func (m *merge) plausible(want *expectation, got *entry) bool {
	if m.rules.Routing == nil {
		return got.frame == want.frame && got.key == want.key
	}
	return got.frame == want.frame || got.frame == want.rekeyedFrame
}

func (m *merge) sourceAlone(want *expectation, offset int64) {
	switch {
	case want.replay:
		m.awaited[offset] = *want
		m.doubt(want.key, offset, want.doubt())
	case want.fate == filtered:
		m.tally.Filtered++
		m.keys.superseded(want.key)
	case want.fate == dismissed:
		m.tally.Dismissed++
		m.keys.superseded(want.key)
	case want.fate == lettered:
		m.tally.DeadLettered++
		m.doubt(want.key, offset, deadLetter)
	case want.fate == unknown:
		m.tally.unchecked[want.why]++
		m.doubt(want.key, offset, want.doubt())
	case want.fate == copied && m.readers[want.partition] != nil && m.readers[want.partition].expired(m.at(offset)):
		m.tally.unchecked[TargetRetention]++
		m.keys.clear(want.key)
	case want.fate == copied && m.rules.Compacted:
		m.tally.unchecked[TargetCompacted]++
		m.doubt(want.key, offset, want.doubt())
	default:
		m.missing.Add(uint64(offset))
		m.keys.clear(want.key)
	}
}

func (m *merge) copyAlone(got *entry) {
	switch {
	case got.source >= m.progress.Start && got.source < m.source.Floor:
		m.tally.unchecked[SourceRetention]++
		m.keys.clear(got.key)
	case got.source >= m.progress.Start && m.Source.Configs.Compacted():
		m.tally.unchecked[SourceCompacted]++
		// A delete from after `until` is not the job's to copy.
		if got.value == null || !m.Plan.Source.Until.IsZero() {
			m.keys.clear(got.key)
		} else {
			m.doubt(got.key, got.source, orphan)
		}
	default:
		m.tally.fault(Unexpected, m.at(got.source), got.position(), "the source has no committed record at this offset")
	}
}

func (m *merge) doubt(key uint64, offset int64, kind doubtKind) {
	if m.rules.Compacted {
		m.keys.note(key, doubt{offset: offset, partition: m.partition, kind: kind})
	}
}

// followKeyless tracks a dead letter whose new key cannot be made by its old key instead.
func (m *merge) followKeyless(want *expectation, sourceKey uint64, offset int64) {
	if sourceKey == null {
		return
	}
	// The complement keeps old keys apart from new ones with the same bytes.
	if want.fate == lettered && want.key == null {
		m.doubt(^sourceKey, offset, deadLetter)
	} else {
		m.keys.clear(^sourceKey)
	}
}

// trimmed reports whether retention has removed anything that the job wrote to the section.
func (m *merge) trimmed() bool {
	for _, reader := range m.readers {
		if reader.Deleted > 0 {
			return true
		}
	}
	return false
}

// checkCount covers what the walk could not see: the records of an earlier
// plan, and those that the source no longer has.
func (m *merge) checkCount() {
	found := int64(m.seen.GetCardinality())
	kind, off := Unexpected, found-m.progress.Copied
	if off < 0 && !m.rules.Compacted && !m.trimmed() {
		kind, off = Missing, -off
	}
	if off > 0 {
		m.tally.fault(kind, nowhere, nowhere,
			fmt.Sprintf("the job copied %d records from source partition %d, and the target holds %d", m.progress.Copied, m.partition, found))
		m.tally.faults[kind] += off - 1
	}
}
