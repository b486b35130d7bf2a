package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
)

const (
	ruleKeySchema   = "key-schema"
	remedyKeySchema = "add a key: section to the plan, so that every key is written with the target's key schema and placed by it"
	// mostKeySchemas bounds the look-ups for keys that only happen to start like a framed one.
	mostKeySchemas = 32
)

func (s *Survey) checkRegistry(ctx context.Context) error {
	for _, out := range s.plan.Outputs() {
		if err := s.testOutput(ctx, out); err != nil {
			return err
		}
	}
	return nil
}

func (s *Survey) testOutput(ctx context.Context, out plan.Output) error {
	standing, err := s.job.To.Registry.Test(ctx, out)
	if refused, ok := errors.AsType[*finding.Refusal](err); ok {
		s.Refusals = append(s.Refusals, refused.Problems...)
		return nil
	}
	if standing.Untested != "" {
		s.notice("schema-untested", "", "whether subject %s takes the new schema shows only when the job starts: %s", out.Subject, standing.Untested)
	}
	return err
}

type keySchema struct {
	id     uint32
	schema *schema.Schema
}

// checkKeys compares copied keys with those that the target's producers will
// write. The schema id is part of a key's bytes, so under another id the same
// key goes to another partition, and compaction takes it for another key.
func (s *Survey) checkKeys(ctx context.Context, sample *sourceSample) error {
	if s.plan.Rekeys() {
		return nil
	}
	copied, err := s.keySchemas(ctx, sample)
	if err != nil || len(copied) == 0 {
		return err
	}
	ids := make([]uint32, len(copied))
	for i, k := range copied {
		ids[i] = k.id
	}
	// A job that has begun cannot change its keys, so a refusal would have no remedy.
	unsafe := !s.resumes()
	if len(ids) > 1 {
		compacted := cmp.Or(s.target, s.job.NewTarget(s.source.Topic)).Configs.Compacted()
		s.add(unsafe && compacted, ruleKeySchema, remedyKeySchema,
			"the keys of %s have several schema ids, %v, and are copied as they are: the same key under two ids stays two keys", s.source.Name, ids)
	}
	subject := s.plan.Target.Topic + "-key"
	latest, err := s.job.To.Registry.Latest(ctx, subject)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		s.copiedKey = &copied[len(copied)-1]
		return s.testOutput(ctx, s.keyOutput())
	case err == nil && !slices.Contains(ids, latest.ID):
		s.add(unsafe, ruleKeySchema, remedyKeySchema,
			"subject %s has schema id %d, and the copied keys have %v: its producers would send the same key to another partition", subject, latest.ID, ids)
	}
	return err
}

func (s *Survey) keyOutput() plan.Output {
	return plan.Output{Key: true, Subject: s.plan.Target.Topic + "-key", Schema: s.copiedKey.schema}
}

// keySchemas returns the schemas of the source's keys, by id. Only a source with
// a key subject has any: a binary key can look framed by chance.
func (s *Survey) keySchemas(ctx context.Context, sample *sourceSample) ([]keySchema, error) {
	schemas, subject := s.job.From.Registry, s.source.Name+"-key"
	latest, err := schemas.Latest(ctx, subject)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, nil
	}
	if err != nil || len(sample.keyIDs) > mostKeySchemas {
		return nil, err
	}
	if len(sample.keyIDs) == 0 {
		sample.keyIDs[framing.ID{Number: latest.ID}] = true
	}
	var found []keySchema
	for id := range sample.keyIDs {
		schema, err := schemas.Lookup(ctx, subject, id)
		if err == nil && id.Number == 0 {
			id.Number, err = schemas.Find(ctx, plan.Output{Key: true, Subject: subject, Schema: schema})
		}
		if err == nil {
			found = append(found, keySchema{id.Number, schema})
		} else if !errors.Is(err, registry.ErrNotFound) {
			return nil, fmt.Errorf("look up the schema of a key of %s: %w", s.source.Name, err)
		}
	}
	slices.SortFunc(found, func(a, b keySchema) int { return cmp.Compare(a.id, b.id) })
	return slices.CompactFunc(found, func(a, b keySchema) bool { return a.id == b.id }), nil
}

// register returns the ids of the plan's outputs.
func (s *Survey) register(ctx context.Context) ([]uint32, error) {
	if s.copiedKey != nil {
		out := s.keyOutput()
		id, err := s.job.To.Registry.Register(ctx, out)
		if err != nil {
			return nil, err
		}
		if id != s.copiedKey.id && !s.resumes() {
			return nil, finding.Refuse(ruleKeySchema,
				fmt.Sprintf("the registry gave the key schema id %d under subject %s, and the copied keys have %d", id, out.Subject, s.copiedKey.id), remedyKeySchema)
		}
	}
	return s.job.To.Registry.RegisterAll(ctx, s.plan.Outputs())
}
