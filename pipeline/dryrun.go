package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/dryrun"
	"github.com/migrate/migrate/transform"
)

type (
	// SampleOptions say how much of a topic to read: Sample records, from both ends of every partition.
	SampleOptions = dryrun.Options
	// DryRunReport is what a plan made of a sample: counts, failures, and a few records before and after.
	DryRunReport = dryrun.Report
	// DryRunFailure stands for all the records of a sample that fail in one field for one reason.
	DryRunFailure = dryrun.Failure
)

// The sizes of a sample, beside a number of records.
const (
	DefaultSample = dryrun.DefaultSample
	SampleAll     = dryrun.All
)

// DryRun puts committed records of the source through a valid plan, which may still be under review.
// It writes nothing to Kafka or the registry, and its memory does not grow with the sample.
func (c *Cluster) DryRun(ctx context.Context, plan *transform.Plan, options SampleOptions) (*DryRunReport, error) {
	return dryrun.Run(ctx, c.conn, plan, options)
}

// FindSchemas fills in what the input for [transform.DraftPlan] lacks: every version of the source's
// subjects and every schema met in a sample, the latest of the target's subjects, and the key's
// schemas if the target's differs. It writes nothing.
func (c *Cluster) FindSchemas(ctx context.Context, in *transform.DraftInput, options SampleOptions) error {
	return dryrun.Complete(ctx, c.conn, in, options)
}

// FindNewSchemas does the same for [transform.UpdatePlan]. It takes a target's latest version only
// if the plan's own is an earlier one of that subject.
func (c *Cluster) FindNewSchemas(ctx context.Context, plan *transform.Plan, in *transform.DraftSchemas, options SampleOptions) error {
	return dryrun.CompleteUpdate(ctx, c.conn, plan, in, options)
}
