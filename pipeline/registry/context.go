package registry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/finding"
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

// checkContext is for a registry that, like axonops, answers for an id from the default context whatever
// the subject. If the topic's subject has that id only in another context, the answer is some other topic's schema.
func (c *Client) checkContext(ctx context.Context, key subjectID, found stored) error {
	if c.context != "" || key.id.Number == 0 || key.subject == "" || Unqualified(found.Subject) == key.subject {
		return nil
	}
	contexts, err := readOptional[[]string](ctx, c, "list the contexts", "/contexts")
	if contexts == nil {
		return unlessDenied(err)
	}
	for _, name := range *contexts {
		prefix := contextOf(":" + name + ":")
		if prefix == "" {
			continue
		}
		theirs, err := c.versionWithID(ctx, prefix+key.subject, key.id.Number)
		if err != nil {
			return err
		}
		if theirs == nil || theirs.Schema == found.Schema {
			continue
		}
		if own, err := c.versionWithID(ctx, key.subject, key.id.Number); own != nil || err != nil {
			return err
		}
		return finding.Refuse("schema-context",
			fmt.Sprintf("subject %s has %s in context %s, and the registry answers for that id with another schema", key.subject, describe(key.id), name),
			"end the registry's URL with /contexts/"+name)
	}
	return nil
}

// versionWithID returns nil if the subject has no such version, or is barred to this user.
func (c *Client) versionWithID(ctx context.Context, subject string, id uint32) (*stored, error) {
	numbers, err := c.versionNumbers(ctx, subject)
	if errors.Is(err, ErrNotFound) || IsDenied(err) {
		return nil, nil
	}
	for _, number := range numbers {
		version, err := c.stored(ctx, sr.SubjectVersion{Subject: subject, Version: number})
		if err != nil || version.ID == id {
			return &version, err
		}
	}
	return nil, err
}
