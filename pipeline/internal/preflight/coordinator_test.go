package preflight_test

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/preflight"
	"github.com/migrate/migrate/pipeline/internal/testjob"
)

func TestNewClusterIsGivenTimeToElectAGroupCoordinator(t *testing.T) {
	t.Parallel()
	j := testjob.Start(t)
	j.CreateTopic(source, 1)
	var asked atomic.Bool
	j.Kafka.ControlKey(int16(kmsg.FindCoordinator), func(req kmsg.Request) (kmsg.Response, error, bool) {
		find := req.(*kmsg.FindCoordinatorRequest)
		const group = 0
		if find.CoordinatorType != group {
			return nil, nil, false
		}
		asked.Store(true)
		resp := req.ResponseKind().(*kmsg.FindCoordinatorResponse)
		for _, key := range find.CoordinatorKeys {
			resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, ErrorCode: kerr.CoordinatorNotAvailable.Code})
		}
		return resp, nil, true
	})
	if _, err := preflight.Check(t.Context(), j.Conn, j.Plan(edits{}), "w", preflight.Overrides{}); err != nil || !asked.Load() {
		t.Errorf("asked for a coordinator: %v; error: %v", asked.Load(), err)
	}
}
