package job

import (
	"context"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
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
func (v *View) Letters(ctx context.Context) iter.Seq2[*Letter, error] {
	return func(yield func(*Letter, error) bool) {
		if err := v.readLetters(ctx, func(l *Letter) bool { return yield(l, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (v *View) readLetters(ctx context.Context, visit func(*Letter) bool) error {
	log, err := v.openLetters(ctx)
	if log == nil {
		return err
	}
	// A tool that writes records back to their topic would make a letter twice.
	seen := make(map[int32]*roaring64.Bitmap, len(v.Partitions))
	for partition := range v.Partitions {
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
		p, known := v.Partitions[l.Partition]
		if !known || l.Job != v.Job.ID || l.Offset >= p.Position || !seen[l.Partition].CheckedAdd(uint64(l.Offset)) {
			continue
		}
		if l.Outcome = v.Resolutions[l.Source()].Outcome; !visit(l) {
			break
		}
	}
	return nil
}

// openLetters returns nil if there is nothing to read.
func (v *View) openLetters(ctx context.Context) (*kafka.Log, error) {
	if v.Totals().DeadLettered == 0 {
		return nil, nil
	}
	info, err := v.Of.Letters().Describe(ctx)
	if info == nil {
		return nil, err
	}
	log, err := info.Open(ctx)
	if err == nil {
		err = log.Settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	return log, nil
}
