// Package framing reads and writes Confluent's wire format, which tells the schema of a key or value.
// It also reads Apicurio's, and says what bytes with neither look like.
package framing

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/google/uuid"

	"github.com/migrate/migrate/transform/format/codec"
)

// The headers that carry a schema's id in place of a prefix.
const (
	KeyHeader   = "__key_schema_id"
	ValueHeader = "__value_schema_id"
)

const (
	magicNumber = 0
	magicGUID   = 1
)

// ID names a schema in the registry, by Number or, if that is all that the record says, by GUID.
type ID struct {
	Number uint32
	GUID   [16]byte
	// Apicurio is set for a Number that one of Apicurio's serializers wrote in 8 bytes.
	Apicurio ApicurioID
}

func (id ID) String() string {
	if id.GUID != [16]byte{} {
		return uuid.UUID(id.GUID).String()
	}
	return strconv.FormatUint(uint64(id.Number), 10)
}

// Framed reports whether data starts as a framed key or value does.
func Framed(data []byte) bool { return len(data) > 0 && data[0] <= magicGUID }

// Parse reads the id at the start of a prefix or header, and returns what follows it.
func Parse(data []byte) (ID, []byte, error) {
	switch {
	case len(data) >= 5 && data[0] == magicNumber:
		return ID{Number: binary.BigEndian.Uint32(data[1:])}, data[5:], nil
	case len(data) >= 17 && data[0] == magicGUID:
		return ID{GUID: [16]byte(data[1:17])}, data[17:], nil
	case len(data) == 0:
		return ID{}, nil, &codec.DataError{Reason: "has zero bytes, which is neither a record nor a tombstone"}
	case Framed(data):
		return ID{}, nil, &codec.DataError{Value: fmt.Sprintf("0x%x", data), Reason: "is too short to hold a schema id"}
	}
	return ID{}, nil, NoID(data)
}

// Number is Parse for a prefix with a number that a registry could have given out. It reports false for anything else.
func Number(data []byte) (number uint32, rest []byte, ok bool) {
	if len(data) < 5 || data[0] != magicNumber {
		return 0, nil, false
	}
	number = binary.BigEndian.Uint32(data[1:])
	return number, data[5:], number != 0
}

// NoID is the error for a key or value that should start with a schema id.
func NoID(data []byte) error {
	return &codec.DataError{Value: Show(data), Reason: "does not start with a schema id"}
}

// Prefixed returns the id that data starts with, if that is one which a registry could have given out.
func Prefixed(data []byte) (ID, bool) {
	if !Framed(data) {
		return ID{}, false
	}
	id, _, err := Parse(data)
	return id, err == nil && id != ID{} && id.Number <= math.MaxInt32
}

// Append appends the prefix for a schema's number.
func Append(dst []byte, number uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, magicNumber), number)
}
