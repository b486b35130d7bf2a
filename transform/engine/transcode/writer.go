package transcode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
)

type documentKey struct {
	id  framing.ID
	key bool
}

// document is a schema from the registry, with a writer for each of its root types that a record has used.
type document struct {
	documentKey
	schema  *schema.Schema
	writers map[int]*writer
}

// frame is a key or value taken apart.
type frame struct {
	id framing.ID
	// selector starts with what chooses the root type. Unless it came from a header, the payload follows that.
	selector []byte
	inHeader bool
}

// header returns the last header that carries the schema id, as Confluent's readers take it.
func header(headers []expression.Header, key bool) []byte {
	name := framing.ValueHeader
	if key {
		name = framing.KeyHeader
	}
	for i := len(headers) - 1; i >= 0; i-- {
		if headers[i].Key == name {
			return headers[i].Value
		}
	}
	return nil
}

func unframe(data []byte, headers []expression.Header, key bool) (frame, error) {
	var f frame
	var err error
	if h := header(headers, key); h != nil {
		f.inHeader, data = true, h
	}
	f.id, f.selector, err = framing.Parse(data)
	return f, err
}

// WriterID returns the schema that a key or value says it was written with.
func WriterID(data []byte, headers []expression.Header, key bool) (framing.ID, bool) {
	if data == nil {
		return framing.ID{}, false
	}
	f, err := unframe(data, headers, key)
	return f.id, err == nil
}

// payload returns the index of the root type and the bytes of the record itself.
func (f *frame) payload(doc codec.Document, data []byte) (int, []byte, error) {
	root, n, err := doc.Select(f.selector)
	if err != nil || f.inHeader {
		return root, data, err
	}
	return root, f.selector[n:], nil
}

// document looks a schema up once. The error is a *codec.DataError if the registry has no such schema.
func (p *Program) document(ctx context.Context, key documentKey) (*document, error) {
	p.mu.Lock()
	doc := p.documents[key]
	p.mu.Unlock()
	if doc != nil {
		return doc, nil
	}
	lookup := p.binding.Lookup
	if key.key && p.binding.LookupKey != nil {
		lookup = p.binding.LookupKey
	}
	found, err := lookup(ctx, key.id)
	if errors.Is(err, ErrNoSuchSchema) {
		return nil, &codec.DataError{
			Value: "schema " + key.id.String(), Reason: "is not in the registry",
			Remedy: "check that this is the registry that the topic's producers use",
		}
	}
	if err != nil {
		return nil, &lookupError{err}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.documents[key] == nil {
		p.documents[key] = &document{documentKey: key, schema: found, writers: map[int]*writer{}}
	}
	return p.documents[key], nil
}

// lookupError keeps a failure of the registry from being taken for a fault of the record.
type lookupError struct{ error }

func (p *Program) writer(doc *document, root int) (*writer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := doc.writers[root]; w != nil {
		return w, nil
	}
	t := &plan.Type{Name: "schema " + doc.id.String(), Schema: doc.schema}
	var err error
	if t.Codec, err = doc.schema.CodecOf(doc.schema.Document.Roots()[root]); err != nil {
		return nil, &lookupError{fmt.Errorf("%s: %w", t.Name, err)}
	}
	w := &writer{Type: t, section: p.plan.Key}
	if !doc.key {
		w.section = SectionFor(p.plan, t)
	}
	w.prefix = p.prefixes[w.section]
	doc.writers[root] = w
	return w, nil
}

// SectionFor finds the value section for a type: the one that lists it, else the only one that lists a type of that name.
func SectionFor(p *plan.Plan, t *plan.Type) *plan.Section {
	framed := slices.DeleteFunc(slices.Clone(p.Values), func(s *plan.Section) bool { return s.File.Unframed() })
	if len(framed) == 0 {
		framed = p.Values // producers have begun to frame the same JSON
	}
	if len(framed) == 1 && !isSibling(t, framed[0]) {
		return framed[0]
	}
	fingerprint, own := t.Schema.Fingerprint(), t.Model()
	for _, same := range []func(*plan.Type) bool{
		func(listed *plan.Type) bool {
			return listed.Model().Name == own.Name && listed.Schema.Fingerprint() == fingerprint
		},
		func(listed *plan.Type) bool { return own.Name != "" && listed.Model().Name == own.Name },
		func(listed *plan.Type) bool { return own.Name != "" && listed.Model().ShortName() == own.ShortName() },
	} {
		matching := slices.DeleteFunc(slices.Clone(framed), func(s *plan.Section) bool { return !slices.ContainsFunc(s.From, same) })
		if len(matching) == 1 {
			return matching[0]
		}
	}
	return nil
}

// isSibling reports whether t's schema also declares, as another root, a type that the section lists.
// Then t is a second kind of record and no new version of that type, however well its fields fit.
func isSibling(t *plan.Type, s *plan.Section) bool {
	roots := t.Schema.Document.Roots()
	return len(roots) > 1 && slices.ContainsFunc(s.From, func(listed *plan.Type) bool {
		return listed.Model().Name != t.Model().Name && slices.Contains(roots, listed.Model().Name)
	})
}
