package planner

import (
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/connect"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// mostPlaces is the most places for which the steps of a scope that has no anchor are spelled out.
// The plan's checker reports what is left.
const mostPlaces = 1000

const losesData = "loses data"

// writer spells out the steps: for each record in the order of the target's fields, then its drops.
type writer struct {
	in    Input
	steps []*planfile.Step
	seen  map[string]bool
	// attempts counts steps with their repeats, to tell whether a scope has any.
	attempts int
	visits   map[*scope]*visits
	doubts   keyDoubts
}

type visits struct {
	count  int
	inside bool
	done   bool // another visit would add nothing
}

func newWriter(in Input) *writer {
	return &writer{in: in, seen: map[string]bool{}, visits: map[*scope]*visits{}}
}

// write adds a step, unless another version has led to it already.
func (w *writer) write(s *planfile.Step) {
	w.attempts++
	if key := string(s.Op) + " " + s.Path.Value; !w.seen[key] {
		w.seen[key], w.steps = true, append(w.steps, s)
	}
}

func (w *writer) link(l *link, at place) {
	w.cast(l, at)
	for _, change := range l.branches {
		w.branch(l, change, at)
	}
	for _, inner := range l.inner {
		w.link(inner, at)
	}
	if l.scope != nil {
		w.scope(l, at)
	}
}

func (w *writer) scope(l *link, outer place) {
	s := l.scope
	if w.visits[s] == nil {
		w.visits[s] = &visits{}
	}
	v := w.visits[s]
	if v.inside || v.done {
		return
	}
	at := outer.inside(l)
	if s.anchor != nil {
		at.to = fieldpath.Path{Anchor: s.anchor.to}
		for version, name := range s.anchor.from {
			at.from[version] = fieldpath.Path{Anchor: name}
		}
	}
	var live []int
	for _, o := range s.root.from.origins() {
		live = append(live, o.version)
	}
	before := w.attempts
	v.count, v.inside = v.count+1, true
	w.targets(s.root.to, live, at)
	w.drops(s.root.from, at)
	v.inside, v.done = false, s.anchor != nil || w.attempts == before || v.count == mostPlaces
}

// targets writes the steps for the fields of a record that exists in the live versions.
func (w *writer) targets(record *field, live []int, at place) {
	for _, to := range record.children {
		lacking := slices.DeleteFunc(slices.Clone(live), to.fedIn)
		if to.link != nil && w.origin(to, len(lacking) > 0, at) {
			continue
		}
		if to.isOpen() {
			lacking = slices.DeleteFunc(lacking, to.holdsOriginIn)
			w.targets(to, slices.DeleteFunc(slices.Clone(live), func(v int) bool { return slices.Contains(lacking, v) }), at)
		}
		if len(lacking) > 0 {
			w.add(to, at)
		}
	}
}

// holdsOriginIn reports whether something inside the target record has an origin in the version.
func (f *field) holdsOriginIn(version int) bool {
	return f.opened && slices.ContainsFunc(f.children, func(child *field) bool { return child.fedIn(version) || child.holdsOriginIn(version) })
}

// origin writes where a target field comes from, and its casts. It reports whether that settles every version.
func (w *writer) origin(to *field, lacking bool, at place) bool {
	switch {
	case to.claims.computed():
		// Whether the result can be null depends on arms that are not plain paths: the plan's checker will say.
		arms := *to.link
		arms.origins = nil
		w.link(&arms, at)
		return true
	case to.isCoalesce():
		w.coalesce(to, lacking, at)
		return true
	case w.rescale(to, lacking, at):
		return true
	}
	for _, m := range to.matches {
		if m.why != "" {
			w.rename(m.from.origins(), to.at, m.why+w.caveat(m, at), m.guessed, at)
		}
	}
	w.link(to.link, at)
	return false
}

func (w *writer) rename(from []origin, to *trail, why string, guessed bool, at place) {
	for _, path := range at.sources(from) {
		s := &planfile.Step{Op: planfile.Rename, Path: text(path), To: text(at.target(to)), Comment: why}
		if guessed {
			s.Comment, s.Review = "", guess(why)
		}
		w.write(s)
	}
}

// caveat returns what else the reviewer of a guessed rename should check.
func (w *writer) caveat(m *match, at place) string {
	if change, ok := w.unitChange(m, at); ok && change.from.unit == model.NoUnit {
		return "; the numbers are kept, so check that they already count " + change.to.String()
	}
	return ""
}

func (w *writer) branch(l *link, change branchChange, at place) {
	if change.to != nil {
		w.rename([]origin{change.from}, change.to.at, change.why, change.guessed, at)
		return
	}
	fate := "become null"
	if !l.canBeEmpty() {
		fate = "fail"
	}
	path := at.source(change.from).String()
	w.doubts.merges(path + " is dropped")
	w.write(&planfile.Step{
		Op: planfile.Drop, Path: text(path), Comment: losesData,
		Review: guess("the target has no branch like this one, so its values " + fate),
	})
}

// add gives a value to a target field in the versions that lack it.
func (w *writer) add(to *field, at place) {
	if to.claims.has(planfile.Add) || to.claims.computed() || to.link == nil && to.claims.has(planfile.Rename) || w.replace(to, at) {
		return
	}
	if to.link == nil && !to.opened && to.claims.renameInside() {
		return // the steps make it from the branches of a union, or from elements
	}
	s := &planfile.Step{Op: planfile.Add, Path: text(at.target(to.at))}
	switch {
	case w.takeFromValue(to, s):
	case connect.HasPlaceholder(to.Field) && to.CanBeEmpty():
		s.Value, s.Review = datum.ToLiteral(nil), guess(placeholder(to)+"; null is a guess")
	case connect.HasPlaceholder(to.Field):
		s.Review = gap(placeholder(to) + "; give it a value, or make this a set")
	case to.HasDefault && to.Oneof == "":
		s.Value, s.Comment = datum.ToLiteral(to.Default), "the target's default"
	case to.Presence == model.Optional && (to.link != nil || to.opened) && to.Type.Kind == model.Record:
		s.Value = datum.ToLiteral(nil) // or else the steps inside it would create it
	case to.Presence == model.Optional:
		return
	case to.Type.HoldsNull():
		s.Value, s.Review = datum.ToLiteral(nil), guess("the field is new and has no default; null is a guess")
	default:
		s.Review = gap(fmt.Sprintf("this new %s has no default; give it a value, or make this a set or a rename", to.Type.Kind))
	}
	if to.link != nil && s.Value != nil {
		s.Comment = "for the versions that lack it"
	}
	w.write(s)
}

func placeholder(to *field) string {
	return "its default, " + value.Text(to.Default) + ", " + connect.PlaceholderDoubt
}

func (w *writer) drops(record *field, at place) {
	for _, from := range record.children {
		switch {
		case from.isOpen():
			w.drops(from, at)
			if len(from.matches) == 0 && from.namesake && !from.claims.any() {
				w.drop(from, "the target's field of this name is another one", at)
			}
		case len(from.matches) > 0 || from.claims.any():
		case from.claims.goDeeper() && from.children != nil:
			w.drops(from, at)
		case from.counterpart == nil || from.counterpart.opened || from.counterpart.link != nil:
			w.drop(from, losesData, at)
		}
	}
}

func (w *writer) drop(from *field, comment string, at place) {
	for _, path := range at.sources(from.origins()) {
		if comment == losesData {
			w.doubts.merges(path + " is dropped")
		}
		w.write(&planfile.Step{Op: planfile.Drop, Path: text(path), Comment: comment})
	}
}
