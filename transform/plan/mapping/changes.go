package mapping

import (
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/finding"
)

// ChangeKind is the way in which a field changes.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Changed ChangeKind = "changed"
	Dropped ChangeKind = "dropped"
)

// Change is what a plan does to one field, over all source versions.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Path is in the target, except that of a dropped field.
	Path      string `json:"path"`
	Summary   string `json:"summary"`
	CanFail   bool   `json:"can_fail"`
	LosesData bool   `json:"loses_data"`
	Review    string `json:"review,omitempty"`
	// Pos is that of the step; it is empty for a change that needs none.
	finding.Pos
}

type changeKey struct {
	path    string
	dropped bool
}

// changeSet merges what each version does to a field into one Change.
type changeSet struct {
	order   []changeKey
	changes map[changeKey]*Change
	notes   map[changeKey][]string
	carried map[string]bool // target paths that some version gives a source value
	plain   map[string]bool // fields that some version carries; false if an anchored step changes them
}

func newChangeSet() *changeSet {
	return &changeSet{changes: map[changeKey]*Change{}, notes: map[changeKey][]string{}, carried: map[string]bool{}, plain: map[string]bool{}}
}

// note records one fact about a field, and returns its Change for flags to be set on it.
func (c *changeSet) note(kind ChangeKind, path string, by *step, summary string) *Change {
	key := changeKey{path, kind == Dropped}
	change := c.changes[key]
	if change == nil {
		change = &Change{Kind: kind, Path: path}
		c.order, c.changes[key] = append(c.order, key), change
	}
	if kind == Changed {
		change.Kind = Changed
	}
	if summary != "" && !slices.Contains(c.notes[key], summary) {
		c.notes[key] = append(c.notes[key], summary)
	}
	if by != nil && (change.Line == 0 || change.Review == "" && by.Review.IsSet()) {
		change.Pos, change.Review = by.Path.Pos, by.Review.Value
	}
	return change
}

func (c *changeSet) list() (changes []Change, unchanged int) {
	var dropped []Change
	for _, key := range c.order {
		change := *c.changes[key]
		change.Summary = strings.Join(c.notes[key], "; ")
		if change.Kind == Added && c.carried[key.path] {
			change.Summary += " in versions without it"
		}
		if key.dropped {
			dropped = append(dropped, change)
		} else {
			changes = append(changes, change)
		}
	}
	for path, plain := range c.plain {
		if plain && c.changes[changeKey{path: path}] == nil {
			unchanged++
		}
	}
	return append(changes, dropped...), unchanged
}
