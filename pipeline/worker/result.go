package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
)

// End is why a run ended without an error.
type End string

// The ends.
const (
	Stopped  End = "stopped"   // its context ended
	CaughtUp End = "caught_up" // see Options.UntilCaughtUp
	Finished End = "finished"  // the cut-over is finished
)

// Result is what a run did.
type Result struct {
	Job    string `json:"job"`
	Worker string `json:"worker"`
	End    End    `json:"end"`
	// Run counts the source records that this run committed.
	Run state.Counts `json:"run"`
	// Total counts those of the job, with all its runs and workers, as last seen.
	Total state.Counts `json:"total"`
	// Late lists, for a finished job, where the source has records from after the finish.
	Late []LateRecords `json:"late"`
}

// LateRecords are in a source partition from offset From up to To, and are not copied.
type LateRecords struct {
	Partition int32 `json:"partition"`
	From      int64 `json:"from"`
	To        int64 `json:"to"`
}

func (w *worker) result(ctx context.Context, cause error) (*Result, error) {
	r := &Result{Job: w.plan.Name, Worker: w.options.Name, Run: w.counts, Late: []LateRecords{}}
	snapshot := w.status.snapshot.Load()
	if snapshot != nil {
		r.Total = snapshot.Totals().Plus(w.unseen(snapshot))
	}
	var err error
	switch {
	case errors.Is(cause, errCaughtUp):
		r.End = CaughtUp
	case errors.Is(cause, errFinished):
		r.End = Finished
		err = w.findLate(ctx, snapshot.Finish, r)
	case errors.Is(cause, errStopped), ctx.Err() != nil && errors.Is(cause, ctx.Err()):
		r.End = Stopped
	default:
		err = w.explain(cause)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// unseen counts what this run committed after a snapshot.
func (w *worker) unseen(snapshot *state.Snapshot) (counts state.Counts) {
	for partition, own := range w.latest {
		if seen := snapshot.Partitions[partition]; own.Revision > seen.Revision {
			counts = counts.Plus(own.Minus(seen.Counts))
		}
	}
	return counts
}

func (w *worker) findLate(ctx context.Context, finish *state.Finish, r *Result) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	source, err := topic.Identify(ctx, w.cluster, w.plan.Source.Topic)
	if source == nil {
		return err // a retired source has no late records
	}
	starts, err := topic.Starts(ctx, w.cluster, source.Name)
	if err != nil {
		return err
	}
	ends, err := topic.Ends(ctx, w.cluster, source.Name)
	if err != nil {
		return err
	}
	for i, end := range ends {
		partition := int32(i)
		from := max(state.OffsetAt(finish.SourceEnds, partition), state.OffsetAt(starts, partition))
		err := source.Scan(ctx, w.cluster, partition, from, end, func(first *kgo.Record) bool {
			r.Late = append(r.Late, LateRecords{Partition: partition, From: first.Offset, To: end})
			return false
		})
		if err != nil {
			return fmt.Errorf("look for records from after the finish: %w", err)
		}
	}
	return nil
}
