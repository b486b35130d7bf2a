package kafka

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Round gathers records for one call of Writer.Send, as batches by partition. The zero Round is empty.
type Round struct {
	queues map[Partition]*queue
	last   *queue // that a record was added to
	bytes  int
	spare  [][]byte

	// Codec is that of the records' source. A new batch gets it, unless the settings or the topic name one.
	Codec kgo.CompressionCodecType
	// Stretch lets a batch hold up to so many times the usual bytes, as far as they compress to the usual size. 0 is 1.
	Stretch int
}

// queue is what a round has for one partition.
type queue struct {
	Partition
	limit   int
	whole   bool // its batch must not be split
	batches []*draft
}

// draft is a batch before it has a sequence number.
type draft struct {
	records            []byte
	count              int32
	codec              kgo.CompressionCodecType // of the source
	firstTime, maxTime int64
	// wire is the batch as it is sent. mayBeWritten says that it has been, with no certain answer.
	wire         []byte
	mayBeWritten bool
}

// batchBytes bounds a batch of ordinary records before compression, as Kafka's default limit does after it.
const batchBytes = 1 << 20

// Add copies a record's key, value, headers and timestamp into the round.
func (r *Round) Add(to Partition, record *kgo.Record) {
	q := r.queue(to)
	size := Size(record.Key, record.Value, record.Headers)
	if len(q.batches) == 0 || len(q.batches[len(q.batches)-1].records)+size > q.limit {
		d := &draft{codec: r.Codec}
		if n := len(r.spare); n > 0 {
			d.records, r.spare = r.spare[n-1], r.spare[:n-1]
		}
		q.batches = append(q.batches, d)
	}
	q.batches[len(q.batches)-1].add(record)
	r.bytes += size - batchOverhead
}

func (r *Round) queue(p Partition) *queue {
	if r.last != nil && r.last.Partition == p {
		return r.last
	}
	if r.last = r.queues[p]; r.last == nil {
		r.last = &queue{Partition: p, limit: r.batchLimit(p.Topic)}
		if r.queues == nil {
			r.queues = map[Partition]*queue{}
		}
		r.queues[p] = r.last
	}
	return r.last
}

// batchLimit bounds a batch before compression. A partition has one batch in flight, so this is what it gets in a round trip.
func (r *Round) batchLimit(t *Topic) int {
	limit := min(t.Configs.MaxMessageBytes(), batchBytes)
	return int(limit * int64(r.Capacity(t)) / batchBytes)
}

// Capacity is how many bytes of records for a topic are worth a round.
func (r *Round) Capacity(t *Topic) int {
	likely := int(t.squeezed.Load()) / 10 * 9 // the next records may not compress as well
	return max(min(likely, r.Stretch*batchBytes), batchBytes)
}

// AddWhole adds records as one batch, so that the partition gets all of them or none.
func (r *Round) AddWhole(to Partition, records []*kgo.Record) {
	d := &draft{}
	for _, record := range records {
		d.add(record)
	}
	q := r.queue(to)
	q.batches = append(q.batches, d)
	q.whole = true
	r.bytes += len(d.records)
}

// Bytes is about the size of what has been added since the round was last sent.
func (r *Round) Bytes() int { return r.bytes }

// Reset empties the round.
func (r *Round) Reset() {
	clear(r.queues)
	r.last = nil
	r.bytes = 0
}

// Shrink ends a Stretch, and gives up the memory that it took.
func (r *Round) Shrink() {
	if r.Stretch > 1 {
		r.spare = nil
	}
	r.Stretch = 0
}

// recycle keeps the memory of a batch that is written, up to a bound.
func (r *Round) recycle(d *draft) {
	kept := cap(d.records)
	for _, buffer := range r.spare {
		kept += cap(buffer)
	}
	if kept <= max(r.Stretch, 1)*keptBytes/2 {
		r.spare = append(r.spare, d.records[:0])
	}
}

