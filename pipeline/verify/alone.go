package verify

import "time"

// These judge a record that is on one side only.

func (m *merge) skipUnknown(want *expectation) {
	if want.why == EarlierRelease {
		m.tally.skip(want.why, want.field)
	} else {
		m.tally.skip(want.why)
	}
}

func (m *merge) sourceAlone(want *expectation, offset int64) error {
	switch {
	case want.replay:
		m.uncopied++
		m.awaited[offset] = *want
		m.doubt(want.key, offset, want.doubt())
	case want.fate == echo:
		m.tally.Echoes++
		m.keys.superseded(want.key)
	case want.fate == filtered:
		if !m.filterMended(want) {
			m.uncopied++
		}
		m.tally.Filtered++
		m.keys.superseded(want.key)
	case want.fate == dismissed:
		m.uncopied++
		m.tally.Dismissed++
		m.keys.superseded(want.key)
	case want.fate == lettered:
		m.uncopied++
		m.tally.DeadLettered++
		m.doubt(want.key, offset, deadLetter)
	case want.fate == unknown:
		return m.unknownAlone(want, offset)
	default:
		return m.copyAbsent(want, offset)
	}
	return nil
}

// unknownAlone is for a record that may have been filtered. The job's counts say how many were.
func (m *merge) unknownAlone(want *expectation, offset int64) error {
	expired, err := m.mayHaveExpired(want)
	kind := noDelete
	if !expired {
		m.uncopied++
		kind = m.unknownDoubt(want)
	}
	m.skipUnknown(want)
	m.doubt(want.key, offset, kind)
	return err
}

// unknownDoubt says whether a compacted target must hold something for a key, whatever was made of its record.
// That may be a tombstone, which stays for a while. And compaction never leaves a partition without offsets.
func (m *merge) unknownDoubt(want *expectation) doubtKind {
	routing := m.rules.Routing
	newKeys := routing != nil && (len(routing.KeySchemas) > 0 || m.Plan.Rekeys())
	if want.tombstone || newKeys || m.progress.Filtered > 0 {
		return noDelete
	}
	for p := range m.readers {
		if m.Target.Starts[p] < m.Target.Ends[p] && time.Since(m.Job.CreatedAt) > m.Target.Configs.TombstonesKept() {
			return noDelete
		}
	}
	return noRecord
}

// copyAbsent is for a record that the plan copies, or fails on.
func (m *merge) copyAbsent(want *expectation, offset int64) error {
	reader := m.readers[want.partition]
	deleted := want.fate == copied && reader != nil && reader.deleted(m.at(offset))
	if deleted {
		expired, err := m.retention[want.partition].removes(want.timestamp)
		if expired || err != nil {
			m.tally.skip(TargetRetention)
			m.keys.clear(want.key)
			return err
		}
	}
	switch {
	case m.filterMended(want) && !m.rules.Compacted:
		want.why = EarlierRelease
		want.field = filterField
		return m.unknownAlone(want, offset)
	case m.filterMended(want): // its copy may have been a tombstone
		m.tally.skip(TargetCompacted)
		m.doubt(want.key, offset, m.unknownDoubt(want))
	case m.rules.Compacted && want.fate == copied:
		m.tally.skip(TargetCompacted)
		m.doubt(want.key, offset, want.doubt())
	default:
		if deleted {
			m.lost.Add(uint64(offset))
		}
		m.missing.Add(uint64(offset))
		m.keys.clear(want.key)
	}
	return nil
}

// mayHaveExpired reports whether retention can have removed a copy whose place in the target is not known.
func (m *merge) mayHaveExpired(want *expectation) (bool, error) {
	for p, reader := range m.readers {
		if !reader.trimmed() {
			continue
		}
		if expired, err := m.retention[p].removes(want.timestamp); expired || err != nil {
			return expired, err
		}
	}
	return false, nil
}

func (m *merge) copyAlone(got *entry) {
	switch {
	case got.source >= m.progress.Start && got.source < m.sourceResume(m.partition):
		m.tally.fault(Unexpected, m.at(got.source), got.position(), "the copy was written after the job had passed its source offset")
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
