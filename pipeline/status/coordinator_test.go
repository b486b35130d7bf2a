package status_test

import (
	"testing"

	"github.com/migrate/migrate/pipeline/status"
)

func TestStatusWaitsForANewClustersGroupCoordinator(t *testing.T) {
	f := newFixture(t, 1)
	asked := f.DelayGroupCoordinator()
	if f.want(status.NotStarted); !asked.Load() {
		t.Error("it never asked for a coordinator")
	}
}
