package planner

import (
	"slices"

	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/likeness"
)

// keyDoubts gathers what would make the proposed steps unsafe for a key.
type keyDoubts struct {
	merging    []string
	needsValue []string
}

func (d *keyDoubts) merges(reason string) { d.merging = append(d.merging, reason) }

// takeFromValue turns the add of a key's new field into a set, if the value has a field of that name.
func (w *writer) takeFromValue(to *field, s *planfile.Step) bool {
	if !w.in.Key || to.link != nil {
		return false
	}
	key := likeness.Parse(to.Name).Key()
	i := slices.Index(w.in.ValueFields, to.Name)
	if i < 0 {
		i = slices.IndexFunc(w.in.ValueFields, func(name string) bool { return likeness.Parse(name).Key() == key })
	}
	if i < 0 {
		return false
	}
	s.Op, s.Expr = planfile.Set, text("$value"+Member(w.in.ValueFields[i]))
	s.Review = guess("guessed from the value's field of the same name")
	w.doubts.needsValue = append(w.doubts.needsValue, s.Path.Value)
	return true
}

func (w *writer) keyDoubts() []string {
	if !w.in.Key {
		return nil
	}
	var doubts []string
	if d := w.doubts.needsValue; len(d) > 0 {
		doubts = append(doubts, "the new key takes "+List(d)+" from the value, and a tombstone has none, so a delete cannot find its new key")
	}
	if d := w.doubts.merging; len(d) > 0 {
		doubts = append(doubts, "two keys could become one, and on a compacted topic overwrite each other: "+List(d))
	}
	return doubts
}
