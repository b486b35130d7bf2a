//go:build e2e

package e2e

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// rawRecord has its timestamp as Kafka stores it. That of a kgo.Record passes through nanoseconds, which end in the year 2262.
type rawRecord struct {
	key, value []byte
	millis     int64
}

// Places in a record batch, in bytes, and bits of its attributes.
const (
	batchLengthEnd  = 12
	batchCRCEnd     = 21
	batchCodecBits  = 0x07
	batchControlBit = 0x20
)

// leader returns the id of a topic, and the broker that leads its partition 0.
func (e *env) leader(topic string) ([16]byte, *kgo.Broker) {
	topics, err := e.Admin.ListTopics(e.t.Context(), topic)
	must(e.t, cmp.Or(err, topics.Error()))
	return topics[topic].ID, e.NewClient().Broker(int(topics[topic].Partitions[0].Leader))
}

// produceRaw writes one batch to partition 0.
func (e *env) produceRaw(topic string, records []rawRecord) {
	e.t.Helper()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		FirstTimestamp: records[0].millis, LastOffsetDelta: int32(len(records) - 1), NumRecords: int32(len(records)),
	}
	for i, r := range records {
		record := kmsg.Record{TimestampDelta64: r.millis - batch.FirstTimestamp, OffsetDelta: int32(i), Key: r.key, Value: r.value}
		record.Length = int32(len(record.AppendTo(nil)) - 1) // a length of 0 takes one byte
		batch.Records = record.AppendTo(batch.Records)
		batch.MaxTimestamp = max(batch.MaxTimestamp, r.millis)
	}
	draft := batch.AppendTo(nil)
	batch.Length = int32(len(draft) - batchLengthEnd)
	batch.CRC = int32(crc32.Checksum(draft[batchCRCEnd:], crc32.MakeTable(crc32.Castagnoli)))

	id, leader := e.leader(topic)
	request := kmsg.NewPtrProduceRequest()
	request.Acks = -1
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: topic, TopicID: id, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}}}}
	answer, err := request.RequestWith(e.t.Context(), leader)
	must(e.t, err)
	must(e.t, kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode))
}

// readRaw returns the records of a small partition 0, aborted ones too.
func (e *env) readRaw(topic string) (records []rawRecord) {
	e.t.Helper()
	id, leader := e.leader(topic)
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.PartitionMaxBytes = 1 << 20
	// An answer ends with its segment, and a timestamp far ahead starts a new one.
	for {
		request := kmsg.NewPtrFetchRequest()
		request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, TopicID: id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
		answer, err := request.RequestWith(e.t.Context(), leader)
		must(e.t, err)
		fetched := answer.Topics[0].Partitions[0]
		must(e.t, kerr.ErrorForCode(fetched.ErrorCode))
		if len(fetched.RecordBatches) == 0 {
			return records
		}

		for rest := fetched.RecordBatches; len(rest) > 0; {
			var batch kmsg.RecordBatch
			must(e.t, batch.ReadFrom(rest))
			rest = rest[batchLengthEnd+batch.Length:]
			partition.FetchOffset = batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
			if batch.Attributes&batchControlBit == 0 {
				records = append(records, e.unpack(batch)...)
			}
		}
	}
}

func (e *env) unpack(batch kmsg.RecordBatch) (records []rawRecord) {
	rest, err := kgo.DefaultDecompressor().Decompress(batch.Records, kgo.CompressionCodecType(batch.Attributes&batchCodecBits))
	must(e.t, err)
	for len(rest) > 0 {
		length, size := binary.Varint(rest)
		end := size + int(length)
		var record kmsg.Record
		must(e.t, record.ReadFrom(rest[:end]))
		rest = rest[end:]
		records = append(records, rawRecord{key: record.Key, value: record.Value, millis: batch.FirstTimestamp + record.TimestampDelta64})
	}
	return records
}
