package cutover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/transcode"
)

const ruleWouldMiss = "would-miss-records"

// refuseMiss is for source offsets from one up to another that the target lacks.
func (m *mover) refuseMiss(partition int32, from, to int64, why string) {
	m.refuse(ruleWouldMiss, fmt.Sprintf("let the group read %s partition %d up to offset %d first, or set its offset there to give them up", m.Source.Name, partition, to),
		"the group would miss records in partition %d, offsets %d to %d: %s", partition, from, to-1, why)
}

// checkLosses looks for unread records that were never copied.
func (m *mover) checkLosses(letters []roaring64.Bitmap) {
	for p := range m.Source.Partitions {
		progress, read := m.Partitions[p], m.read[p]
		if read < progress.Start && m.Source.Configs.Deletes() {
			m.refuseMiss(p, read, progress.Start, "they were deleted before the job began")
		}
		for _, loss := range progress.Lost {
			if loss.Kind == state.LostRecords && read < loss.To {
				m.refuseMiss(p, max(read, loss.From), loss.To, "they were deleted before the job read them")
			}
		}
	}
	var ahead uint64
	for p := range letters {
		unread := letters[p].Clone()
		unread.RemoveRange(0, uint64(m.read[p]))
		ahead += unread.GetCardinality()
	}
	if ahead > 0 {
		m.refuse(ruleWouldMiss, m.deadLetterRemedy(), "the group would miss records that it has not read and that are open dead letters: %d", ahead)
	}
}

func (m *mover) checkLate(ctx context.Context) error {
	late, err := m.Late(ctx)
	if late != nil {
		m.refuse(ruleWouldMiss, "move their producer and have it send them again; then set the group's offsets on "+m.Target.Name+" to those shown",
			"the group would miss records from after the finish, the first at partition %d offset %d", late.Partition, late.Offset)
	}
	return err
}

// checkRetention looks for unread records whose copies the target has deleted.
func (m *mover) checkRetention(ctx context.Context) error {
	if !m.Target.Configs.Deletes() {
		return nil
	}
	for p := range m.Source.Partitions {
		horizons, err := m.horizons(ctx, p)
		if err != nil {
			return err
		}
		if len(horizons) == 0 {
			continue
		}
		read, last := m.read[p], slices.Max(slices.Collect(maps.Values(horizons)))
		missed := read < m.Source.Starts[p] // the source can no longer tell
		if !missed {
			if missed, err = m.copiedBelow(ctx, p, last, horizons); err != nil {
				return err
			}
		}
		if missed {
			m.refuseMiss(p, read, last, "retention has removed copies of them from "+m.Target.Name)
		}
	}
	return nil
}

// horizons gives the source offset of the oldest copy that each target partition
// still has of a source partition, where deletion may have passed the group.
func (m *mover) horizons(ctx context.Context, source int32) (map[int32]int64, error) {
	horizons := map[int32]int64{}
	for p := range m.Target.Partitions {
		if m.Target.Starts[p] <= m.TargetStart(p) || m.Job.Routing == nil && p != source || m.To[p].Kept() {
			continue
		}
		oldest, horizon, err := m.nextCopy(ctx, p, m.Target.Starts[p], m.Target.Ends[p], source)
		if err != nil {
			return nil, err
		}
		if oldest == nil {
			horizon = m.Partitions[source].Position
		}
		if horizon > m.read[source] {
			horizons[p] = horizon
		}
	}
	return horizons, nil
}

// copiedBelow reports whether an unread source record had a copy below its
// target partition's horizon. One that is filtered or fails never had.
func (m *mover) copiedBelow(ctx context.Context, partition int32, last int64, horizons map[int32]int64) (bool, error) {
	rules, err := m.Rules(ctx)
	if err != nil {
		return false, err
	}
	router, progress, planHash := route.New(rules), m.Partitions[partition], m.Plan.Hash()
	var made kgo.Record
	for r, err := range m.Source.Records(ctx, partition, m.read[partition], min(last, progress.Position)) {
		if err != nil || progress.PlanAt(r.Offset).Hash != planHash {
			return true, err
		}
		verdict, err := router.Route(ctx, r, &made)
		if _, bad := errors.AsType[*transcode.RecordError](err); bad || verdict.Filtered {
			continue
		}
		if err != nil || r.Offset < horizons[made.Partition] {
			return true, err
		}
	}
	return false, nil
}
