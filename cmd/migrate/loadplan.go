package main

import (
	"context"
	"fmt"

	"github.com/migrate/migrate/pipeline"
	"github.com/migrate/migrate/transform"
)

// loadPlan reads the plan that a command is to act on. If it is invalid or still under review,
// its findings go to stderr and the answer is no.
func (a *app) loadPlan(path string) (*transform.Plan, error) {
	plan, err := transform.LoadPlan(path)
	if err != nil {
		return nil, err
	}
	if plan.Ready() {
		return plan, nil
	}
	for _, f := range plan.Findings {
		a.complain(f.String(), "finding", f)
	}
	a.complain(fmt.Sprintf("%s is not ready; settle the findings above, then check it with: migrate plan %s", path, path), "exit_code", exitRefused)
	return nil, errAnswerIsNo
}

// openJob loads a plan that is ready, and reaches the cluster. The caller closes it.
func (a *app) openJob(ctx context.Context, path string) (*transform.Plan, *pipeline.Cluster, error) {
	plan, err := a.loadPlan(path)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := a.connect(ctx)
	return plan, cluster, err
}
