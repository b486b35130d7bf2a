package inspect

import (
	"context"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
)

// Letter is a dead letter with what became of it. The Outcome of an open one is empty.
type Letter struct {
	deadletter.Letter
	Outcome state.Outcome
}

// Source is the place of its original.
func (l *Letter) Source() state.Position {
	return state.Position{Partition: l.Partition, Offset: l.Offset}
}

// Letters yields the dead letters that the job's state counts, each once, as far
// as their topic still has them. The state must have been read with its Resolutions.
func (j *Job) Letters(ctx context.Context) iter.Seq2[*Letter, error] {
	return func(yield func(*Letter, error) bool) {
		if err := j.readLetters(ctx, func(l *Letter) bool { return yield(l, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (j *Job) readLetters(ctx context.Context, visit func(*Letter) bool) error {
	log, err := j.openLetters(ctx)
	if log == nil {
		return err
	}
	// A tool that writes records back to their topic would make a letter twice.
	seen := make(map[int32]*roaring64.Bitmap, len(j.Partitions))
	for partition := range j.Partitions {
		seen[partition] = roaring64.New()
	}
	for r, err := range log.Records(ctx, 0, 0, log.Ends[0]) {
		if err != nil {
			return err
		}
		l := &Letter{}
		if l.Letter, err = deadletter.Decode(r); err != nil && !errors.Is(err, deadletter.ErrForeign) {
			return err
		}
		p, known := j.Partitions[l.Partition]
		if !known || l.Job != j.Job.ID || l.Offset >= p.Position || !seen[l.Partition].CheckedAdd(uint64(l.Offset)) {
			continue
		}
		if l.Outcome = j.Resolutions[l.Source()].Outcome; !visit(l) {
			break
		}
	}
	return nil
}

// openLetters returns nil if there is nothing to read.
func (j *Job) openLetters(ctx context.Context) (*Log, error) {
	if j.Totals().DeadLettered == 0 {
		return nil, nil
	}
	info, err := topic.Identify(ctx, j.Cluster, deadletter.Topic(j.Job.Target.Topic))
	if info == nil {
		return nil, err
	}
	log, err := OpenLog(ctx, j.Cluster, info)
	if err == nil {
		err = log.Settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	return log, nil
}
