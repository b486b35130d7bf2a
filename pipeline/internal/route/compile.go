package route

import (
	"context"

	"github.com/migrate/migrate/pipeline/internal/state"
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/transform"
)

// Lookup finds the schema that a record was written with.
type Lookup = func(context.Context, transform.SchemaID) (*transform.Schema, error)

// Compile returns the Rules of a job, given the settings of its target and the
// registry's ids of the plan's outputs. Of the job it needs only ID and Routing.
func Compile(plan *transform.Plan, job *state.Job, target topic.Configs, lookup Lookup, outputIDs []uint32) (Rules, error) {
	program, err := plan.Compile(transform.Binding{Lookup: lookup, OutputIDs: outputIDs, Compacted: target.Compacted()})
	return Rules{
		Plan: plan, Program: program, Job: job.ID, Routing: job.Routing,
		Compacted: target.Compacted(), Limit: LimitOf(plan.Target.Topic, target),
	}, err
}
