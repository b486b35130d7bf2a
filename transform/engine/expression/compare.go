package expression

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/model/value"
)

// ordered are the classes within which values have an order.
var ordered = []class{number, text, binary, date, clock, instant, local, duration}

var operators = merged(arithmetic, textOperators, timeOperators, map[string][]signature{
	"==": equality(true),
	"!=": equality(false),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"in": {{params: []class{anything, array | object}, derive: nullWithSecond, takesNull: true, takesAnnotated: true, prepare: checkMembership}},
})

// canEqual reports whether values of two classes can ever be equal.
func canEqual(a, b class) bool {
	return a&b != 0 || a&number != 0 && b&number != 0 || a&(text|binary) != 0 && b&(text|binary) != 0
}

func equality(want bool) []signature {
	run := func(m *Machine, args []any) (any, error) { return equal(m, args[0], args[1]) == want, nil }
	return []signature{{params: []class{anything, anything}, result: boolean, takesNull: true, takesAnnotated: true, prepare: func(args []term) (implementation, error) {
		return run, checkEquality(classOfType(args[0].typ), classOfType(args[1].typ))
	}}}
}

func checkEquality(a, b class) error {
	if canEqual(a, b) {
		return nil
	}
	return &Error{Message: a.String() + " never equals " + b.String(), Remedy: "convert one side, as in long(x) or string(x)"}
}

func checkMembership(args []term) (implementation, error) {
	if classOfType(args[1].typ) != array {
		return isIn, nil
	}
	return isIn, checkEquality(classOfType(args[0].typ), classOfType(elemOf(args[1].typ)))
}

func isIn(m *Machine, args []any) (any, error) {
	switch in := args[1].(type) {
	case nil:
		return nil, nil
	case []any:
		return slices.ContainsFunc(in, func(item any) bool { return equal(m, args[0], item) }), nil
	}
	_, found := lookUp(m, args[1], args[0])
	return found, nil
}

func equal(m *Machine, a, b any) bool {
	a, b = m.unwrap(a), m.unwrap(b)
	m.work(comparisonSteps(a, b))
	switch ca, cb := classOf(a), classOf(b); {
	case a == nil || b == nil || !canEqual(ca, cb) || m.budget < 0:
		return a == nil && b == nil
	case isBroken(a) || isBroken(b):
		return equalStored(a, b)
	case ca == array:
		return slices.EqualFunc(a.([]any), b.([]any), func(a, b any) bool { return equal(m, a, b) })
	case ca == object:
		entries, others := entriesOf(a), entriesOf(b)
		return len(entries) == len(others) && !slices.ContainsFunc(entries, func(e value.Entry) bool {
			other, found := lookUp(m, others, e.Key)
			return !found || !equal(m, e.Value, other)
		})
	case ca == cb && ca&(decimal|binary) == 0:
		return a == b
	}
	order, ok := compare(a, b)
	return ok && order == 0
}

func ordering(holds func(order int) bool) (forms []signature) {
	for _, c := range ordered {
		forms = append(forms, fn(boolean, func(_ *Machine, args []any) (any, error) {
			order, ok := compare(args[0], args[1])
			if !ok && c != number {
				return nil, refuse(args, "have no order", "")
			}
			return ok && holds(order), nil
		}, c, c))
	}
	return forms
}

// compare reports false for values that have no order: NaN, different classes, a month and 30 days.
func compare(a, b any) (int, bool) {
	ca, cb := classOf(a), classOf(b)
	switch {
	case isBroken(a) || isBroken(b):
		return 0, false
	case ca&number != 0 && cb&number != 0:
		return compareNumbers(a, b)
	case ca == text && cb == text:
		return strings.Compare(a.(string), b.(string)), true
	case ca == binary && cb == binary:
		return bytes.Compare(a.([]byte), b.([]byte)), true
	case ca == binary && cb == text:
		return strings.Compare(string(a.([]byte)), b.(string)), true
	case ca == text && cb == binary:
		return strings.Compare(a.(string), string(b.([]byte))), true
	case ca != cb || ca&scalar == 0:
		return 0, false
	}
	var x, y value.Scalar
	x.Set(a)
	y.Set(b)
	return cmp.Or(cmp.Compare(x.Int, y.Int), cmp.Compare(x.Nanos, y.Nanos)), x.Months == y.Months && x.Days == y.Days
}

// compareNumbers takes a double for its shortest decimal form, so that one holding 0.1 equals the literal.
func compareNumbers(a, b any) (int, bool) {
	if x, ok := a.(int64); ok {
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y), true
		}
	}
	for _, v := range []any{a, b} {
		if f, ok := v.(float64); ok && math.IsNaN(f) {
			return 0, false
		}
	}
	return toDecimal(a).Cmp(toDecimal(b)), true
}

func toDecimal(v any) *apd.Decimal {
	switch v := v.(type) {
	case int64:
		return apd.New(v, 0)
	case float64:
		d, _ := new(apd.Decimal).SetFloat64(v) // every float64 has a form there
		return d
	}
	return v.(*apd.Decimal)
}
