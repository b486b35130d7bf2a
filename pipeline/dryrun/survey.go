package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/planner/draft"
)

// The values of a plan's subject_strategy.
const (
	byTopic       = "topic"
	byRecord      = "record"
	byTopicRecord = "topic_record"
)

// survey finds the schemas of a source topic, and of its target.
type survey struct {
	registry     *registry.Client
	source       string
	keys, values *met
	// strategy is the one by which the source's values are registered, once valueSources has run.
	strategy string
}

func newSurvey(ctx context.Context, c *connect.Cluster, source string, options Options) (*survey, error) {
	keys, values, err := meet(ctx, c, source, options)
	return &survey{registry: c.Registry, source: source, keys: keys, values: values}, err
}

// Complete fills in the schemas that the input for a new plan lacks, and its samples.
func Complete(ctx context.Context, c *connect.Cluster, in *draft.Input, options Options) error {
	s, err := newSurvey(ctx, c, in.Source, options)
	if err != nil {
		return err
	}
	if err := s.completeSources(ctx, &in.Schemas); err != nil {
		return err
	}
	if len(in.Value.From) == 0 {
		remedy := "name its schema with --old"
		if len(s.values.unframed.all()) > 0 {
			remedy = "its records have no schema id; if they are plain JSON, describe them with --framing none --old FILE"
		}
		return fmt.Errorf("the registry has no subject %s-value, and no sampled record of %s names a schema; %s", in.Source, in.Source, remedy)
	}
	if len(in.Value.To) == 0 && in.Derive == nil {
		if err := s.valueTargets(ctx, in); err != nil {
			return err
		}
	}
	if in.Subject == "" {
		in.SubjectStrategy = cmp.Or(in.SubjectStrategy, s.strategy)
	}
	if err := s.completeKey(ctx, in.Target, &in.Key); err != nil {
		return err
	}
	if in.Derive != nil && len(in.Key.From) == 0 {
		in.Key.From, err = s.keySources(ctx)
	}
	return err
}

// CompleteUpdate does the same for a plan that is there. It takes a target from the registry only
// where the plan's own is an earlier version of the subject: one that is not registered yet is newer.
func CompleteUpdate(ctx context.Context, c *connect.Cluster, plan *plan.Plan, in *draft.Schemas, options Options) error {
	s, err := newSurvey(ctx, c, plan.Source.Topic, options)
	if err != nil {
		return err
	}
	if err := s.completeSources(ctx, in); err != nil {
		return err
	}
	given := *in
	for _, out := range plan.Outputs() {
		side, named := &in.Value, given.Value.To
		if out.Key {
			side, named = &in.Key, given.Key.To
		}
		if len(named) > 0 {
			continue
		}
		versions, err := s.versions(ctx, out.Subject)
		if err != nil {
			return err
		}
		if i := indexOf(versions, out.Schema); i >= 0 && i < len(versions)-1 {
			side.To = append(side.To, versions[len(versions)-1])
		}
	}
	switch {
	case plan.Rekeys() && len(in.Key.From) == 0:
		in.Key.From, err = s.keySources(ctx)
	case !plan.Rekeys() && len(in.Key.From)+len(in.Key.To) > 0:
		err = s.completeKey(ctx, plan.Target.Topic, &in.Key)
	}
	return err
}

func (s *survey) completeSources(ctx context.Context, in *draft.Schemas) (err error) {
	in.Key.Samples = s.keys.samples()
	in.Value.Samples = s.values.samples()
	if len(in.Value.From) == 0 {
		in.Value.From, err = s.valueSources(ctx)
	}
	return err
}

// valueSources returns every version of the source's subjects, after any other schema in the sample.
func (s *survey) valueSources(ctx context.Context) ([]*schema.Schema, error) {
	listed, err := s.versions(ctx, s.source+"-value")
	if err != nil || len(listed) > 0 && len(unlisted(s.values, listed)) == 0 {
		return listed, err
	}
	for _, strategy := range []string{byTopicRecord, byRecord} {
		types, err := s.recordSubjects(ctx, strategy, s.source, s.values.recordNames())
		if err != nil {
			return nil, err
		}
		if len(types) > 0 {
			s.strategy, listed = strategy, append(listed, slices.Concat(types...)...)
			break
		}
	}
	return append(unlisted(s.values, listed), listed...), nil
}

func (s *survey) keySources(ctx context.Context) ([]*schema.Schema, error) {
	listed, err := s.versions(ctx, s.source+"-key")
	return append(unlisted(s.keys, listed), listed...), err
}

