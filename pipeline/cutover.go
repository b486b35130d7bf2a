package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/transform"
)

type (
	// CutoverOptions name the Groups to move, whether to Finish the job, and whether to Execute either.
	// The zero value asks for the checklist alone.
	CutoverOptions = cutover.Options
	// CutoverReport says whether it is OK to switch, with the Checks, the source's Readers and the groups' Moves.
	CutoverReport = cutover.Report
	// GroupMove is the way of one consumer group from the source to the target.
	GroupMove = cutover.Move
	// GroupReader is a consumer group of the source.
	GroupReader = cutover.Reader
)

// What becomes of a group.
const (
	GroupReady        = cutover.Ready
	GroupMoved        = cutover.Moved
	GroupAlreadyMoved = cutover.AlreadyMoved
	GroupRefused      = cutover.Refused
)

// DefaultWatch is how long [Cluster.Cutover] watches the source for writes, unless told otherwise.
const DefaultWatch = cutover.DefaultWatch

// Cutover says whether it is safe to switch to the target, and where each named group would go on there.
// It writes only with Execute, and only if the report is OK. An answer of no is in the report, and is no error.
func (c *Cluster) Cutover(ctx context.Context, plan *transform.Plan, options CutoverOptions) (*CutoverReport, error) {
	return cutover.Run(ctx, c.conn, plan, options)
}
