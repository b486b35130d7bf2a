package draft

import (
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// Outline is a new plan whose steps are written already, and whose schemas have no files yet.
type Outline struct {
	Plan *planfile.Plan
	// Pairs has the schemas of each of the plan's entries.
	Pairs map[*planfile.Entry]Pair

	schemas map[string]string
}

// Pair is the source and the target that an entry's steps were written for.
type Pair struct{ From, To *schema.Schema }

// Complete gives the schemas their files, and takes further source versions in as an update does.
func (o *Outline) Complete(more Schemas) error {
	dir := newFolder(o.Plan.File)
	entries := o.Plan.Values
	if o.Plan.Key != nil {
		entries = append([]*planfile.Entry{o.Plan.Key}, entries...)
	}
	for _, e := range entries {
		versions, err := versionsOf([]*schema.Schema{o.Pairs[e].From, o.Pairs[e].To})
		if err != nil {
			return err
		}
		from, to := versions[0], versions[1]
		prefix := filePrefix(to, e == o.Plan.Key, len(o.Plan.Values))
		e.From = []planfile.Text{dir.add(from, prefix+"source", true)}
		e.To = dir.add(to, prefix+"target", false)
	}
	o.schemas = dir.added
	_, err := extend(o.Plan, dir, more, choices{})
	return err
}

// Draft returns the plan as it stands now. It must have been completed.
func (o *Outline) Draft() *Draft {
	return newDraft(Files{Plan: o.Plan.File, Text: planfile.Marshal(o.Plan), Schemas: o.schemas}, nil)
}
