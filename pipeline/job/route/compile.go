package route

import (
	"context"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
)

// Lookup finds the schema that a record was written with.
type Lookup = func(context.Context, framing.ID) (*schema.Schema, error)

// Compile returns the Rules of a job, given its target and the
// registry's ids of the plan's outputs. Of the job it needs only ID and Routing.
func Compile(plan *plan.Plan, job *state.Job, target *kafka.Topic, lookup Lookup, outputIDs []uint32) (Rules, error) {
	program, err := transcode.Compile(plan, transcode.Binding{Lookup: lookup, OutputIDs: outputIDs, Compacted: target.Configs.Compacted()})
	return Rules{
		Plan: plan, Program: program, Job: job.ID, Routing: job.Routing,
		Compacted: target.Configs.Compacted(),
	}, err
}
