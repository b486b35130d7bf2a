package preflight

import (
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/plan"
)

// CheckReplay refuses a plan or a target with which the copies of dead letters
// would be placed or stamped otherwise than the job's other copies.
func CheckReplay(plan *plan.Plan, job *state.Job, target *topic.Info) error {
	s := &Survey{plan: plan, target: target}
	s.checkRouting(job.Routing, target)
	s.checkPlacement(job.Routing)
	s.checkTimestamps(target, &sourceSample{})
	return s.Err()
}
