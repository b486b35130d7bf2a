package registry

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/format/schema"
)

// Subjects returns the live subjects that start with a prefix, sorted. A user who may not list them gets none.
func (c *Client) Subjects(ctx context.Context, prefix string) ([]string, error) {
	subjects, err := call(sr.WithParams(ctx, sr.SubjectPrefix(prefix)), c, "list subjects", func(ctx context.Context, api *sr.Client) ([]string, error) {
		return api.Subjects(ctx)
	})
	if IsDenied(err) {
		return nil, nil
	}
	for i, subject := range subjects {
		subjects[i] = c.local(subject)
	}
	// Not every registry honours the prefix.
	subjects = slices.DeleteFunc(subjects, func(s string) bool { return !strings.HasPrefix(s, prefix) })
	slices.Sort(subjects)
	return subjects, err
}

// What [Client.Schemas] takes beside the number of a version.
const (
	AllVersions   = 0
	LatestVersion = -1
)

// Schemas returns the live versions of a subject, oldest first, or just one.
func (c *Client) Schemas(ctx context.Context, subject string, version int) ([]*schema.Schema, error) {
	var err error
	versions := make([]Version, 1)
	switch version {
	case AllVersions:
		versions, err = c.Versions(ctx, subject)
	case LatestVersion:
		versions[0], err = c.Latest(ctx, subject)
	default:
		versions[0], err = c.Version(ctx, subject, version)
	}
	if err != nil {
		return nil, err
	}
	schemas := make([]*schema.Schema, len(versions))
	for i, v := range versions {
		if schemas[i], err = schema.ParseText(v.Text); err != nil {
			return nil, err
		}
	}
	return schemas, nil
}

// TopicSubject names the subject of a topic's keys or values under Confluent's default strategy.
func TopicSubject(topic string, key bool) string {
	if key {
		return topic + "-key"
	}
	return topic + "-value"
}
