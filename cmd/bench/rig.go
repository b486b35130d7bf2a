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
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/sandbox"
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
	// A new topic is often unknown at the first asking, and by default the client would keep that answer for 5 s.
	r.client, err = kgo.NewClient(kgo.SeedBrokers(r.broker), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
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

// reader reads the committed records of a topic from its start.
func (r *rig) reader(topic string, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(more, kgo.SeedBrokers(r.broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
}
