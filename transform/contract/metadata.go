package contract

import (
	"maps"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan"
)

// Follow returns the source's metadata as the target's schema should have it, or nil if there is none. A field's
// tags go to the field that the plan moves or casts it to. Lost are the tagged fields that an expression or a change of shape uses.
func (p Path) Follow() (followed *Metadata, lost []string) {
	if p.From.Metadata == nil && !hasTags(p.From.Type.Model(), map[*model.Struct]bool{}) {
		return nil, nil
	}
	followed = &Metadata{Tags: map[string][]string{}}
	if own := p.From.Metadata; own != nil {
		followed.Sensitive = own.Sensitive
		followed.Properties = maps.Clone(own.Properties)
		delete(followed.Properties, VersionProperty)
		for pattern, tags := range own.Tags {
			if strings.ContainsAny(pattern, "*?") { // it is meant for fields to come, too
				followed.Tags[pattern] = tags
			}
		}
	}
	source, target := newTagger(p.From.Metadata), newTagger(followed)
	t := p.trace()
	for _, f := range t.flows {
		switch {
		case f.from == nil:
		case f.to != nil && f.to.field != nil:
			has := target.tags(f.to)
			followed.tag(f.to, slices.DeleteFunc(source.tags(f.from), func(tag string) bool { return slices.Contains(has, tag) }))
		case len(source.tags(f.from)) > 0:
			lost = addName(lost, f.from.shown)
		}
	}
	reads := p.reads()
	for _, leaf := range t.leaves(rootOf(p.From.Type)) {
		isRead := slices.ContainsFunc(reads, func(read expression.Read) bool { return mayRead(read, leaf) })
		if isRead && len(source.tags(leaf)) > 0 {
			lost = addName(lost, leaf.shown)
		}
	}
	if len(followed.Tags)+len(followed.Properties)+len(followed.Sensitive) == 0 {
		return nil, lost
	}
	return followed, lost
}

func (m *Metadata) tag(p *place, tags []string) {
	if len(tags) == 0 {
		return
	}
	pattern := strings.ReplaceAll(p.name, anyIndex, "*")
	all := slices.Concat(m.Tags[pattern], tags)
	slices.Sort(all)
	m.Tags[pattern] = slices.Compact(all)
}

// WithTagsOf returns the contract with the tags that a type has in its own text as metadata. Consumers that read with
// that type find its tags on the fields of the same name in a record of another.
func (c Contract) WithTagsOf(t *plan.Type) Contract {
	tagged := &Metadata{Tags: map[string][]string{}}
	if c.Metadata != nil {
		maps.Copy(tagged.Tags, c.Metadata.Tags)
	}
	for _, leaf := range new(walker).leaves(rootOf(t)) {
		if leaf.field != nil {
			tagged.tag(leaf, leaf.field.Tags)
		}
	}
	return Contract{Metadata: tagged}.Merge(c)
}

func hasTags(t *model.Type, seen map[*model.Struct]bool) bool {
	if t.Kind != model.Record {
		return t.Elem != nil && hasTags(t.Elem, seen) || slices.ContainsFunc(t.Branches, func(b *model.Type) bool { return hasTags(b, seen) })
	}
	if seen[t.Struct] {
		return false
	}
	seen[t.Struct] = true
	return slices.ContainsFunc(t.Struct.Fields, func(f *model.Field) bool { return len(f.Tags) > 0 || hasTags(f.Type, seen) })
}
