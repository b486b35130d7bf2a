package mapping

import (
	"fmt"

	"github.com/migrate/migrate/transform/internal/cast"
	"github.com/migrate/migrate/transform/internal/codec"
	"github.com/migrate/migrate/transform/internal/fieldpath"
	"github.com/migrate/migrate/transform/internal/finding"
	"github.com/migrate/migrate/transform/internal/model"
	"github.com/migrate/migrate/transform/internal/value"
)

// newRule lists a finished rule. Inner rules come first, which markUnchanged relies on for speed.
func (b *binder) newRule(r *Rule) *Rule {
	b.rules = append(b.rules, r)
	return r
}

// rule decides how a source value becomes the value at a target place. If consumed, that accounts for the source.
func (b *binder) rule(l *located, at *place, by *step, consumed bool) *Rule {
	from, to := l.typ, at.typ
	r := &Rule{From: from, To: to}
	switch {
	case at.depth > 2*model.MaxDepth: // a union adds a place but no level
		b.report(finding.Error, "too-deep", b.frames[0].source, by, "", "the steps nest the target beyond the limit of %d levels", model.MaxDepth)
		r.Casts = []Cast{{Conversion: failing("is nested too deep")}}
	case from.Kind == model.Union || to.Kind == model.Union:
		r.Kind = Union
		b.unionRule(r, l, at, by, consumed)
	case from.IsScalar() && to.IsScalar():
		r.Casts = []Cast{b.fit(from, at, by, storedValue)}
	case from.Kind == model.Record && to.Kind == model.Record:
		return b.recordRule(l, at)
	case from.Kind == to.Kind:
		b.collectionRule(r, l.place, at)
	case to.Kind == model.Any:
		r.Kind = Document
		l.husk = from.Kind == model.Record
		b.note(Changed, at, by, from.Base()+" → any")
	default:
		b.noConversion(l.place, at, by)
		r.Casts = []Cast{{Conversion: failing("has no conversion yet")}}
	}
	if r.Kind == Scalar || r.Kind == Document {
		l.whole = l.whole || consumed
	}
	return b.newRule(r)
}

func (b *binder) noConversion(from, at *place, by *step) {
	if by != nil && by.Review.IsSet() {
		b.used.gaps[by] = true
		b.note(Changed, at, by, from.typ.Base()+" → "+at.typ.Base())
		return
	}
	b.report(finding.Error, "no-cast", at, by, "compute it with `set`, move its parts with `rename`, or `drop` it and `add` a new value",
		"%s: no cast turns %s into %s", at, from.typ.Base(), at.typ.Base())
}

// failing is the conversion at a gap in the plan, which a dry run may still come to.
func failing(reason string) cast.Conversion {
	return cast.Conversion{CanFail: true, Apply: func(*value.Scalar) error {
		return &codec.DataError{Reason: reason, Remedy: "complete the step"}
	}}
}

func (b *binder) recordRule(l *located, at *place) *Rule {
	key := b.reuseKey(l.place, at)
	if r := b.reuse.find(key, l.place, at); r != nil {
		l.whole = true
		return r
	}
	r := &Rule{Kind: Record, From: l.typ, To: at.typ}
	l.rule = r
	top := &frame{source: l.place, record: true, partial: l.hop.Kind == fieldpath.Branch && l.start == l.place}
	// A root that must have a value is never made up: a delete event would come out as a row of nulls.
	if l.mayBeEmpty() && (at.parent != nil || at.typ.HoldsNull()) {
		top.creatable = r
	}
	done := b.reuse.enter(key, r)
	b.fillFields(r, top, at)
	done(l.place, at)
	return b.newRule(r)
}

func (b *binder) createdRecord(at *place) *Rule {
	r := &Rule{Kind: Record, To: at.typ}
	b.fillFields(r, &frame{}, at)
	return b.newRule(r)
}

func (b *binder) fillFields(r *Rule, top *frame, at *place) {
	b.push(top)
	defer b.pop()
	for i := range at.typ.Struct.Fields {
		field := at.fieldAt(i)
		var namesake *place
		if top.source != nil {
			namesake = top.source.child(field.hop.Segment)
		}
		r.Fields = append(r.Fields, b.slot(field, namesake))
	}
}

func (b *binder) collectionRule(r *Rule, from, at *place) {
	from.rule = r
	sources, targets := from.children(), at.children()
	slots := make([]*Slot, len(sources))
	outer := b.item
	b.item = sources[len(sources)-1]
	for i, source := range sources {
		b.push(&frame{source: source, partial: true})
		slots[i] = b.slot(targets[i], source)
		b.pop()
	}
	b.item = outer
	r.Kind, r.Elem = Array, slots[len(slots)-1]
	if at.typ.Kind == model.Map {
		r.Kind, r.Key = Map, slots[0]
	}
}

// reuse lets places share the rule of their record type. It must for a recursive type, and
// for one that is used so often that a rule for each use would take exponential time.
// Other uses get their own, so that findings and changes name each of them.
type reuse struct {
	open   map[reuseKey]*Rule
	closed map[reuseKey]*Rule
	uses   map[reuseKey]int
	total  int
	// pinned counts the routes that start at a fixed frame; a rule that has one fits only its own place.
	pinned int
}

// reuseKey holds all that a record's rule depends on.
type reuseKey struct {
	from, to *model.Struct
	item     *model.Type
	matches  string
}

const (
	usesBeforeSharing  = 16
	rulesBeforeSharing = 2000
)

func newReuse() reuse {
	return reuse{open: map[reuseKey]*Rule{}, closed: map[reuseKey]*Rule{}, uses: map[reuseKey]int{}}
}

func (b *binder) reuseKey(from, at *place) reuseKey {
	key := reuseKey{from: from.typ.Struct, to: at.typ.Struct}
	if b.item != nil && b.entry.reads.item {
		key.item = b.item.typ
	}
	for _, p := range []*place{from, at} {
		for _, node := range p.active {
			if !node.fresh && node.children != nil {
				key.matches += fmt.Sprintf("%p", node)
			}
		}
	}
	return key
}

func (u *reuse) find(key reuseKey, from, at *place) *Rule {
	if r := u.open[key]; r != nil {
		return r
	}
	u.uses[key]++
	u.total++
	if (u.uses[key] > usesBeforeSharing || u.total > rulesBeforeSharing) && !from.midPath() && !at.midPath() {
		return u.closed[key]
	}
	return nil
}

// enter marks a rule as being bound, and returns the call that marks it as finished.
func (u *reuse) enter(key reuseKey, r *Rule) func(from, at *place) {
	u.open[key] = r
	pinned := u.pinned
	return func(from, at *place) {
		delete(u.open, key)
		if pinned == u.pinned && !from.midPath() && !at.midPath() {
			u.closed[key] = r
		}
	}
}
