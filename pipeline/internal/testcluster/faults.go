package testcluster

import (
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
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

// RejectKey makes a topic reject each batch that holds a key, as a broker with its own validation does.
func (c *Cluster) RejectKey(name, key string) {
	c.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: name, Err: kerr.InvalidRecord, Count: -1, When: func(r kmsg.Request) bool {
		for _, topic := range r.(*kmsg.ProduceRequest).Topics {
			for _, partition := range topic.Partitions {
				var batch kmsg.RecordBatch
				if batch.ReadFrom(partition.Records) != nil {
					continue
				}
				records, _ := kfake.BatchRecords(batch)
				if slices.ContainsFunc(records, func(r kmsg.Record) bool { return string(r.Key) == key }) {
					return true
				}
			}
		}
		return false
	}})
}
