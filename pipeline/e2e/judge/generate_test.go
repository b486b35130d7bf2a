//go:build e2e

package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

type object = map[string]any

// shape is an Avro type that can be edited. Named ones may be shared, and recursive.
type shape struct {
	kind     string
	json     object // all but the name and the types inside
	name     string
	fields   []*member
	inner    *shape   // of an array or a map
	branches []*shape // of a union
}

type member struct {
	name       string
	aliases    []string
	shape      *shape
	hasDefault bool
}

// generator makes a schema, and a second one by a few edits.
type generator struct {
	*rand.Rand
	// tabular keeps to what Iceberg's library maps to a table by name: no recursion, and no union but with null.
	tabular bool
	names   int
	records []*shape
	named   []*shape
}

func (g *generator) pair() (old, new string) {
	g.records, g.named = nil, nil
	root := g.record(0)
	old = render(root)
	for range 1 + g.IntN(2) {
		g.edit()
	}
	return old, render(root)
}

func pick[T any](g *generator, options []T) T { return options[g.IntN(len(options))] }

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) define(s *shape) *shape {
	s.name, g.named = g.newName("shop.T"), append(g.named, s)
	return s
}

func (g *generator) record(depth int) *shape {
	s := &shape{kind: "record"}
	if g.records = append(g.records, s); !g.tabular {
		g.define(s)
	}
	for range 1 + g.IntN(4) {
		s.fields = append(s.fields, g.member(depth))
	}
	if g.tabular {
		s.name = g.newName("shop.T") // never used again, so that no edit can make it recursive
	}
	return s
}

func (g *generator) member(depth int) *member {
	return &member{name: g.newName("f"), shape: g.anyType(depth + 1), hasDefault: g.chance(2)}
}

func (g *generator) anyType(depth int) *shape {
	switch s := g.branch(depth); {
	case g.chance(3):
		return g.union(s, &shape{kind: "null"})
	case g.chance(5) && !g.tabular:
		return g.union(s, g.branch(depth), g.branch(depth))
	default:
		return s
	}
}

// union leaves out the branches that Avro would call duplicates.
func (g *generator) union(candidates ...*shape) *shape {
	u := &shape{kind: "union"}
	for _, s := range candidates {
		if !slices.ContainsFunc(u.branches, func(b *shape) bool { return b.kind == s.kind && b.name == s.name }) {
			u.branches = slices.Insert(u.branches, g.IntN(len(u.branches)+1), s)
		}
	}
	if len(u.branches) == 1 && g.tabular {
		return u.branches[0]
	}
	return u
}

func (g *generator) branch(depth int) *shape {
	switch choice := g.IntN(12); {
	case choice == 0 && len(g.named) > 0:
		return pick(g, g.named)
	case choice > 4 || depth > 2:
		return g.scalar()
	case choice > 2:
		return &shape{kind: pick(g, []string{"array", "map"}), inner: g.anyType(depth + 1)}
	}
	return g.record(depth)
}

var logicalTypes = [][2]string{
	{"int", "date"}, {"int", "time-millis"}, {"long", "time-micros"}, {"string", "uuid"},
	{"long", "timestamp-millis"}, {"long", "timestamp-micros"}, {"long", "timestamp-nanos"},
	{"long", "local-timestamp-millis"}, {"long", "local-timestamp-micros"}, {"long", "local-timestamp-nanos"},
}

var debeziumTypes = [][2]string{{"int", "Date"}, {"long", "MicroTimestamp"}, {"string", "ZonedTimestamp"}, {"string", "IsoDate"}}

func logical(kind, name string) *shape {
	return &shape{kind: kind, json: object{"logicalType": name, "adjust-to-utc": strings.HasPrefix(name, "timestamp")}}
}

func (g *generator) scalar() *shape {
	switch choice := g.IntN(16); {
	case choice < 3:
		pair := pick(g, logicalTypes)
		return logical(pair[0], pair[1])
	case choice < 5:
		return &shape{kind: "bytes", json: object{"logicalType": "decimal", "precision": 9 + g.IntN(3), "scale": 2 + g.IntN(2)}}
	case choice == 5:
		return g.define(&shape{kind: "enum", json: g.symbols()})
	case choice == 6:
		return g.define(&shape{kind: "fixed", json: object{"size": 2 + g.IntN(2)}})
	case choice == 7 && !g.tabular:
		pair := pick(g, debeziumTypes)
		return &shape{kind: pair[0], json: object{"connect.name": "io.debezium.time." + pair[1]}}
	case choice == 8 && g.chance(3):
		return &shape{kind: "null"}
	}
	return &shape{kind: pick(g, []string{"boolean", "int", "int", "long", "float", "double", "bytes", "string"})}
}

