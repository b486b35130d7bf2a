package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/kafka"
)

// missing describes the topics that a run creates.
func (s *Survey) missing() []*kafka.Topic {
	var topics []*kafka.Topic
	if s.target == nil {
		topics = append(topics, s.job.NewTarget(s.source.Topic))
	}
	if s.letters == nil && s.plan.DeadLetter {
		topics = append(topics, s.job.NewLetters(s.source.Topic))
	}
	if s.stateTopic == nil {
		topics = append(topics, s.job.NewState(s.source.Topic))
	}
	return topics
}

type createFunc func(context.Context, int32, int16, map[string]*string, ...string) (kadm.CreateTopicResponses, error)

// create takes a topic that another worker has just created as its own work.
func create(ctx context.Context, t *kafka.Topic, how createFunc) error {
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
		err := create(ctx, t, s.job.To.Admin.ValidateCreateTopics)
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

// createTopics returns when the brokers know the new topics.
func (s *Survey) createTopics(ctx context.Context) error {
	for _, t := range s.missing() {
		if err := create(ctx, t, s.job.To.Admin.CreateTopics); err != nil {
			return err
		}
		s.job.To.Log.Info("created topic", "topic", t.Name, "partitions", t.Partitions, "replication", t.Replication)
		created, err := kafka.Await(ctx, s.job.To.Cluster, t.Name)
		if err == nil {
			_, err = created.Offsets(ctx, kafka.End)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
