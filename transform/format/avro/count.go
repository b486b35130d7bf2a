package avro

import (
	"encoding/binary"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// isVarintCount reports whether a type's span is its count, and every int or long is a value of it.
func isVarintCount(t *model.Type) bool {
	l := wireOf(t).layout
	switch t.Kind {
	case model.Int:
		return t.Bits >= 32
	case model.Date, model.Timestamp:
		return l == layoutInt || l == layoutLong
	default:
		return false
	}
}

func isFixedScale(t *model.Type) bool { return t.Kind == model.Decimal && t.Scale != model.AnyScale }

// CountDecoder implements codec.Flattener.
func (format) CountDecoder(t *model.Type) codec.DecodeCount {
	switch l := wireOf(t).layout; {
	case isVarintCount(t) || t.Kind == model.Enum:
		return func(span []byte) (int64, bool) {
			var n uint64
			for i, b := range span { // the reader has checked it
				n |= uint64(b&0x7f) << (7 * uint(i) & 63)
			}
			return int64(n>>1) ^ -int64(n&1), true
		}
	case !isFixedScale(t) || t.Scale < -maxDigits || t.Scale > maxDigits:
		return nil
	case l == layoutBytes:
		return func(span []byte) (int64, bool) { return value.SmallUnscaled(afterVarint(span)) }
	case l == layoutFixed:
		return value.SmallUnscaled
	}
	return nil
}

// CountEncoder implements codec.Flattener.
func (format) CountEncoder(t *model.Type) codec.EncodeCount {
	switch w := wireOf(t); {
	case t.Kind == model.Enum:
		return func(dst []byte, n int64) ([]byte, bool) {
			return binary.AppendVarint(dst, n), n >= 0 && n < int64(w.size)
		}
	case isVarintCount(t):
		wide := w.layout == layoutLong
		return func(dst []byte, n int64) ([]byte, bool) {
			return binary.AppendVarint(dst, n), wide || int64(int32(n)) == n
		}
	case isFixedScale(t) && w.layout == layoutBytes:
		return func(dst []byte, n int64) ([]byte, bool) {
			size := value.SmallUnscaledSize(n)
			return value.AppendSmallUnscaled(append(dst, byte(size<<1)), n, size), true
		}
	}
	return nil
}
