package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/status"
	"github.com/migrate/migrate/transform"
)

type (
	// StatusReport is a job at one time: its State, its Workers, its Total progress and Warnings.
	StatusReport = status.Report
	// StatusProgress is the lag, the counts, the rate and the time left, of a partition or of the job.
	StatusProgress = status.Progress
)

// The states of a job.
const (
	JobNotStarted = status.NotStarted
	JobRunning    = status.Running
	JobStopped    = status.Stopped
	JobFinished   = status.Finished
)

// Status tells how far a job is. It asks Kafka alone and writes nothing. The plan need not be ready.
func (c *Cluster) Status(ctx context.Context, plan *transform.Plan) (*StatusReport, error) {
	return status.Read(ctx, c.conn, plan)
}
