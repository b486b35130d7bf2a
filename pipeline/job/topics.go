package job

import (
	"cmp"
	"maps"
	"math"
	"strconv"

	"github.com/migrate/migrate/pipeline/kafka"
)

// Kafka 3.6 split the difference into before and after, and 4.0 removed it.
const (
	TimestampBefore     = "message.timestamp.before.max.ms"
	TimestampAfter      = "message.timestamp.after.max.ms"
	TimestampDifference = "message.timestamp.difference.max.ms"
	Unlimited           = "9223372036854775807"
)

// inherited are the settings that a new target takes from the source.
var inherited = []string{
	"cleanup.policy", "retention.ms", "retention.bytes",
	"delete.retention.ms", "min.compaction.lag.ms", "max.compaction.lag.ms", "min.cleanable.dirty.ratio",
}

// newTopic describes a topic that is as durable as the source.
func (j *Job) newTopic(source *kafka.Topic, name string, partitions int32, configs kafka.Configs) *kafka.Topic {
	replication := cmp.Or(j.Plan.Target.Replication, source.Replication)
	if inSync := source.Configs.Int("min.insync.replicas", 0); inSync > 0 {
		configs["min.insync.replicas"] = strconv.FormatInt(min(inSync, int64(replication)), 10)
	}
	return &kafka.Topic{Name: name, Partitions: partitions, Replication: replication, Configs: configs}
}

// copyConfigs are the settings of a topic that must take any record of the source as it is.
func copyConfigs(source *kafka.Topic) kafka.Configs {
	limit := source.Configs.MaxMessageBytes()
	const leastRoom = 64 << 10
	configs := kafka.Configs{
		"message.timestamp.type": "CreateTime",
		"max.message.bytes":      strconv.FormatInt(min(limit+max(limit/4, leastRoom), math.MaxInt32), 10),
	}
	// Only the names that this broker knows, as it rejects any other.
	for _, key := range []string{TimestampBefore, TimestampAfter, TimestampDifference} {
		if _, known := source.Configs[key]; known {
			configs[key] = Unlimited
		}
	}
	return configs
}

// NewTarget describes the target that a run would create for this source.
func (j *Job) NewTarget(source *kafka.Topic) *kafka.Topic {
	configs := copyConfigs(source)
	for _, key := range inherited {
		if value, ok := source.Configs[key]; ok {
			configs[key] = value
		}
	}
	t := j.newTopic(source, j.Plan.Target.Topic, cmp.Or(j.Plan.Target.Partitions, source.Partitions), configs)
	maps.Copy(t.Configs, j.Plan.Target.Configs)
	return t
}

// NewLetters is like NewTarget for the dead-letter topic.
func (j *Job) NewLetters(source *kafka.Topic) *kafka.Topic {
	configs := copyConfigs(source)
	maps.Copy(configs, kafka.Configs{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"})
	return j.newTopic(source, j.Letters().Topic, 1, configs)
}

// NewState is like NewTarget for the state topic.
func (j *Job) NewState(source *kafka.Topic) *kafka.Topic {
	// The newest segment is never compacted, and every start reads it. These are
	// small, yet within what hosted clusters allow.
	configs := kafka.Configs{"cleanup.policy": "compact", "segment.bytes": "52428800", "segment.ms": "600000"}
	return j.newTopic(source, j.State().Topic, 1, configs)
}
