package kafka

import (
	"bytes"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The framing of a batch, and the most that the framing of a record and of a header take.
const (
	batchOverhead  = headerBytes
	recordOverhead = 5 + 1 + 10 + 5 + 5 + 5 + 5
	headerOverhead = 5 + 5
)

// Size bounds the bytes of an uncompressed batch that holds only this record.
func Size(key, value []byte, headers []kgo.RecordHeader) int {
	size := batchOverhead + recordOverhead + len(key) + len(value)
	for i := range headers {
		size += headerOverhead + len(headers[i].Key) + len(headers[i].Value)
	}
	return size
}

// SizeAlone gives the exact bytes of a batch that holds only this record, before and after the compression that
// a large record gets. Kafka applies a topic's limit to the second, so a record that is larger may still fit.
func SizeAlone(topic Configs, record *kgo.Record) (plain, compressed int) {
	var d draft
	d.add(record)
	records, _ := compress(largeCodec(topic), new(bytes.Buffer), d.records)
	return headerBytes + len(d.records), headerBytes + len(records)
}

// largeCodec is for a record that fits only compressed. The broker compresses again if the topic names a codec.
// If it names none we choose zstd, so that what any codec fitted into the source fits again.
func largeCodec(topic Configs) string {
	if codec := topic["compression.type"]; codec != "" && codec != "producer" {
		return codec
	}
	return "zstd"
}

var compressors = map[string]kgo.Compressor{
	"gzip":   newCompressor(kgo.GzipCompression()),
	"snappy": newCompressor(kgo.SnappyCompression()),
	"lz4":    newCompressor(kgo.Lz4Compression()),
	"zstd":   newCompressor(kgo.ZstdCompression()),
}

func newCompressor(codec kgo.CompressionCodec) kgo.Compressor {
	compressor, _ := kgo.DefaultCompressor(codec) // only an unknown codec or level is an error
	return compressor
}

// compress leaves records as they are if the codec is none, or would not shrink them.
func compress(codec string, buffer *bytes.Buffer, records []byte) ([]byte, kgo.CompressionCodecType) {
	if compressor := compressors[codec]; compressor != nil {
		buffer.Reset()
		if compressed, used := compressor.Compress(buffer, records); used > kgo.CodecNone && len(compressed) < len(records) {
			return compressed, used
		}
	}
	return records, kgo.CodecNone
}
