package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// farFuture is what a producer writes that takes microseconds for milliseconds.
const farFuture = 1_800_000_000_000_000

func parseAll(t *testing.T, data []byte) (records []*kgo.Record) {
	t.Helper()
	var f Fetched
	if err := f.take("t", &kmsg.FetchResponseTopicPartition{RecordBatches: data}, Uncommitted); err != nil {
		t.Fatal(err)
	}
	for _, b := range f.Batches {
		if err := b.Each(nil, func(r *kgo.Record) error { records = append(records, r); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	return records
}

func show(records []*kgo.Record) string {
	var text strings.Builder
	for _, r := range records {
		fmt.Fprintf(&text, "%d:%s@%d ", r.Offset, r.Value, r.Timestamp.UnixMilli())
	}
	return text.String()
}

func message(offset, millis int64, attributes int8, value []byte) []byte {
	m := kmsg.MessageV1{Offset: offset, Magic: 1, Attributes: attributes, Timestamp: millis, Value: value}
	data := m.AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthEnd))
	binary.BigEndian.PutUint32(data[lengthEnd:], crc32.ChecksumIEEE(data[magicAt:]))
	return data
}

func TestMessagesFromBeforeBatchesAreRead(t *testing.T) {
	inner := slices.Concat(message(0, 5, 0, []byte("b")), message(1, farFuture, 0, []byte("c")))
	wrapper := message(12, 6, int8(kgo.CodecSnappy), xerial.Encode(nil, inner))
	data := slices.Concat(message(10, -1, 0, []byte("a")), wrapper, wrapper[:30])
	if got, want := show(parseAll(t, data)), "10:a@-1 11:b@5 12:c@1800000000000000 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// javaBatch frames its records as Java's producer does with snappy.
func javaBatch(attributes int16) []byte {
	var records []byte
	for i, delta := range []int64{0, farFuture} {
		r := kmsg.Record{TimestampDelta64: delta, OffsetDelta: int32(i), Value: []byte("v")}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		records = r.AppendTo(records)
	}
	batch := kmsg.RecordBatch{
		Magic: 2, Attributes: attributes | int16(kgo.CodecSnappy), LastOffsetDelta: 1, FirstTimestamp: 7, MaxTimestamp: 99,
		NumRecords: 2, Records: xerial.Encode(nil, records),
	}
	batch.Length = int32(headerBytes - lengthEnd + len(batch.Records))
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[crcAt:], crc32.Checksum(data[crcEnd:], castagnoli))
	return data
}

func TestTimestampsAreReadExactly(t *testing.T) {
	for attributes, want := range map[int16]string{0: "0:v@7 1:v@1800000000000007 ", appendTimeBit: "0:v@99 1:v@99 "} {
		if got := show(parseAll(t, javaBatch(attributes))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADamagedBatchIsAnError(t *testing.T) {
	data := javaBatch(0)
	data[len(data)-1] ^= 1
	if _, err := new(Batch).parse(data); !errors.Is(err, errCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestABatchIsDecompressedAChunkAtATime(t *testing.T) {
	var d draft
	for range 200 {
		d.add(&kgo.Record{Value: make([]byte, 100_000)})
	}
	compressed, codec := compress("zstd", new(bytes.Buffer), d.records)
	b, scratch, count := Batch{magic: 2, Count: d.count, attributes: int16(codec), payload: compressed}, &Scratch{}, 0
	err := b.Each(scratch, func(*kgo.Record) error { count++; return nil })
	if err != nil || count != 200 || cap(scratch.buffer) == 0 || cap(scratch.buffer) > chunkBytes {
		t.Errorf("read %d records with a buffer of %d bytes: %v", count, cap(scratch.buffer), err)
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(int16(0), int32(1), []byte{12, 0, 0, 0, 1, 1, 0})
	f.Add(int16(kgo.CodecSnappy), int32(2), javaBatch(0)[headerBytes:])
	f.Fuzz(func(t *testing.T, attributes int16, count int32, payload []byte) {
		b, seen := Batch{magic: 2, Count: count, attributes: attributes, payload: payload, from: math.MinInt64}, int32(0)
		if err := b.Each(nil, func(*kgo.Record) error { seen++; return nil }); err == nil && seen != max(count, 0) {
			t.Errorf("%d of %d records, and no error", seen, count)
		}
	})
}