func (g *generator) symbols() object {
	enum := object{"symbols": []string{"A", "B", "C", "D"}[:1+g.IntN(4)]}
	if g.chance(3) {
		enum["default"] = "A"
	}
	return enum
}

func (g *generator) edit() {
	record := pick(g, g.records)
	i := g.IntN(len(record.fields))
	switch f := record.fields[i]; g.IntN(12) {
	case 0, 1:
		record.fields = slices.Insert(record.fields, i, g.member(1))
	case 2:
		if len(record.fields) > 1 {
			record.fields = slices.Delete(record.fields, i, i+1)
		}
	case 3:
		if g.tabular || g.chance(2) {
			f.aliases = append(f.aliases, f.name)
		}
		f.name = g.newName("f")
	case 4:
		slices.Reverse(record.fields)
		f.hasDefault = !f.hasDefault
	case 5:
		g.editName(f, record)
	default:
		f.shape = g.editType(f.shape)
	}
}

// editName renames a type, moves it to another namespace, or gives a field its neighbour's name as an alias.
func (g *generator) editName(f *member, record *shape) {
	if g.tabular {
		return
	}
	switch s := pick(g, g.named); g.IntN(4) {
	case 0:
		s.name = strings.Replace(s.name, "shop.", "store.", 1)
	case 1:
		s.json = maps.Collect(maps.All(s.json))
		s.json["aliases"], s.name = []string{s.name}, g.newName("shop.T")
	case 2:
		s.name = g.newName("shop.T")
	default:
		f.aliases = append(f.aliases, pick(g, record.fields).name)
	}
}

func (g *generator) editType(s *shape) *shape {
	wider := map[string]string{"int": "long", "long": "double", "float": "double", "string": "bytes"}[s.kind]
	switch {
	case s.kind == "union":
		return g.editUnion(s)
	case g.chance(5):
		return g.union(s, &shape{kind: "null"})
	case g.chance(5):
		return g.anyType(2)
	case s.inner != nil:
		return &shape{kind: s.kind, inner: g.editType(s.inner)}
	case s.kind == "enum":
		s.json = g.symbols()
		return s
	case s.kind == "fixed":
		s.json = object{"size": 2 + g.IntN(2)}
		return s
	case s.json["logicalType"] == "decimal":
		return &shape{kind: s.kind, json: object{"logicalType": "decimal", "precision": 9 + g.IntN(3), "scale": 2}}
	case s.json["logicalType"] != nil:
		pair := pick(g, logicalTypes)
		return logical(pair[0], pair[1])
	case wider != "":
		return &shape{kind: wider}
	}
	return g.scalar()
}

func (g *generator) editUnion(u *shape) *shape {
	i := g.IntN(len(u.branches))
	rest := slices.Delete(slices.Clone(u.branches), i, i+1)
	switch edited := g.editType(u.branches[i]); {
	case g.chance(3) || edited.kind == "union":
		return u.branches[i]
	case g.tabular && u.branches[i].kind == "null":
		return u
	case g.tabular || g.chance(2):
		return g.union(append(rest, edited)...)
	}
	return g.union(append(rest, u.branches[i], g.scalar())...)
}

func render(root *shape) string {
	text, err := json.Marshal(root.render(map[*shape]bool{}))
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (s *shape) render(defined map[*shape]bool) any {
	if s.name != "" && defined[s] {
		return s.name
	}
	defined[s] = true
	out := object{"type": s.kind}
	maps.Copy(out, s.json)
	if s.name != "" {
		out["name"] = s.name
	}
	switch s.kind {
	case "union":
		var branches []any
		for _, b := range s.branches {
			branches = append(branches, b.render(defined))
		}
		return branches
	case "array":
		out["items"] = s.inner.render(defined)
	case "map":
		out["values"] = s.inner.render(defined)
	case "record":
		var fields []object
		for _, f := range s.fields {
			field := object{"name": f.name, "type": f.shape.render(defined), "aliases": append([]string{}, f.aliases...)}
			if fields = append(fields, field); f.hasDefault {
				field["default"] = f.shape.sample()
			}
		}
		out["fields"] = fields
	}
	return out
}

// sample is a default for the type. That of a record may not fit, and a registry holds such schemas too.
func (s *shape) sample() any {
	switch {
	case s.kind == "union":
		return s.branches[0].sample()
	case s.kind == "fixed":
		return strings.Repeat("x", s.json["size"].(int))
	case s.json["logicalType"] == "uuid":
		return "00000000-0000-0000-0000-000000000000"
	}
	return object{
		"boolean": true, "int": 1, "long": 1, "float": 1, "double": 1, "bytes": "A", "string": "A", "enum": "A",
		"array": []any{}, "map": object{}, "record": object{},
	}[s.kind]
}
