package main

import (
	"context"
	"log"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// flushBytes is how much of a source is sent at a time.
const flushBytes = 16 << 20

// source is a filled topic.
type source struct {
	workload
	topic      string
	records    int
	partitions int
	schemaID   uint32
	meanBytes  int
}

// fill makes a topic of compressed records, each under its own key.
func (r *rig) fill(ctx context.Context, w workload, records, partitions int) (*source, error) {
	s := &source{workload: w, records: records, partitions: partitions}
	schema, err := w.parse(w.source)
	if err != nil {
		return nil, err
	}
	if s.topic, err = r.newTopic(ctx, partitions); err != nil {
		return nil, err
	}
	if s.schemaID, err = r.registry.Register(ctx, s.topic+"-value", schema); err != nil {
		return nil, err
	}
	producer, err := kgo.NewClient(append(w.producerOptions(), kgo.SeedBrokers(r.broker))...)
	if err != nil {
		return nil, err
	}
	defer producer.Close()

	log.Printf("writing %d records to %d partitions", records, partitions)
	var failure atomic.Pointer[error]
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(&err)
		}
	}
	encode := w.encoder(s.schemaID)
	bytes := 0
	for n := 0; n < records && failure.Load() == nil; n++ {
		record := s.record(n, encode(n))
		bytes += len(record.Value)
		producer.Produce(ctx, record, note)
		if w.batchBytes > 0 && producer.BufferedProduceBytes() >= flushBytes {
			if err := producer.Flush(ctx); err != nil {
				return nil, err
			}
		}
	}
	if err := producer.Flush(ctx); err != nil {
		return nil, err
	}
	if err := failure.Load(); err != nil {
		return nil, *err
	}
	s.meanBytes = bytes / max(records, 1)
	return s, nil
}

func (w workload) producerOptions() []kgo.Opt {
	options := []kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedBytes(4 * flushBytes)}
	if w.zstd {
		options = append(options, kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	}
	if w.batchBytes > 0 {
		// A producer that sends when it can makes batches as large as the broker is slow, and a consumer's cost follows their size.
		// One that sends only when flushed fills every batch but each partition's last.
		options = append(options, kgo.ManualFlushing(), kgo.MaxBufferedRecords(flushBytes), kgo.ProducerBatchMaxBytes(int32(w.batchBytes)))
	}
	return options
}

func (s *source) record(n int, value []byte) *kgo.Record {
	partition := n % s.partitions
	if s.hot {
		partition = 0
	}
	return &kgo.Record{Topic: s.topic, Partition: int32(partition), Key: []byte(orderID(n)), Value: value}
}

// pinned gives a workload the batch size that -batch names.
func (r *rig) pinned(w workload) workload {
	w.batchBytes = r.batchBytes
	return w
}
