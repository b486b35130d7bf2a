package planner

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/planner/likeness"
	"github.com/migrate/migrate/transform/planner/measure"
)

// operand is a source value that a drafted expression can read.
type operand struct {
	*model.Field        // an element or a branch has one made up for it
	text         string // may be followed by a member
	canBeNull    bool
	// isMixed says that its type is a union made up of the kinds that it has in several versions.
	isMixed bool
}

func (o operand) element(text string) operand {
	return operand{Field: elementOf(o.Field), text: text, canBeNull: o.Type.Elem.HoldsNull()}
}

func elementOf(f *model.Field) *model.Field { return withType(f, f.Type.Elem) }

// withType makes up a required field for a part of f.
func withType(f *model.Field, t *model.Type) *model.Field {
	return &model.Field{Name: f.Name, Doc: f.Doc, Type: t}
}

// optional returns f as a field that takes null.
func optional(f *model.Field) *model.Field {
	changed := *f
	changed.Presence = model.Optional
	return &changed
}

func (o operand) is(symbol string) string { return o.text + " == " + strconv.Quote(symbol) }

// isUnset returns the condition that the operand holds nothing, or "" if it always holds something.
func (o operand) isUnset() string { return o.compareWithUnset(" == ") }

func (o operand) isSet() string { return o.compareWithUnset(" != ") }

func (o operand) compareWithUnset(operator string) string {
	zero := zeroOf(o.Field)
	switch {
	case o.canBeNull:
		return o.text + operator + "nil"
	case zero == "":
		return ""
	case o.Type.Elem != nil:
		return "len(" + o.text + ")" + operator + "0"
	}
	return o.text + operator + zero
}

// zeroOf returns the literal by which a field that cannot be null says that it holds nothing, or "".
func zeroOf(f *model.Field) string {
	switch t := f.Type; {
	case t.Kind == model.Array:
		return "[]"
	case t.Kind == model.Map:
		return "{}"
	case f.Presence != model.Implicit:
	case t.Kind == model.String:
		return `""`
	case t.Kind == model.Bytes:
		return `b""`
	case t.Kind == model.Bool:
		return "false"
	case t.Kind == model.Enum:
		return strconv.Quote(t.Symbols[0])
	case t.IsNumber():
		return "0"
	}
	return ""
}

// isConstant reports whether a field can hold one value only, as the tag of a branch does.
func isConstant(f *model.Field) bool { return f.Type.Kind == model.Enum && len(f.Type.Symbols) == 1 }

func mayBeLeftOut(f *model.Field) bool {
	return f.CanBeEmpty() || f.HasDefault && f.DefaultFault == ""
}

func fieldsOf(members []operand) []*model.Field {
	fields := make([]*model.Field, len(members))
	for i, m := range members {
		fields[i] = m.Field
	}
	return fields
}

// unused names the members whose index is not among those taken.
func unused(members []operand, taken []int) []string {
	isTaken := make([]bool, len(members))
	for _, i := range taken {
		if i >= 0 {
			isTaken[i] = true
		}
	}
	var names []string
	for i, m := range members {
		if !isTaken[i] && !isConstant(m.Field) {
			names = append(names, m.Name)
		}
	}
	return names
}

// unitsDiffer reports whether two fields count different things, so that no change of shape alone turns one into the other.
func unitsDiffer(from, to *model.Field) bool {
	_, old := statedUnits(from)
	if len(old) == 0 {
		return false
	}
	_, now := statedUnits(to)
	_, changed := measure.Between(old, now)
	return changed
}

// passes reports whether the result of an expression can be written as it is, with nothing lost.
func passes(from, to *model.Type) bool { return passed{}.check(from, to) }

// passed holds the pairs of records that have been entered. One that fails ends the whole check.
type passed map[[2]*model.Struct]bool

func (p passed) check(from, to *model.Type) bool {
	switch {
	case from.IsScalar() && to.IsScalar():
		conversion, err := cast.Find(from, to, cast.Options{})
		return err == nil && !conversion.Loses
	case to.Kind == model.Any:
		return true
	case from.Kind != to.Kind:
		return false
	case from.Kind == model.Record:
		return p.checkFields(from.Struct, to.Struct)
	case from.Kind == model.Union:
		return !slices.ContainsFunc(from.Branches, func(branch *model.Type) bool {
			j := to.Branch(branch.BranchName())
			return j < 0 || !p.check(branch, to.Branches[j])
		})
	case from.Kind == model.Map && !p.check(from.Key, to.Key):
		return false
	}
	return (!from.Elem.HoldsNull() || to.Elem.HoldsNull()) && p.check(from.Elem, to.Elem)
}