func (d *draft) add(r *kgo.Record) {
	millis := r.Timestamp.UnixMilli()
	if d.count == 0 {
		d.firstTime, d.maxTime = millis, millis
	}
	d.maxTime = max(d.maxTime, millis)
	delta := millis - d.firstTime

	length := 1 + kbin.VarlongLen(delta) + kbin.VarintLen(d.count) + sized(r.Key) + sized(r.Value) + kbin.VarintLen(int32(len(r.Headers)))
	for _, h := range r.Headers {
		length += kbin.VarintLen(int32(len(h.Key))) + len(h.Key) + sized(h.Value)
	}
	out := kbin.AppendVarint(d.records, int32(length))
	out = append(out, 0) // attributes
	out = kbin.AppendVarlong(out, delta)
	out = kbin.AppendVarint(out, d.count)
	out = kbin.AppendVarintBytes(out, r.Key)
	out = kbin.AppendVarintBytes(out, r.Value)
	out = kbin.AppendVarint(out, int32(len(r.Headers)))
	for _, h := range r.Headers {
		out = kbin.AppendVarintString(out, h.Key)
		out = kbin.AppendVarintBytes(out, h.Value)
	}
	d.records = out
	d.count++
}

// sized is what bytes take with their length in front. Null takes as much as empty.
func sized(b []byte) int { return kbin.VarintLen(int32(len(b))) + len(b) }

// decode gives the records back.
func (d *draft) decode(p Partition) (records []*kgo.Record, err error) {
	b := Batch{Topic: p.Topic.Name, Partition: p.Number, Count: d.count, firstTime: d.firstTime, payload: d.records}
	err = b.decode(nil, func(r *kgo.Record) error {
		records = append(records, r)
		return nil
	})
	return records, err
}

var compressionBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// seal readies the queue's first batch to be sent. It halves one that was stretched, and has not compressed as hoped.
func (q *queue) seal(producer Producer, sequence int32) error {
	buffer := compressionBuffers.Get().(*bytes.Buffer)
	defer compressionBuffers.Put(buffer)
	limit := q.Topic.Configs.MaxMessageBytes()
	for {
		d := q.batches[0]
		divisible := d.count > 1 && !q.whole
		codec := q.Topic.codec(d.codec)
		if !divisible && int64(headerBytes+len(d.records)) > limit {
			codec = largeCodec(q.Topic.Configs)
		}
		compressed, used := compress(codec, buffer, d.records)
		// If the broker compresses it again, its size here says nothing.
		if named := namedCodec(q.Topic.Configs); divisible && len(d.records) >= batchBytes/8 && cmp.Or(named, codec) == codec {
			q.Topic.squeezed.Store(batchBytes * int64(len(d.records)) / int64(len(compressed)))
		}
		if !divisible || int64(headerBytes+len(compressed)) <= limit {
			d.seal(compressed, used, producer, sequence)
			return nil
		}
		records, err := d.decode(q.Partition)
		if err != nil {
			return err
		}
		q.batches = slices.Replace(q.batches, 0, 1, d.split(records[:d.count/2], records[d.count/2:])...)
	}
}

// split returns a batch for each part of the draft's records that is not empty.
func (d *draft) split(parts ...[]*kgo.Record) (drafts []*draft) {
	for _, records := range parts {
		if len(records) == 0 {
			continue
		}
		part := &draft{codec: d.codec}
		for _, r := range records {
			part.add(r)
		}
		drafts = append(drafts, part)
	}
	return drafts
}

// seal puts the batch's header before its compressed records.
func (d *draft) seal(records []byte, used kgo.CompressionCodecType, producer Producer, sequence int32) {
	batch := kmsg.RecordBatch{
		Length: int32(headerBytes - lengthEnd + len(records)), PartitionLeaderEpoch: -1, Magic: 2,
		Attributes: transactionalBit | int16(used), LastOffsetDelta: d.count - 1,
		FirstTimestamp: d.firstTime, MaxTimestamp: d.maxTime,
		ProducerID: producer.ID, ProducerEpoch: producer.Epoch, FirstSequence: sequence,
		NumRecords: d.count, Records: records,
	}
	d.wire = batch.AppendTo(make([]byte, 0, headerBytes+len(records)))
	binary.BigEndian.PutUint32(d.wire[crcAt:], crc32.Checksum(d.wire[crcEnd:], castagnoli))
}
