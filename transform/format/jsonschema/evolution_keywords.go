package jsonschema

import (
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/model/fieldpath"
)

func (e evolution) tighter(keyword string) {
	e.Fail("the reader's %s bars values that the writer allows", keyword)
}

func (e evolution) compareLimits(noun string, reader, writer limits) {
	if reader.min > writer.min {
		e.tighter("min" + noun)
	}
	if reader.max < writer.max {
		e.tighter("max" + noun)
	}
}

func (e evolution) compareValues(reader, writer *rule) {
	known := map[string]bool{}
	for _, v := range reader.values() {
		known[v] = true
	}
	if missing := slices.DeleteFunc(writer.values(), func(v string) bool { return known[v] }); len(missing) > 0 {
		e.Fail("the reader lacks the writer's %s", strings.Join(missing, ", "))
	}
}

// values returns those of an enum or a const, as JSON.
func (r *rule) values() []string {
	list := r.text.get("enum")
	if list == nil {
		return []string{literal(r.text.get("const"))}
	}
	values := make([]string, len(list.names))
	for i, index := range list.names {
		values[i] = literal(list.parts[index])
	}
	return values
}

// literal is the same for two strings that differ only in their escapes.
func literal(o *outline) string {
	switch {
	case o == nil: // in a metaschema
		return ""
	case o.is(classString):
		return `"` + o.text() + `"`
	}
	return string(o.appendCompact(nil))
}

func (e evolution) compareStrings(reader, writer *rule) {
	e.compareLimits("Length", reader.length, writer.length)
	if reader.pattern != nil && (writer.pattern == nil || writer.pattern.String() != reader.pattern.String()) {
		e.Fail("the reader's pattern is not the writer's")
	}
}

func (e evolution) compareNumbers(reader, writer term) {
	if writer.class&^reader.class != 0 {
		e.mismatch(reader, writer)
	}
	for _, b := range reader.rule.bounds {
		covers := func(old bound) bool { return old.keyword == b.keyword && old.limit.compare(b.limit)*b.side >= 0 }
		if !slices.ContainsFunc(writer.rule.bounds, covers) {
			e.tighter(b.keyword)
		}
	}
	if step, old := reader.rule.multipleOf, writer.rule.multipleOf; step != nil && (old == nil || !old.isMultipleOf(step)) {
		e.tighter("multipleOf")
	}
}

func (e evolution) compareArrays(reader, writer *rule) {
	e.compareLimits("Items", reader.size, writer.size)
	e.compareLimits("Contains", reader.containsCount, writer.containsCount)
	if reader.uniqueItems && !writer.uniqueItems {
		e.tighter("uniqueItems")
	}
	for i := range max(len(reader.prefix), len(writer.prefix)) + 1 {
		e.Need(pairOf(reader.item(i), writer.item(i)), fieldpath.Segment{Kind: fieldpath.Element})
	}
}

// item returns the schema of an array's element at that index.
func (r *rule) item(index int) *rule {
	switch {
	case index < len(r.prefix):
		return r.prefix[index]
	case r.items != nil:
		return r.items
	}
	return r.unevaluatedItems
}

func (e evolution) compareObjects(reader, writer *rule) {
	for _, name := range reader.propertyNames() {
		e.compareProperty(name, reader, writer)
	}
	for _, name := range writer.propertyNames() {
		if reader.properties[name].rule == nil {
			e.compareDroppedProperty(name, reader, writer)
		}
	}
	e.compareLimits("Properties", reader.memberCount, writer.memberCount)
	e.compareDependencies(reader, writer)
	switch others := pairOf(reader.others(), writer.others()); {
	case e.Holds(others):
	case others.reader.form != formNothing && others.writer.form != formAnything:
		e.Need(others, fieldpath.Segment{Kind: fieldpath.MapValue})
	case e.strict:
		e.Fail("the reader bars undeclared properties that the writer allows" + unlessLenient)
	}
}

const unlessLenient = " (the LENIENT policy accepts this)"

// propertyNames lists the properties in the order of the text. The registry passes over a name that is only required.
func (r *rule) propertyNames() []string {
	if declared := r.text.get("properties"); declared != nil {
		return declared.names
	}
	return nil
}

// others returns the schema of the properties that neither a name nor a pattern covers.
func (r *rule) others() *rule {
	if r.additional != nil {
		return r.additional
	}
	return r.unevaluated
}

// undeclared returns the schema that a property of this name must meet, if it is not declared.
func (e evolution) undeclared(r *rule, name string) *rule {
	for _, p := range r.patterns {
		if e.names.matches(p.pattern, name) {
			return p.rule
		}
	}
	return r.others()
}

func (e evolution) compareProperty(name string, reader, writer *rule) {
	at, now, was := fieldpath.Segment{Name: name}, reader.properties[name], writer.properties[name]
	needed := now.required && (!was.required || was.rule == nil) && now.rule.text.get("default") == nil
	if needed {
		e.FailAt(at, "the reader requires the property and has no default, and the writer may leave it out")
	}
	switch covering := pairOf(now.rule, e.undeclared(writer, name)); {
	case was.rule != nil:
		e.Need(pairOf(now.rule, was.rule), at)
	case covering.writer.form != formAnything:
		e.Need(covering, at)
	case e.strict && !needed && len(writer.patterns) == 0 && covering.reader.form != formAnything:
		e.FailAt(at, "the writer is open, so its records may hold anything under this name"+unlessLenient)
	}
}

func (e evolution) compareDroppedProperty(name string, reader, writer *rule) {
	at, covering := fieldpath.Segment{Name: name}, pairOf(e.undeclared(reader, name), writer.properties[name].rule)
	// To the registry, patterns close an object to all the names that they do not match.
	closed := covering.reader.form == formNothing || len(reader.patterns) > 0 && e.undeclared(reader, name) == nil
	if !closed {
		e.Need(covering, at)
	} else if e.strict && covering.writer.form != formNothing {
		e.FailAt(at, "the reader is closed, and lacks the writer's property"+unlessLenient)
	}
}

func (e evolution) compareDependencies(reader, writer *rule) {
	known := map[string]dependency{}
	for _, d := range writer.dependencies {
		if merged := known[d.name]; d.rule != nil {
			known[d.name] = dependency{required: merged.required, rule: d.rule}
		} else {
			known[d.name] = dependency{required: d.required, rule: merged.rule}
		}
	}
	for _, d := range reader.dependencies {
		old := known[d.name]
		isNew := func(name string) bool { return !slices.Contains(old.required, name) }
		if slices.ContainsFunc(d.required, isNew) || !e.Holds(pairOf(d.rule, old.rule)) {
			e.Fail("the reader demands more than the writer of an object that has %q", d.name)
		}
	}
}
