package jsonschema

import (
	"slices"
	"strings"
)

// constrainingKeywords are those that refuse some values of a scalar's type, by the class that they apply to.
var constrainingKeywords = map[class][]string{
	classBool:   {"const", "enum", "not", "if"},
	classNumber: {"const", "enum", "not", "if", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	classString: {"not", "if", "minLength", "maxLength", "pattern"},
}

// constraints is the model.Type.Constraints of the values of one class.
func (ps parts) constraints(c class) string {
	var found []string
	for i, p := range ps {
		for _, keyword := range constrainingKeywords[c] {
			if given := ps[i : i+1].annotation(keyword); given != nil {
				found = append(found, keyword+"="+string(given.appendCompact(nil)))
			}
		}
		// The library has a Format only where the draft asserts it. Some formats are types already.
		if c == classString && p.Format != nil {
			if _, isType := stringFormats[p.Format.Name]; !isType {
				found = append(found, "format="+p.Format.Name)
			}
		}
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " ")
}
