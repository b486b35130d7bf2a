package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform"
)

// Endpoints are the Brokers, Registry, Protocol and Compression of a [Config], with no secret.
type Endpoints = connect.Endpoints

// Compacted reports whether a plan's target is compacted or, if there is no such topic yet, whether its source is.
func (c *Cluster) Compacted(ctx context.Context, plan *transform.Plan) (bool, error) {
	for _, name := range []string{plan.Target.Topic, plan.Source.Topic} {
		info, err := topic.Describe(ctx, c.conn, name)
		if err != nil {
			return false, err
		}
		if info != nil {
			return info.Configs.Compacted(), nil
		}
	}
	return false, nil
}
