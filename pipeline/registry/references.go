package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
)

// link turns an output's schema into the registry's form, in which a reference is a subject and a version.
//
// A plan knows a reference only by name and text. It is sought under the subjects that the output's subject
// already uses for that name, so that a schema which its team registered keeps its id. Otherwise its name
// is its subject, as with Confluent's serializers.
func (c *Client) link(ctx context.Context, out plan.Output, create bool) (sr.Schema, error) {
	text := out.Schema.Text()
	l := linker{client: c, holder: out.Subject, create: create, homes: map[string][]string{}, linked: map[string][]linked{}}
	if len(text.References) > 0 {
		if err := l.learnHomes(ctx); err != nil {
			return sr.Schema{}, err
		}
	}
	return l.schema(ctx, text)
}

type linker struct {
	client *Client
	holder string
	create bool
	homes  map[string][]string // reference name → subjects, the most recently used first
	linked map[string][]linked // by name, which two files can each use for another schema
}

type linked struct {
	text      schema.Text
	reference sr.SchemaReference
}

func (l *linker) learnHomes(ctx context.Context) error {
	numbers, err := l.client.versionNumbers(ctx, l.holder)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	var queue []sr.SubjectVersion
	for _, n := range slices.Backward(numbers) {
		queue = append(queue, sr.SubjectVersion{Subject: l.holder, Version: n})
	}
	for i := 0; i < len(queue); i++ {
		stored, err := l.client.stored(ctx, queue[i])
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		for _, ref := range stored.References {
			if !slices.Contains(l.homes[ref.Name], ref.Subject) {
				l.homes[ref.Name] = append(l.homes[ref.Name], ref.Subject)
			}
			if at := pinned(queue[i].Subject, ref); !slices.Contains(queue, at) {
				queue = append(queue, at)
			}
		}
	}
	return nil
}

func (l *linker) schema(ctx context.Context, text schema.Text) (sr.Schema, error) {
	schema := sr.Schema{Schema: text.Text}
	if err := schema.Type.UnmarshalText([]byte(text.Type)); err != nil {
		return schema, err
	}
	for _, child := range text.References {
		i := slices.IndexFunc(l.linked[child.Name], func(known linked) bool { return reflect.DeepEqual(known.text, child) })
		if i < 0 {
			ref, err := l.reference(ctx, child)
			if err != nil {
				return schema, err
			}
			i = len(l.linked[child.Name])
			l.linked[child.Name] = append(l.linked[child.Name], linked{child, ref})
		}
		schema.References = append(schema.References, l.linked[child.Name][i].reference)
	}
	return schema, nil
}

func (l *linker) reference(ctx context.Context, text schema.Text) (sr.SchemaReference, error) {
	schema, err := l.schema(ctx, text)
	if err != nil {
		return sr.SchemaReference{}, err
	}
	under := func(subject string) (sr.SchemaReference, error) {
		found, err := l.client.find(ctx, inContextOf(l.holder, subject), schema)
		return sr.SchemaReference{Name: text.Name, Subject: subject, Version: found.Version}, err
	}
	for _, home := range l.homes[text.Name] {
		if ref, err := under(home); !errors.Is(err, ErrNotFound) {
			return ref, err
		}
	}
	ref, err := under(text.Name)
	if !l.create || !errors.Is(err, ErrNotFound) {
		return ref, err
	}
	if _, err := l.client.register(ctx, inContextOf(l.holder, text.Name), schema); err != nil {
		return ref, fmt.Errorf("reference %s: %w", text.Name, err)
	}
	return under(text.Name) // registration does not tell the version
}
