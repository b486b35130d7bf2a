package avro

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// long reads a varint. One that is padded with zero groups is valid, as it is to Apache Avro.
func (r *reader) long(pos int) (v int64, end int) {
	v, n := binary.Varint(r.buf[pos:])
	switch {
	case n > 0:
		return v, pos + n
	case n == 0:
		return 0, r.malformed("", truncated)
	}
	return 0, r.malformed("", "has a number that is longer than 64 bits")
}

// varintLength returns the length of the varint at pos without a loop, whose end the processor
// could not predict. It returns more than 8 if the varint is longer, or too near the end to tell.
func varintLength(buf []byte, pos int) int {
	if len(buf)-pos < 8 {
		return 9
	}
	return bits.TrailingZeros64(^binary.LittleEndian.Uint64(buf[pos:])&0x8080808080808080)/8 + 1
}

func (r *reader) skipLong(pos int) int {
	if n := varintLength(r.buf, pos); n <= 8 {
		return pos + n
	}
	_, end := r.long(pos)
	return end
}

func (r *reader) skipInt(pos int) int {
	if n := varintLength(r.buf, pos); n < maxIntBytes {
		return pos + n
	}
	v, end := r.long(pos)
	switch {
	case end == failed:
		return failed
	case v < math.MinInt32 || v > math.MaxInt32:
		return r.malformed(strconv.FormatInt(v, 10), "is out of range for an int")
	case end-pos > maxIntBytes:
		return r.malformed("", "has an int that is longer than 5 bytes")
	}
	return end
}

func (r *reader) skipBoolean(pos int) int {
	switch {
	case pos >= len(r.buf):
		return r.malformed("", truncated)
	case r.buf[pos] > 1:
		return r.malformed(strconv.Itoa(int(r.buf[pos])), "is not a boolean, which is 0 or 1")
	}
	return pos + 1
}

func (r *reader) skipBytes(pos int) int {
	n, pos := r.length(pos)
	return pos + n
}

// length reads a number of bytes that must follow. It is 0 on failure.
func (r *reader) length(pos int) (n, end int) {
	v, end := r.long(pos)
	switch {
	case end == failed:
		return 0, failed
	case v < 0:
		return 0, r.malformed(strconv.FormatInt(v, 10), "is not a length")
	case v > int64(len(r.buf)-end):
		return 0, r.malformed("", "is cut short: it claims more bytes than the record has left")
	}
	return int(v), end
}

// index reads a number in [0, limit).
func (r *reader) index(pos, limit int, reason string) (index int32, end int) {
	v, end := r.long(pos)
	if end != failed && (v < 0 || v >= int64(limit)) {
		return 0, r.malformed(strconv.FormatInt(v, 10), reason)
	}
	return int32(v), end
}
