package preflight

import (
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/transform/plan"
)

// NewTarget describes the target that a run of the plan would create for this source.
func NewTarget(plan *plan.Plan, source *topic.Info) *topic.Info {
	return (&Survey{plan: plan, source: source}).newTarget()
}
