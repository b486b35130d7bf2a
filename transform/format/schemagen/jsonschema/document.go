package jsonschema

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schemagen"
	"github.com/migrate/migrate/transform/format/schemagen/jsontree"
)

// document is a schema's file, with the means to follow and to add its references.
type document struct {
	root *jsontree.Node
	refs []codec.Source
}

var definitionKeywords = []string{"definitions", "$defs"}

// eachSchema visits n and every schema in it.
func eachSchema(n *jsontree.Node, visit func(*jsontree.Node)) {
	for _, element := range n.Elements() {
		eachSchema(element, visit)
	}
	if !n.IsObject() {
		return
	}
	visit(n)
	for _, m := range n.Members() {
		switch m.Name {
		case "const", "default", "enum", "examples":
		case "properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas":
			for _, named := range m.Value.Members() {
				eachSchema(named.Value, visit)
			}
		default:
			eachSchema(m.Value, visit)
		}
	}
}

// local returns the part of a $ref after "#", and reports whether it leads into this file.
func (d *document) local(ref string) (fragment string, ok bool) {
	file, fragment, _ := strings.Cut(ref, "#")
	id, _, _ := strings.Cut(d.root.Get("$id").Text()+d.root.Get("id").Text(), "#")
	return fragment, ref != "" && (file == "" || file == id)
}

// pointer splits a JSON pointer, as a URL's fragment has it.
func pointer(fragment string) []string {
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	steps := strings.Split(fragment, "/")[1:]
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return steps
}

// find returns the schema that a fragment names, or nil.
func find(root *jsontree.Node, fragment string) *jsontree.Node {
	n := root
	if fragment != "" && fragment[0] != '/' {
		n = nil
		eachSchema(root, func(s *jsontree.Node) {
			if s.Get("$anchor").Text() == fragment || s.Get("$id").Text()+s.Get("id").Text() == "#"+fragment {
				n = s
			}
		})
		return n
	}
	for _, step := range pointer(fragment) {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Elements()) {
			n = n.Elements()[i]
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// target returns the schema that a $ref names. One in another file is a copy, whose own references work from this one.
func (d *document) target(ref string) (*jsontree.Node, error) {
	var found *jsontree.Node
	if fragment, ok := d.local(ref); ok {
		found = find(d.root, fragment)
	} else {
		found = d.foreign(ref)
	}
	if found == nil {
		return nil, fmt.Errorf("the change lies behind the $ref %q, which cannot be followed in the text", ref)
	}
	return found, nil
}

func (d *document) foreign(ref string) *jsontree.Node {
	file, fragment, _ := strings.Cut(ref, "#")
	i := slices.IndexFunc(d.refs, func(src codec.Source) bool { return src.Name == file })
	if i < 0 {
		return nil
	}
	src := d.refs[i]
	other, err := jsontree.Parse(src.Text)
	if err != nil || find(other, fragment) == nil {
		return nil
	}
	found := find(other, fragment)
	found.Delete(slices.Concat(definitionKeywords, identifiers)...)
	eachSchema(found, func(s *jsontree.Node) {
		if !s.Get("$ref").IsString() {
			return
		}
		name, _, _ := strings.Cut(s.Get("$ref").Text(), "#")
		rebased := rebase(file, name)
		s.SetText("$ref", rebased+strings.TrimPrefix(s.Get("$ref").Text(), name))
		for _, third := range schemagen.References(src) {
			if third.Name == name {
				third.Name = rebased
				d.refs = append(d.refs, third)
			}
		}
	})
	return found
}

// rebase returns what the main file must call a schema that another file calls name.
func rebase(file, name string) string {
	base, baseErr := url.Parse(file)
	ref, err := url.Parse(name)
	switch {
	case name == "":
		return file
	case baseErr != nil || err != nil || ref.IsAbs():
		return name
	case base.IsAbs() || strings.HasPrefix(name, "/"):
		return base.ResolveReference(ref).String()
	}
	return path.Join(path.Dir(file), name)
}

// identifiers are the keywords that no two schemas may share, or that only a file's root may have.
var identifiers = []string{"$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "self"}

// copyOf returns a copy of a schema that can stand beside it.
func copyOf(n *jsontree.Node) *jsontree.Node {
	clone := n.Clone()
	clone.Delete(definitionKeywords...)
	eachSchema(clone, func(s *jsontree.Node) { s.Delete(identifiers...) })
	return clone
}

// define adds a definition under a free name, and returns the $ref to it.
func (d *document) define(name string, n *jsontree.Node) string {
	keyword := "definitions"
	if d.root.Get("$defs") != nil || d.root.Get(keyword) == nil && strings.Contains(d.root.Get("$schema").Text(), "/draft/20") {
		keyword = "$defs"
	}
	if d.root.Get(keyword) == nil {
		d.root.Set(keyword, jsontree.Object())
	}
	free := name
	for number := 2; d.root.Get(keyword).Get(free) != nil; number++ {
		free = name + strconv.Itoa(number)
	}
	d.root.Get(keyword).Set(free, n)
	return "#/" + keyword + "/" + free
}

// uses counts the references that lead to a schema of this file, or into it.
func (d *document) uses(target *jsontree.Node) int {
	inside := map[*jsontree.Node]bool{}
	eachSchema(target, func(s *jsontree.Node) { inside[s] = true })
	count := 0
	eachSchema(d.root, func(s *jsontree.Node) {
		if fragment, ok := d.local(s.Get("$ref").Text()); ok && inside[find(d.root, fragment)] {
			count++
		}
	})
	return count
}

// usedDefinitions returns the definitions that the root leads to, with the other schemas that references name.
func (d *document) usedDefinitions() map[*jsontree.Node]bool {
	used := map[*jsontree.Node]bool{}
	var follow func(s *jsontree.Node)
	follow = func(s *jsontree.Node) {
		fragment, ok := d.local(s.Get("$ref").Text())
		if !ok {
			return
		}
		target := find(d.root, fragment)
		if steps := pointer(fragment); len(steps) > 2 && slices.Contains(definitionKeywords, steps[0]) {
			target = d.root.Get(steps[0]).Get(steps[1])
		}
		if !used[target] && target != d.root {
			used[target] = true
			eachSchema(target, follow)
		}
	}
	body := d.root.Clone()
	body.Delete(definitionKeywords...)
	eachSchema(body, follow)
	return used
}

// prune removes the definitions that were in use, and are no longer.
func (d *document) prune(wereUsed map[*jsontree.Node]bool) {
	used := d.usedDefinitions()
	for _, keyword := range definitionKeywords {
		definitions := d.root.Get(keyword)
		if len(definitions.Members()) == 0 {
			continue
		}
		definitions.SetMembers(slices.DeleteFunc(definitions.Members(), func(m *jsontree.Member) bool {
			return wereUsed[m.Value] && !used[m.Value]
		}))
		if len(definitions.Members()) == 0 {
			d.root.Delete(keyword)
		}
	}
}
