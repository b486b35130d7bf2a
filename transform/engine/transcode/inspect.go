package transcode

import (
	"context"
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/schema"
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
	root, err := s.Document.Root(s.Document.Roots()[index])
	if err != nil {
		return nil, err
	}
	return datum.Decode(s.Format, root, payload)
}
