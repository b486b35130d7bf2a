package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/contract"
)

// body is a schema as the registry takes it. The type of sr would drop a contract's encoding rules.
type body struct {
	Schema     string               `json:"schema"`
	Type       sr.SchemaType        `json:"schemaType,omitempty"`
	References []sr.SchemaReference `json:"references,omitempty"`
	contract.Contract
}

// stored is a schema as the registry gives it. Only newer ones name the subject and version of an id.
type stored struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	ID      uint32 `json:"id"`
	body
}

func subjectPath(subject string) string { return "/subjects/" + url.PathEscape(subject) }

// askSchema makes a request whose answer is a schema.
func (c *Client) askSchema(ctx context.Context, api *sr.Client, method, path string, send any) (stored, error) {
	var s stored
	err := api.Do(ctx, method, path, send, &s)
	if err == nil && s.Schema == "" {
		err = errNoSchemaInAnswer
	}
	s.Subject = c.local(s.Subject)
	return s, err
}

// lacksPath reports whether the answer is that of a registry that does not have this part of the API.
func lacksPath(err error) bool {
	r, ok := errors.AsType[*sr.ResponseError](err)
	if !ok {
		return false
	}
	return r.StatusCode == http.StatusNotFound && !isNotFound(r) || r.StatusCode == http.StatusMethodNotAllowed || r.StatusCode == http.StatusNotImplemented
}

// readOptional gets what not every registry has, or tells to every user. The answer is nil if there is none.
func readOptional[T any](ctx context.Context, c *Client, what, path string) (*T, error) {
	answer, err := call(ctx, c, what, func(ctx context.Context, api *sr.Client) (*T, error) {
		answer := new(T)
		err := api.Do(ctx, http.MethodGet, path, nil, answer)
		if lacksPath(err) {
			return nil, nil
		}
		return answer, err
	})
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// IsDenied reports whether the registry knows the user, and does not allow the request.
func IsDenied(err error) bool { return status(err) == http.StatusForbidden }
