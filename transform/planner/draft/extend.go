// Package draft writes what a plan lacks, given schemas: its entries, their schema files and
// their steps. A first draft is an empty plan, extended.
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner"
)

// Side is what is known of a topic's keys or of its values.
type Side struct {
	From []*schema.Schema // oldest first
	To   []*schema.Schema // one for each record type
	// Types is From by record type. It is set for Input.Derive.
	Types [][]*schema.Schema
	// Said holds what is known already of the entry for a schema in To.
	Said map[*schema.Schema]Said
	// Samples may be empty. One with no Schema has no registry framing.
	Samples []Sample
}

// Said is the start of a new entry. The planner proposes what its steps leave open.
type Said struct {
	Steps []*planfile.Step
	// Doubts need a review. Unless they are Grave, --accept confirms them.
	Doubts, Grave []string
	Warnings      finding.List
}

// readable returns the side with only the samples that can be read. Any source version may fit an unframed one.
func (s Side) readable(unframed bool) Side {
	all := s.Samples
	s.Samples = nil
	for _, sample := range all {
		if sample.Schema != nil {
			s.Samples = append(s.Samples, sample)
		} else if unframed {
			for _, from := range s.From {
				s.Samples = append(s.Samples, Sample{Schema: from, Body: sample.Body})
			}
		}
	}
	return s
}

// Schemas are what to take into a plan. Key is empty if key bytes are to be copied.
type Schemas struct {
	Value, Key Side
	// Unframed says that the value's sources describe records with no registry framing.
	Unframed bool
	// Accept confirms the new guesses that are complete.
	Accept bool
	// Compact says that the target is a table, which keeps the last value of each key.
	Compact bool
}

// extension is what goes with an extended plan.
type extension struct {
	// Schemas are the files that the plan now names and the disk lacks, by path.
	Schemas  map[string]string
	Warnings finding.List
	// SeveralTargets says that the values go to more than one schema.
	SeveralTargets bool
}

// extend adds to a plan without taking anything from it, except a target that the schemas replace.
// It changes nothing on the disk.
func extend(p *planfile.Plan, dir *folder, in Schemas) (*extension, error) {
	byName := p.Target.SubjectStrategy != "" && p.Target.SubjectStrategy != "topic"
	values := section{folder: dir, side: in.Value.readable(in.Unframed), byName: byName, unframed: in.Unframed, accept: in.Accept}
	var err error
	if p.Values, err = values.extend(p.Values); err != nil {
		return nil, err
	}
	var keyEntries []*planfile.Entry
	if p.Key != nil {
		keyEntries = append(keyEntries, p.Key)
	}
	keys := section{folder: dir, side: in.Key.readable(false), key: true, accept: in.Accept, valueFields: values.sourceFields()}
	if keyEntries, err = keys.extend(keyEntries); err != nil {
		return nil, err
	}
	if len(keyEntries) > 0 {
		p.Key = keyEntries[0]
	}
	result := &extension{Schemas: dir.added}
	for _, f := range slices.Concat(values.warnings, keys.warnings) {
		f.File = p.File
		result.Warnings = append(result.Warnings, f)
	}
	for _, t := range values.types {
		result.SeveralTargets = result.SeveralTargets || t.to.fingerprint != values.types[0].to.fingerprint
	}
	for _, to := range values.unused {
		result.Warnings = append(result.Warnings, finding.Finding{
			Severity: finding.Warning, Rule: "unused-target", Pos: finding.Pos{File: p.File},
			Message: fmt.Sprintf("no source type is named like the target %s, so the plan leaves it out", to.name()),
			Remedy:  "if it takes the place of one, give it the old name as an alias",
		})
	}
	return result, nil
}

// section extends `key` or `value`.
type section struct {
	folder   *folder
	side     Side
	key      bool
	byName   bool // records of different names are different types, not versions of one
	unframed bool
	accept   bool
	// valueFields are those that a new key can be made from.
	valueFields []string

	types    []*recordType
	unused   []version // targets
	warnings finding.List
}

// recordType is an entry with its schemas.
type recordType struct {
	entry  *planfile.Entry
	from   []version // those of entry.From, then the new ones
	to     version
	newTo  bool
	doubts string // about the pairing of from and to
}

func (s *section) extend(entries []*planfile.Entry) ([]*planfile.Entry, error) {
	for _, e := range entries {
		t, err := s.folder.load(e)
		if err != nil {
			return nil, err
		}
		s.types = append(s.types, t)
	}
	if err := s.takeSchemas(); err != nil {
		return nil, err
	}
	entries = nil
	for _, t := range s.types {
		if t.newTo || len(t.from) > len(t.entry.From) {
			s.name(t)
			s.propose(t)
		}
		entries = append(entries, t.entry)
	}
	return entries, nil
}

// name gives files to the schemas that are new to an entry.
func (s *section) name(t *recordType) {
	prefix := filePrefix(t.to, s.key, len(s.types))
	for i := len(t.entry.From); i < len(t.from); i++ {
		t.entry.From = append(t.entry.From, s.folder.add(t.from[i], prefix+"source", true))
	}
	if t.newTo {
		t.entry.To = s.folder.add(t.to, prefix+"target", false)
	}
}

// filePrefix sets the files of an entry apart from those of the key, and of the other record types.
func filePrefix(to version, key bool, types int) string {
	switch {
	case key:
		return "key-"
	case types > 1 && !to.hasNamedRoots():
		return safeName(to.root.Type().ShortName()) + "/"
	}
	return ""
}

func (s *section) propose(t *recordType) {
	from := make([]*model.Type, len(t.from))
	for i, v := range t.from {
		from[i] = v.root.Type()
	}
	said := s.side.Said[t.to.Schema]
	t.entry.Steps = slices.Concat(t.entry.Steps, said.Steps)
	s.warnings = append(s.warnings, said.Warnings...)
	proposal := planner.Propose(planner.Input{
		From: from, To: t.to.root.Type(), Key: s.key, ValueFields: s.valueFields, Existing: t.entry.Steps,
		Samples: sampler(t.from, s.side.Samples),
	})
	if s.accept {
		planner.Accept(proposal.Steps)
	}
	t.entry.Steps = slices.Concat(t.entry.Steps, proposal.Steps)
	doubts := slices.Clone(said.Grave)
	if !s.accept {
		doubts = append(doubts, said.Doubts...)
	}
	if doubt := cmp.Or(t.doubts, proposal.Review); doubt != "" {
		t.setReview(strings.Join(append(doubts, doubt), "; "))
	} else {
		t.setReview(planner.Review(nil, doubts).Value)
	}
}

// setReview keeps a review that the entry has.
func (t *recordType) setReview(text string) {
	if !t.entry.Review.IsSet() {
		t.entry.Review = planfile.Text{Value: text}
	}
}

// sourceFields lists the top-level fields of each type's latest version.
func (s *section) sourceFields() []string {
	var names []string
	for _, t := range s.types {
		if record := t.from[len(t.from)-1].root.Type().Struct; record != nil {
			for _, f := range record.Fields {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

func (s *section) noun() string {
	if s.key {
		return "key"
	}
	return "value"
}
