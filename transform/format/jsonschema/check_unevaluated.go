package jsonschema

import "slices"

// checkUnevaluated checks the members that no other keyword, of r or of a rule that it applies, has looked at.
func (c *checker) checkUnevaluated(r *rule, object int32) bool {
	base := len(c.applied)
	defer func() { c.applied = c.applied[:base] }()
	c.gatherApplied(r, object, base)
	for name := range c.members(object) {
		evaluated := slices.ContainsFunc(c.applied[base:], func(applied *rule) bool {
			return applied != r && applied.unevaluated != nil || c.evaluatesMember(applied, name)
		})
		if c.gaveUp() || !evaluated && !c.checkUndeclared(r, r.unevaluated, name, "unevaluatedProperties") {
			return false
		}
	}
	return true
}

func (c *checker) evaluatesMember(r *rule, name int32) bool {
	return c.declared(r, name).rule != nil || r.additional != nil ||
		slices.ContainsFunc(r.patterns, func(p patternRule) bool { return c.matches(p.pattern, name) })
}

// checkUnevaluatedItems is checkUnevaluated for an array.
func (c *checker) checkUnevaluatedItems(r *rule, array int32) bool {
	base := len(c.applied)
	defer func() { c.applied = c.applied[:base] }()
	c.gatherApplied(r, array, base)
	index := 0
	for item := range c.items(array) {
		if !c.spend(array, itemCost*len(c.applied[base:])) {
			return false
		}
		evaluated := slices.ContainsFunc(c.applied[base:], func(applied *rule) bool {
			return applied != r && applied.unevaluatedItems != nil || c.evaluatesItem(applied, index, item)
		})
		if !evaluated && !c.check(r.unevaluatedItems, item) {
			return false
		}
		index++
	}
	return true
}

func (c *checker) evaluatesItem(r *rule, index int, item int32) bool {
	return index < len(r.prefix) || r.items != nil || r.containsEvaluates && c.checkOnce(r.contains, item)
}

// gatherApplied pushes r, and each rule within it that applies to the container and holds.
func (c *checker) gatherApplied(r *rule, container int32, base int) {
	c.applied = append(c.applied, r)
	gather := func(rules ...*rule) {
		for _, inner := range rules {
			if inner == nil || !c.spend(container, len(c.applied)-base) || slices.Contains(c.applied[base:], inner) {
				continue
			}
			if c.checkOnce(inner, container) {
				c.gatherApplied(inner, container, base)
			}
		}
	}
	gather(r.refs...)
	gather(r.allOf...)
	gather(r.anyOf...)
	gather(r.oneOf...)
	if c.checkOnce(r.condition, container) {
		gather(r.condition, r.then)
	} else {
		gather(r.otherwise)
	}
	if c.tokens[container].class != classObject {
		return
	}
	for _, d := range r.dependencies {
		if c.lookUp(container, d.name) != 0 {
			gather(d.rule)
		}
	}
}
