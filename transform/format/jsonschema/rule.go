package jsonschema

import (
	"maps"
	"math"
	"slices"
	"strings"

	lib "github.com/santhosh-tekuri/jsonschema/v6"
)

// rule is a schema in the form in which a checker applies it to a tape. A nil rule allows everything.
type rule struct {
	text    *outline // for messages
	classes class    // 0 for the schema `false`
	draft4  bool     // an integer has no fraction or exponent, not even 1.0
	shared  bool     // the target of a $ref, so a value may meet it by many routes

	symbols       map[string]bool // an enum or const of strings, and null if symbolNull
	symbolNull    bool
	symbolKeyword string

	length  limits
	pattern *pattern
	format  *lib.Format

	bounds     []bound
	multipleOf *number

	size          limits // of an array
	prefix        []*rule
	items         *rule // after the prefix
	contains      *rule
	containsCount limits
	// unevaluatedItems serves to compare schemas. Records are checked against it by the library.
	unevaluatedItems *rule

	memberCount  limits
	properties   map[string]property
	required     []string
	patterns     []patternRule
	additional   *rule
	names        *rule
	dependencies []dependency
	unevaluated  *rule

	combines                        bool // it has one of the following
	refs, allOf, anyOf, oneOf       []*rule
	not, condition, then, otherwise *rule

	rare *lib.Schema // what is left to the library
}

type limits struct{ min, max int }

// bound is a limit on a number.
type bound struct {
	keyword   string
	limit     *number
	side      int // of the limit on which numbers are allowed: 1 above, -1 below
	exclusive bool
}

type property struct {
	rule     *rule // nil if the name is only required
	required bool
}

type patternRule struct {
	pattern *pattern
	rule    *rule
}

// dependency is what an object must satisfy if it has the named member.
type dependency struct {
	name     string
	required []string
	rule     *rule
}

// ruleSet converts the library's schemas, each once.
type ruleSet struct {
	bundle *bundle
	rules  map[*lib.Schema]*rule
	// dynamic says that some reference's target depends on the route to it. Rules
	// follow the first target; only the library, starting at the root, finds the true one.
	dynamic bool
}

// of takes a *lib.Schema or a bool, as the library holds some keywords. All else gives nil.
func (rs *ruleSet) of(schema any) *rule {
	if allowed, ok := schema.(bool); ok {
		schema = &lib.Schema{Bool: &allowed}
	}
	s, _ := schema.(*lib.Schema)
	if s == nil {
		return nil
	}
	if r := rs.rules[s]; r != nil {
		return r
	}
	r := &rule{draft4: s.DraftVersion == 4}
	_, r.text = rs.bundle.locate(s.Location)
	rs.rules[s] = r
	r.refs = rs.all(referents(s))
	for _, target := range r.refs {
		target.shared = true
	}
	rs.dynamic = rs.dynamic || s.RecursiveRef != nil || s.DynamicRef != nil
	s = effective(s)
	r.classes = declaredClasses(s)
	r.setScalarKeywords(s)
	r.setRareKeywords(s)
	rs.setArrayKeywords(r, s)
	rs.setObjectKeywords(r, s)
	r.allOf, r.anyOf, r.oneOf = rs.all(s.AllOf), rs.all(s.AnyOf), rs.all(s.OneOf)
	r.not, r.condition, r.then, r.otherwise = rs.of(s.Not), rs.of(s.If), rs.of(s.Then), rs.of(s.Else)
	r.combines = len(r.refs)+len(r.allOf)+len(r.anyOf)+len(r.oneOf) > 0 || r.not != nil || r.condition != nil
	return r
}

func (rs *ruleSet) all(schemas []*lib.Schema) []*rule {
	rules := make([]*rule, len(schemas))
	for i, s := range schemas {
		rules[i] = rs.of(s)
	}
	return rules
}

// referents returns the schemas that s refers to.
func referents(s *lib.Schema) []*lib.Schema {
	targets := []*lib.Schema{s.Ref, s.RecursiveRef}
	if s.DynamicRef != nil {
		targets = append(targets, s.DynamicRef.Ref)
	}
	return slices.DeleteFunc(targets, func(target *lib.Schema) bool { return target == nil })
}

// effective drops the keywords beside a $ref, which drafts before 2019-09 ignore.
func effective(s *lib.Schema) *lib.Schema {
	if s.Ref != nil && s.DraftVersion < 2019 {
		return &lib.Schema{}
	}
	return s
}

func declaredClasses(s *lib.Schema) class {
	switch {
	case s.Bool != nil && !*s.Bool:
		return 0
	case s.Types == nil:
		return classAll
	}
	var classes class
	for _, name := range s.Types.ToStrings() {
		classes |= classesByName[name]
	}
	return classes
}

