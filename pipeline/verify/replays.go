package verify

import "github.com/migrate/migrate/pipeline/job/state"

// settleReplays pairs the copies of replayed dead letters with the state's record of them.
func (m *merge) settleReplays() error {
	for i := range m.replays {
		got := &m.replays[i]
		at := m.at(got.source)
		switch {
		case !m.seenReplays.CheckedAdd(uint64(got.source)):
			m.tally.fault(Repeated, at, got.position(), "the dead letter was replayed before")
		case m.Resolutions[at].Outcome == state.Replayed:
			m.checkReplay(got)
		case m.later.Resolutions[at].Outcome != state.Replayed:
			m.tally.fault(Unexpected, at, got.position(), "the job has no record of this replay")
		}
	}
	for _, offset := range m.replayed[m.partition] {
		if offset < m.sourceResume(m.partition) || m.seenReplays.Contains(uint64(offset)) {
			continue
		}
		want, inSource := m.awaited[offset]
		expired, err := m.mayHaveExpired(&want)
		switch {
		case err != nil:
			return err
		case expired || !inSource && m.trimmed():
			m.tally.unchecked[TargetRetention]++
			m.keys.withdraw(want.key, offset)
		case m.rules.Compacted:
			m.tally.unchecked[TargetCompacted]++
		default:
			m.tally.fault(Missing, m.at(offset), nowhere, "the dead letter was replayed, and its copy is not there")
		}
	}
	return nil
}

func (m *merge) checkReplay(got *entry) {
	want, inSource := m.awaited[got.source]
	switch {
	case inSource:
		m.compare(&want, got)
	case got.source < m.source.Floor:
		m.tally.unchecked[SourceRetention]++
		return
	default:
		m.tally.unchecked[SourceCompacted]++
		if got.value == null || !m.Plan.Source.Until.IsZero() {
			return
		}
	}
	// If the source has a later record of this key, that has cleared the doubt about this one.
	// The replayed copy must then not be the key's last in the target, or compaction keeps the older value.
	if m.rules.Compacted {
		m.keys.noteIfNone(got.key, got.source, overtaken)
	}
}
