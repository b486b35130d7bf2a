package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/sandbox"
	"github.com/migrate/migrate/transform/format/schema"
)

// rig is one real broker, a registry and a build of migrate.
type rig struct {
	settings
	dir      string
	binary   string
	kafka    *localkafka.Cluster
	registry *sandbox.Sandbox
	broker   string
	client   *kgo.Client
	admin    *kadm.Client
	topics   int
}

func startRig(ctx context.Context, s settings) (r *rig, err error) {
	r = &rig{settings: s}
	if r.dir, err = os.MkdirTemp("", "migrate-bench-"); err != nil {
		return r, err
	}
	log.Print("building migrate and starting Kafka")
	r.binary = filepath.Join(r.dir, "migrate")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", r.binary, "github.com/migrate/migrate/cmd/migrate").CombinedOutput(); err != nil {
		return r, fmt.Errorf("building migrate, which needs the benchmark to run in its checkout: %w\n%s", err, out)
	}
	r.kafka, err = localkafka.Start(ctx, localkafka.Options{JVM: []string{"-Xms1g", "-Xmx1g"}, Config: map[string]string{"log.segment.delete.delay.ms": "0"}})
	if err != nil {
		return r, err
	}
	if r.registry, err = sandbox.Start(ctx, sandbox.Options{Empty: true}); err != nil {
		return r, err
	}
	r.broker = r.kafka.Addresses()[0]
	if r.client, err = kgo.NewClient(kgo.SeedBrokers(r.broker), kgo.RecordPartitioner(kgo.ManualPartitioner())); err != nil {
		return r, err
	}
	r.admin = kadm.NewClient(r.client)
	return r, nil
}

func (r *rig) close() {
	if r.client != nil {
		r.client.Close()
	}
	if r.registry != nil {
		r.registry.Close()
	}
	if r.kafka != nil {
		r.kafka.Close()
	}
	if err := os.RemoveAll(r.dir); err != nil {
		log.Print(err)
	}
}

func (r *rig) registryURL() string { return r.registry.Config().Registry }

// source is a filled topic.
type source struct {
	workload
	topic      string
	records    int
	partitions int
	schemaID   uint32
	meanBytes  int
}

// newTopic creates a topic, and returns when its partitions can be written.
func (r *rig) newTopic(ctx context.Context, partitions int) (string, error) {
	r.topics++
	name := fmt.Sprint("topic-", r.topics)
	if _, err := r.admin.CreateTopic(ctx, int32(partitions), 1, nil, name); err != nil {
		return "", err
	}
	var err error
	for range 300 {
		var ends kadm.ListedOffsets
		if ends, err = r.admin.ListEndOffsets(ctx, name); cmp.Or(err, ends.Error()) == nil && len(ends[name]) == partitions {
			return name, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return "", errors.Join(fmt.Errorf("topic %s has no leaders", name), err)
}

func (r *rig) deleteTopic(ctx context.Context, name string) {
	if _, err := r.admin.DeleteTopic(ctx, name); err != nil && ctx.Err() == nil {
		log.Printf("deleting topic %s: %v", name, err)
	}
}

// fill makes a topic of compressed records, each under its own key.
func (r *rig) fill(ctx context.Context, w workload, records, partitions int) (*source, error) {
	s := &source{workload: w, records: records, partitions: partitions}
	schema, err := schema.ParseText(schema.Text{Text: w.source})
	if err != nil {
		return nil, err
	}
	if s.topic, err = r.newTopic(ctx, partitions); err != nil {
		return nil, err
	}
	if s.schemaID, err = r.registry.Register(ctx, s.topic+"-value", schema); err != nil {
		return nil, err
	}
	log.Printf("writing %d records to %d partitions", records, partitions)
	var failure atomic.Pointer[error]
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(&err)
		}
	}
	producer := r.client
	if w.zstd {
		producer, err = kgo.NewClient(kgo.SeedBrokers(r.broker), kgo.RecordPartitioner(kgo.ManualPartitioner()),
			kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.MaxBufferedBytes(64<<20))
		if err != nil {
			return nil, err
		}
		defer producer.Close()
	}
	encode, bytes := w.encoder(s.schemaID), 0
	for n := 0; n < records && failure.Load() == nil; n++ {
		record := s.record(n, encode(n))
		bytes += len(record.Value)
		producer.Produce(ctx, record, note)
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

func (s *source) record(n int, value []byte) *kgo.Record {
	return &kgo.Record{Topic: s.topic, Partition: int32(n % s.partitions), Key: []byte(orderID(n)), Value: value}
}

// reader reads the committed records of a topic from its start.
func (r *rig) reader(topic string, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(more, kgo.SeedBrokers(r.broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
}
