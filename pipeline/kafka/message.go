package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topics keep what was written before Kafka 0.11 in its old form: single messages, or one
// compressed message that wraps several. They have no headers and no transactions.

// readMessage gives a message of version 0 no timestamp.
func readMessage(data []byte) (m kmsg.MessageV1, err error) {
	const crcEnd = lengthEnd + 4
	if len(data) <= magicAt || binary.BigEndian.Uint32(data[lengthEnd:]) != crc32.ChecksumIEEE(data[crcEnd:]) {
		return m, errCorrupt
	}
	if data[magicAt] == 1 {
		return m, m.ReadFrom(data)
	}
	var old kmsg.MessageV0
	err = old.ReadFrom(data)
	return kmsg.MessageV1{Offset: old.Offset, Attributes: old.Attributes, Timestamp: -1, Key: old.Key, Value: old.Value}, err
}

// parseMessage leaves the records in place. A wrapper has the offset of its last message.
func (b *Batch) parseMessage(data []byte) error {
	b.payload = data
	b.LeaderEpoch = -1
	b.Producer.ID = -1
	records, err := b.messages()
	if err != nil {
		return err
	}
	b.First = records[0].Offset
	b.Next = records[len(records)-1].Offset + 1
	b.Count = int32(len(records))
	return nil
}

func (b *Batch) eachMessage(visit func(*kgo.Record) error) error {
	records, err := b.messages()
	if err != nil {
		return b.failure(err)
	}
	for _, r := range records {
		if r.Offset >= b.from {
			if err := visit(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Batch) messages() ([]*kgo.Record, error) {
	outer, err := readMessage(b.payload)
	if err != nil {
		return nil, err
	}
	messages := []kmsg.MessageV1{outer}
	if codec := kgo.CompressionCodecType(outer.Attributes & codecBits); codec != kgo.CodecNone {
		if messages, err = unwrap(codec, outer.Value); err != nil {
			return nil, err
		}
	}
	// Version 1 counts a wrapper's messages from 0, and version 0 has their true offsets.
	base := outer.Offset - messages[len(messages)-1].Offset
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		if outer.Attributes&appendTimeBit != 0 {
			m.Timestamp = outer.Timestamp
		}
		records[i] = &kgo.Record{
			Topic: b.Topic, Partition: b.Partition, Offset: base + m.Offset, ProducerID: -1,
			Key: m.Key, Value: m.Value, Timestamp: time.UnixMilli(m.Timestamp),
		}
	}
	return records, nil
}

var wrapperDecompressor = kgo.DefaultDecompressor()

func unwrap(codec kgo.CompressionCodecType, compressed []byte) (messages []kmsg.MessageV1, err error) {
	data, err := wrapperDecompressor.Decompress(compressed, codec)
	if err != nil {
		return nil, err
	}
	for len(data) > magicAt {
		size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthAt:]))
		if size > len(data) {
			return nil, errCorrupt
		}
		m, err := readMessage(data[:size])
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
		data = data[size:]
	}
	if len(messages) == 0 {
		return nil, errCorrupt
	}
	return messages, nil
}
