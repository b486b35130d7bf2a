package jsonschema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// addressOf is the made-up address by which the library knows a bundle's nth file. It leads nowhere.
func addressOf(n int) string { return "registry:///" + strconv.Itoa(n) + "/" }

var rootURL = addressOf(0)

// link is a schema's mention of another document.
type link struct {
	name  string // as written, without the fragment
	url   string // resolved
	place *outline
}

// links lists the mentions of other documents in a schema at the given address.
func links(schema *outline, address string) []link {
	var found []link
	embedded := map[string]bool{address: true}
	var walk func(o *outline, base string)
	walk = func(o *outline, base string) {
		base = baseOf(o, base)
		embedded[base] = true
		for _, keyword := range []string{"$ref", "$dynamicRef"} {
			if name, _, _ := strings.Cut(o.get(keyword).text(), "#"); name != "" {
				found = append(found, link{name, resolve(base, name), o.get(keyword)})
			}
		}
		for _, sub := range o.subschemas() {
			walk(sub, base)
		}
	}
	walk(schema, address)
	return slices.DeleteFunc(found, func(l link) bool { return embedded[l.url] || isStandard(l.url) })
}

// baseOf returns the address against which a schema's references resolve.
func baseOf(schema *outline, outer string) string {
	for _, keyword := range []string{"$id", "id"} {
		if id := schema.get(keyword); id.is(classString) && (keyword == "$id" || usesDraft4(schema.tape)) {
			return resolve(outer, id.text())
		}
	}
	return outer
}

func resolve(base, name string) string {
	name, _, _ = strings.Cut(name, "#")
	from, err := url.Parse(base)
	if err != nil {
		return name
	}
	to, err := from.Parse(name)
	if err != nil {
		return name
	}
	return to.String()
}

// isStandard reports whether an address is that of a metaschema, which the library has built in.
func isStandard(address string) bool {
	return strings.HasPrefix(address, "http://json-schema.org/") || strings.HasPrefix(address, "https://json-schema.org/")
}

const (
	draft4URL = "http://json-schema.org/draft-04/schema#"
	draft7URL = "http://json-schema.org/draft-07/schema#"
)

// dialect returns the metaschema by which a document is read. Like the registry, it takes
// draft-07 where $schema names no draft. Snowplow's Iglu metaschema extends draft-04.
func dialect(document *tape) string {
	var declared string
	if document.tokens[0].class == classObject {
		for name := range document.members(0) {
			if string(document.text(name)) == "$schema" && document.tokens[name+1].class == classString {
				declared = string(document.text(name + 1))
			}
		}
	}
	switch {
	case isStandard(declared):
		return declared
	case strings.Contains(declared, "/com.snowplowanalytics.self-desc/"):
		return draft4URL
	}
	return draft7URL
}

func usesDraft4(document *tape) bool { return strings.Contains(dialect(document), "/draft-04/") }
