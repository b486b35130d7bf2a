package flink

import (
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/model"
)

// forAllVersions returns one term that does, for the records of each source version, what translate gives for that version.
func (e *exporter) forAllVersions(path string, translate func(*translator) term) term {
	on := func(version, on int) term {
		return translate(&translator{exporter: e, version: version, on: on, frames: []*node{e.root}})
	}
	before := len(e.findings)
	own := make([]term, len(e.root.types))
	for v := range own {
		on(v, v) // a collection's type is whole only when every version has shaped it
	}
	if len(e.findings) > before {
		return null
	}
	for v := range own {
		own[v] = on(v, v)
	}
	// Mostly one version's term serves all, as what another lacks is read as null.
	for v, x := range slices.Backward(own) {
		serves := true
		for other := 0; other < len(own) && serves; other++ {
			serves = on(v, other).equal(own[other])
		}
		if e.findings = e.findings[:before]; serves {
			return x
		}
	}
	return e.byVersion(path, own)
}

// byVersion chooses between the versions' terms. SQL cannot see a record's schema id, so it goes by the fields.
func (e *exporter) byVersion(path string, own []term) term {
	x := own[len(own)-1]
	for v := len(own) - 2; v >= 0; v-- {
		var tests []string
		for later := v + 1; later < len(own); later++ {
			if own[later].equal(own[v]) {
				continue
			}
			test := e.tellApart(v, later)
			if test == "" {
				e.refuseField(path, "treating "+e.section.From[v].Name+" and "+e.section.From[later].Name+" differently, with no required field to tell them apart,")
				return null
			}
			tests = append(tests, test)
		}
		if tests != nil {
			x = choose(strings.Join(slices.Compact(tests), " AND "), own[v], x)
		}
	}
	return x
}

// tellApart returns a condition that is true for every record of version a and for none of b, or "".
func (e *exporter) tellApart(a, b int) string {
	if mark := e.mark(a, b); mark != nil {
		return mark.sql + " IS NOT NULL"
	}
	if mark := e.mark(b, a); mark != nil {
		return mark.sql + " IS NULL"
	}
	return ""
}

// mark finds a scalar field that one version requires and the other lacks.
func (e *exporter) mark(has, lacks int) *node {
	for _, f := range e.root.types[has].Struct.Fields {
		if f.CanBeEmpty() || !f.Type.IsScalar() || fieldType(e.root.types[lacks], f.Name) != nil {
			continue
		}
		types := e.root.below(func(t *model.Type) *model.Type { return fieldType(t, f.Name) })
		if newNode(e.root, f.Name, types).fault == "" {
			return e.root.field(f.Name)
		}
	}
	return nil
}