// valueTargets takes the latest version of each of the target's subjects.
func (s *survey) valueTargets(ctx context.Context, in *draft.Input) error {
	strategies := []string{byTopic, byTopicRecord}
	switch {
	case in.Subject != "" || in.SubjectStrategy != "":
		strategies = []string{cmp.Or(in.SubjectStrategy, byTopic)}
	case s.strategy != "":
		strategies = []string{byTopicRecord, byTopic, s.strategy}
	}
	names := s.values.recordNames()
	for _, from := range in.Value.From {
		names = append(names, from.RecordName())
	}
	subject := cmp.Or(in.Subject, in.Target+"-value")
	for _, strategy := range slices.Compact(strategies) {
		types, err := s.targetSubjects(ctx, strategy, in.Target, subject, names)
		if err != nil {
			return err
		}
		for _, versions := range types {
			in.Value.To = append(in.Value.To, versions[len(versions)-1])
		}
		if len(types) > 0 {
			if s.strategy = strategy; strategy == byTopic {
				s.strategy = ""
			}
			return nil
		}
	}
	return fmt.Errorf("the registry has no schema for %s, such as under the subject %s; name the new schema with --new FILE", in.Target, subject)
}

func (s *survey) targetSubjects(ctx context.Context, strategy, topic, subject string, names []string) ([][]*schema.Schema, error) {
	if strategy != byTopic {
		return s.recordSubjects(ctx, strategy, topic, names)
	}
	versions, err := s.versions(ctx, subject)
	if len(versions) == 0 {
		return nil, err
	}
	return [][]*schema.Schema{versions}, nil
}

// recordSubjects returns the versions of each record type that a topic has under a record-name strategy.
func (s *survey) recordSubjects(ctx context.Context, strategy, topic string, names []string) ([][]*schema.Schema, error) {
	prefix := ""
	if names = slices.Clone(names); strategy == byTopicRecord {
		prefix = topic + "-"
		subjects, err := s.registry.Subjects(ctx, prefix)
		if err != nil {
			return nil, err
		}
		keyNames := s.keys.recordNames()
		for _, subject := range subjects {
			// No record's name has a hyphen, so such a subject is another topic's.
			name := strings.TrimPrefix(subject, prefix)
			if !strings.Contains(name, "-") && !slices.Contains(keyNames, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var types [][]*schema.Schema
	for _, name := range slices.Compact(names) {
		if name == "" {
			continue
		}
		versions, err := s.versions(ctx, prefix+name)
		if err != nil {
			return nil, err
		}
		for i, v := range versions {
			versions[i] = v.WithRecord(name)
		}
		if versions = slices.DeleteFunc(versions, func(v *schema.Schema) bool { return v == nil }); len(versions) > 0 {
			types = append(types, versions)
		}
	}
	return types, nil
}

// completeKey leaves the key alone unless a schema is given for it, or the target's differs from the source's.
func (s *survey) completeKey(ctx context.Context, target string, key *draft.Side) (err error) {
	asked := len(key.From)+len(key.To) > 0
	from, to := key.From, key.To
	if len(to) == 0 {
		if to, err = s.versions(ctx, target+"-key"); err != nil {
			return err
		}
		to = to[max(len(to)-1, 0):]
	}
	if len(from) == 0 && len(to) > 0 {
		if from, err = s.keySources(ctx); err != nil {
			return err
		}
	}
	switch {
	case asked && len(to) == 0:
		return fmt.Errorf("the registry has no subject %s-key; name the key's new schema with --new-key FILE", target)
	case asked && len(from) == 0:
		return fmt.Errorf("the registry has no subject %s-key, and no sampled key names a schema; name it with --old-key FILE", s.source)
	case asked || len(from) > 0 && indexOf(to, from[len(from)-1]) < 0:
		key.From, key.To = from, to
	}
	return nil
}

// versions returns those of a subject, oldest first, or none if there is no such subject.
func (s *survey) versions(ctx context.Context, subject string) ([]*schema.Schema, error) {
	versions, err := s.registry.Versions(ctx, subject)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	schemas := make([]*schema.Schema, len(versions))
	for i, v := range versions {
		if schemas[i], err = schema.ParseText(v.Text); err != nil {
			return nil, fmt.Errorf("%w; name the schemas to use with --old and --new", err)
		}
	}
	return schemas, nil
}

func unlisted(m *met, listed []*schema.Schema) []*schema.Schema {
	return slices.DeleteFunc(m.schemas(), func(s *schema.Schema) bool { return indexOf(listed, s) >= 0 })
}

func indexOf(schemas []*schema.Schema, s *schema.Schema) int {
	fingerprint := s.Fingerprint()
	return slices.IndexFunc(schemas, func(other *schema.Schema) bool { return other.Fingerprint() == fingerprint })
}
