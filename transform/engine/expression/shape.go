package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// shapeFunctions turn one kind of container into another.
var shapeFunctions = map[string][]signature{
	"only":      {{params: []class{array}, derive: elemOfFirst, givesNull: true, run: only}},
	"toPairs":   {{params: []class{object}, derive: pairsType, run: toPairs}},
	"fromPairs": {{params: []class{array}, derive: mapType, prepare: checkPairs}},
	"fail":      {{params: []class{text}, derive: func([]term) *model.Type { return nullType }, takesNull: true, prepare: failWith}},
}

func only(m *Machine, args []any) (any, error) {
	var found any
	for _, item := range args[0].([]any) {
		if m.unwrap(item) == nil {
			continue
		}
		if found != nil {
			return nil, refuse(args[0], "has more than one item, and only takes one", "choose among them, as with first(x), or join them")
		}
		found = item
	}
	return found, nil
}

// failWith takes only a literal, since the reason of a record error must hold nothing of the record.
func failWith(args []term) (implementation, error) {
	reason, isLiteral := args[0].constant.(string)
	if !isLiteral {
		return nil, &Error{Message: "the reason must be text in quotes", Remedy: `write it as in fail("no such state")`}
	}
	return func(*Machine, []any) (any, error) { return nil, &codec.DataError{Reason: reason} }, nil
}

func pairsType(args []term) *model.Type {
	key, elem := value.AnyType, value.AnyType
	if t := args[0].typ; t != nil && t.Kind == model.Map {
		key, elem = t.Key, t.Elem
	}
	return arrayOf(&model.Type{Kind: model.Record, Struct: &model.Struct{Fields: []*model.Field{{Name: "key", Type: key}, {Name: "value", Type: elem}}}})
}

func toPairs(m *Machine, args []any) (any, error) {
	entries := entriesOf(args[0])
	pairs := make([]any, len(entries))
	for i, entry := range entries {
		pairs[i] = value.Record{{Name: "key", Value: entry.Key}, {Name: "value", Value: entry.Value}}
	}
	return build(m, pairs)
}

// pairTypes returns the types in a record of a key and a value, or nils.
func pairTypes(pair *model.Type) (key, elem *model.Type) {
	if pair == nil || pair.Kind != model.Record || len(pair.Struct.Fields) != 2 {
		return nil, nil
	}
	k, v := pair.Struct.Index("key"), pair.Struct.Index("value")
	if k < 0 || v < 0 {
		return nil, nil
	}
	return pair.Struct.Fields[k].Type, orNull(pair.Struct.Fields[v].Type, pair.Struct.Fields[v].CanBeEmpty())
}

func mapType(args []term) *model.Type {
	key, elem := pairTypes(elemOf(args[0].typ))
	if key == nil {
		return nil
	}
	return &model.Type{Kind: model.Map, Key: key, Elem: elem}
}

const pairRemedy = "make each item [key, value], as in fromPairs(map(items, [.sku, .qty]))"

func checkPairs(args []term) (implementation, error) {
	pair := elemOf(args[0].typ)
	key, _ := pairTypes(pair)
	switch {
	case classOfType(pair)&(array|object) == 0, pair != nil && pair.Kind == model.Record && key == nil:
		return nil, &Error{Message: "the items are not pairs of a key and a value", Remedy: pairRemedy}
	case classOfType(key)&scalar == 0:
		return nil, &Error{Message: "a key must be a scalar", Remedy: pairRemedy}
	}
	return fromPairs, nil
}

func fromPairs(m *Machine, args []any) (any, error) {
	pairs := args[0].([]any)
	entries := make(value.Map, 0, len(pairs))
	seen := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		entry, err := entryOf(m, pair)
		if err != nil {
			return nil, err
		}
		key := m.unwrap(entry.Key)
		if classOf(key)&scalar == 0 {
			return nil, refuse(key, "is null or not a scalar, so it cannot be a key", "")
		}
		written := value.Text(key)
		if seen[written] {
			return nil, refuse(key, "is the key of two pairs, and a map holds one", "filter the pairs, or keep them in an array")
		}
		seen[written] = true
		entries = append(entries, entry)
	}
	return build(m, entries)
}

// entryOf takes [key, value], or a record of those two names.
func entryOf(m *Machine, pair any) (value.Entry, error) {
	pair = m.unwrap(pair)
	if items, ok := pair.([]any); ok && len(items) == 2 {
		return value.Entry{Key: items[0], Value: items[1]}, nil
	}
	if record, ok := pair.(value.Record); ok {
		if _, marker := datum.CutUndeclared(record); marker != nil {
			return value.Entry{}, datum.UndeclaredError(marker.Name)
		}
	}
	key, hasKey := lookUp(m, pair, "key")
	v, hasValue := lookUp(m, pair, "value")
	members := len(entriesOf(pair))
	if hasKey && (hasValue && members == 2 || members == 1) { // an optional value may be absent
		return value.Entry{Key: key, Value: v}, nil
	}
	return value.Entry{}, refuse(pair, "is not a pair of a key and a value", pairRemedy)
}

// branch marks a value as that branch of the union that it goes to. The name is a literal, so that a plan's check can find a wrong one.
func (c *checker) branch(at ast.Node, args []ast.Node) (term, error) {
	const remedy = `write it as in branch("Card", card), and choose among several with ? :`
	if len(args) != 2 {
		return term{}, errorAt(at, remedy, "branch takes a name and a value")
	}
	name, isLiteral := args[0].(*ast.StringNode)
	if !isLiteral {
		return term{}, errorAt(args[0], remedy, "the name of a branch must be text in quotes")
	}
	inner, err := c.value(args[1])
	if err != nil {
		return inner, err
	}
	c.calls = append(c.calls, "branch")
	c.branches = append(c.branches, name)
	return c.emit(nil, func(m *Machine, args []any) (any, error) {
		v := args[0]
		if other, ok := v.(value.Branch); ok {
			v = other.Value
		}
		if m.unwrap(v) == nil {
			return nil, nil
		}
		return value.Branch{Name: name.Value, Value: v}, nil
	}, inner), nil
}

// CheckBranches refuses a call of branch with a name that no union in the result's type has. Its errors are *Error.
func (e *Expression) CheckBranches(result *model.Type) error {
	if len(e.branches) == 0 {
		return nil
	}
	unions := unionsIn(result)
	for _, name := range e.branches {
		if slices.ContainsFunc(unions, func(union *model.Type) bool { return union.Branch(name.Value) >= 0 }) {
			continue
		}
		remedy := "leave branch out: the target is no union, and a member of a Protobuf oneof is set as any field is"
		if len(unions) > 0 {
			var known []string
			for _, branch := range unions[0].Branches {
				known = append(known, branch.BranchName())
			}
			remedy = "use one of " + strings.Join(known, ", ")
		}
		return errorAt(name, remedy, "the target has no branch %q", name.Value)
	}
	return nil
}

// unionsIn returns the unions that a type is or holds, nearest first.
func unionsIn(t *model.Type) []*model.Type {
	var unions []*model.Type
	seen := map[*model.Type]bool{}
	for queue := []*model.Type{t}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == nil || seen[next] {
			continue
		}
		seen[next] = true
		if next.Kind == model.Union {
			unions = append(unions, next)
		}
		queue = append(queue, next.Elem)
		queue = append(queue, next.Branches...)
		if next.Struct != nil {
			for _, f := range next.Struct.Fields {
				queue = append(queue, f.Type)
			}
		}
	}
	return unions
}
