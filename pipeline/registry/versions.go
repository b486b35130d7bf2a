package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/contract"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
)

// Version is one version of a subject.
type Version struct {
	Subject string
	Version int
	ID      uint32
	Text    schema.Text
	contract.Contract

	references []sr.SchemaReference
	// imports are the references at any depth, each with the context of its subject.
	imports []sr.SchemaReference
}

// RefersTo reports whether the schema depends on a version of a subject.
func (v Version) RefersTo(subject string) bool {
	return slices.ContainsFunc(v.imports, func(ref sr.SchemaReference) bool { return ref.Subject == subject })
}

// Versions returns the live versions of a subject, oldest first.
func (c *Client) Versions(ctx context.Context, subject string) ([]Version, error) {
	numbers, err := c.versionNumbers(ctx, subject)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(numbers))
	for i, n := range numbers {
		if versions[i], err = c.Version(ctx, subject, n); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Latest returns the newest live version of a subject.
func (c *Client) Latest(ctx context.Context, subject string) (Version, error) {
	numbers, err := c.versionNumbers(ctx, subject)
	if err != nil {
		return Version{}, err
	}
	return c.Version(ctx, subject, numbers[len(numbers)-1])
}

// Version returns one version of a subject, even if it is soft-deleted.
func (c *Client) Version(ctx context.Context, subject string, version int) (Version, error) {
	found, err := c.stored(ctx, sr.SubjectVersion{Subject: subject, Version: version})
	if err != nil {
		return Version{}, err
	}
	return c.resolve(ctx, fmt.Sprintf("%s version %d", subject, version), found)
}

// versionNumbers is sorted and never empty.
func (c *Client) versionNumbers(ctx context.Context, subject string) ([]int, error) {
	numbers, err := call(ctx, c, "read subject "+subject, func(ctx context.Context, api *sr.Client) ([]int, error) {
		return api.SubjectVersions(ctx, subject)
	})
	if err == nil && len(numbers) == 0 {
		err = fmt.Errorf("subject %s has no versions: %w", subject, ErrNotFound)
	}
	slices.Sort(numbers)
	return numbers, err
}

func (c *Client) stored(ctx context.Context, at sr.SubjectVersion) (stored, error) {
	if s, ok := c.cache.version(at); ok {
		return s, nil
	}
	// Old records still need the references that were soft-deleted since.
	ctx = sr.WithParams(ctx, sr.ShowDeleted)
	what := fmt.Sprintf("read subject %s version %d", at.Subject, at.Version)
	s, err := call(ctx, c, what, func(ctx context.Context, api *sr.Client) (stored, error) {
		return c.askSchema(ctx, api, http.MethodGet, fmt.Sprintf("%s/versions/%d", subjectPath(at.Subject), at.Version), nil)
	})
	s.Subject = c.local(inContextOf(at.Subject, cmp.Or(s.Subject, at.Subject))) // not every registry names the context in its answer
	if err == nil && at.Version > 0 {
		c.cache.versions.Store(at, s)
	}
	return s, err
}

// resolve fetches what a schema refers to, at any depth.
func (c *Client) resolve(ctx context.Context, name string, s stored) (Version, error) {
	r := resolver{client: c, root: name, seen: map[sr.SubjectVersion]*schema.Text{}}
	text, err := r.text(ctx, name, s)
	return Version{Subject: s.Subject, Version: s.Version, ID: s.ID, Text: text, Contract: s.Contract, references: s.References, imports: r.imports}, err
}

type resolver struct {
	client  *Client
	root    string
	seen    map[sr.SubjectVersion]*schema.Text // nil while that version is being resolved
	imports []sr.SchemaReference
}

func (r *resolver) text(ctx context.Context, name string, s stored) (schema.Text, error) {
	text := schema.Text{Type: s.Type.String(), Name: name, Text: s.Schema}
	for _, ref := range s.References {
		at := pinned(s.Subject, ref)
		child, err := r.reference(ctx, at)
		if err != nil {
			return text, err
		}
		child.Name = ref.Name
		text.References = append(text.References, child)
		r.imports = append(r.imports, sr.SchemaReference{Name: ref.Name, Subject: r.client.local(at.Subject), Version: at.Version})
	}
	return text, nil
}

func (r *resolver) reference(ctx context.Context, at sr.SubjectVersion) (schema.Text, error) {
	if text, ok := r.seen[at]; ok {
		if text == nil {
			return schema.Text{}, r.broken(at, "refers back to itself")
		}
		return *text, nil
	}
	r.seen[at] = nil
	found, err := r.client.stored(ctx, at)
	if errors.Is(err, ErrNotFound) {
		// Not ErrNotFound: the records are sound, and must not become dead letters.
		return schema.Text{}, r.broken(at, "the registry does not have")
	}
	if err != nil {
		return schema.Text{}, err
	}
	text, err := r.text(ctx, "", found)
	r.seen[at] = &text
	return text, err
}

func (r *resolver) broken(at sr.SubjectVersion, how string) error {
	return finding.Refuse("broken-reference", fmt.Sprintf("%s refers to subject %s version %d, which %s", r.root, at.Subject, at.Version, how),
		"restore that version in the registry")
}

// pinned is where a reference points. One that names no context is in the context of the schema that holds it.
func pinned(holder string, ref sr.SchemaReference) sr.SubjectVersion {
	return sr.SubjectVersion{Subject: inContextOf(holder, ref.Subject), Version: ref.Version}
}
