package kafka

import (
	"math"
	"strconv"
	"strings"
	"time"
)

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

// Tiered reports whether old segments move to remote storage, by Kafka's, Confluent's or Redpanda's setting.
func (c Configs) Tiered() bool {
	return c["remote.storage.enable"] == "true" || c["confluent.tier.enable"] == "true" || c["redpanda.remote.read"] == "true"
}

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

// Deletes reports whether the topic can lose its oldest records whatever their
// keys. If not, a start that has moved is the work of compaction.
func (c Configs) Deletes() bool {
	return !c.Compacted() || strings.Contains(c["cleanup.policy"], "delete")
}

// TombstonesKept returns delete.retention.ms.
func (c Configs) TombstonesKept() time.Duration {
	const kafkaDefault = 24 * 60 * 60 * 1000
	return Millis(c.Int("delete.retention.ms", kafkaDefault))
}

// Millis converts a setting. It stops at the longest Duration, as "for ever" is the largest int64 there.
func Millis(n int64) time.Duration {
	const longest = time.Duration(math.MaxInt64)
	return time.Duration(min(n, longest.Milliseconds())) * time.Millisecond
}
