package registry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
)

// Lookup returns the parsed schema of an id or GUID, from the cache if it can. It serves as [transcode.Binding].Lookup.
func (c *Client) Lookup(ctx context.Context, _ string, id framing.ID) (*schema.Schema, error) {
	if known, ok := c.cache.schemas.Load(id); ok {
		return known.(*schema.Schema), nil
	}
	text, err := c.Text(ctx, id)
	if err != nil {
		return nil, err
	}
	parsed, err := schema.ParseText(text)
	if err != nil {
		return nil, finding.Refuse("unreadable-schema", fmt.Sprintf("the registry's %s cannot be read: %v", describe(id), err),
			"records written with it cannot be migrated; check that this is the registry that their producer uses")
	}
	known, _ := c.cache.schemas.LoadOrStore(id, parsed)
	return known.(*schema.Schema), nil
}

// Text returns the schema of an id or GUID, with its references at their pinned versions.
func (c *Client) Text(ctx context.Context, id framing.ID) (schema.Text, error) {
	// Ids are Java ints. A registry answers a larger one like a path that it does not have.
	if id.Number > math.MaxInt32 || c.cache.missedLately(id) {
		return schema.Text{}, noSuch(id)
	}
	stored, err := call(ctx, c, "read "+describe(id), func(ctx context.Context, api *sr.Client) (sr.SubjectSchema, error) {
		if id.GUID != uuid.Nil {
			return byGUID(ctx, api, id.GUID)
		}
		s, err := api.SchemaByID(ctx, int(id.Number))
		return withSchema(sr.SubjectSchema{Schema: s}, err)
	})
	if errors.Is(err, ErrNotFound) {
		c.cache.miss(id)
		return schema.Text{}, noSuch(id)
	}
	if err != nil {
		return schema.Text{}, err
	}
	return c.resolve(ctx, describe(id), stored)
}

// byGUID also covers registries older than GUIDs, which lack the path, and so hold no such schema.
func byGUID(ctx context.Context, api *sr.Client, guid uuid.UUID) (sr.SubjectSchema, error) {
	s, err := api.SchemaByGUID(ctx, guid.String())
	if r, ok := errors.AsType[*sr.ResponseError](err); ok && r.ErrorCode == http.StatusNotFound {
		// Only a registry knows that there is no schema 0; its not-found then stands for ours.
		if _, probe := api.SchemaByID(ctx, 0); probe != nil {
			return s, probe
		}
	}
	return withSchema(s, err)
}

func withSchema(s sr.SubjectSchema, err error) (sr.SubjectSchema, error) {
	if err == nil && s.Schema.Schema == "" {
		err = errNoSchemaInAnswer
	}
	return s, err
}

func noSuch(id framing.ID) error {
	return fmt.Errorf("%s: %w", describe(id), ErrNotFound)
}

func describe(id framing.ID) string {
	if id.GUID != uuid.Nil {
		return "schema " + uuid.UUID(id.GUID).String()
	}
	return fmt.Sprintf("schema %d", id.Number)
}

// Version is one version of a subject.
type Version struct {
	Subject string
	Version int
	ID      uint32
	Text    schema.Text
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
	stored, err := c.stored(ctx, sr.SubjectVersion{Subject: subject, Version: version})
	if err != nil {
		return Version{}, err
	}
	text, err := c.resolve(ctx, fmt.Sprintf("%s version %d", subject, version), stored)
	return Version{Subject: subject, Version: stored.Version, ID: uint32(stored.ID), Text: text}, err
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

func (c *Client) stored(ctx context.Context, at sr.SubjectVersion) (sr.SubjectSchema, error) {
	if s, ok := c.cache.version(at); ok {
		return s, nil
	}
	// Old records still need the references that were soft-deleted since.
	ctx = sr.WithParams(ctx, sr.ShowDeleted)
	what := fmt.Sprintf("read subject %s version %d", at.Subject, at.Version)
	s, err := call(ctx, c, what, func(ctx context.Context, api *sr.Client) (sr.SubjectSchema, error) {
		return withSchema(api.SchemaByVersion(ctx, at.Subject, at.Version))
	})
	if err == nil && at.Version > 0 {
		c.cache.versions.Store(at, s)
	}
	return s, err
}

// resolve fetches what a schema refers to, at any depth.
func (c *Client) resolve(ctx context.Context, name string, s sr.SubjectSchema) (schema.Text, error) {
	r := resolver{client: c, root: name, seen: map[sr.SubjectVersion]*schema.Text{}}
	return r.text(ctx, name, s)
}

type resolver struct {
	client *Client
	root   string
	seen   map[sr.SubjectVersion]*schema.Text // nil while that version is being resolved
}

func (r *resolver) text(ctx context.Context, name string, s sr.SubjectSchema) (schema.Text, error) {
	text := schema.Text{Type: s.Type.String(), Name: name, Text: s.Schema.Schema}
	for _, ref := range s.References {
		child, err := r.reference(ctx, pinned(s.Subject, ref))
		if err != nil {
			return text, err
		}
		child.Name = ref.Name
		text.References = append(text.References, child)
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
	stored, err := r.client.stored(ctx, at)
	if errors.Is(err, ErrNotFound) {
		// Not ErrNotFound: the records are sound, and must not become dead letters.
		return schema.Text{}, r.broken(at, "the registry does not have")
	}
	if err != nil {
		return schema.Text{}, err
	}
	text, err := r.text(ctx, "", stored)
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

func inContextOf(holder, subject string) string {
	const mark = ":."
	rest, qualified := strings.CutPrefix(holder, mark)
	if !qualified || strings.HasPrefix(subject, mark) {
		return subject
	}
	name, _, _ := strings.Cut(rest, ":")
	return mark + name + ":" + subject
}
