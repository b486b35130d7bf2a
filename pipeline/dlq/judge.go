package dlq

import (
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/transcode"
)

// judge overrules the plan's answer for a letter that is not, or may not be, the latest record of its key.
func (k *keys) judge(a *attempt) {
	switch s := k.letters[a.source]; {
	case s == nil: // its topic did not have it a moment ago
		a.failure = &transcode.RecordError{Reason: "the dead-letter topic changed during the replay", Remedy: "replay again"}
	case s.superseded:
		*a = attempt{source: a.source, outcome: state.Superseded}
	case a.copy != nil && a.copy.Value != nil && !k.proven(s, a.copy.Partition):
		a.failure = &transcode.RecordError{
			Reason: "its key may have been deleted since: the tombstone would be gone by now",
			Remedy: "if the key should exist, have its producer write it again; then give up the letter with migrate dlq accept",
		}
	}
}

// proven reports whether a later delete of a letter's key would have been found.
func (k *keys) proven(s *standing, partition int32) bool {
	kept := k.intact[partition]
	copies := s.inSource || (s.olderInTarget || kept.sinceStart) && k.copiedAllAfter(s.Position)
	producers := k.Finish == nil || s.olderInTarget || kept.sinceFinish
	return copies && producers
}

// copiedAllAfter reports whether no later record left the source before the job had read it.
func (k *keys) copiedAllAfter(at state.Position) bool {
	progress := k.Partitions[at.Partition]
	for _, loss := range progress.Lost {
		if loss.To > at.Offset {
			return false
		}
	}
	if k.Finish != nil || k.Source == nil {
		return k.Finish != nil
	}
	return len(job.Losses(k.Snapshot, k.Source, at.Partition)) == 0
}
