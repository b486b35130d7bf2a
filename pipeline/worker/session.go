package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/internal/orphan"
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/finding"
)

// requestTimeout bounds a few requests in a row, so that an outage gets its line in the log.
const requestTimeout = 15 * time.Second

// session is a worker's connections, and the topics as they were when it made them.
type session struct {
	*worker
	opened         time.Time
	source, target *topic.Info
	// letterLimit is the size limit of the dead-letter topic, if the plan uses it.
	letterLimit route.Limit
	targetLimit route.Limit

	follower *state.Follower
	group    *membership
	producer *producer
	routers  *routers
}

// runSession always returns an error, if only one of the good ends.
func (w *worker) runSession(ctx context.Context) error {
	s := &session{worker: w, opened: time.Now(), group: newMembership()}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return err
	}
	for {
		err := s.runLease(ctx, s.group.current.Load())
		if abortErr := s.producer.abort(); !errors.Is(err, errRedo) {
			s.awaitSchema(ctx, err)
			return err
		} else if abortErr != nil {
			return abortErr
		}
	}
}

func (s *session) close() {
	if s.producer != nil {
		s.producer.close()
	}
	if s.follower != nil {
		s.follower.Close()
	}
}

func (s *session) open(stop context.Context) error {
	ctx, cancel := context.WithTimeout(stop, requestTimeout)
	defer cancel()
	snapshot, err := s.openState(ctx)
	if err != nil {
		return err
	}
	if err := s.describeTopics(ctx); err != nil {
		return err
	}
	if err := s.growTarget(ctx); err != nil {
		return err
	}
	rules, err := route.Compile(s.plan, &s.job, s.target.Configs, s.lookup, s.outputIDs)
	if err != nil {
		return permanentError{err}
	}
	s.routers, s.targetLimit = newRouters(rules, s.rejections.proven), rules.Limit

	// A static member that comes back gets its old partitions, with no rebalance
	// that would hand out new ones.
	if len(snapshot.Partitions) < int(s.source.Partitions) {
		s.leave(ctx)
	}
	if s.producer, err = newProducer(stop, s); err != nil {
		return err
	}
	// This aborts what an earlier holder of the name left open, at once.
	written := []string{s.target.Name, state.Topic(s.plan.Name)}
	if s.plan.DeadLetter {
		written = append(written, s.letterLimit.Topic)
	}
	return orphan.Check(ctx, s.producer.client, state.TransactionalID(s.plan.Name, s.options.Name), written...)
}

// openState comes first: a worker that was replaced must find that out before
// it does anything that would fence its successor.
func (s *session) openState(ctx context.Context) (_ *state.Snapshot, err error) {
	if info, err := topic.Identify(ctx, s.cluster, state.Topic(s.plan.Name)); info == nil {
		return nil, cmp.Or(err, s.missing(s.stateGone()))
	}
	if s.follower, err = state.Follow(s.cluster, s.plan.Name); err != nil {
		return nil, err
	}
	if err := s.follower.Sync(ctx, s.job); err != nil {
		return nil, err
	}
	return s.admit(s.follower)
}

// missing doubts a missing topic at first, as a broker that has just started may not know it yet.
func (s *session) missing(refused error) error {
	const patience = 5
	if s.misses++; s.misses < patience {
		return errors.New("a topic of the job is missing")
	}
	return refused
}

func (s *session) describeTopics(ctx context.Context) (err error) {
	if s.source, err = topic.Describe(ctx, s.cluster, s.job.Source.Topic); err != nil {
		return err
	}
	if s.target, err = topic.Describe(ctx, s.cluster, s.job.Target.Topic); err != nil {
		return err
	}
	if err := preflight.CheckTopics(&s.job, s.source, s.target); s.source == nil || s.target == nil {
		return s.missing(err)
	} else if err != nil {
		return err
	}
	if s.plan.DeadLetter {
		name := deadletter.Topic(s.target.Name)
		letters, err := topic.Describe(ctx, s.cluster, name)
		if letters == nil {
			return cmp.Or(err, s.missing(finding.Refuse("dead-letter-topic", "topic "+name+" was deleted", "run again to create it, empty")))
		}
		s.letterLimit = route.LimitOf(name, letters.Configs)
	}
	s.misses = 0
	return nil
}

// growTarget keeps partition N going to partition N when the source gains partitions.
func (s *session) growTarget(ctx context.Context) error {
	want := s.source.Partitions
	if s.job.Routing != nil || s.target.Partitions >= want {
		return nil
	}
	responses, err := s.cluster.Admin.UpdatePartitions(ctx, int(want), s.target.Name)
	switch err = cmp.Or(err, responses.Error()); {
	case err == nil:
		s.log.Info("added partitions to the target, as the source has more", "topic", s.target.Name, "partitions", want)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("topic %s now has %d partitions; give %s as many: missing permission: Alter on topic %[3]s: %w", s.source.Name, want, s.target.Name, err)
	case !errors.Is(err, kerr.InvalidPartitions): // that means another worker was quicker
		return fmt.Errorf("add partitions to topic %s: %w", s.target.Name, err)
	}
	return errTopicsChanged
}
