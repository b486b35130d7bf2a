package testcluster

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// DelayGroupCoordinator answers the next search for a group's coordinator as a new cluster does: it has none yet.
func (c *Cluster) DelayGroupCoordinator() (asked *atomic.Bool) {
	asked = new(atomic.Bool)
	c.Kafka.ControlKey(int16(kmsg.FindCoordinator), func(req kmsg.Request) (kmsg.Response, error, bool) {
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
	return asked
}
