package preflight_test

import (
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/preflight"
)

func TestNewClusterIsGivenTimeToElectAGroupCoordinator(t *testing.T) {
	t.Parallel()
	j := testjob.Start(t)
	j.CreateTopic(source, 1)
	asked := j.DelayGroupCoordinator()
	if _, err := preflight.Check(t.Context(), j.Of(j.Plan(edits{})), "w", job.Overrides{}); err != nil || !asked.Load() {
		t.Errorf("asked for a coordinator: %v; error: %v", asked.Load(), err)
	}
}
