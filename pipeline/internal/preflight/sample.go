package preflight

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/internal/route"
	"github.com/migrate/migrate/pipeline/internal/state"
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/transform"
)

// sampleSize is how many records are read at each end of a partition.
const sampleSize = 200

// sampleEnds visits the oldest committed records of each partition from its
// start on, and the newest. visit is never called concurrently.
func (s *Survey) sampleEnds(ctx context.Context, t *topic.Info, starts, ends []int64, visit func(*kgo.Record)) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	scan := func(partition int, from int64) (next int64, err error) {
		count := 0
		next = ends[partition]
		err = t.Scan(ctx, s.cluster, int32(partition), from, ends[partition], func(r *kgo.Record) bool {
			mu.Lock()
			defer mu.Unlock()
			visit(r)
			if count++; count == sampleSize {
				next = r.Offset + 1
			}
			return count < sampleSize
		})
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return from, nil // retention was quicker
		}
		return next, err
	}
	for p := range min(len(starts), len(ends), int(t.Partitions)) {
		group.Go(func() error {
			next, err := scan(p, starts[p])
			if err == nil {
				_, err = scan(p, max(next, ends[p]-sampleSize))
			}
			return err
		})
	}
	return group.Wait()
}

// sourceSample describes records that the job has yet to copy.
type sourceSample struct {
	oldest, newest time.Time // zero if none has a timestamp
	keyIDs         map[transform.SchemaID]bool
}

func (s *Survey) sampleSource(ctx context.Context) (*sourceSample, error) {
	starts := make([]int64, len(s.sourceStarts))
	for p, start := range s.sourceStarts {
		starts[p] = start
		if s.resumes() {
			starts[p] = max(start, s.State.Partitions[int32(p)].Position)
		}
	}
	sample := &sourceSample{keyIDs: map[transform.SchemaID]bool{}}
	return sample, s.sampleEnds(ctx, s.source, starts, s.SourceEnds, func(r *kgo.Record) {
		if id, ok := transform.WriterSchemaID(r.Key, route.AppendHeaders(nil, r.Headers), true); ok {
			sample.keyIDs[id] = true
		}
		sample.addTime(r.Timestamp, s.plan.Source)
	})
}

func (s *sourceSample) addTime(t time.Time, window transform.Source) {
	if t.UnixMilli() < 0 || !window.Until.IsZero() && !t.Before(window.Until) {
		return
	}
	if t.Before(window.Since) {
		t = window.Since // the first record that is copied may be just as old
	}
	if s.oldest.IsZero() || t.Before(s.oldest) {
		s.oldest = t
	}
	if t.After(s.newest) {
		s.newest = t
	}
}

// targetRange returns the part of the target that must hold only this job's records.
func (s *Survey) targetRange(ctx context.Context) (starts, ends []int64, err error) {
	if starts, err = topic.Starts(ctx, s.cluster, s.target.Name); err != nil {
		return nil, nil, err
	}
	if s.resumes() {
		for p := range starts {
			starts[p] = max(starts[p], state.OffsetAt(s.State.Job.TargetStarts, int32(p)))
		}
	}
	ends, err = topic.Ends(ctx, s.cluster, s.target.Name)
	return starts, ends, err
}
