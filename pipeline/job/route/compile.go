package route

import (
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/plan"
)

// Compile returns the Rules of a job, given its topics and the way to its schemas. Of the job it needs only ID, Routing and Target.
func Compile(plan *plan.Plan, job *state.Job, source, target *kafka.Topic, schemas transcode.Binding) (Rules, error) {
	schemas.SourceCompacted = source != nil && source.Configs.Compacted() // dead letters outlive their source
	schemas.Compacted = target.Configs.Compacted()
	program, err := transcode.Compile(plan, schemas)
	return Rules{
		Plan: plan, Program: program, Job: job.ID, Routing: job.Routing,
		KeepsKeys: schemas.MapsIDs && job.Routing == nil && job.Target.Partitions > 1,
		Compacted: target.Configs.Compacted(),
	}, err
}
