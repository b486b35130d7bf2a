package jsonschema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// loadModern takes one keyword after another. One joins a list of types only as long as that list is all that has been read.
func (l *termLoader) loadModern(p place) *term {
	var aspects []*term
	alone := true // nothing has been read that is not in aspects
	for _, keyword := range readingOrder(p.outline) {
		kind := l.kindOf(keyword)
		joins := alone && len(aspects) == 1
		switch {
		case keyword == "format", (keyword == "readOnly" || keyword == "writeOnly") && p.get(keyword).isTrue():
			alone = false
		case keyword == "type":
			aspects = withTypes(aspects, typesOf(p.get(keyword)), joins)
		case kind == 0:
			if aspect := l.aspect(p, keyword); aspect != nil {
				aspects = append(aspects, aspect)
			}
		case (keyword == "properties" || keyword == "patternProperties") && len(p.get(keyword).names) == 0:
			// An empty list leaves no trace.
		default:
			t := findKind(aspects, kind)
			if t == nil && joins && aspects[0].generated {
				t = findKind(aspects[0].parts, kind)
			}
			if t == nil {
				t = impliedKind(kind)
				aspects = append(aspects, t)
			}
			l.addKeyword(t, p, keyword)
		}
	}
	t := allOf(aspects)
	if t.form == formKind && l.hasUnknownKeyword(p) {
		return withoutLateKeywords(t)
	}
	return t
}

// readingOrder is that in which the registry meets a schema's keywords: the order of a Java HashMap, and then
// a few that it keeps for last. It matters: adding a format to a nullable string with a maxLength is refused.
func readingOrder(schema *outline) []string {
	buckets := uint32(16)
	for len(schema.parts) > int(buckets/4*3) {
		buckets *= 2
	}
	last := []string{"properties", "patternProperties", "unevaluatedItems", "unevaluatedProperties"}
	position := func(keyword string) int {
		if i := slices.Index(last, keyword); i >= 0 {
			return int(buckets) + i
		}
		var hash uint32
		for _, c := range keyword {
			hash = 31*hash + uint32(c)
		}
		return int((hash ^ hash>>16) % buckets)
	}
	ordered := slices.Clone(schema.names)
	slices.SortStableFunc(ordered, func(a, b string) int { return cmp.Compare(position(a), position(b)) })
	return ordered
}

func findKind(terms []*term, kind class) *term {
	for _, t := range terms {
		if t.class&kind != 0 {
			return t
		}
	}
	return nil
}

// withTypes adds a schema's types to what it has said before them.
func withTypes(aspects []*term, types *term, joins bool) []*term {
	if earlier := findKind(aspects, types.class); earlier != nil {
		earlier.class = types.class
		earlier.implied = false
		return aspects
	}
	if joins {
		if listed := findKind(types.parts, aspects[0].class); listed != nil {
			aspects[0].class = listed.class
			aspects[0].implied = false
			*listed = *aspects[0]
			return []*term{types}
		}
	}
	return append(aspects, types)
}

var knownKeywords = strings.Fields(`$schema $id $anchor $dynamicAnchor $vocabulary $ref $dynamicRef type enum const allOf anyOf oneOf not
	if then else minContains maxContains format title description default deprecated readOnly writeOnly`)

func (l *termLoader) hasUnknownKeyword(p place) bool {
	for keyword := range p.parts {
		isEmpty := keyword == "$defs" && len(p.get(keyword).names) == 0
		if l.kindOf(keyword) == 0 && !slices.Contains(knownKeywords, keyword) && !isEmpty {
			return true
		}
	}
	return false
}

// withoutLateKeywords drops those that came after draft-07. The registry keeps them in the
// same place as $defs and the keywords that it does not know, which overwrite them.
func withoutLateKeywords(t *term) *term {
	seen := *t
	seen.keywords = maps.Clone(t.keywords)
	seen.schemas = maps.Clone(t.schemas)
	for _, keyword := range []string{"unevaluatedProperties", "unevaluatedItems", "minContains", "maxContains"} {
		if t.keywords[keyword] != nil {
			seen.whole = t
		}
		delete(seen.keywords, keyword)
		delete(seen.schemas, keyword)
	}
	return &seen
}
