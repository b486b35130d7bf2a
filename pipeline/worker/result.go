package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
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
	r := &Result{Job: w.plan.Name, Worker: w.options.Name, Run: w.status.counts, Late: []LateRecords{}}
	snapshot := w.status.snapshot.Load()
	if snapshot != nil {
		r.Total = snapshot.Totals()
	}
	var err error
	switch {
	case errors.Is(cause, errCaughtUp):
		r.End = CaughtUp
	case errors.Is(cause, errFinished):
		r.End = Finished
		err = w.findLate(ctx, snapshot, r)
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

func (w *worker) findLate(ctx context.Context, snapshot *state.Snapshot, r *Result) error {
	ctx, cancel := lane.Grace(ctx)
	defer cancel()
	topic, err := w.job.From.Identify(ctx)
	if topic == nil {
		return err // a retired source has no late records
	}
	source, err := topic.Open(ctx)
	if err != nil {
		return err
	}
	view := job.View{Source: source}
	if view.PartnerState, err = w.job.LoadPartner(ctx, snapshot); err != nil {
		return err
	}
	for partition := range source.Partitions {
		first, err := view.FirstToCopyIn(ctx, partition, kafka.OffsetAt(snapshot.Finish.SourceEnds, partition), source.Stable[partition])
		if err != nil {
			return fmt.Errorf("look for records from after the finish: %w", err)
		}
		if first != nil {
			r.Late = append(r.Late, LateRecords{Partition: partition, From: first.Offset, To: source.Ends[partition]})
		}
	}
	return nil
}
