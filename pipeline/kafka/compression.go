package kafka

import (
	"bytes"
	"cmp"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecNames = map[kgo.CompressionCodecType]string{kgo.CodecGzip: "gzip", kgo.CodecLz4: "lz4", kgo.CodecZstd: "zstd"}

// codec chooses how to compress a batch. A broker compresses again what is not in the codec that its topic names.
// Without one the source's keeps the copy about as small as the source.
func (t *Topic) codec(source kgo.CompressionCodecType) string {
	return cmp.Or(t.cluster.Compression, namedCodec(t.Configs), codecNames[source], "snappy")
}

// namedCodec is empty if the topic leaves the codec to its producers.
func namedCodec(topic Configs) string {
	if codec := topic["compression.type"]; codec != "producer" {
		return codec
	}
	return ""
}

// largeCodec is for a record that fits only compressed. If the topic names no codec we choose zstd,
// so that what any codec fitted into the source fits again.
func largeCodec(topic Configs) string { return cmp.Or(namedCodec(topic), "zstd") }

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
