// Package inspect looks at a job from outside, whether or not its workers run:
// its state, its topics and their committed records. It writes nothing.
package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// Job is a job that has run, at one time. The topics' ends were listed after
// the state was read, so all that the state counts lies below them.
type Job struct {
	*state.Snapshot
	Source, Target *Log
	Plan           *plan.Plan
	Cluster        *connect.Cluster
}

// Load is like Open for the state alone: Source and Target are nil.
func Load(ctx context.Context, c *connect.Cluster, plan *plan.Plan, o state.Options) (*Job, error) {
	snapshot, err := state.Load(ctx, c, plan.Name, o)
	if err != nil {
		return nil, err
	}
	if snapshot.Job == nil {
		return nil, finding.Refuse("not-started", fmt.Sprintf("job %s has never run on this cluster", plan.Name), "start it with: migrate run "+plan.Path)
	}
	if err := CheckName(snapshot.Job, plan); err != nil {
		return nil, err
	}
	return &Job{Snapshot: snapshot, Plan: plan, Cluster: c}, nil
}

// CheckName refuses a plan that has the name of a job, and other topics.
func CheckName(job *state.Job, plan *plan.Plan) error {
	if job.Source.Topic == plan.Source.Topic && job.Target.Topic == plan.Target.Topic {
		return nil
	}
	return finding.Refuse("name-taken", fmt.Sprintf("job %s copies %s to %s, and this plan names %s and %s",
		plan.Name, job.Source.Topic, job.Target.Topic, plan.Source.Topic, plan.Target.Topic), "use the plan that the job runs")
}

// Open refuses a job that has never run, or whose topics are no longer the ones that it copied.
func Open(ctx context.Context, c *connect.Cluster, plan *plan.Plan) (*Job, error) {
	j, err := Load(ctx, c, plan, state.Options{Resolutions: true})
	if err != nil {
		return nil, err
	}
	job := j.Job
	if j.Source, err = OpenKnown(ctx, c, job.Source); err != nil {
		return nil, err
	}
	if j.Target, err = OpenKnown(ctx, c, job.Target); err != nil {
		return nil, err
	}
	for p, end := range j.Source.Ends {
		if position := j.Partitions[int32(p)].Position; position > end {
			return nil, replaced("%s partition %d ends at offset %d, and the job had read up to %d", job.Source.Topic, p, end, position)
		}
	}
	return j, nil
}

// OpenKnown refuses a topic that is gone, or is no longer the one that the job knows.
func OpenKnown(ctx context.Context, c *connect.Cluster, known state.Identity) (*Log, error) {
	info, err := topic.Describe(ctx, c, known.Topic)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, replaced("topic %s has been deleted", known.Topic)
	case !known.Is(info):
		return nil, replaced("topic %s was deleted and created again after the job began", known.Topic)
	}
	return OpenLog(ctx, c, info)
}

func replaced(format string, args ...any) error {
	return finding.Refuse("recreated-topic", fmt.Sprintf(format, args...),
		"the job's offsets no longer apply; unless the migration is over, start it again with migrate run --accept-recreated-topic")
}

// TargetStart is where the job's work begins in a target partition, deleted since or not.
func (j *Job) TargetStart(partition int32) int64 {
	return state.OffsetAt(j.Job.TargetStarts, partition)
}

// AfterFinish reports whether a target record was written after the job was finished.
func (j *Job) AfterFinish(r *kgo.Record) bool {
	return j.Finish != nil && r.Offset >= state.OffsetAt(j.Finish.TargetEnds, r.Partition)
}

// Origin returns the source of a target record, and whether the job wrote it. After
// the finish it writes only replays: any other stamp is one that an application passed on.
func (j *Job) Origin(r *kgo.Record) (state.Position, bool) {
	source, ours := stamp.Find(r.Headers, j.Job.ID)
	return state.Position{Partition: source.Partition, Offset: source.Offset}, ours && (!j.AfterFinish(r) || stamp.IsReplay(r.Headers))
}

// Rules compiles the plan as the job's workers did, without registering anything.
func (j *Job) Rules(ctx context.Context) (route.Rules, error) {
	var ids []uint32
	for _, out := range j.Plan.Outputs() {
		id, err := j.Cluster.Registry.Find(ctx, out)
		if errors.Is(err, registry.ErrNotFound) {
			return route.Rules{}, finding.Refuse("schema-missing", fmt.Sprintf("subject %s does not hold the plan's target schema", out.Subject),
				"use the registry that the job ran against; if the subject was deleted, register the schema again")
		}
		if err != nil {
			return route.Rules{}, err
		}
		ids = append(ids, id)
	}
	rules, err := route.Compile(j.Plan, j.Job, j.Target.Configs, j.Cluster.Registry.Lookup, ids)
	rules.Limit = route.Limit{} // the limit may have changed since; a record that was too large then has a dead letter
	return rules, err
}

// DeadLetters returns, for each source partition, the offsets of the records
// that have a dead letter and no resolution.
func (j *Job) DeadLetters(ctx context.Context) ([]roaring64.Bitmap, error) {
	open := make([]roaring64.Bitmap, j.Source.Partitions)
	for letter, err := range j.Letters(ctx) {
		if err != nil {
			return nil, err
		}
		if letter.Outcome == "" {
			open[letter.Partition].Add(uint64(letter.Offset))
		}
	}
	return open, nil
}

// Late returns the first source record from after the finish, or nil if there
// is none or the job is not finished.
func (j *Job) Late(ctx context.Context) (*kgo.Record, error) {
	if j.Finish == nil {
		return nil, nil
	}
	return j.Source.FirstBetween(ctx, j.Finish.SourceEnds, j.Source.Stable)
}
