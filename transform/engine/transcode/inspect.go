package transcode

import (
	"context"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/value"
)

// Decode returns a key or value of either topic as a plain value. What has no schema id is text.
func (p *Program) Decode(ctx context.Context, data []byte, headers []expression.Header, key bool) (any, error) {
	if data == nil {
		return nil, nil
	}
	f, err := unframe(data, headers, key)
	if err != nil {
		return string(data), nil //nolint:nilerr // plain keys and plain JSON are shown as they are
	}
	v, err := p.decodeFramed(ctx, f, data, key)
	if err != nil {
		return nil, fault("", err)
	}
	return v, nil
}

func (p *Program) decodeFramed(ctx context.Context, f frame, data []byte, key bool) (any, error) {
	var s *schema.Schema
	// In a dry run the target's schema is not in the registry yet.
	if i := slices.Index(p.binding.OutputIDs, f.id.Number); i >= 0 && f.id.GUID == [16]byte{} {
		s = p.plan.Sections()[i].To.Schema
	} else {
		doc, err := p.document(ctx, documentKey{f.id, key})
		if err != nil {
			return nil, err
		}
		s = doc.schema
	}
	index, payload, err := f.payload(s.Document, data)
	if err != nil {
		return nil, err
	}
	root, err := s.CodecOf(s.Document.Roots()[index])
	if err != nil {
		return nil, err
	}
	return datum.Decode(s.Format, root, payload)
}

// Show returns a key or value of either topic as JSON. One without a schema id is shown as a string.
func (p *Program) Show(ctx context.Context, data []byte, headers []expression.Header, key bool) (string, error) {
	v, err := p.Decode(ctx, data, headers, key)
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
