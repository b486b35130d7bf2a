package draft

import (
	"cmp"
	"fmt"
	"os"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/format/textfile"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/load"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// Input is what a new plan is made from.
type Input struct {
	// File is where the plan is to go, with its schema files in a folder beside it. The default is <Target>.yaml.
	File string
	// Name names the job. The default is Target.
	Name           string
	Source, Target string // topics
	// OtherCluster says that the target is not on the source's cluster.
	OtherCluster bool
	// Subject and SubjectStrategy are as in a plan's `target`. One at most is set.
	Subject, SubjectStrategy string
	Schemas
	// Derive, unless nil, makes the targets and their steps from the sources, whose roots are chosen by then.
	// Keys are copied if it gives them no target.
	Derive func(*Schemas) error
}

// Draft is a new or updated plan that is not on the disk yet.
type Draft struct {
	// Plan is the draft, checked as if it were written.
	Plan *plan.Plan
	Text string

	files Files
}

// Check returns an error if no plan can have these names.
func (in *Input) Check() error {
	for _, topic := range []string{in.Source, in.Target} {
		if err := planfile.CheckTopic(topic); err != nil {
			return fmt.Errorf("a topic cannot be called %q; it needs %w", topic, err)
		}
	}
	if err := planfile.CheckName(cmp.Or(in.Name, in.Target)); err != nil {
		return fmt.Errorf("a job cannot be called %q; it needs %w", cmp.Or(in.Name, in.Target), err)
	}
	if in.Source == in.Target && !in.OtherCluster {
		return fmt.Errorf("the target is the source, %s; name a new topic, or another cluster with --target-brokers", in.Source)
	}
	return nil
}

// New proposes a plan. The same input gives the same bytes. Where a schema file's
// name is taken by another schema, the draft uses the next free one.
func New(in Input) (*Draft, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	if len(in.Value.From) == 0 {
		return nil, fmt.Errorf("there is no schema for the values of %s", in.Source)
	}
	if err := CheckFree(in.File); err != nil {
		return nil, err
	}
	if err := in.derive(); err != nil {
		return nil, err
	}
	p := &planfile.Plan{
		File: cmp.Or(in.File, in.Target+".yaml"),
		Job: planfile.Job{
			Name:   cmp.Or(in.Name, in.Target),
			Source: planfile.Source{Topic: in.Source},
			Target: planfile.Target{Topic: in.Target, OtherCluster: in.OtherCluster, Subject: in.Subject, SubjectStrategy: in.SubjectStrategy},
		},
	}
	if in.Compact {
		p.Target.Configs = map[string]string{"cleanup.policy": "compact"}
	}
	result, err := extend(p, newFolder(p.File), in.Schemas)
	if err != nil {
		return nil, err
	}
	if p.Target.Subject == "" && p.Target.SubjectStrategy == "" && result.SeveralTargets {
		p.Target.SubjectStrategy = "topic_record" // or the types would be versions of one subject
	}
	return newDraft(Files{Plan: p.File, Text: planfile.Marshal(p), Schemas: result.Schemas}, result.Warnings), nil
}

func (in *Input) derive() error {
	if in.Derive == nil {
		return nil
	}
	for _, side := range []*Side{&in.Value, &in.Key} {
		s := &section{side: side.readable(false)}
		sources, err := s.sources()
		if err != nil {
			return err
		}
		s.byName = side == &in.Value && (in.SubjectStrategy != "" && in.SubjectStrategy != "topic" || sharesAFile(sources))
		side.From = nil
		for _, v := range sources {
			side.From = append(side.From, v.Schema)
			if err := s.takeSource(v); err != nil {
				return err
			}
		}
		for _, t := range s.types {
			var versions []*schema.Schema
			for _, v := range t.from {
				versions = append(versions, v.Schema)
			}
			side.Types = append(side.Types, versions)
		}
	}
	if err := in.Derive(&in.Schemas); err != nil {
		return err
	}
	if len(in.Key.To) == 0 {
		in.Key = Side{}
	}
	return nil
}

// CheckFree returns an error if a new plan would take the place of a file.
func CheckFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is already there, and is never overwritten; name another file, or extend it with: migrate plan %s --update",
			path, finding.ShellPath(path))
	}
	return nil
}

func newDraft(files Files, warnings finding.List) *Draft {
	checked := load.Text(files.Plan, files.Text, files.Schemas)
	checked.Findings = append(checked.Findings, warnings...)
	return &Draft{Plan: checked, Text: string(files.Text), files: files}
}

// Write puts the draft on the disk, and returns the files that it wrote, the plan first. It
// overwrites nothing but the plan that an update was made from, and that only if it has changed.
func (d *Draft) Write() ([]string, error) { return d.files.Write() }

// Update takes new source versions, record types and targets into the plan at path, with the
// steps that they need. Every step, comment and line ending that is there stays as it is.
// A plan whose shape is at fault comes back unchanged, with its findings.
func Update(path string, in Schemas) (*Draft, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	p, findings := planfile.Parse(path, []byte(text))
	if findings.Has(finding.Error) {
		return newDraft(Files{Plan: path, Replaces: text, Text: []byte(text)}, nil), nil
	}
	result, err := extend(p, newFolder(p.File), in)
	if err != nil {
		return nil, err
	}
	edited, err := planfile.Edit([]byte(text), p)
	if err != nil {
		return nil, fmt.Errorf("cannot update %s: %w", path, err)
	}
	return newDraft(Files{Plan: path, Replaces: text, Text: edited, Schemas: result.Schemas}, result.Warnings), nil
}
