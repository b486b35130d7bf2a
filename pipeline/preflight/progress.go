package preflight

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
)

// Source is the source topic at one time. Starts must be listed before the
// job's state is read, and Ends after it.
type Source struct {
	*topic.Info
	Starts, Ends []int64
	At           time.Time
}

// Resume returns the progress from which a worker goes on with a partition. It
// adds to the report what has been lost since, as a refusal unless the
// overrides accept it; then the loss is in the progress.
func (r *Report) Resume(snapshot *state.Snapshot, source Source, partition int32, o Overrides) state.Partition {
	start, end := state.OffsetAt(source.Starts, partition), state.OffsetAt(source.Ends, partition)
	p, known := snapshot.Partitions[partition]
	if !known {
		p = state.Partition{Generation: snapshot.Job.Generation, Partition: partition, CaughtUpAt: source.At}
		// A partition that was added after the job began is owed from its first record.
		if partition < snapshot.Job.Source.Partitions {
			p.Start, p.Position = start, start
		}
	}
	if p.Position > end {
		r.truncated(source.Name, partition, p.Position, end, false)
	}
	if p.Position < start {
		r.add(!o.AcceptLostRecords, "lost-records", unless(o.AcceptLostRecords, "to go on without them, pass --accept-lost-records; the job's state keeps the range"),
			"%s partition %d: offsets %d to %d were deleted before the job read them", source.Name, partition, p.Position, start-1)
		p.Lost = append(slices.Clip(p.Lost), state.Loss{Kind: state.LostRecords, From: p.Position, To: start, AcceptedAt: source.At.UTC()})
		p.Position = start
	}
	if kept, compacted := TombstonesKept(source.Info); compacted && MayHaveLostDeletes(&p, end, source.At, kept) {
		r.add(!o.AcceptLostDeletes, "lost-deletes",
			unless(o.AcceptLostDeletes, "copy into a new target under a new plan name; or pass --accept-lost-deletes, and look for deleted keys with migrate verify"),
			"%s partition %d: the job has been behind since %s, longer than delete.retention.ms (%s), so deletes in offsets %d to %d may have vanished",
			source.Name, partition, showTime(p.CaughtUpAt), showDuration(kept), p.Position, end-1)
		p.Lost = append(slices.Clip(p.Lost), state.Loss{Kind: state.LostDeletes, From: p.Position, To: end, AcceptedAt: source.At.UTC()})
		p.CaughtUpAt = source.At
	}
	// Either nothing is unread, or the target holds nothing that a lost delete would leave behind.
	if p.Position == end || p.Copied == 0 && p.DeadLettered == 0 {
		p.CaughtUpAt = source.At
	}
	return p
}

// TombstonesKept returns a topic's delete.retention.ms, and whether it is compacted.
func TombstonesKept(t *topic.Info) (time.Duration, bool) {
	const kafkaDefault = 24 * 60 * 60 * 1000
	return millis(t.Configs.Int("delete.retention.ms", kafkaDefault)), t.Configs.Compacted()
}

// MayHaveLostDeletes reports whether compaction has had the time to remove a
// tombstone that the job has not read, for a key that it has copied.
func MayHaveLostDeletes(p *state.Partition, end int64, now time.Time, kept time.Duration) bool {
	return p.Copied+p.DeadLettered > 0 && p.Position < end && now.Sub(p.CaughtUpAt) > kept
}

func unless(accepted bool, remedy string) string {
	if accepted {
		return ""
	}
	return remedy
}

func (s *Survey) checkProgress(context.Context) error {
	if s.resumes() {
		// What is accepted is reported by the worker that takes the partition.
		var r Report
		source := Source{Info: s.source, Starts: s.sourceStarts, Ends: s.SourceEnds, At: time.Now()}
		for p := range s.sourceStarts {
			r.Resume(s.State, source, int32(p), s.overrides)
		}
		s.Refusals = append(s.Refusals, r.Refusals...)
		return nil
	}
	if first := slices.IndexFunc(s.sourceStarts, func(start int64) bool { return start > 0 }); first >= 0 {
		s.notice("source-trimmed", "", "the oldest records of %s are gone, so the copy will not have them: partition %d starts at offset %d",
			s.source.Name, first, s.sourceStarts[first])
	}
	return nil
}

// millis stops at the longest Duration, as "for ever" is the largest int64 in a topic's settings.
func millis(n int64) time.Duration {
	const longest = time.Duration(1<<63 - 1)
	return time.Duration(min(n, longest.Milliseconds())) * time.Millisecond
}

func showTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func showDuration(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= 2*day {
		return fmt.Sprintf("%d days", d/day)
	}
	return d.Round(time.Millisecond).String()
}
