package expression

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func elemOfFirst(args []term) *model.Type { return elemOf(args[0].typ) }

func nullWithSecond(args []term) *model.Type { return withNull(value.BoolType, holdsNull(args[1].typ)) }

var indexing = []signature{
	{params: []class{array, integer}, derive: elemOfFirst, givesNull: true, cheap: true, run: func(_ *Machine, args []any) (any, error) {
		return itemAt(args[0].([]any), args[1].(int64)), nil
	}},
	{params: []class{object, scalar}, derive: elemOfFirst, givesNull: true, cheap: true, run: func(m *Machine, args []any) (any, error) {
		v, _ := lookUp(m, args[0], args[1])
		return v, nil
	}},
}

// itemAt counts a negative index from the end. An item that is not there is null, like any missing member.
func itemAt(items []any, i int64) any {
	if i < 0 {
		i += int64(len(items))
	}
	if i < 0 || i >= int64(len(items)) {
		return nil
	}
	return items[i]
}

var slicing = []signature{{params: []class{text | binary | array, integer, integer}, derive: sameAsFirst, run: func(_ *Machine, args []any) (any, error) {
	from, to := args[1].(int64), args[2].(int64)
	switch v := args[0].(type) {
	case string:
		return string(cut([]rune(v), from, to)), checkUTF8(v)
	case []byte:
		return cut(v, from, to), nil
	}
	return cut(args[0].([]any), from, to), nil
}}}

func cut[T any](items []T, from, to int64) []T {
	clamp := func(i int64) int64 {
		if i < 0 {
			i += int64(len(items))
		}
		return min(max(i, 0), int64(len(items)))
	}
	return items[clamp(from):max(clamp(from), clamp(to))]
}

func (c *checker) slice(n *ast.SliceNode) (term, error) {
	bounds := []ast.Node{&ast.IntegerNode{}, &ast.IntegerNode{Value: math.MaxInt}}
	for i, given := range []ast.Node{n.From, n.To} {
		if given != nil {
			bounds[i] = given
		}
	}
	return c.applyToStored(n, "[:]", slicing, n.Node, bounds[0], bounds[1])
}

var collectionFunctions = map[string][]signature{
	"len": {
		fn(integer, func(_ *Machine, args []any) (any, error) { return int64(utf8.RuneCountInString(args[0].(string))), nil }, text),
		{params: []class{binary | array | object}, result: integer, cheap: true, run: length},
	},
	"get":   indexing,
	"first": end(0),
	"last":  end(-1),
	"reverse": rearranging(func(_ *Machine, items []any) ([]any, error) {
		slices.Reverse(items)
		return items, nil
	}),
	"sort":   rearranging(sorted),
	"uniq":   rearranging(unique),
	"concat": {{params: []class{array}, variadic: true, derive: eitherOfAll, run: concat}},
	"keys":   listing(func(e value.Entry) any { return e.Key }, func(t *model.Type) *model.Type { return t.Key }),
	"values": listing(func(e value.Entry) any { return e.Value }, elemOf),
	"min":    extreme(0),
	"max":    extreme(-1),
	"nullif": {{params: []class{anything, anything}, derive: sameAsFirst, takesNull: true, takesAnnotated: true, givesNull: true, run: func(m *Machine, args []any) (any, error) {
		if equal(m, args[0], args[1]) {
			return nil, nil
		}
		return args[0], nil
	}}},
}

func length(_ *Machine, args []any) (any, error) {
	switch v := args[0].(type) {
	case []byte:
		return int64(len(v)), nil
	case []any:
		return int64(len(v)), nil
	}
	return int64(len(entriesOf(args[0]))), nil
}

func end(i int64) []signature {
	return []signature{{params: []class{array}, derive: elemOfFirst, givesNull: true, cheap: true, run: func(_ *Machine, args []any) (any, error) {
		return itemAt(args[0].([]any), i), nil
	}}}
}

// rearranging is a function that may change its own copy of an array.
func rearranging(f func(*Machine, []any) ([]any, error)) []signature {
	return []signature{{params: []class{array}, derive: sameAsFirst, run: func(m *Machine, args []any) (any, error) {
		return f(m, slices.Clone(args[0].([]any)))
	}}}
}

func sorted(m *Machine, items []any) (_ []any, err error) {
	slices.SortStableFunc(items, func(a, b any) int {
		x, y := m.unwrap(a), m.unwrap(b)
		m.work(comparisonSteps(x, y))
		if m.budget < 0 {
			return 0
		}
		order, ok := compare(x, y)
		if !ok && err == nil {
			err = refuse([]any{a, b}, "have no order", "filter out nulls, and convert the rest to one type")
		}
		return order
	})
	return items, err
}

func unique(m *Machine, items []any) ([]any, error) {
	kept := items[:0]
	for _, item := range items {
		if err := m.spend(valueCost * len(kept)); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(kept, func(earlier any) bool { return equal(m, earlier, item) }) {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func eitherOfAll(args []term) *model.Type {
	t := args[0].typ
	for _, arg := range args[1:] {
		t = either(t, arg.typ)
	}
	return t
}

func concat(_ *Machine, args []any) (any, error) {
	all := []any{}
	for _, arg := range args {
		all = append(all, arg.([]any)...)
	}
	return all, nil
}

// listing is a function that lists one side of a map's entries, in their stored order.
func listing(side func(value.Entry) any, sideType func(*model.Type) *model.Type) []signature {
	derive := func(args []term) *model.Type {
		if t := args[0].typ; t != nil {
			return arrayOf(plainType(sideType(t)))
		}
		return arrayOf(nil)
	}
	return []signature{{params: []class{object}, derive: derive, run: func(_ *Machine, args []any) (any, error) {
		items := []any{}
		for _, entry := range entriesOf(args[0]) {
			items = append(items, side(entry))
		}
		return items, nil
	}}}
}

// extreme takes the item at one end of the order, of an array or of its arguments.
func extreme(i int64) []signature {
	pick := func(m *Machine, items []any) (any, error) {
		if slices.Contains(items, nil) {
			return nil, nil
		}
		items, err := sorted(m, slices.Clone(items))
		return m.unwrap(itemAt(items, i)), err
	}
	forms := []signature{{params: []class{array}, derive: elemOfFirst, givesNull: true, run: func(m *Machine, args []any) (any, error) {
		return pick(m, args[0].([]any))
	}}}
	for _, c := range ordered {
		forms = append(forms, signature{params: []class{c, c}, variadic: true, derive: eitherOfAll, run: pick})
	}
	return forms
}
