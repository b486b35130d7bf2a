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