func (p passed) checkFields(from, to *model.Struct) bool {
	if p[[2]*model.Struct{from, to}] {
		return true
	}
	p[[2]*model.Struct{from, to}] = true
	sources := make(map[string]*model.Field, len(from.Fields))
	for _, f := range from.Fields {
		sources[f.Name] = f
	}
	for _, target := range to.Fields {
		source := sources[target.Name]
		delete(sources, target.Name)
		if source == nil && mayBeLeftOut(target) && !isConstant(target) {
			continue
		}
		if source == nil || source.CanBeEmpty() && !target.CanBeEmpty() || unitsDiffer(source, target) || !p.check(source.Type, target.Type) {
			return false
		}
	}
	return len(sources) == 0
}

// pairByName returns, for each field, the index of the member with its name or one much like it, or -1.
func pairByName(members []operand, fields []*model.Field) []int {
	from, to := make([]labels, len(members)), make([]labels, len(fields))
	for i, m := range members {
		from[i] = labelsOf(m.Name)
	}
	for j, f := range fields {
		to[j] = labelsOf(f.Name)
	}
	return pairUp(from, to, func(i, j int, score float64) float64 {
		if members[i].Name == fields[j].Name {
			return 2
		}
		return score
	})
}

// labels holds the names by which a field, a branch or a symbol is known.
type labels []likeness.Name

func labelsOf(names ...string) labels {
	parsed := make(labels, len(names))
	for i, name := range names {
		parsed[i] = likeness.Parse(name)
	}
	return parsed
}

func (l labels) keys() []string {
	var keys []string
	for _, name := range l {
		keys = append(keys, nameKeys(name)...)
	}
	return keys
}

// likenessTo is the best score of two names, leaving out those that each have a word of their own.
func (l labels) likenessTo(other labels) float64 {
	best := 0.0
	for _, a := range l {
		for _, b := range other {
			if r := likeness.Compare(a, b); !r.Opposed && !r.Swapped {
				best = max(best, r.Score)
			}
		}
	}
	return best
}

// sameLabel is the likeness from which two labels name one thing, as Card and CardPayment do.
const sameLabel = 0.7

// pairUp returns, for each target, the index of its source or -1. The best pairs win; weigh, if set, may change a pair's score.
func pairUp(sources, targets []labels, weigh func(i, j int, score float64) float64) []int {
	type option struct {
		source, target int
		score          float64
	}
	var options []option
	keysOf := func(all []labels) func(int) []string { return func(i int) []string { return all[i].keys() } }
	eachCandidate(len(sources), len(targets), keysOf(sources), keysOf(targets), func(i, j int) {
		score := sources[i].likenessTo(targets[j])
		if weigh != nil {
			score = weigh(i, j, score)
		}
		if score >= sameLabel {
			options = append(options, option{i, j, score})
		}
	})
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.score, a.score) })
	paired := slices.Repeat([]int{-1}, len(targets))
	taken := make([]bool, len(sources))
	for _, o := range options {
		if paired[o.target] < 0 && !taken[o.source] {
			paired[o.target] = o.source
			taken[o.source] = true
		}
	}
	return paired
}

// mergeTypes returns a type that describes the values of two versions to an expression, or nil if they differ in kind.
func mergeTypes(older, newer *model.Type, depth int) *model.Type {
	if older.Kind != newer.Kind {
		return nil
	}
	merged := *newer
	merged.Nullable = older.Nullable || newer.Nullable
	switch {
	case newer.Kind == model.Enum:
		merged.Symbols = slices.Concat(newer.Symbols, older.SymbolsNotIn(newer))
		merged.SymbolNumbers = nil
	case newer.IsScalar():
		if !passes(older, newer) {
			return nil
		}
	case passes(older, newer) && passes(newer, older):
	case depth == deepestDraft:
		return nil
	case newer.Elem != nil:
		merged.Elem = mergeTypes(older.Elem, newer.Elem, depth+1)
		if merged.Elem == nil {
			return nil
		}
	case newer.Kind == model.Record:
		merged.Struct = mergeFields(older.Struct, newer.Struct, depth+1)
		if merged.Struct == nil {
			return nil
		}
	case !passes(older, newer):
		return nil
	}
	return &merged
}

func mergeFields(older, newer *model.Struct, depth int) *model.Struct {
	merged := &model.Struct{Open: older.Open || newer.Open}
	left := make(map[string]*model.Field, len(older.Fields))
	for _, f := range older.Fields {
		left[f.Name] = f
	}
	for _, f := range newer.Fields {
		old := left[f.Name]
		delete(left, f.Name)
		both := optional(f)
		if old != nil {
			both.Type = mergeTypes(old.Type, f.Type, depth)
			if both.Type == nil {
				return nil
			}
			if old.Presence != model.Optional {
				both.Presence = f.Presence
			}
		}
		merged.Fields = append(merged.Fields, both)
	}
	for _, f := range older.Fields {
		if left[f.Name] != nil {
			merged.Fields = append(merged.Fields, optional(f))
		}
	}
	return merged
}
