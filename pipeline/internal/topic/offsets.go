package topic

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// Starts lists, by partition, the offset of the oldest record that is kept.
// For a missing topic the error is kerr.UnknownTopicOrPartition.
func Starts(ctx context.Context, c *connect.Cluster, name string) ([]int64, error) {
	return list(ctx, name, c.Admin.ListStartOffsets)
}

// Ends is like Starts for the end offsets, open transactions included.
func Ends(ctx context.Context, c *connect.Cluster, name string) ([]int64, error) {
	return list(ctx, name, c.Admin.ListEndOffsets)
}

// StableEnds is like Ends, but stops at the first open transaction.
func StableEnds(ctx context.Context, c *connect.Cluster, name string) ([]int64, error) {
	return list(ctx, name, c.Admin.ListCommittedOffsets)
}

func list(ctx context.Context, name string, ask func(context.Context, ...string) (kadm.ListedOffsets, error)) ([]int64, error) {
	listed, err := ask(uncached(ctx), name)
	if err == nil {
		err = listed.Error()
	}
	if err == nil && len(listed[name]) == 0 {
		err = kerr.UnknownTopicOrPartition
	}
	if err != nil {
		return nil, fmt.Errorf("list the offsets of topic %s: %w", name, err)
	}
	offsets := make([]int64, len(listed[name]))
	for p := range offsets {
		o, ok := listed[name][int32(p)]
		if !ok {
			return nil, fmt.Errorf("list the offsets of topic %s: partition %d: %w", name, p, kerr.LeaderNotAvailable)
		}
		offsets[p] = o.Offset
	}
	return offsets, nil
}
