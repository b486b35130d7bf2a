// Package topic asks a cluster about one topic: its identity, its settings, its
// offsets and its records. It writes nothing.
package topic

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// Info describes a topic.
type Info struct {
	Name        string
	ID          string // empty if the cluster has no topic ids
	Partitions  int32
	Replication int16
	// Allowed lists what this client may do to it. It is empty if the broker does not say.
	Allowed []kadm.ACLOperation
	Configs Configs

	detail kadm.TopicDetail
}

// uncached makes kadm ask the broker. Its cache may still hold a deleted topic,
// or lack a new one.
func uncached(ctx context.Context) context.Context { return kadm.WithAuthorizedOps(ctx) }

// Identify is like Describe, but leaves out the Configs.
func Identify(ctx context.Context, c *connect.Cluster, name string) (*Info, error) {
	metadata, err := c.Admin.Metadata(uncached(ctx), name)
	detail := metadata.Topics[name]
	if err == nil {
		err = detail.Err
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, nil //nolint:nilnil // a missing topic is an answer
	}
	if err != nil {
		return nil, fmt.Errorf("describe topic %s: %w", name, err)
	}
	info := &Info{
		Name: name, Partitions: int32(len(detail.Partitions)), Replication: int16(detail.Partitions.NumReplicas()),
		Allowed: detail.AuthorizedOperations, detail: detail,
	}
	if detail.ID != (kadm.TopicID{}) {
		info.ID = detail.ID.String()
	}
	return info, nil
}

// UUID is the topic's id as requests carry it.
func (t *Info) UUID() [16]byte { return t.detail.ID }

// Leaders counts the brokers that lead its partitions.
func (t *Info) Leaders() int {
	leaders := map[int32]bool{}
	for _, p := range t.detail.Partitions {
		leaders[p.Leader] = true
	}
	return len(leaders)
}

// Describe returns nil, and no error, if there is no such topic.
func Describe(ctx context.Context, c *connect.Cluster, name string) (*Info, error) {
	info, err := Identify(ctx, c, name)
	if info == nil {
		return nil, err
	}
	var described kadm.ResourceConfig
	all, err := c.Admin.DescribeTopicConfigs(ctx, name)
	if err == nil {
		described, err = all.On(name, func(r *kadm.ResourceConfig) error { return r.Err })
	}
	if err != nil {
		return nil, fmt.Errorf("describe the configs of topic %s: %w", name, err)
	}
	info.Configs = Configs{}
	for _, config := range described.Configs {
		if config.Value != nil {
			info.Configs[config.Key] = *config.Value
		}
	}
	return info, nil
}

// Configs are a topic's settings, defaults included.
type Configs map[string]string

// Int returns a numeric setting, or the fallback if the broker does not report it.
func (c Configs) Int(key string, fallback int64) int64 {
	n, err := strconv.ParseInt(c[key], 10, 64)
	if err != nil {
		return fallback
	}
	return n
}

// Compacted reports whether the topic keeps only the latest record of a key.
func (c Configs) Compacted() bool { return strings.Contains(c["cleanup.policy"], "compact") }

// Retention returns retention.ms or retention.bytes, or -1 if the topic deletes nothing by it.
func (c Configs) Retention(key string) int64 {
	if policy, ok := c["cleanup.policy"]; ok && !strings.Contains(policy, "delete") {
		return -1
	}
	return max(c.Int(key, -1), -1)
}

// MaxMessageBytes is the size limit of a batch of records.
func (c Configs) MaxMessageBytes() int64 {
	const kafkaDefault = 1048588
	return c.Int("max.message.bytes", kafkaDefault)
}
