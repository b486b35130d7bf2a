package transform

import (
	"cmp"
	"fmt"
	"os"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/draft"
)

// DraftInput is what a new plan is made from.
type DraftInput struct {
	// File is where the plan is to go, with its schema files in a folder beside it. The default is <Target>.yaml.
	File string
	// Name names the job. The default is Target.
	Name           string
	Source, Target string // topics
	// Subject and SubjectStrategy are as in a plan's `target`. One at most is set.
	Subject, SubjectStrategy string
	DraftSchemas
}

// DraftSchemas are the schemas to take into a plan.
type DraftSchemas struct {
	// Key is empty if key bytes are to be copied.
	Value, Key SchemaChange
	// Unframed says that Value.From describes plain JSON, with no registry framing.
	Unframed bool
	// Accept confirms every new guess that is complete.
	Accept bool
	// Samples may be empty. They tell which message of a schema is in use, and help to guess units of time.
	Samples []Sample
}

// SchemaChange holds the source's schemas, oldest first, and one target schema for each record type.
type SchemaChange struct{ From, To []*Schema }

// Sample is a key or value of a source record.
type Sample struct {
	Key     bool
	Data    []byte
	Headers []Header
	Schema  *Schema // that it was written with; nil if it names none
}

// RecordName is the full name of the sample's record type, or empty.
func (s Sample) RecordName() string {
	if s.Schema == nil {
		return ""
	}
	return s.open(s.Schema).RecordName()
}

func (s Sample) open(with *Schema) draft.Sample {
	return draft.Sample{Schema: with.parsed, Body: transcode.Body(s.Data, s.Headers, s.Key)}
}

// WithRecord returns the schema with the record type of that full name chosen, or nil if it has no such type.
func (s *Schema) WithRecord(name string) *Schema {
	if chosen, err := s.parsed.WithRoot(name); err == nil {
		s = &Schema{chosen}
	}
	if s.RecordName() != name {
		return nil
	}
	return s
}

// Draft is a new or updated plan that is not on the disk yet.
type Draft struct {
	// Plan is the draft, checked as if it were written.
	Plan *Plan
	Text string

	files draft.Files
}

// Check returns an error if no plan can have these names.
func (in *DraftInput) Check() error {
	for _, topic := range []string{in.Source, in.Target} {
		if err := planfile.CheckTopic(topic); err != nil {
			return fmt.Errorf("a topic cannot be called %q; it needs %w", topic, err)
		}
	}
	if err := planfile.CheckName(cmp.Or(in.Name, in.Target)); err != nil {
		return fmt.Errorf("a job cannot be called %q; it needs %w", cmp.Or(in.Name, in.Target), err)
	}
	if in.Source == in.Target {
		return fmt.Errorf("the target is the source, %s; name a new topic", in.Source)
	}
	return nil
}

// DraftPlan proposes a plan. The same input gives the same bytes. Where a schema file's
// name is taken by another schema, the draft uses the next free one.
func DraftPlan(in DraftInput) (*Draft, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	if len(in.Value.From) == 0 {
		return nil, fmt.Errorf("there is no schema for the values of %s", in.Source)
	}
	if _, err := os.Lstat(in.File); err == nil {
		return nil, fmt.Errorf("%s is already there, and is never overwritten; name another file, or extend it with: migrate plan %[1]s --update", in.File)
	}
	p := &planfile.Plan{
		File: cmp.Or(in.File, in.Target+".yaml"), Name: cmp.Or(in.Name, in.Target), Source: Source{Topic: in.Source},
		Target: Target{Topic: in.Target, Subject: in.Subject, SubjectStrategy: in.SubjectStrategy},
	}
	result, err := draft.Extend(p, in.input())
	if err != nil {
		return nil, err
	}
	if p.Target.Subject == "" && p.Target.SubjectStrategy == "" && result.SeveralTargets {
		p.Target.SubjectStrategy = "topic_record" // or the types would be versions of one subject
	}
	return newDraft(draft.Files{Plan: p.File, Text: planfile.Marshal(p), Schemas: result.Schemas}, result.Warnings), nil
}

func newDraft(files draft.Files, warnings finding.List) *Draft {
	plan := loadPlan(files.Plan, files.Text, files.Schemas)
	plan.Findings = append(plan.Findings, warnings...)
	return &Draft{Plan: plan, Text: string(files.Text), files: files}
}

// Write puts the draft on the disk, and returns the files that it wrote, the plan first. It
// overwrites nothing but the plan that an update was made from, and that only if it has changed.
func (d *Draft) Write() ([]string, error) { return d.files.Write() }

func (in *DraftSchemas) input() draft.Input {
	out := draft.Input{Value: in.Value.side(), Key: in.Key.side(), Unframed: in.Unframed, Accept: in.Accept}
	for _, s := range in.Samples {
		switch {
		case s.Schema != nil && s.Key:
			out.Key.Samples = append(out.Key.Samples, s.open(s.Schema))
		case s.Schema != nil:
			out.Value.Samples = append(out.Value.Samples, s.open(s.Schema))
		case in.Unframed && !s.Key:
			for _, from := range in.Value.From {
				out.Value.Samples = append(out.Value.Samples, s.open(from))
			}
		}
	}
	return out
}

func (c SchemaChange) side() draft.Side {
	var side draft.Side
	for _, s := range c.From {
		side.From = append(side.From, s.parsed)
	}
	for _, s := range c.To {
		side.To = append(side.To, s.parsed)
	}
	return side
}
