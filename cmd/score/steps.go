package main

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// answer is what a plan's steps say, in the terms of the labels.
type answer struct {
	source *model.Type

	renames  []rename
	computed []pair // a field that a set or coalesce reads, and the one that it writes
	symbols  []pair
	dropped  []names
	recoded  []names // target fields whose cast has a unit, a format or an encoding
	// Fields under a review that asks more than whether a plain rename is right.
	askedOld, askedNew []names
}

// rename is one place at which a rename step applies.
type rename struct {
	from, to names
	// anchor is set for a step on a named type. It is where the source has that type, and `to` starts there.
	anchor names
}

// destination is where the renames take a source field.
func (a *answer) destination(field names) names {
	var nearest *rename
	for i, r := range a.renames {
		if field.within(r.from) && (nearest == nil || len(r.from) > len(nearest.from)) {
			nearest = &a.renames[i]
		}
	}
	if nearest == nil {
		return field
	}
	var start names
	if len(nearest.anchor) > 0 {
		start = a.destination(nearest.anchor)
	}
	return slices.Concat(start, nearest.to, field[len(nearest.from):])
}

// origin is the inverse of destination.
func (a *answer) origin(field names) names {
	for _, r := range slices.Backward(a.renames) {
		if to := a.destination(r.from); field.within(to) {
			return slices.Concat(r.from, field[len(to):])
		}
	}
	return field
}

func answerOf(section *plan.Section) (*answer, error) {
	asked := map[*planfile.Step]bool{}
	for _, q := range section.File.Questions() {
		for _, s := range append(q.With, q.Step) {
			asked[s] = s.Op != planfile.Rename || q.Kind != planfile.Guess
		}
	}
	a := &answer{source: section.Latest().Model()}
	for _, step := range section.File.Steps {
		path, err := fieldpath.Parse(step.Path.Value)
		if err != nil {
			return nil, err
		}
		root := section.To.Model()
		askedFields := &a.askedNew
		if step.Op == planfile.Rename || step.Op == planfile.Drop {
			root = section.Latest().Model()
			askedFields = &a.askedOld
		}
		for _, anchor := range placesOf(root, path.Anchor) {
			if asked[step] {
				*askedFields = append(*askedFields, slices.Concat(anchor, namesOf(path)))
			}
			if err := a.take(step, path, anchor); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// take notes what a step does to one field.
func (a *answer) take(step *planfile.Step, path fieldpath.Path, anchor names) error {
	field := slices.Concat(anchor, namesOf(path))
	switch step.Op {
	case planfile.Rename:
		to, err := fieldpath.Parse(step.To.Value)
		if err != nil {
			return err
		}
		if to.Anchor == "" || len(anchor) == len(field) {
			anchor = nil
		}
		a.renames = append(a.renames, rename{from: field, to: namesOf(to), anchor: anchor})
	case planfile.Set, planfile.Coalesce:
		sources := step.From
		if step.Op == planfile.Set {
			sources = []planfile.Text{step.Expr}
		}
		for _, source := range sources {
			parsed, err := expression.Parse(source.Value)
			if err != nil {
				return err
			}
			t := tracer{source: a.source, element: a.origin(elementOf(path, anchor))}
			a.computed = append(a.computed, t.trace(parsed.Syntax(), field)...)
		}
	case planfile.Cast:
		for _, s := range step.Symbols {
			a.symbols = append(a.symbols, pair{to: field, oldSymbol: s.From.Value, newSymbol: s.To.Value})
		}
		if step.Unit.IsSet() || step.Format.IsSet() || step.Encoding.IsSet() {
			a.recoded = append(a.recoded, field)
		}
	case planfile.Drop:
		a.dropped = append(a.dropped, field)
	case planfile.Add:
	}
	return nil
}

// elementOf is the innermost array or map that a path goes into, or else its anchor.
func elementOf(path fieldpath.Path, anchor names) names {
	for len(path.Segments) > 0 && !path.Segments[len(path.Segments)-1].Repeats() {
		path.Segments = path.Segments[:len(path.Segments)-1]
	}
	return slices.Concat(anchor, namesOf(path))
}

func namesOf(path fieldpath.Path) names {
	var n names
	for _, s := range path.Segments {
		if s.Kind == fieldpath.Field {
			n = append(n, s.Name)
		}
	}
	return n
}

// placesOf lists the paths at which a named type occurs, following no recursion. With no name, that is the root.
func placesOf(root *model.Type, name string) []names {
	if name == "" {
		return []names{nil}
	}
	var places []names
	open := map[*model.Struct]bool{}
	var walk func(t *model.Type, at names)
	walk = func(t *model.Type, at names) {
		if t == nil || open[t.Struct] {
			return
		}
		if t.Name == name || t.ShortName() == name {
			places = append(places, at)
		}
		walk(t.Elem, at)
		for _, branch := range t.Branches {
			walk(branch, at)
		}
		if t.Struct != nil {
			open[t.Struct] = true
			for _, f := range t.Struct.Fields {
				walk(f.Type, slices.Concat(at, names{f.Name}))
			}
			delete(open, t.Struct)
		}
	}
	walk(root, nil)
	return places
}
