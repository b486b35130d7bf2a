package memregistry

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const (
	defaultContext = "."
	// globalContext holds no schema, only the config and the mode for contexts that have none.
	globalContext = ".__GLOBAL"
	// anyContext, written :*: before a prefix, lists subjects of all contexts.
	anyContext = "*"
)

// subject is a name within a context. With no name, it stands for the context as a whole.
type subject struct{ context, name string }

// parseSubject reads ":.context:name", or a bare name, which is in the given context.
func parseSubject(text, context string) subject {
	if !strings.HasPrefix(text, ":.") && !strings.HasPrefix(text, ":"+anyContext+":") {
		return subject{context, text}
	}
	context, name, _ := strings.Cut(text[1:], ":")
	return subject{context, name}
}

// contextName reads a context as a URL may give it: staging, .staging or :.staging:.
func contextName(text string) string {
	return "." + strings.TrimPrefix(strings.Trim(text, ":"), ".")
}

// String is the qualified subject.
func (s subject) String() string {
	if s.context == defaultContext {
		return s.name
	}
	return ":" + s.context + ":" + s.name
}

func (s subject) compare(other subject) int {
	return cmp.Compare(s.String(), other.String())
}

func (s subject) canHoldSchemas() bool {
	reserved := s.context == globalContext || s.context == anyContext || s.name == "__GLOBAL" || s.name == "__EMPTY"
	return !reserved && s.name != "" && !strings.ContainsFunc(s.String(), unicode.IsControl)
}

// contexts lists the contexts, the default one first.
func (r *Registry) contexts() []string {
	return slices.Sorted(maps.Keys(r.lastIDs))
}

// searchOrder lists where a look-up under a subject is tried. One that finds nothing in the
// default context goes on to the subjects of that name in all the others.
func (r *Registry) searchOrder(s subject) []subject {
	if s.context != defaultContext {
		return []subject{s}
	}
	var order []subject
	for _, context := range r.contexts() {
		order = append(order, subject{context, s.name})
	}
	return order
}

// unalias returns the subject for which s is an alias, or else s.
func (r *Registry) unalias(s subject) subject {
	if alias := r.configs[s].Alias; alias != "" {
		return parseSubject(alias, s.context)
	}
	return s
}

// withPrefix lists, in order, the subjects of a context whose names begin in a certain way.
func (r *Registry) withPrefix(prefix subject) []subject {
	var found []subject
	for s := range r.subjects {
		if (prefix.context == anyContext || prefix.context == s.context) && strings.HasPrefix(s.name, prefix.name) {
			found = append(found, s)
		}
	}
	slices.SortFunc(found, subject.compare)
	return found
}
