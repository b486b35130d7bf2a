package registry

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// Subjects returns the live subjects that start with a prefix, sorted. A user who may not list them gets none.
func (c *Client) Subjects(ctx context.Context, prefix string) ([]string, error) {
	subjects, err := call(sr.WithParams(ctx, sr.SubjectPrefix(prefix)), c, "list subjects", func(ctx context.Context, api *sr.Client) ([]string, error) {
		return api.Subjects(ctx)
	})
	if status(err) == http.StatusForbidden {
		return nil, nil
	}
	// Not every registry honours the prefix.
	subjects = slices.DeleteFunc(subjects, func(s string) bool { return !strings.HasPrefix(s, prefix) })
	slices.Sort(subjects)
	return subjects, err
}
