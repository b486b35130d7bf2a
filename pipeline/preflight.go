package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform"
)

// PreflightReport holds Notices, which are worth knowing, and Refusals, each of which would stop [Cluster.Run].
type PreflightReport = preflight.Report

// Preflight makes the checks that [Cluster.Run] makes before it writes, and changes nothing.
// A plan that differs from the one that its job last ran is only a notice here.
// The error is for checks that could not be made.
func (c *Cluster) Preflight(ctx context.Context, plan *transform.Plan) (*PreflightReport, error) {
	survey, err := preflight.Check(ctx, c.conn, plan, "", preflight.Overrides{})
	if err != nil {
		return nil, err
	}
	return &survey.Report, nil
}
