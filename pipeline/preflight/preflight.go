// Package preflight finds what would make a job unsafe before it writes, and
// then creates what the job needs.
package preflight

import (
	"context"
	"errors"
	"slices"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/deadletter"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// Overrides are an operator's ways on, where a job would refuse to continue.
type Overrides struct {
	// AllowPlanChange goes on from the current positions with an edited plan.
	AllowPlanChange bool
	// AcceptLostRecords skips records that were deleted before the job read them.
	AcceptLostRecords bool
	// AcceptLostDeletes goes on although compaction may have removed tombstones that the job had not read.
	AcceptLostDeletes bool
	// AcceptRecreatedTopic starts over after the source or the target was deleted and created again.
	AcceptRecreatedTopic bool
}

// Report is what the checks found.
type Report struct {
	// Notices are worth knowing, and do not stop a run.
	Notices []finding.Finding `json:"notices"`
	// Refusals each stop a run.
	Refusals []finding.Finding `json:"refusals"`
}

// Err is nil if a run may start. A missing permission is a failure to do the
// work, and all else is a refusal.
func (r *Report) Err() error {
	err := finding.RefuseAll(r.Refusals...)
	if slices.ContainsFunc(r.Refusals, func(p finding.Finding) bool { return p.Rule == rulePermission }) {
		return errors.New(err.Error())
	}
	return err
}

// add reports a problem, as a refusal if it is unsafe and else as a notice.
func (r *Report) add(unsafe bool, rule, remedy, format string, args ...any) {
	problem := finding.New(rule, remedy, format, args...)
	if unsafe {
		r.Refusals = append(r.Refusals, problem)
	} else {
		r.Notices = append(r.Notices, problem)
	}
}

func (r *Report) refuse(rule, remedy, format string, args ...any) {
	r.add(true, rule, remedy, format, args...)
}

func (r *Report) notice(rule, remedy, format string, args ...any) {
	r.add(false, rule, remedy, format, args...)
}

// Survey is a Report with the facts that it rests on.
type Survey struct {
	Report
	// State is the job's at the time of the checks.
	State *state.Snapshot
	// SourceEnds are the source's end offsets at that time.
	SourceEnds []int64

	cluster   *connect.Cluster
	plan      *plan.Plan
	worker    string
	overrides Overrides

	// Each is nil if the topic does not exist.
	source, target, letters, stateTopic *topic.Info
	sourceStarts                        []int64
	startsOver                          bool
	// copiedKey is the schema of the copied keys, if the target's key subject lacks it.
	copiedKey *keySchema
}

// Check looks at the cluster and the registry, and changes nothing. The worker
// is the one that is about to start, or empty if the plan is only under review.
// The error is for checks that could not be made.
func Check(ctx context.Context, c *connect.Cluster, plan *plan.Plan, worker string, o Overrides) (*Survey, error) {
	for {
		s := &Survey{
			Report:  Report{Notices: []finding.Finding{}, Refusals: []finding.Finding{}},
			cluster: c, plan: plan, worker: worker, overrides: o,
		}
		if err := s.check(ctx); err != nil {
			return nil, err
		}
		if len(s.Refusals) == 0 || s.State == nil {
			return s, nil
		}
		// A worker that started beside this one may have begun the job since the
		// state was read, and its first records would look foreign.
		now, err := state.Load(ctx, c, plan.Name, state.Options{})
		if err != nil {
			return nil, err
		}
		if now.Job.RevisionOrZero() == s.State.Job.RevisionOrZero() {
			return s, nil
		}
	}
}

func (s *Survey) check(ctx context.Context) error {
	// Each of these stages needs the one before it to have found nothing.
	for _, stage := range []func(context.Context) error{s.checkNames, s.describe, s.checkPermissions, s.load, s.checkIdentity} {
		if err := stage(ctx); err != nil || len(s.Refusals) > 0 {
			return err
		}
	}
	if finish := s.State.Finish; finish != nil && !s.startsOver {
		s.notice("finished", "", "job %s was finished at %s, and copies nothing more", s.plan.Name, showTime(finish.At))
		return nil
	}
	for _, stage := range []func(context.Context) error{s.checkPlan, s.checkProgress, s.checkCreation, s.checkForeignRecords, s.checkRegistry} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	sample, err := s.sampleSource(ctx)
	if err != nil {
		return err
	}
	s.checkPartitions()
	s.checkTarget(sample)
	s.checkDeadLetterTopic()
	return s.checkKeys(ctx, sample)
}

// role is one of the job's topics.
type role struct {
	name string
	info **topic.Info
}

func (s *Survey) roles() []role {
	roles := []role{{s.plan.Source.Topic, &s.source}, {s.plan.Target.Topic, &s.target}, {state.Topic(s.plan.Name), &s.stateTopic}}
	if s.plan.DeadLetter {
		roles = append(roles, role{deadletter.Topic(s.plan.Target.Topic), &s.letters})
	}
	return roles
}

func (s *Survey) checkNames(context.Context) error {
	seen := map[string]bool{}
	for _, r := range s.roles() {
		if seen[r.name] {
			s.refuse("same-topic", "name another target: a migration writes to a new topic",
				"topic %s would have two roles among source, target, dead-letter topic and state topic", r.name)
		}
		seen[r.name] = true
	}
	return nil
}

func (s *Survey) describe(ctx context.Context) error {
	for _, r := range s.roles() {
		info, err := topic.Describe(ctx, s.cluster, r.name)
		switch {
		case isDenied(err):
			s.lacks("Describe and DescribeConfigs", "topic "+r.name)
		case err != nil:
			return err
		case info == nil && r.info == &s.source:
			s.refuse("no-source", "check the plan's source.topic, and the cluster that you connect to", "there is no topic %s", r.name)
		}
		*r.info = info
	}
	return nil
}

// load reads the starts before the state, and the ends after it. So a position
// outside them is a fault, even while other workers and retention move on.
func (s *Survey) load(ctx context.Context) (err error) {
	if s.sourceStarts, err = topic.Starts(ctx, s.cluster, s.source.Name); err != nil {
		return err
	}
	if s.State, err = state.Load(ctx, s.cluster, s.plan.Name, state.Options{}); err != nil {
		return err
	}
	s.SourceEnds, err = topic.Ends(ctx, s.cluster, s.source.Name)
	return err
}

// resumes reports whether the job goes on from earlier progress.
func (s *Survey) resumes() bool { return s.State.Job != nil && !s.startsOver }
