package route

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/transform/engine/transcode"
)

// MaxRecordBytes bounds a record before compression, whatever its topic allows.
// It is below the 100 MiB that brokers take in one request by default.
const MaxRecordBytes = 96 << 20

// Limit is a topic's size limit. Kafka applies it to a batch after compression,
// so a record that is larger may still fit.
//
// To write such a record, produce it alone, between two calls of Flush, with a
// client that has the options of LargeRecords.
type Limit struct {
	Topic string
	Bytes int
	// Codec is what the topic stores large records in.
	Codec kgo.CompressionCodec
}

// LimitOf reads a topic's limit from its settings.
func LimitOf(name string, configs topic.Configs) Limit {
	// The broker compresses again if the topic names a codec. If it names none
	// we choose zstd, so that what any codec fitted into the source fits again.
	codec, named := map[string]kgo.CompressionCodec{
		"uncompressed": kgo.NoCompression(),
		"gzip":         kgo.GzipCompression(),
		"snappy":       kgo.SnappyCompression(),
		"lz4":          kgo.Lz4Compression(),
	}[configs["compression.type"]]
	if !named {
		codec = kgo.ZstdCompression()
	}
	return Limit{Topic: name, Bytes: int(min(configs.MaxMessageBytes(), math.MaxInt32)), Codec: codec}
}

// LargeRecords returns the options of a client that can write every record that
// passes Check. Such a client no longer bounds its batches: its user must flush
// before a partition's records add up, by Size, to more than the limit.
func (l Limit) LargeRecords() []kgo.Opt {
	return []kgo.Opt{kgo.ProducerBatchMaxBytes(MaxRecordBytes), kgo.ProducerBatchCompression(l.Codec)}
}

// The framing of a batch, and the most that the framing of a record and of a header take.
const (
	batchOverhead  = 61 + 5 // with the length that franz-go counts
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

// Check returns a *transcode.RecordError if the record is too large for the
// topic, even compressed and in a batch of its own.
func (l *Limit) Check(key, value []byte, headers []kgo.RecordHeader) error {
	size := Size(key, value, headers)
	switch {
	case l.Bytes == 0 || size <= min(l.Bytes, MaxRecordBytes):
		return nil
	case size > MaxRecordBytes:
		return &transcode.RecordError{
			Reason: fmt.Sprintf("the record takes %d bytes, and migrate writes at most %d", size, MaxRecordBytes),
			Remedy: "drop its largest fields",
		}
	}
	plain := encode(key, value, headers)
	compressed, err := l.compressedSize(plain)
	if err != nil || batchOverhead+compressed <= l.Bytes {
		return err
	}
	return &transcode.RecordError{
		Reason: fmt.Sprintf("the record takes %d bytes (%d compressed), and topic %s takes at most %d",
			batchOverhead+len(plain), batchOverhead+compressed, l.Topic, l.Bytes),
		Remedy: "raise max.message.bytes of topic " + l.Topic,
	}
}

var rejections = []error{kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.PolicyViolation}

// IsRejection tells the broker's verdicts on records from its outages.
func IsRejection(err error) bool {
	return slices.ContainsFunc(rejections, func(rejection error) bool { return errors.Is(err, rejection) })
}

func encode(key, value []byte, headers []kgo.RecordHeader) []byte {
	record := kmsg.Record{Key: key, Value: value}
	for _, h := range headers {
		record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
	}
	record.Length = int32(len(record.AppendTo(nil)) - 1) // less the length of 0 in front
	return record.AppendTo(nil)
}

func (l *Limit) compressedSize(plain []byte) (int, error) {
	compressor, err := kgo.DefaultCompressor(l.Codec)
	if compressor == nil {
		return len(plain), err
	}
	compressed, _ := compressor.Compress(new(bytes.Buffer), plain)
	return min(len(compressed), len(plain)), nil
}
