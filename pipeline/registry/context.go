package registry

import (
	"net/url"
	"strings"
)

// A subject outside the default context is written :.context:subject.
const contextMark = ":."

// contextOf returns the start of a subject that names its context. It is empty for the default context.
func contextOf(subject string) string {
	rest, qualified := strings.CutPrefix(subject, contextMark)
	name, _, _ := strings.Cut(rest, ":")
	if !qualified || name == "" {
		return ""
	}
	return contextMark + name + ":"
}

// Unqualified returns a subject without its context.
func Unqualified(subject string) string {
	if rest, qualified := strings.CutPrefix(subject, contextMark); qualified {
		_, subject, _ = strings.Cut(rest, ":")
	}
	return subject
}

// SameContext reports whether two subjects, as a client names them, share their schema ids.
func SameContext(a, b string) bool { return contextOf(a) == contextOf(b) }

// inContextOf places a subject that names no context in that of another.
func inContextOf(holder, subject string) string {
	if strings.HasPrefix(subject, contextMark) {
		return subject
	}
	return contextOf(holder) + subject
}

// contextOfURL returns the context that an address selects, as contextOf writes it.
func contextOfURL(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	_, name, _ := strings.Cut(u.Path, "/contexts/")
	return contextOf(contextMark + strings.TrimPrefix(strings.Trim(name, "/:"), ".") + ":")
}

// local names a subject as this client asks for it. The registry's answers name the context even if the address does.
func (c *Client) local(subject string) string {
	if contextOf(subject) == c.context {
		return Unqualified(subject)
	}
	return subject
}
