package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/verify"
	"github.com/migrate/migrate/transform"
)

type (
	// VerifyOptions may set Progress, which is told how many offsets have been read of how many.
	VerifyOptions = verify.Options
	// VerifyReport says whether the copy is OK, with its counts, its Faults by kind and what is Unchecked.
	VerifyReport = verify.Report
	// VerifyExample is one fault, with its positions and the fields that differ.
	VerifyExample = verify.Example
)

// Verify reads both topics and accounts for every committed source record below the job's position.
// It writes nothing, and the job may be running. A copy that differs is in the report, and is no error.
func (c *Cluster) Verify(ctx context.Context, plan *transform.Plan, options VerifyOptions) (*VerifyReport, error) {
	return verify.Run(ctx, c.conn, plan, options)
}
