package framing

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
)

// ApicurioID says which of Apicurio's two series a number is from. It numbers every version of every artifact
// with a global id, and every distinct text with a content id, and a producer's settings choose between them.
type ApicurioID uint8

// The series. The zero value is for an id that is not Apicurio's.
const (
	// EitherID is a number from a prefix, which does not tell its series.
	EitherID ApicurioID = iota + 1
	GlobalID
	ContentID
)

const apicurioPrefixSize = 9

// ApicurioHeaders names the headers in which Apicurio's serializers can describe a key or value, in place of a prefix.
type ApicurioHeaders struct {
	prefix string // of all but Message

	GlobalID, ContentID string // 8 bytes each
	Encoding            string // of Avro: BINARY or JSON
	Message             string // the name of a Protobuf message
}

// The headers of keys and of values.
var (
	ApicurioKey   = apicurioHeaders("apicurio.key.", "apicurio.protobuf.type.key")
	ApicurioValue = apicurioHeaders("apicurio.value.", "apicurio.protobuf.type")
)

func apicurioHeaders(prefix, message string) *ApicurioHeaders {
	return &ApicurioHeaders{prefix, prefix + "globalId", prefix + "contentId", prefix + "encoding", message}
}

// Has reports whether a header is one of these, or another that describes the same part.
func (h *ApicurioHeaders) Has(name string) bool {
	return strings.HasPrefix(name, h.prefix) || name == h.Message
}

// ParseApicurio reads the zero and the 8-byte id at the start of a key or value, and returns what follows them.
func ParseApicurio(data []byte, series ApicurioID) (ID, []byte, error) {
	if len(data) >= apicurioPrefixSize && data[0] == magicNumber {
		if id, ok := ApicurioNumber(data[1:apicurioPrefixSize], series); ok {
			return id, data[apicurioPrefixSize:], nil
		}
	}
	return ID{}, nil, &codec.DataError{Value: Show(data), Reason: "does not start with Apicurio's 8-byte id"}
}

// ApicurioNumber reads the 8 bytes of an id. Confluent's id of 4 bytes, with a payload after it, gives too large a number.
func ApicurioNumber(data []byte, series ApicurioID) (ID, bool) {
	if len(data) != 8 {
		return ID{}, false
	}
	number := binary.BigEndian.Uint64(data)
	return ID{Number: uint32(number), Apicurio: series}, number != 0 && number <= math.MaxInt32
}

// AppendApicurio appends Apicurio's prefix for a schema's number.
func AppendApicurio(dst []byte, number uint32) []byte {
	return binary.BigEndian.AppendUint64(append(dst, magicNumber), uint64(number))
}
