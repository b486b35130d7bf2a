package preflight

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
)

// Prepared is a job that is ready to run.
type Prepared struct {
	// Job is what the state must say. If its Revision is past that of the
	// Survey's State, it has yet to be written.
	Job state.Job
	// OutputIDs are the registry's ids of the plan's outputs.
	OutputIDs []uint32
}

// Finished reports whether the job is over, so that there is nothing to prepare.
func (s *Survey) Finished() bool { return s.resumes() && s.State.Finish != nil }

// Prepare registers the schemas and creates the missing topics. It fails, having
// written nothing, if the Survey holds a refusal.
func (s *Survey) Prepare(ctx context.Context) (*Prepared, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	ids, err := s.register(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.createTopics(ctx); err != nil {
		return nil, err
	}
	if !s.resumes() {
		job, err := s.newJob(ctx)
		return &Prepared{Job: job, OutputIDs: ids}, err
	}
	job := *s.State.Job
	if job.PlanHash != s.plan.Hash() {
		job.Revision, job.PlanHash = job.Revision+1, s.plan.Hash()
	}
	return &Prepared{Job: job, OutputIDs: ids}, nil
}

func (s *Survey) newJob(ctx context.Context) (state.Job, error) {
	name := s.plan.Target.Topic
	ends, err := topic.Ends(ctx, s.cluster, name)
	if err != nil {
		return state.Job{}, err
	}
	target, err := topic.Identify(ctx, s.cluster, name)
	if err != nil {
		return state.Job{}, err
	}
	if target == nil {
		return state.Job{}, fmt.Errorf("describe topic %s: %w", name, kerr.UnknownTopicOrPartition)
	}
	generation := 0
	if s.State.Job != nil {
		generation = s.State.Job.Generation + 1
	}
	return state.Job{
		Revision: s.State.Job.RevisionOrZero() + 1, Generation: generation,
		ID: stamp.NewJobID(s.plan.Name, s.source.Name, generation), PlanHash: s.plan.Hash(),
		Source: identify(s.source), Target: identify(target), TargetStarts: ends,
		Routing:   route.NewRouting(s.plan, s.source.Partitions, target.Partitions),
		CreatedAt: time.Now().UTC(),
	}, nil
}

func identify(t *topic.Info) state.Identity {
	return state.Identity{Topic: t.Name, ID: t.ID, Partitions: t.Partitions}
}
