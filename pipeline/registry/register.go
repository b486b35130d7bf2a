package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// Find returns the id that an output's schema has under its subject, or [ErrNotFound]. It writes nothing.
func (c *Client) Find(ctx context.Context, out plan.Output) (uint32, error) {
	return c.place(ctx, out, false)
}

// Register returns the id of an output's schema, and first registers it and its references if they are not there.
// A schema that is there already needs no right to write. One that the registry will not take is a refusal.
func (c *Client) Register(ctx context.Context, out plan.Output) (uint32, error) {
	return c.place(ctx, out, true)
}

// RegisterAll registers a plan's outputs, and returns their ids for [transcode.Binding].
func (c *Client) RegisterAll(ctx context.Context, outputs []plan.Output) ([]uint32, error) {
	ids := make([]uint32, len(outputs))
	for i, out := range outputs {
		var err error
		if ids[i], err = c.Register(ctx, out); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (c *Client) place(ctx context.Context, out plan.Output, create bool) (uint32, error) {
	schema, err := c.link(ctx, out, create)
	if err != nil {
		return 0, err
	}
	found, err := c.find(ctx, out.Subject, schema)
	if create && errors.Is(err, ErrNotFound) {
		return c.register(ctx, out.Subject, schema)
	}
	return uint32(found.ID), err
}

func (c *Client) find(ctx context.Context, subject string, schema sr.Schema) (sr.SubjectSchema, error) {
	found, err := call(ctx, c, "find the schema under subject "+subject, func(ctx context.Context, api *sr.Client) (sr.SubjectSchema, error) {
		return withSchema(api.LookupSchema(ctx, subject, schema))
	})
	return found, asRefusal(err, subject)
}

func (c *Client) register(ctx context.Context, subject string, schema sr.Schema) (uint32, error) {
	id, err := call(ctx, c, "register a schema under subject "+subject, func(ctx context.Context, api *sr.Client) (int, error) {
		id, err := api.RegisterSchema(ctx, subject, schema, -1, -1)
		if err == nil && id <= 0 {
			err = errNoSchemaInAnswer
		}
		return id, err
	})
	if err != nil {
		return 0, asRefusal(err, subject)
	}
	c.log.Info("registered schema", "subject", subject, "id", id)
	return uint32(id), nil
}

// Standing is what [Client.Test] found out about a schema that the registry does not refuse.
type Standing struct {
	// ID is the schema's id if it is registered already, else 0.
	ID uint32
	// Untested says why the registry could not be asked, or is empty if it was.
	Untested string
}

// Test asks whether [Client.Register] would succeed, and writes nothing. The error is a refusal if it would not.
func (c *Client) Test(ctx context.Context, out plan.Output) (Standing, error) {
	schema, err := c.link(ctx, out, false)
	if errors.Is(err, ErrNotFound) {
		return Standing{Untested: "the schemas that it refers to are not registered yet"}, c.writable(ctx, out.Subject)
	}
	if err != nil {
		return Standing{}, err
	}
	found, err := c.find(ctx, out.Subject, schema)
	if !errors.Is(err, ErrNotFound) {
		return Standing{ID: uint32(found.ID)}, err
	}
	if err := c.writable(ctx, out.Subject); err != nil {
		return Standing{}, err
	}
	return c.compatible(ctx, out.Subject, schema)
}

func (c *Client) compatible(ctx context.Context, subject string, schema sr.Schema) (Standing, error) {
	const asRegistrationDoes = -2 // against the versions that the subject's level names
	result, err := call(sr.WithParams(ctx, sr.Verbose), c, "test compatibility with subject "+subject,
		func(ctx context.Context, api *sr.Client) (sr.CheckCompatibilityResult, error) {
			return api.CheckCompatibility(ctx, subject, asRegistrationDoes, schema)
		})
	switch {
	case errors.Is(err, ErrNotFound): // a new subject takes anything
		return Standing{}, nil
	case status(err) == http.StatusForbidden:
		return Standing{Untested: "this user may not test compatibility"}, nil
	case err != nil:
		return Standing{}, asRefusal(err, subject)
	case !result.Is:
		return Standing{}, incompatible(subject, strings.Join(result.Messages, "; "))
	}
	return Standing{}, nil
}

// writable refuses a subject whose mode bars new schemas. Not every registry or user can tell the mode,
// and registration has the last word, so no answer is no objection.
func (c *Client) writable(ctx context.Context, subject string) error {
	mode, err := call(sr.WithParams(ctx, sr.DefaultToGlobal), c, "read the mode of subject "+subject,
		func(ctx context.Context, api *sr.Client) (sr.Mode, error) {
			result := api.Mode(ctx, subject)[0]
			return result.Mode, result.Err
		})
	if err != nil || mode == sr.ModeReadWrite {
		return ctx.Err()
	}
	return finding.Refuse("registry-read-only", fmt.Sprintf("subject %s is in mode %s, and does not hold the target schema", subject, mode),
		"register the schema in the way that this registry allows, or set the subject's mode to READWRITE")
}

func asRefusal(err error, subject string) error {
	answer, ok := errors.AsType[*answerError](err)
	if !ok {
		return err
	}
	switch r := answer.response; r.StatusCode {
	case http.StatusConflict:
		return incompatible(subject, r.Message)
	case http.StatusUnprocessableEntity:
		return finding.Refuse("schema-rejected", fmt.Sprintf("the registry rejects the schema for subject %s: %s", subject, r.Message),
			"mend the schema file, or the subject's settings in the registry")
	}
	return err
}

func incompatible(subject, why string) error {
	message := fmt.Sprintf("the registry finds the schema incompatible with subject %s", subject)
	if why != "" {
		message += ": " + why
	}
	return finding.Refuse("schema-incompatible", message, "use a new target topic or subject, or change the subject's compatibility level")
}
