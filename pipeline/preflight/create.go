package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
)

// Kafka 3.6 split the difference into before and after, and 4.0 removed it.
const (
	timestampBefore     = "message.timestamp.before.max.ms"
	timestampAfter      = "message.timestamp.after.max.ms"
	timestampDifference = "message.timestamp.difference.max.ms"
	unlimited           = "9223372036854775807"
)

// inherited are the settings that a new target takes from the source.
var inherited = []string{
	"cleanup.policy", "retention.ms", "retention.bytes",
	"delete.retention.ms", "min.compaction.lag.ms", "max.compaction.lag.ms", "min.cleanable.dirty.ratio",
}

// newTopic describes a topic that is as durable as the source.
func (s *Survey) newTopic(name string, partitions int32, configs topic.Configs) *topic.Info {
	replication := cmp.Or(s.plan.Target.Replication, s.source.Replication)
	if inSync := s.source.Configs.Int("min.insync.replicas", 0); inSync > 0 {
		configs["min.insync.replicas"] = strconv.FormatInt(min(inSync, int64(replication)), 10)
	}
	return &topic.Info{Name: name, Partitions: partitions, Replication: replication, Configs: configs}
}

// copyConfigs are the settings of a topic that must take any record of the source as it is.
func (s *Survey) copyConfigs() topic.Configs {
	limit := s.source.Configs.MaxMessageBytes()
	const leastRoom = 64 << 10
	configs := topic.Configs{
		"message.timestamp.type": "CreateTime",
		"max.message.bytes":      strconv.FormatInt(min(limit+max(limit/4, leastRoom), math.MaxInt32), 10),
	}
	// Only the names that this broker knows, as it rejects any other.
	for _, key := range []string{timestampBefore, timestampAfter, timestampDifference} {
		if _, known := s.source.Configs[key]; known {
			configs[key] = unlimited
		}
	}
	return configs
}

func (s *Survey) newTarget() *topic.Info {
	configs := s.copyConfigs()
	for _, key := range inherited {
		if value, ok := s.source.Configs[key]; ok {
			configs[key] = value
		}
	}
	t := s.newTopic(s.plan.Target.Topic, cmp.Or(s.plan.Target.Partitions, s.source.Partitions), configs)
	maps.Copy(t.Configs, s.plan.Target.Configs)
	return t
}

// missing describes the topics that a run creates.
func (s *Survey) missing() []*topic.Info {
	var topics []*topic.Info
	if s.target == nil {
		topics = append(topics, s.newTarget())
	}
	if s.letters == nil && s.plan.DeadLetter {
		configs := s.copyConfigs()
		maps.Copy(configs, topic.Configs{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"})
		topics = append(topics, s.newTopic(deadletter.Topic(s.plan.Target.Topic), 1, configs))
	}
	if s.stateTopic == nil {
		// The newest segment is never compacted, and every start reads it. These are
		// small, yet within what hosted clusters allow.
		configs := topic.Configs{"cleanup.policy": "compact", "segment.bytes": "52428800", "segment.ms": "600000"}
		topics = append(topics, s.newTopic(state.Topic(s.plan.Name), 1, configs))
	}
	return topics
}

type createFunc func(context.Context, int32, int16, map[string]*string, ...string) (kadm.CreateTopicResponses, error)

// create takes a topic that another worker has just created as its own work.
func create(ctx context.Context, t *topic.Info, how createFunc) error {
	configs := make(map[string]*string, len(t.Configs))
	for key, value := range t.Configs {
		configs[key] = &value
	}
	responses, err := how(ctx, t.Partitions, t.Replication, configs, t.Name)
	response := responses[t.Name]
	switch err = cmp.Or(err, response.Err); {
	case err == nil, errors.Is(err, kerr.TopicAlreadyExists):
		return nil
	case response.ErrMessage != "":
		return fmt.Errorf("create topic %s: %w (%s)", t.Name, err, response.ErrMessage)
	}
	return fmt.Errorf("create topic %s: %w", t.Name, err)
}

// checkCreation has the broker validate the requests without carrying them out.
func (s *Survey) checkCreation(ctx context.Context) error {
	for _, t := range s.missing() {
		err := create(ctx, t, s.cluster.Admin.ValidateCreateTopics)
		_, answered := errors.AsType[*kerr.Error](err)
		switch {
		case isDenied(err):
			s.lacks("Create", "topic "+t.Name)
		case answered && !kerr.IsRetriable(err):
			s.refuse("create-topic", "change the plan's target section, or create the topic yourself", "the cluster would not %v", err)
		case err != nil:
			return err
		}
	}
	return nil
}

// createTopics returns when every new partition has a leader.
func (s *Survey) createTopics(ctx context.Context) error {
	const patience, pause = 30 * time.Second, 50 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, t := range s.missing() {
		if err := create(ctx, t, s.cluster.Admin.CreateTopics); err != nil {
			return err
		}
		s.cluster.Log.Info("created topic", "topic", t.Name, "partitions", t.Partitions, "replication", t.Replication)
		for {
			_, err := topic.Ends(ctx, s.cluster, t.Name)
			if err == nil {
				break
			}
			if !kerr.IsRetriable(err) {
				return err
			}
			time.Sleep(pause)
		}
	}
	return nil
}
