package cutover

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// locate finds the group's place in each target partition.
func (m *mover) locate(ctx context.Context) (err error) {
	m.Exact = m.Job.Routing == nil && !m.Plan.Target.Shared
	current := m.group.committed(m.Target.Name)
	for p := range m.Target.Partitions {
		to := TargetOffset{Partition: p}
		if offset, ok := current[p]; ok {
			to.Current = &offset
		}
		var repeats int64
		if to.Offset, repeats, err = m.place(ctx, p); err != nil {
			return err
		}
		// An open transaction may yet commit records that the group has not read.
		to.Offset = min(to.Offset, m.Target.Stable[p])
		m.To, m.Repeats = append(m.To, to), m.Repeats+repeats
	}
	return nil
}

// readTo is the offset below which the group is known to have read a source partition. Where it has
// no offset that is 0, and not the source's start: the target may keep what the source has since deleted.
func (m *mover) readTo(partition int32) int64 {
	if int(partition) >= len(m.From) || !m.From[partition].Committed {
		return 0
	}
	return m.From[partition].Offset
}

func (m *mover) place(ctx context.Context, partition int32) (offset, repeats int64, err error) {
	if m.Plan.Target.Shared { // what others wrote before the job began is unread too
		return m.scan(ctx, partition, m.Target.Starts[partition])
	}
	start := max(m.Target.Starts[partition], m.TargetStart(partition))
	if !m.Exact {
		return m.scan(ctx, partition, start)
	}
	offset, err = m.search(ctx, partition, start, m.readTo(partition))
	if err != nil || !m.hasReadReplayed(partition) {
		return offset, 0, err
	}
	return m.scan(ctx, partition, offset) // to count the replays that lie ahead
}

// search returns one past the last copy whose source offset is below read, or
// start if there is none. Stamps rise with the offset, so it bisects. Holes,
// markers and aborted attempts only make a probe land on a later record.
func (k *cutover) search(ctx context.Context, partition int32, start, read int64) (int64, error) {
	low, high := start, k.Target.Ends[partition]
	if k.Finish != nil {
		high = min(high, kafka.OffsetAt(k.Finish.TargetEnds, partition))
	}
	for low < high {
		middle := low + (high-low)/2
		found, source, err := k.nextCopy(ctx, partition, middle, high, partition)
		if err != nil {
			return 0, err
		}
		if found != nil && source < read {
			low = found.Offset + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

// nextCopy returns the first copy from a source partition in a range of a target
// partition, or nil, and its source offset. It skips replays, which are out of order.
func (k *cutover) nextCopy(ctx context.Context, partition int32, from, to int64, source int32) (*kgo.Record, int64, error) {
	for r, err := range k.Target.Records(ctx, partition, from, to) {
		if err != nil {
			return nil, 0, err
		}
		if at, ours := k.Origin(r); ours && at.Partition == source && !stamp.IsReplay(r.Headers) {
			return r, at.Offset, nil
		}
	}
	return nil, 0, nil
}

// scan passes over the records that the group has read, from an offset on, up to
// the first that it has not. It counts those that it has read further on.
func (m *mover) scan(ctx context.Context, partition int32, from int64) (offset, repeats int64, err error) {
	offset, stopped := from, m.Exact // the search's answer stands
	cursor := m.Target.Read(ctx, partition, from, m.Target.Ends[partition], func(int64) {})
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		source, ours := m.Origin(r)
		switch read := ours && source.Offset < m.readTo(source.Partition); {
		case !read:
			stopped = true
		case stopped:
			repeats++
		default:
			offset = r.Offset + 1
		}
	}
	return offset, repeats, cursor.Err()
}

// hasReadReplayed reports whether the group has read a source record whose dead letter was replayed.
func (m *mover) hasReadReplayed(partition int32) bool {
	for at, resolution := range m.Resolutions {
		if resolution.Outcome == state.Replayed && at.Partition == partition && at.Offset < m.readTo(partition) {
			return true
		}
	}
	return false
}
