package infer

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// describe returns the keywords of one place's schema.
func (s *Sample) describe(place *shape) object {
	switch {
	case place.kinds == 0:
		return object{{"$comment", "always empty in the sample, so anything is allowed"}}
	case place.kinds == kindNull:
		return object{{"$comment", "always null in the sample, so anything is allowed"}}
	case place.kinds&kindTooDeep != 0:
		return object{{"$comment", "nested too deeply to describe, so anything is allowed"}}
	}
	types := typeNames(place.kinds)
	keywords := object{{"type", types}}
	if len(types) == 1 {
		keywords = object{{"type", types[0]}}
	}
	if place.kinds&(kindBigInteger|kindFraction) == kindBigInteger {
		keywords = append(keywords, keyword{"$comment", "whole numbers, some too large for a long"})
	}
	if place.kinds&kindObject != 0 {
		keywords = append(keywords, s.describeObject(place)...)
	}
	if place.kinds&kindArray != 0 {
		keywords = append(keywords, keyword{"items", s.describe(place.items)})
	}
	return keywords
}

func typeNames(seen kinds) []string {
	var names []string
	add := func(name string, of kinds) {
		if seen&of != 0 {
			names = append(names, name)
		}
	}
	add("object", kindObject)
	add("array", kindArray)
	add("string", kindString)
	// Other formats take an integer for a long, and a number for a decimal that keeps every digit.
	if seen&kindsOfNumber == kindInteger {
		add("integer", kindInteger)
	} else {
		add("number", kindsOfNumber)
	}
	add("boolean", kindBoolean)
	add("null", kindNull)
	return names
}

func (s *Sample) describeObject(place *shape) object {
	if place.values != nil || place.namesAreData() {
		s.makeMap(place)
		return object{{"additionalProperties", s.describe(place.values)}}
	}
	var (
		properties object
		required   []string
	)
	for _, name := range place.orderedNames() {
		m := place.members[name]
		properties = append(properties, keyword{name, s.describe(&m.shape)})
		if m.count == place.objects {
			required = append(required, name)
		}
	}
	keywords := object{{"properties", properties}}
	if len(required) > 0 {
		keywords = append(keywords, keyword{"required", required})
	}
	return append(keywords, keyword{"additionalProperties", false})
}

// orderedNames puts each member after the one that it followed in the first record that had it.
func (s *shape) orderedNames() []string {
	bySighting := slices.SortedFunc(maps.Keys(s.members), func(a, b string) int {
		return s.members[a].first.compare(s.members[b].first)
	})
	var names []string
	for _, name := range bySighting {
		first := s.members[name].first
		i := 0
		if !first.leads {
			i = slices.Index(names, first.follows) + 1
		}
		names = slices.Insert(names, i, name)
	}
	return names
}

// object is a JSON object that keeps its order.
type object []keyword

type keyword struct {
	name  string
	value any // an object, a string, a list of strings or a boolean
}

// write puts an object that holds no other on one line, as people write schemas.
func (o object) write(out *bytes.Buffer, indent string) {
	nests := slices.ContainsFunc(o, func(k keyword) bool {
		_, inner := k.value.(object)
		return inner
	})
	out.WriteByte('{')
	for i, k := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		if nests {
			out.WriteString("\n" + indent + "  ")
		} else if i > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(literal(k.name) + ": ")
		switch value := k.value.(type) {
		case object:
			value.write(out, indent+"  ")
		case []string:
			items := make([]string, len(value))
			for j, item := range value {
				items[j] = literal(item)
			}
			out.WriteString("[" + strings.Join(items, ", ") + "]")
		default:
			out.WriteString(literal(value))
		}
	}
	if nests {
		out.WriteString("\n" + indent)
	}
	out.WriteByte('}')
}

func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and booleans cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}
