package preflight

import (
	"context"
	"slices"
	"strings"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

const (
	ruleRecreated   = "recreated-topic"
	remedyStartOver = "pass --accept-recreated-topic to copy the source again from its start, after what the target holds now"
)

// CheckTopics refuses a source or a target, nil if missing, that is not the one
// that the job began with, or that it can no longer place records in.
func CheckTopics(job *state.Job, source, target *topic.Info) error {
	var r Report
	if !r.checkRecreated(job, source, target, false) {
		r.checkRouting(job.Routing, target)
	}
	return finding.RefuseAll(r.Refusals...)
}

func (r *Report) checkRecreated(job *state.Job, source, target *topic.Info, accepted bool) (recreated bool) {
	for i, known := range []state.Identity{job.Source, job.Target} {
		now := []*topic.Info{source, target}[i]
		switch {
		case known.Is(now):
			continue
		case now == nil:
			r.add(!accepted, ruleRecreated, remedyStartOver, "topic %s was deleted after the job began", known.Topic)
		default:
			r.add(!accepted, ruleRecreated, remedyStartOver, "topic %s was deleted and created again: its id was %s, and is %s", known.Topic, known.ID, now.ID)
		}
		recreated = true
	}
	return recreated
}

func (r *Report) checkRouting(routing *state.Routing, target *topic.Info) {
	if routing != nil && routing.Partitions != target.Partitions {
		r.refuse(rulePartitions, "delete the target and pass --accept-recreated-topic, or migrate into a new target under a new plan name",
			"the job places keys in %d partitions, and topic %s now has %d, so a key's records would be split",
			routing.Partitions, target.Name, target.Partitions)
	}
}

func (s *Survey) checkIdentity(context.Context) error {
	job := s.State.Job
	if s.stateTopic != nil && (!s.stateTopic.Configs.Compacted() || s.stateTopic.Configs.Retention("retention.ms") >= 0 ||
		s.stateTopic.Configs.Retention("retention.bytes") >= 0) {
		s.refuse("state-topic", "set its cleanup.policy to compact", "topic %s would not keep the job's progress for good: its cleanup.policy is %s",
			s.stateTopic.Name, s.stateTopic.Configs["cleanup.policy"])
	}
	if job == nil {
		return nil
	}
	if job.Source.Topic != s.plan.Source.Topic || job.Target.Topic != s.plan.Target.Topic {
		s.refuse("name-taken", "give this plan another name", "job %s copies %s to %s, and this plan copies %s to %s",
			s.plan.Name, job.Source.Topic, job.Target.Topic, s.plan.Source.Topic, s.plan.Target.Topic)
		return nil
	}
	accepted := s.overrides.AcceptRecreatedTopic
	s.startsOver = s.checkRecreated(job, s.source, s.target, accepted)
	for p, end := range s.SourceEnds {
		if position := s.State.Partitions[int32(p)].Position; !s.startsOver && position > end {
			s.truncated(s.source.Name, int32(p), position, end, accepted)
			s.startsOver = true
		}
	}
	return nil
}

// truncated is also how a re-created source shows on a cluster without topic ids.
func (r *Report) truncated(source string, partition int32, position, end int64, accepted bool) {
	r.add(!accepted, ruleRecreated, remedyStartOver,
		"%s partition %d ends at offset %d, and the job had read up to %d: the topic was re-created or lost its newest records",
		source, partition, end, position)
}

func (s *Survey) checkPlan(ctx context.Context) error {
	job := s.State.Job
	if job == nil || job.PlanHash == s.plan.Hash() && !s.startsOver {
		return nil
	}
	if job.PlanHash != s.plan.Hash() {
		remedy := "records already copied stay as they are; to go on with this plan, pass --allow-plan-change"
		if s.overrides.AllowPlanChange {
			remedy = ""
		}
		s.add(s.worker != "" && !s.overrides.AllowPlanChange, "plan-changed", remedy,
			"the plan has changed since job %s last ran: it was %.12s, and is %.12s", s.plan.Name, job.PlanHash, s.plan.Hash())
	}
	if s.resumes() {
		s.checkPlacement(job.Routing)
	}
	if s.worker == "" || len(s.Refusals) > 0 {
		return nil
	}
	return s.checkAlone(ctx)
}

// checkPlacement refuses a change of plan that would send a key elsewhere.
func (s *Survey) checkPlacement(was *state.Routing) {
	now := route.NewRouting(s.plan, 0, s.target.Partitions)
	if was == nil && s.plan.Rekeys() || was != nil && (was.Partitioner != now.Partitioner || !slices.Equal(was.KeySchemas, now.KeySchemas)) {
		s.refuse(rulePartitions, "migrate into a new target under a new plan name",
			"this plan would place keys in other partitions of %s than the job has so far, or write them with another schema", s.target.Name)
	}
}

func (s *Survey) checkAlone(ctx context.Context) error {
	group, err := s.describeGroup(ctx)
	var others []string
	for _, member := range group.Members {
		if member.InstanceID != nil && *member.InstanceID != s.worker {
			others = append(others, *member.InstanceID)
		}
	}
	if slices.Sort(others); len(others) > 0 {
		s.refuse("workers-running", "stop them first; one that was killed counts until its session times out",
			"job %s cannot change while other workers run it: %s", s.plan.Name, strings.Join(others, ", "))
	}
	return err
}