func limitsOf(least, most *int) limits {
	l := limits{max: math.MaxInt}
	if least != nil {
		l.min = *least
	}
	if most != nil {
		l.max = *most
	}
	return l
}

func (r *rule) setScalarKeywords(s *lib.Schema) {
	r.length, r.format = limitsOf(s.MinLength, s.MaxLength), s.Format
	r.pattern, _ = s.Pattern.(*pattern)
	r.bounds = slices.DeleteFunc([]bound{
		{"minimum", numberOf(s.Minimum), 1, false},
		{"maximum", numberOf(s.Maximum), -1, false},
		{"exclusiveMinimum", numberOf(s.ExclusiveMinimum), 1, true},
		{"exclusiveMaximum", numberOf(s.ExclusiveMaximum), -1, true},
	}, func(b bound) bool { return b.limit == nil })
}

// setRareKeywords takes the common forms of enum, const and multipleOf, and leaves the rest to the library.
func (r *rule) setRareKeywords(s *lib.Schema) {
	rare := &lib.Schema{DraftVersion: s.DraftVersion, UniqueItems: s.UniqueItems}
	if s.Enum != nil && !r.setSymbols("enum", s.Enum.Values) {
		rare.Enum = s.Enum
	}
	if s.Const != nil && (r.symbols != nil || !r.setSymbols("const", []any{*s.Const})) {
		rare.Const = s.Const
	}
	if r.multipleOf = numberOf(s.MultipleOf); r.multipleOf != nil && r.multipleOf.count > maxDivisorDigits {
		r.multipleOf, rare.MultipleOf = nil, s.MultipleOf
	}
	if s.UnevaluatedItems != nil {
		r.rare = s // it depends on every other keyword
	} else if rare.UniqueItems || rare.Enum != nil || rare.Const != nil || rare.MultipleOf != nil {
		r.rare = rare
	}
}

func (r *rule) setSymbols(keyword string, values []any) bool {
	symbols, null := map[string]bool{}, false
	for _, v := range values {
		switch v := v.(type) {
		case string:
			symbols[v] = true
		case nil:
			null = true
		default:
			return false
		}
	}
	r.symbols, r.symbolNull, r.symbolKeyword = symbols, null, keyword
	return true
}

// itemSchemas returns the schemas of an array's first items, and that of the rest, in any draft.
func itemSchemas(s *lib.Schema) (prefix []*lib.Schema, rest any) {
	switch items := s.Items.(type) {
	case []*lib.Schema:
		return items, s.AdditionalItems
	case *lib.Schema:
		return nil, items
	}
	return s.PrefixItems, s.Items2020
}

func (rs *ruleSet) setArrayKeywords(r *rule, s *lib.Schema) {
	prefix, rest := itemSchemas(s)
	r.size, r.prefix, r.items = limitsOf(s.MinItems, s.MaxItems), rs.all(prefix), rs.of(rest)
	r.contains, r.containsCount = rs.of(s.Contains), limitsOf(s.MinContains, s.MaxContains)
	if s.MinContains == nil {
		r.containsCount.min = 1
	}
	r.unevaluatedItems = rs.of(s.UnevaluatedItems)
}

func (rs *ruleSet) setObjectKeywords(r *rule, s *lib.Schema) {
	r.memberCount, r.required = limitsOf(s.MinProperties, s.MaxProperties), s.Required
	r.properties = map[string]property{}
	for name, schema := range s.Properties {
		r.properties[name] = property{rule: rs.of(schema)}
	}
	for _, name := range s.Required {
		r.properties[name] = property{rule: r.properties[name].rule, required: true}
	}
	for _, p := range sortedPatterns(s) {
		r.patterns = append(r.patterns, patternRule{p.(*pattern), rs.of(s.PatternProperties[p])})
	}
	r.additional, r.names, r.unevaluated = rs.of(s.AdditionalProperties), rs.of(s.PropertyNames), rs.of(s.UnevaluatedProperties)
	for name, needs := range s.Dependencies {
		required, _ := needs.([]string)
		r.dependencies = append(r.dependencies, dependency{name, required, rs.of(needs)})
	}
	for name, required := range s.DependentRequired {
		r.dependencies = append(r.dependencies, dependency{name: name, required: required})
	}
	for name, schema := range s.DependentSchemas {
		r.dependencies = append(r.dependencies, dependency{name: name, rule: rs.of(schema)})
	}
	slices.SortStableFunc(r.dependencies, func(a, b dependency) int { return strings.Compare(a.name, b.name) })
}

func sortedPatterns(s *lib.Schema) []lib.Regexp {
	return slices.SortedFunc(maps.Keys(s.PatternProperties), func(a, b lib.Regexp) int {
		return strings.Compare(a.String(), b.String())
	})
}
