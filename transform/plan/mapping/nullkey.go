package mapping

import (
	"slices"

	"github.com/migrate/migrate/transform/plan/planfile"
)

// FillsNullKey reports whether the steps of a key section say what a record with no key gets.
// They do if they read another part of the record, or give the whole key a value in place of null.
// Steps that only reshape the key have nothing to work on, and leave it null.
func (e *Entry) FillsNullKey() bool {
	for _, s := range e.steps {
		if s.fillsRoot() && (s.IfNull != nil || len(s.origins) > 1) {
			return true
		}
		for _, o := range s.origins {
			if o.expr == nil {
				continue
			}
			if o.expr.ReadsBesideKey() || s.fillsRoot() && (len(o.expr.Reads()) == 0 || o.expr.ProvidesForNull()) {
				return true
			}
		}
	}
	return false
}

// NeedsValue reports whether a step of a key section reads the value, and has nothing to fall back on for a tombstone.
// A constant will not do if the old key is dropped, as every tombstone would then delete the same key.
func (e *Entry) NeedsValue() bool {
	dropsKey := slices.ContainsFunc(e.steps, func(s *step) bool { return s.Op == planfile.Drop && s.Path.Value == "$" })
	for _, s := range e.steps {
		var reads Reads
		fallsBack := false
		hasConstant := len(s.origins) > 1 || e.hasIfNull(s)
		for _, o := range s.origins {
			if o.expr == nil {
				fallsBack = true
				continue
			}
			reads.note(o.expr)
			fallsBack = fallsBack || o.expr.ProvidesForTombstone()
			hasConstant = hasConstant || o.expr.ProvidesForNull()
		}
		if reads.Value && !fallsBack && (dropsKey || !hasConstant) {
			return true
		}
	}
	return false
}

// hasIfNull reports whether a cast says what the step's target is in place of null.
func (e *Entry) hasIfNull(s *step) bool {
	return slices.ContainsFunc(e.steps, func(cast *step) bool { return cast.IfNull != nil && cast.Path.Value == s.Path.Value })
}

// DecidesRoot reports whether a step says what the whole record is, if only when its source is null.
func (e *Entry) DecidesRoot() bool {
	for _, s := range e.steps {
		if s.fillsRoot() && (s.Op != planfile.Cast || s.IfNull != nil) {
			return true
		}
	}
	return false
}

func (s *step) fillsRoot() bool {
	return s.target != nil && s.target.Anchor == "" && len(s.target.Segments) == 0
}
