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
	sourceCoverage
	// missing holds the source offsets that lack a copy so far, and lost those of them whose copies were deleted too soon.
	missing, lost roaring64.Bitmap
	// Replays are out of order, so both sides are kept until the end.
	replays []entry
	awaited map[int64]expectation
}

func (m *merge) run(ctx context.Context, copies stream) error {
	m.source = m.Source.Read(ctx, m.partition, m.sourceResume(m.partition), m.progress.Position, m.oracle.progress.advance)
	m.awaited = map[int64]expectation{}
	m.sourceCoverage = m.covered.sources[m.partition].clone()
	head, more := m.advance(copies)
	for r := m.source.Next(); r != nil; r = m.source.Next() {
		for ; more && head.source < r.Offset; head, more = m.advance(copies) {
			m.copyAlone(&head)
		}
		want, err := m.expect(ctx, &m.progress, r)
		if err != nil {
			return err
		}
		if want.firstRelease && want.fate == copied && (want.replay || more && head.source == r.Offset && head.digest != want.digest) {
			want.parts = m.partsOf(ctx, &m.made)
		}
		if more && head.source == r.Offset {
			m.pair(&want, &head)
			head, more = m.advance(copies)
		} else if err := m.sourceAlone(&want, r.Offset); err != nil {
			return err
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
		offset := offsets.Next()
		message := "the record has no copy and no dead letter"
		if m.lost.Contains(offset) {
			message = deletedTooSoon
		}
		m.tally.fault(Missing, m.at(int64(offset)), nowhere, message)
	}
	// The counts would report these faults a second time.
	if !m.miscounted && m.tally.faults[Missing]+m.tally.faults[Unexpected] == 0 {
		m.checkCount()
	}
	m.miscounted = m.miscounted || m.tally.faults[Missing]+m.tally.faults[Unexpected] > 0
	m.position = m.progress.Position
	m.seen.RunOptimize()
	return m.settleReplays()
}

const deletedTooSoon = "the record's copy is gone, although the target's retention should have kept it"

func (m *merge) at(offset int64) state.Position {
	return state.Position{Partition: m.partition, Offset: offset}
}

// advance returns the next copy that can still meet its source record. It is
// called only when the walk has passed the copy before.
func (m *merge) advance(copies stream) (entry, bool) {
	for e, ok := copies(); ok; e, ok = copies() {
		switch {
		case e.replay:
			m.replays = append(m.replays, e)
		case !m.noteCopy(e.source):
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

// noteCopy reports whether this is the first copy of a source offset.
func (m *merge) noteCopy(offset int64) bool {
	if !m.seen.CheckedAdd(uint64(offset)) {
		return false
	}
	m.copies++
	// The index gives a record's copies together, so only a later round could ask about an earlier offset.
	if m.onlyRound && m.rules.Routing != nil && m.copies%int64(m.limit) == 0 {
		m.seen.Clear()
		m.seen.Add(uint64(offset))
	}
	return true
}

func (m *merge) pair(want *expectation, got *entry) {
	if want.replay {
		m.tally.fault(Unexpected, m.at(got.source), got.position(), "the record became a dead letter, and yet it has a copy that is no replay")
		m.awaited[got.source] = *want
	} else {
		m.compare(want, got)
	}
	m.keys.clear(got.key)
	if want.firstRelease {
		m.keys.clear(want.key) // it may have made another key
	}
}

var noCopyExpected = map[fate]string{
	filtered:  "the plan filters this record",
	lettered:  "the record has a dead letter too",
	dismissed: "the record has a dead letter too",
	echo:      "the other job of the pair wrote this record, and it was copied back",
	failed:    "the plan fails on this record",
}

func (m *merge) compare(want *expectation, got *entry) {
	switch {
	case want.fate == copied && want.digest == got.digest && want.partition == got.partition:
		m.tally.Matched++
	case want.fate == unknown && m.plausible(want, got):
		m.skipUnknown(want)
	case want.fate == filtered && m.filterMended(want) && m.plausible(want, got):
		m.tally.skip(EarlierRelease, filterField)
	case want.fate == copied && want.otherVersion && m.plausible(want, got):
		m.tally.skip(EarlierRelease, wholeValue)
	case want.fate == copied || want.fate == unknown:
		if fields := m.mendedDifferences(want, got); len(fields) > 0 {
			m.tally.skip(EarlierRelease, fields...)
			return
		}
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

func (m *merge) doubt(key uint64, offset int64, kind doubtKind) {
	if m.rules.Compacted {
		m.keys.note(key, offset, kind)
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
		if reader.trimmed() {
			return true
		}
	}
	return false
}

// checkCount covers what the walk could not see: the records of an earlier
// plan, and those that the source no longer has.
func (m *merge) checkCount() {
	found := m.copies
	kind, off := Unexpected, found-m.progress.Copied
	if off < 0 && !m.rules.Compacted && !m.trimmed() {
		kind, off = Missing, -off
	}
	if off > 0 {
		m.tally.fault(kind, nowhere, nowhere,
			fmt.Sprintf("the job copied %d records from source partition %d, and the target holds %d", m.progress.Copied, m.partition, found))
		m.tally.faults[kind] += off - 1
		return
	}
	// In a trimmed target the copies cannot be counted, but the records that should have one and have none can.
	skipped := m.progress.Filtered + m.progress.DeadLettered
	if off := m.uncopied - skipped; off > 0 && !m.rules.Compacted {
		m.tally.fault(Missing, nowhere, nowhere,
			fmt.Sprintf("the job left out %d records of source partition %d, and %d have no copy, although the target's retention should have kept it", skipped, m.partition, m.uncopied))
		m.tally.faults[Missing] += off - 1
	}
}
