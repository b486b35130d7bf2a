package plain

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// scalar is one plain type. Its decoder trusts a span, which check has passed or encode has made.
type scalar struct {
	name   string
	typ    model.Type
	check  func(data []byte) error
	decode codec.Decode
	encode codec.Encode
}

var scalars = []*scalar{
	{String, model.Type{Kind: model.String}, checkText, decodeBytes, encodeText},
	{Bytes, model.Type{Kind: model.Bytes}, func([]byte) error { return nil }, decodeBytes, encodeBytes},
	{Int, model.Type{Kind: model.Int, Bits: 32}, checkLength(4, Int), decodeInt, encodeInt},
	{Long, model.Type{Kind: model.Int, Bits: 64}, checkLength(8, Long), decodeLong, encodeLong},
	{Double, model.Type{Kind: model.Float, Bits: 64}, checkLength(8, Double), decodeDouble, encodeDouble},
	{UUID, model.Type{Kind: model.UUID}, checkUUID, decodeBytes, encodeUUID},
}

// checkText is stricter than Kafka's deserializer, which puts U+FFFD in place of what it cannot read.
func checkText(data []byte) error {
	if !utf8.Valid(data) {
		return refuse(data, "is not UTF-8, as a "+String+" must be")
	}
	return nil
}

func checkLength(length int, name string) func([]byte) error {
	return func(data []byte) error {
		if len(data) != length {
			return refuse(data, fmt.Sprintf("is not %d bytes long, as a %s must be", length, name))
		}
		return nil
	}
}

func checkUUID(data []byte) error {
	// The library also takes a URN, bare digits, and 36 characters between any two others.
	if _, err := uuid.ParseBytes(data); err != nil || len(data) != 36 {
		return refuse(data, "is not a UUID of 36 characters, as a "+UUID+" must be")
	}
	return nil
}

func refuse(data []byte, reason string) error {
	return &codec.DataError{Value: framing.Show(data), Reason: reason}
}

func decodeBytes(span []byte, v *value.Scalar) error {
	v.Bytes = span
	return nil
}

func encodeBytes(dst []byte, v *value.Scalar) ([]byte, error) { return append(dst, v.Bytes...), nil }

func encodeText(dst []byte, v *value.Scalar) ([]byte, error) {
	if err := checkText(v.Bytes); err != nil {
		return dst, err
	}
	return append(dst, v.Bytes...), nil
}

// encodeUUID writes lower case, as Java does. In upper case the same key would go to another partition.
func encodeUUID(dst []byte, v *value.Scalar) ([]byte, error) {
	if err := checkUUID(v.Bytes); err != nil {
		return dst, err
	}
	return append(dst, bytes.ToLower(v.Bytes)...), nil
}

func decodeInt(span []byte, v *value.Scalar) error {
	v.Int = int64(int32(binary.BigEndian.Uint32(span)))
	return nil
}

func encodeInt(dst []byte, v *value.Scalar) ([]byte, error) {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Int)), nil
}

func decodeLong(span []byte, v *value.Scalar) error {
	v.Int = int64(binary.BigEndian.Uint64(span))
	return nil
}

func encodeLong(dst []byte, v *value.Scalar) ([]byte, error) {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int)), nil
}

func decodeDouble(span []byte, v *value.Scalar) error {
	v.Float = math.Float64frombits(binary.BigEndian.Uint64(span))
	return nil
}

// javaNaN is the one NaN that Double.doubleToLongBits gives. Go's has other bits.
const javaNaN = 0x7ff8000000000000

func encodeDouble(dst []byte, v *value.Scalar) ([]byte, error) {
	if math.IsNaN(v.Float) {
		return binary.BigEndian.AppendUint64(dst, javaNaN), nil
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float)), nil
}
