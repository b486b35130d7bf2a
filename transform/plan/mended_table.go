package plan

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
)

// These tables say where the first released version may have written another result than today's
// code, or a result where today is a record error. docs/changelog.md words each row for users.
// A row must be narrow: verify cannot check an old copy's field that one matches.

// castTable is asked of each pair of scalar types whose values are not copied as bytes.
type castTable []func(from, to *model.Type) bool

// rewrittenCasts may now give another value.
var rewrittenCasts = castTable{
	// Text under an annotation was rewritten, or read as base64.
	func(from, to *model.Type) bool { return from.StoredAsText() && (isText(to) || to.StoredAsText()) },
	func(from, to *model.Type) bool { return isText(from) && to.StoredAsText() },
	// A negative time was written wrongly.
	func(from, to *model.Type) bool { return from.Elapsed && isText(to) },
	// A large whole number was taken for the float with the same shortest form, and the other way.
	func(from, to *model.Type) bool { return to.Kind == model.Float && holdsMoreDigits(from, to) },
	func(from, to *model.Type) bool {
		return from.Kind == model.Float && (isText(to) || to.Kind == model.Decimal || to.IsTime() || to.Finite && to.Bits == 32)
	},
	// One of Connect's types was taken for what it is stored as.
	func(from, to *model.Type) bool {
		return (from.Plain != nil || to.Plain != nil) && (from.Annotation != to.Annotation || from.Base() != to.Base())
	},
	// The bytes under an annotation that cannot be honoured were taken for text.
	func(from, to *model.Type) bool {
		return (from.Unhonoured != "" || to.Unhonoured != "") && from.Kind != to.Kind
	},
}

// stricterCasts now refuse some values, and give the same as before for all others.
var stricterCasts = castTable{
	// A time beyond a day went where it does not fit.
	func(from, to *model.Type) bool {
		counted := from.Stored != nil && from.Stored.Kind == model.Int
		return counted && from.Kind == model.Time && to.Kind == model.Time && !to.Elapsed && from.Unit <= to.Unit
	},
	// A value that breaks its own type passed a widening unchecked.
	func(from, to *model.Type) bool { return from.Kind == model.UUID && to.Kind == model.UUID },
	func(from, to *model.Type) bool {
		return from.Kind == model.Int && to.Kind == model.Int && from.Annotation != "" && from.Bits < to.Bits && to.Annotation != ""
	},
	func(from, to *model.Type) bool {
		sameScale := from.Scale == to.Scale || to.Scale == model.AnyScale
		return from.Kind == model.Decimal && to.Kind == model.Decimal && sameScale && 0 < from.Precision && from.Precision <= to.Precision
	},
}

// mendedCalls are asked of each expression, with the scalar types in what it reads.
var mendedCalls = []func(e *expression.Expression, inputs []*model.Type) bool{
	// These wrote a value as text, or took its shortest form.
	func(e *expression.Expression, inputs []*model.Type) bool {
		return e.Calls("string", "try_string", "toJSON") && slices.ContainsFunc(inputs, func(t *model.Type) bool {
			return t.StoredAsText() || t.Elapsed || t.Kind == model.Float || t.Unhonoured != "" || t.OpenEnum && e.Calls("toJSON")
		})
	},
	func(e *expression.Expression, inputs []*model.Type) bool {
		return e.Calls("decimal", "try_decimal", "round", "floor", "ceil") && slices.ContainsFunc(inputs, func(t *model.Type) bool { return t.Kind == model.Float })
	},
	func(e *expression.Expression, _ []*model.Type) bool {
		return e.Calls("double", "float", "try_double", "try_float")
	},
	func(e *expression.Expression, inputs []*model.Type) bool {
		return e.Calls("time", "try_time") && slices.ContainsFunc(inputs, func(t *model.Type) bool { return t.Kind == model.Time })
	},
	// An expression took such a type for what it is stored as.
	func(_ *expression.Expression, inputs []*model.Type) bool {
		return slices.ContainsFunc(inputs, func(t *model.Type) bool { return t.Plain != nil })
	},
	// These gave null for forms of ISO 8601 that they now read.
	func(e *expression.Expression, inputs []*model.Type) bool {
		return e.Calls("try_timestamp", "try_local_timestamp", "try_date", "try_time") && slices.ContainsFunc(inputs, isText)
	},
}

func isText(t *model.Type) bool { return t.Kind == model.String || t.Kind == model.Any }

// holdsMoreDigits reports whether a type has whole numbers that a float does not.
func holdsMoreDigits(t, float *model.Type) bool {
	switch t.Kind {
	case model.Int, model.Float:
		return t.Bits > float.Bits || t.Kind == model.Int && t.Bits == float.Bits
	case model.Decimal:
		return t.Precision == 0 || t.Precision-max(t.Scale, 0) > map[int]int{32: 7, 64: 15}[float.Bits]
	default:
		return isText(t) || t.IsTime()
	}
}
