package transcode

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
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
