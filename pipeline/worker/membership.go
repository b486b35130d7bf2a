package worker

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
)

// assignment is what the group last told a session.
type assignment struct {
	joined     bool
	partitions []int32
	err        error
}

// membership follows a session's place in the consumer group. The group only
// shares out the partitions. It may be wrong about who has one for a moment, and
// that is safe: a commit is conditional on the state that it built on.
type membership struct {
	current atomic.Pointer[assignment]
}

func newMembership() *membership {
	m := &membership{}
	m.current.Store(&assignment{})
	return m
}

func (m *membership) options(job, source string, o Options) []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumerGroup(state.Group(job)),
		kgo.ConsumeTopics(source),
		// A static member takes its partitions back at once after a crash.
		kgo.InstanceID(o.Name),
		kgo.SessionTimeout(o.SessionTimeout),
		kgo.HeartbeatInterval(min(o.SessionTimeout/4, o.lookInterval())),
		// This balancer is eager, so each assignment is complete. That matters, as a
		// transact session may skip the callback for revoked partitions, which only saves work.
		kgo.Balancers(kgo.RoundRobinBalancer()),
		kgo.OnPartitionsRevoked(func(context.Context, *kgo.Client, map[string][]int32) { m.set(&assignment{}) }),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			m.set(&assignment{joined: true, partitions: slices.Sorted(slices.Values(assigned[source]))})
		}),
		kgo.WithHooks(m),
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
}

// OnGroupManageError implements kgo.HookGroupManageError.
func (m *membership) OnGroupManageError(err error) {
	m.set(&assignment{err: fmt.Errorf("take part in the consumer group: %w", err)})
}

// set keeps an error. The client would join again by itself, and so fence the
// successor that has just fenced it.
func (m *membership) set(next *assignment) {
	for {
		if old := m.current.Load(); old.err != nil || m.current.CompareAndSwap(old, next) {
			return
		}
	}
}
