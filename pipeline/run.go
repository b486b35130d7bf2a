package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/internal/state"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/pipeline/worker"
	"github.com/migrate/migrate/transform"
)

type (
	// RunOptions say how a worker runs. The zero value follows the source until the context ends.
	RunOptions = worker.Options
	// RunOverrides are an operator's ways on, where a job would refuse to continue.
	RunOverrides = preflight.Overrides
	// RunProgress is how far the whole job is, in source offsets.
	RunProgress = worker.Progress
	// RunResult is what a run did, and why it ended.
	RunResult = worker.Result
	// RunCounts are of source records: copied, filtered and dead-lettered.
	RunCounts = state.Counts
)

// Why a run ended.
const (
	RunStopped  = worker.Stopped
	RunCaughtUp = worker.CaughtUp
	RunFinished = worker.Finished
)

// The defaults of [RunOptions].
const (
	DefaultWorker         = worker.DefaultName
	DefaultCommitInterval = worker.DefaultCommitInterval
	DefaultSessionTimeout = worker.DefaultSessionTimeout
)

// ErrFenced is in the error of a worker that another of the same name has replaced.
var ErrFenced = worker.ErrFenced

// Run is one worker of the plan's job. It makes the checks of [Cluster.Preflight], creates the topics and
// schemas that are missing, and copies each source record once. It waits through outages.
//
// When ctx ends it commits what it has read and returns without an error. A record that fails, or a job
// that is unsafe to go on with, is a [*Refusal].
func (c *Cluster) Run(ctx context.Context, plan *transform.Plan, options RunOptions) (*RunResult, error) {
	return worker.Run(ctx, c.conn, plan, options)
}
