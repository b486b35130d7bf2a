package transcode

import (
	"context"
	"errors"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/value"
)

// Decode returns a key or value of the target as a plain value. What has neither a schema id nor a type in the plan is text.
func (p *Program) Decode(ctx context.Context, data []byte, headers []expression.Header, key bool) (any, error) {
	if data == nil {
		return nil, nil
	}
	var failure error
	for _, s := range p.plan.Sections() {
		// JSON with no framing can share a topic with framed records.
		if (s == p.plan.Key) != key || s.File.Registered() || s.To.Schema.Format.Info().SelfDelimiting && framing.Framed(data) {
			continue
		}
		v, err := datum.Decode(s.To.Schema.Format, s.To.Codec, data)
		if err == nil {
			return v, nil
		}
		failure = fault("", err)
	}
	if failure != nil {
		return nil, failure
	}
	return p.decodeByID(ctx, data, headers, key, p.targetSchema)
}

// DecodeSource is Decode for a key or value of the source. Of several versions that fit it, the latest reads it.
func (p *Program) DecodeSource(ctx context.Context, data []byte, headers []expression.Header, key bool) (any, error) {
	if data == nil {
		return nil, nil
	}
	if p.source(key).isCopied() {
		return p.decodeByID(ctx, data, headers, key, p.sourceSchema)
	}
	r := p.NewRunner()
	r.budget.Reset(len(data))
	part := r.value
	if key {
		part = r.key
	}
	if err := part.read(ctx, data, headers); err != nil {
		return nil, err
	}
	read := part.readings[0]
	switch {
	case read.writer == nil:
		return nil, nil
	case read.writer.isSkipped():
		return string(data), nil
	}
	v, err := datum.Show(read.writer.Schema.Format, &read.tree, read.root, read.writer.Model())
	if err != nil {
		return nil, fault(part.name, err)
	}
	return v, nil
}

// schemaOf finds the schema of an id on one side. With two registries, each has its own ids.
type schemaOf func(context.Context, documentKey) (*schema.Schema, error)

func (p *Program) sourceSchema(ctx context.Context, key documentKey) (*schema.Schema, error) {
	doc, err := p.document(ctx, key)
	if err != nil {
		return nil, err
	}
	return doc.schema, nil
}

func (p *Program) targetSchema(ctx context.Context, key documentKey) (*schema.Schema, error) {
	// In a dry run the target's schema is not in the registry yet.
	if i := slices.Index(p.binding.OutputIDs, key.id.Number); i >= 0 && key.id.GUID == [16]byte{} {
		return p.plan.Sections()[i].To.Schema, nil
	}
	if p.binding.LookupTarget == nil {
		return p.sourceSchema(ctx, key)
	}
	found, err := p.binding.LookupTarget(ctx, key.id, key.key)
	switch {
	case errors.Is(err, ErrNoSuchSchema):
		return nil, notInRegistry(key.id)
	case err != nil:
		return nil, &lookupError{err}
	}
	return found, nil
}

func (p *Program) decodeByID(ctx context.Context, data []byte, headers []expression.Header, key bool, find schemaOf) (any, error) {
	f, err := unframe(data, headers, key)
	if err != nil {
		return string(data), nil //nolint:nilerr // plain keys and plain JSON are shown as they are
	}
	v, err := p.decodeFramed(ctx, f, data, key, find)
	if _, outage := errors.AsType[*lookupError](err); err != nil && !outage && p.source(key).isCopied() {
		return string(data), nil // it only starts as a framed one does
	}
	if err != nil {
		return nil, fault("", err)
	}
	return v, nil
}

func (p *Program) decodeFramed(ctx context.Context, f frame, data []byte, key bool, find schemaOf) (any, error) {
	s, err := find(ctx, documentKey{f.id, key})
	if err != nil {
		return nil, err
	}
	index, payload, err := f.payload(s.Document, data, p.source(key).sections)
	if err != nil {
		return nil, err
	}
	root, err := s.CodecOf(s.Document.Roots()[index])
	if err != nil {
		return nil, err
	}
	return datum.Decode(s.Format, root, trimMark(s.Format, payload))
}

// Show returns a key or value of the target as JSON. One without a schema id is shown as a string.
func (p *Program) Show(ctx context.Context, data []byte, headers []expression.Header, key bool) (string, error) {
	v, err := p.Decode(ctx, data, headers, key)
	if err != nil {
		return "", err
	}
	return string(value.AppendJSON(nil, v)), nil
}

// ShowSource is Show for a key or value of the source.
func (p *Program) ShowSource(ctx context.Context, data []byte, headers []expression.Header, key bool) (string, error) {
	v, err := p.DecodeSource(ctx, data, headers, key)
	if err != nil {
		return "", err
	}
	return string(value.AppendJSON(nil, v)), nil
}

// Diff lists the fields in which two keys or two values differ. It can be empty for different bytes.
func (p *Program) Diff(ctx context.Context, want, got []byte, key bool) ([]datum.Difference, error) {
	wanted, err := p.Decode(ctx, want, nil, key)
	if err != nil {
		return nil, err
	}
	found, err := p.Decode(ctx, got, nil, key)
	if err != nil {
		return nil, err
	}
	return datum.Diff(wanted, found), nil
}
