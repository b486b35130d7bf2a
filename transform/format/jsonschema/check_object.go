package jsonschema

import "slices"

func (c *checker) checkObject(r *rule, at int32) bool {
	n, required := 0, 0
	for name := range c.members(at) {
		p := r.properties[string(c.text(name))]
		if !c.checkMember(r, p.rule, name) {
			return false
		}
		if n++; p.required {
			required++
		}
	}
	if required < len(r.required) && !c.checkPresent(r.required, at) {
		return false
	}
	for _, d := range r.dependencies {
		if c.member(at, d.name) != 0 && (!c.checkPresent(d.required, at) || !c.checkOnce(d.rule, at)) {
			return false
		}
	}
	return c.checkCount(r, at, n, r.memberCount, "minProperties", "maxProperties")
}

func (c *checker) checkMember(r, declared *rule, name int32) bool {
	if !c.check(declared, name+1) {
		return false
	}
	if r.names != nil && !c.check(r.names, name) {
		return c.fail(r, name, "propertyNames")
	}
	covered := declared != nil
	for _, p := range r.patterns {
		if c.matches(p.pattern, name) {
			if covered = true; !c.check(p.rule, name+1) {
				return false
			}
		}
	}
	return covered || c.checkUndeclared(r, r.additional, name, "additionalProperties")
}

// checkUndeclared blames the member's name if no value would do.
func (c *checker) checkUndeclared(r, rest *rule, name int32, keyword string) bool {
	if rest != nil && rest.classes == 0 {
		return c.fail(r, name, keyword)
	}
	return c.check(rest, name+1)
}

func (c *checker) checkPresent(names []string, object int32) bool {
	for _, name := range names {
		if c.member(object, name) == 0 {
			c.fault = fault{at: object, reason: reasonMissing, missing: name}
			return false
		}
	}
	return true
}

// checkUnevaluated checks the members that no other keyword, of r or of a rule that it applies, has looked at.
func (c *checker) checkUnevaluated(r *rule, object int32) bool {
	base := len(c.applied)
	defer func() { c.applied = c.applied[:base] }()
	c.gatherApplied(r, object, base)
	for name := range c.members(object) {
		evaluated := slices.ContainsFunc(c.applied[base:], func(applied *rule) bool {
			return applied != r && applied.unevaluated != nil || c.evaluates(applied, name)
		})
		if !evaluated && !c.checkUndeclared(r, r.unevaluated, name, "unevaluatedProperties") {
			return false
		}
	}
	return true
}

func (c *checker) evaluates(r *rule, name int32) bool {
	return r.additional != nil || r.properties[string(c.text(name))].rule != nil ||
		slices.ContainsFunc(r.patterns, func(p patternRule) bool { return c.matches(p.pattern, name) })
}

// gatherApplied pushes r, and each rule within it that applies to the object and holds.
func (c *checker) gatherApplied(r *rule, object int32, base int) {
	c.applied = append(c.applied, r)
	gather := func(rules ...*rule) {
		for _, inner := range rules {
			if inner != nil && !slices.Contains(c.applied[base:], inner) && c.checkOnce(inner, object) {
				c.gatherApplied(inner, object, base)
			}
		}
	}
	gather(r.refs...)
	gather(r.allOf...)
	gather(r.anyOf...)
	gather(r.oneOf...)
	if c.checkOnce(r.condition, object) {
		gather(r.condition, r.then)
	} else {
		gather(r.otherwise)
	}
	for _, d := range r.dependencies {
		if c.member(object, d.name) != 0 {
			gather(d.rule)
		}
	}
}
