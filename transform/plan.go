package transform

import (
	"slices"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/format/textfile"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/example"
	"github.com/migrate/migrate/transform/plan/mapping"
	"github.com/migrate/migrate/transform/plan/planfile"
)

type (
	// Source is a plan's `source` section.
	Source = planfile.Source
	// Target is a plan's `target` section.
	Target = planfile.Target
	// Finding is one thing wrong with a plan, or worth knowing about it. Its Severity is "error", "review" or "warning".
	Finding = finding.Finding
	// Change is what a plan does to one field. Its Kind is "added", "changed" or "dropped".
	Change = mapping.Change
)

// Plan is a plan file, checked against its schema files. It is read-only, and safe for concurrent use.
type Plan struct {
	File   string
	Name   string
	Source Source
	Target Target

	DeadLetter     bool  // a record that fails goes to the dead-letter topic
	MaxDeadLetters int64 // 0 is no limit

	// Where and TombstoneIf are the text of the conditions; empty if there is none.
	Where, TombstoneIf string
	// Examples counts the plan's examples. One that fails is a finding.
	Examples int
	Findings []Finding

	checked *plan.Plan
}

// LoadPlan reads a plan, checks it against every source version that it lists, and runs its
// examples. The error is for a file that cannot be read; all else is in Findings.
func LoadPlan(path string) (*Plan, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return loadPlan(path, []byte(text), nil), nil
}

// loadPlan checks a plan's text. overlay holds schema files, by clean path, that are not on the disk yet.
func loadPlan(path string, text []byte, overlay map[string]string) *Plan {
	checked := plan.Load(path, text, schema.Files{Overlay: overlay})
	f := checked.File
	return &Plan{
		File: path, Name: f.Name, Source: f.Source, Target: f.Target,
		DeadLetter: f.DeadLetter, MaxDeadLetters: f.MaxDeadLetters,
		Where: f.Where.Value, TombstoneIf: f.TombstoneIf.Value, Examples: len(f.Examples),
		Findings: slices.Concat(checked.Findings, example.Run(checked)).Sorted(),
		checked:  checked,
	}
}

// Valid reports whether the plan can be compiled. It may still need review, or fail its examples.
func (p *Plan) Valid() bool { return !p.checked.Findings.Has(finding.Error) }

// Ready reports whether the plan may be run: it has no error, and nothing is left to review.
func (p *Plan) Ready() bool {
	return !finding.List(p.Findings).Has(finding.Error) && !finding.List(p.Findings).Has(finding.Review)
}

// Hash identifies what the plan means for the records. Comments, layout, examples and `on_error` play no part.
func (p *Plan) Hash() string { return p.checked.Hash() }

// Rekeys reports whether the plan migrates keys, and does not copy them.
func (p *Plan) Rekeys() bool { return p.checked.Key != nil }

// Output is a target schema of a plan, with the way to it.
type Output struct {
	Key     bool // it is the key's
	Subject string
	Schema  *Schema

	Sources  []*Schema // the versions that the plan lists
	Unframed bool      // the source is plain JSON

	Changes   []Change
	Unchanged int // fields that are carried as they are
}

// Outputs returns one Output for each record type, and then the key's. It is empty if a schema file could not be read.
func (p *Plan) Outputs() []Output {
	var outputs []Output
	for _, s := range p.checked.Sections() {
		if s.Steps == nil {
			return nil
		}
		o := Output{Key: s == p.checked.Key, Subject: p.checked.Subject(s), Schema: &Schema{s.To.Schema}, Unframed: s.File.Unframed}
		for _, t := range s.From {
			o.Sources = append(o.Sources, &Schema{t.Schema})
		}
		o.Changes, o.Unchanged = s.Steps.Changes()
		outputs = append(outputs, o)
	}
	return outputs
}
