package dlq

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// intact says of a target partition that it has lost no tombstone since the job began, and since the finish.
type intact struct{ sinceStart, sinceFinish bool }

func (k *keys) readTarget(ctx context.Context) (err error) {
	if k.Target, err = k.Of.To.OpenKnown(ctx, k.Job.Target); err != nil {
		return err
	}
	k.followed, k.afterFinish = make([]int64, k.Target.Partitions), make([]int64, k.Target.Partitions)
	if err := k.followTarget(ctx); err != nil {
		return err
	}
	// Retention may have moved on during the reading.
	now, err := k.Target.Open(ctx)
	if err != nil {
		return err
	}
	kept := now.Configs.TombstonesKept()
	k.intact = make([]intact, now.Partitions)
	for p := range now.Partitions {
		since := func(offset int64, at time.Time) bool { return now.Starts[p] <= offset && time.Since(at) < kept }
		k.intact[p].sinceStart = since(k.TargetStart(p), k.Job.CreatedAt)
		if k.Finish != nil {
			end := kafka.OffsetAt(k.Finish.TargetEnds, p)
			k.intact[p].sinceFinish = since(end, k.Finish.At) || k.afterFinish[p] == k.followed[p]-end
		}
	}
	return nil
}

// followTarget reads what the target has gained since the last call.
func (k *keys) followTarget(ctx context.Context) (err error) {
	if k.Target, err = k.Target.Open(ctx); err != nil {
		return err
	}
	if err := k.Target.Await(ctx, retry.Patience); err != nil {
		return err
	}
	for p := range k.Target.Partitions {
		if !k.matters(p) {
			continue
		}
		for b, err := range k.Target.Batches(ctx, p, max(k.followed[p], k.TargetStart(p)), k.Target.Ends[p]) {
			if err == nil {
				err = k.meetBatch(b)
			}
			if err != nil {
				return err
			}
		}
		k.followed[p] = k.Target.Ends[p]
	}
	return nil
}

func (k *keys) meetBatch(b *kafka.Batch) error {
	// Markers and aborted records count too, as they show that their offsets held no tombstone.
	if k.Finish != nil && b.First >= kafka.OffsetAt(k.Finish.TargetEnds, b.Partition) {
		k.afterFinish[b.Partition] += int64(b.Count)
	}
	if !b.HasRecords() {
		return nil
	}
	return b.Each(nil, func(r *kgo.Record) error {
		k.meetCopy(r)
		return nil
	})
}

func (k *keys) meetCopy(r *kgo.Record) {
	late := k.AfterFinish(r)
	s := k.byTargetKey[k.id(r.Partition, r.Key)]
	if s == nil {
		return
	}
	// What a producer wrote is newer than all that the job copies, even if it passed on a stamp.
	if source, ours := k.Origin(r); !ours || late || momentOf(source, r).after(s.moment) {
		s.superseded = true
	} else {
		s.olderInTarget = true
	}
}

// overwrites reports whether a record of a key came between the last reading and the key's copy, in the order of the target.
// Producers that have moved over do not stop for a replay.
func (k *keys) overwrites(ctx context.Context, own kafka.Producer, sent map[state.Position]*attempt) (bool, error) {
	awaited := map[keyID]bool{}
	var partitions []kafka.Partition
	for _, a := range sent {
		awaited[k.id(a.copy.Partition, a.copy.Key)] = true
		if p := (kafka.Partition{Topic: k.Target.Topic, Number: a.copy.Partition}); !slices.Contains(partitions, p) {
			partitions = append(partitions, p)
		}
	}
	ends, err := kafka.List(ctx, kafka.End, partitions)
	if err != nil {
		return false, err
	}
	overwritten := false
	for p, end := range ends {
		// The replay's own open transaction would hold back a committed read.
		for b, err := range p.Topic.Batches(ctx, kafka.Uncommitted, p.Number, k.followed[p.Number], end) {
			if err == nil {
				err = b.Each(nil, func(r *kgo.Record) error {
					if id := k.id(r.Partition, r.Key); b.Producer == own {
						delete(awaited, id)
					} else if awaited[id] {
						overwritten = true
					}
					return nil
				})
			}
			if err != nil {
				return false, err
			}
		}
	}
	return overwritten, nil
}
