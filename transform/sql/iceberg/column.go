package iceberg

import (
	"strconv"
	"strings"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/plan/mapping"
)

// column is a place in the table as the source's schema made it: the row, a field, an element, or a map's key or value.
type column struct {
	parent   *column
	kind     fieldpath.Kind
	name     string // in the table, once that is altered
	typ      *model.Type
	nullable bool
	children []*column

	variable string // of an element, key or value: what the enclosing lambda calls it
	present  bool   // the SQL being written runs only where it is not null

	// The rest is what altering the table does to it.
	legacy  bool      // new rows leave it empty
	read    bool      // the view needs it
	filled  bool      // new rows have a value where the source had null
	altered bool      // its type, or something inside it, changes
	holders []*column // of a struct: the child that goes on to hold each target field, or nil for a new one
}

// parts makes the children on first use, since a type may be recursive.
func (c *column) parts() []*column {
	add := func(kind fieldpath.Kind, name string, t *model.Type, nullable bool) {
		c.children = append(c.children, &column{parent: c, kind: kind, name: name, typ: t, nullable: nullable})
	}
	switch t := c.typ; {
	case c.children != nil:
	case t.Kind == model.Record:
		for _, f := range t.Struct.Fields {
			add(fieldpath.Field, f.Name, f.Type, f.CanBeEmpty())
		}
	case t.Kind == model.Array:
		add(fieldpath.Element, "element", t.Elem, t.Elem.HoldsNull())
	case t.Kind == model.Map:
		add(fieldpath.MapKey, "key", t.Key, false)
		add(fieldpath.MapValue, "value", t.Elem, t.Elem.HoldsNull())
	}
	return c.children
}

func (c *column) elem() *column { return c.parts()[len(c.parts())-1] }

// mayBeNull speaks of the rows that the source wrote.
func (c *column) mayBeNull() bool {
	if c.present || c.parent == nil {
		return false
	}
	return c.nullable || c.kind == fieldpath.Field && c.parent.mayBeNull()
}

func (c *column) inLegacy() bool { return c != nil && (c.legacy || c.parent.inLegacy()) }

// scope is the mapping's stack of frames. That of a created record is nil.
type scope struct {
	frames []*column
	item   *column
}

func (s scope) push(c *column) scope {
	s.frames = append(s.frames[:len(s.frames):len(s.frames)], c)
	return s
}

// inside is the scope of one part of an array or a map.
func (s scope) inside(part *column) scope {
	s.item = part.parent.elem()
	return s.push(part)
}

// follow returns nil for a route through a union, which tables store in no one way.
func (s scope) follow(route *mapping.Route) *column {
	c := s.item
	switch route.Base {
	case mapping.FromTop:
		c = s.frames[len(s.frames)-1-route.Frame]
	case mapping.FromBottom:
		c = s.frames[route.Frame]
	case mapping.FromItem:
	}
	for _, hop := range route.Hops {
		if hop.Kind != fieldpath.Field {
			return nil
		}
		c = c.parts()[hop.Index]
	}
	return c
}

// nameSet holds the names in one struct. Spark does not tell them apart by case.
type nameSet map[string]bool

func (s nameSet) has(name string) bool { return s[strings.ToLower(name)] }
func (s nameSet) add(name string)      { s[strings.ToLower(name)] = true }
func (s nameSet) remove(name string)   { delete(s, strings.ToLower(name)) }

// fresh adds and returns name, with a number if that is taken.
func (s nameSet) fresh(name string) string {
	free := name
	for n := 2; s.has(free); n++ {
		free = name + strconv.Itoa(n)
	}
	s.add(free)
	return free
}

func namesOf(records ...*model.Type) nameSet {
	names := nameSet{}
	for _, t := range records {
		for _, f := range t.Struct.Fields {
			names.add(f.Name)
		}
	}
	return names
}
