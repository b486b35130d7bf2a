package dlq

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/inspect"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/preflight"
)

// intact says of a target partition that it has lost no tombstone since the job began, and since the finish.
type intact struct{ sinceStart, sinceFinish bool }

func (k *keys) readTarget(ctx context.Context) (err error) {
	if k.Target, err = inspect.OpenKnown(ctx, k.Cluster, k.Job.Job.Target); err != nil {
		return err
	}
	k.followed, k.afterFinish = make([]int64, k.Target.Partitions), make([]int64, k.Target.Partitions)
	if err := k.followTarget(ctx); err != nil {
		return err
	}
	// Retention may have moved on during the reading.
	now, err := k.Target.Now(ctx)
	if err != nil {
		return err
	}
	kept, _ := preflight.TombstonesKept(now.Info)
	k.intact = make([]intact, now.Partitions)
	for p := range now.Partitions {
		since := func(offset int64, at time.Time) bool { return now.Starts[p] <= offset && time.Since(at) < kept }
		k.intact[p].sinceStart = since(k.TargetStart(p), k.Job.Job.CreatedAt)
		if k.Finish != nil {
			end := state.OffsetAt(k.Finish.TargetEnds, p)
			k.intact[p].sinceFinish = since(end, k.Finish.At) || k.afterFinish[p] == k.followed[p]-end
		}
	}
	return nil
}

// followTarget reads what the target has gained since the last call.
func (k *keys) followTarget(ctx context.Context) (err error) {
	if k.Target, err = k.Target.Now(ctx); err != nil {
		return err
	}
	if err := k.Target.Settle(ctx); err != nil {
		return err
	}
	for p := range k.Target.Partitions {
		if !k.matters(p) {
			continue
		}
		for r, err := range k.Target.Records(ctx, p, max(k.followed[p], k.TargetStart(p)), k.Target.Ends[p]) {
			if err != nil {
				return err
			}
			k.meetCopy(r)
		}
		k.followed[p] = k.Target.Ends[p]
	}
	return nil
}

func (k *keys) meetCopy(r *kgo.Record) {
	late := k.AfterFinish(r)
	if late {
		k.afterFinish[r.Partition]++
	}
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

var errKeyWritten = errors.New("a key was written during its replay")

// confirm checks, in the order of the target, that no record of a key came between
// the last reading and the key's copy. Producers that have moved over do not stop for a replay.
func (k *keys) confirm(ctx context.Context, entries []entry) error {
	written, last, from := map[keyID]int64{}, map[int32]int64{}, map[int32]kgo.Offset{}
	for _, e := range entries {
		if r := e.copy; r != nil {
			written[k.id(r.Partition, r.Key)], last[r.Partition] = r.Offset, r.Offset
			from[r.Partition] = kgo.NewOffset().At(k.followed[r.Partition])
		}
	}
	if len(last) == 0 {
		return nil
	}
	// The replay's own open transaction would hold back a read_committed reader.
	reader, err := k.Cluster.NewClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{k.Target.Name: from}),
		kgo.FetchIsolationLevel(kgo.ReadUncommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer reader.Close()
	for len(last) > 0 {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s: %w", k.Target.Name, err)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset < written[k.id(r.Partition, r.Key)] && r.Offset < last[r.Partition] {
				return errKeyWritten
			}
			if r.Offset >= last[r.Partition] {
				delete(last, r.Partition)
			}
		}
	}
	return nil
}
