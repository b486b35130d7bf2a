package transcode

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
)

// Body returns what follows the schema id of a key or value, in either framing: what chooses
// the root type, then the payload. Of a record with no schema id it is the whole.
func Body(data []byte, headers []expression.Header, key bool) []byte {
	switch f, err := unframe(data, headers, key); {
	case err != nil:
		return data
	case f.inHeader:
		return slices.Concat(f.selector, data)
	default:
		return f.selector
	}
}

// ApicurioID is WriterID for Apicurio's framing. An id in a prefix does not tell its series.
func ApicurioID(data []byte, headers []expression.Header, key bool) (framing.ID, bool) {
	f, err := unframeApicurio(data, headers, key, framing.EitherID)
	return f.id, err == nil
}

// ApicurioBody is Body for Apicurio's framing, whose headers choose the root type by its name in the schema.
func ApicurioBody(doc codec.Document, data []byte, headers []expression.Header, key bool) []byte {
	f, err := unframeApicurio(data, headers, key, framing.EitherID)
	if err != nil {
		return data
	}
	i, payload, err := f.payload(doc, data, nil)
	if err != nil {
		return data
	}
	root, err := doc.Root(doc.Roots()[i])
	if err != nil {
		return data
	}
	return slices.Concat(root.Selector(), payload)
}
