//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

const (
	brokers         = 3
	sourceTopic     = "orders"
	targetTopic     = "orders-v2"
	deadLetterTopic = targetTopic + ".dlq"

	// diskPerRecord is what a record and its copy take on all brokers together, with room to spare.
	diskPerRecord = 150
)

const planText = `version: 1
name: soak
source: {topic: ` + sourceTopic + `}
target: {topic: ` + targetTopic + `}
where: 'quantity != 0'
on_error: dead_letter
value:
  from: [old.avsc]
  to: new.avsc
  steps:
    - {rename: quantity, to: item_count}
    - cast: customer
`

const (
	mendingStep = `    - {set: customer, expr: 'customer == "n/a" ? "0" : customer'}` + "\n"
	keySection  = "key: {from: [old-key.avsc], to: new-key.avsc, steps: [{cast: id}]}\n"
)

// rig is the cluster, the registry, and a folder with the plans and the logs.
type rig struct {
	settings
	dir      string
	version  localkafka.Version
	kafka    *localkafka.Cluster
	registry *srfake.Registry
	admin    *kadm.Client
	recipe   *recipe
	// Workers reach the brokers through one proxy, and replays through another.
	workerProxy, replayProxy *kafkaproxy.Proxy

	closers []func()
}

// startRig returns a rig to be closed, also with an error.
func startRig(ctx context.Context, s settings) (r *rig, err error) {
	r = &rig{settings: s}
	r.dir, err = os.MkdirTemp("", "migrate-soak-")
	if err != nil {
		return r, err
	}
	for _, step := range []func(context.Context) error{r.checkDisk, r.findBinary, r.writePlans, r.startRegistry, r.startKafka, r.createSource} {
		if err := step(ctx); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *rig) checkDisk(context.Context) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(r.dir, &disk); err != nil {
		return err
	}
	free := float64(disk.Bavail) * float64(disk.Bsize)
	if need := float64(r.records) * diskPerRecord; need > free {
		return fmt.Errorf("%d records need %.1f GB in %s, which has %.1f GB free; set TMPDIR, or lower -records", r.records, need/1e9, os.TempDir(), free/1e9)
	}
	return nil
}

func (r *rig) findBinary(ctx context.Context) (err error) {
	if r.binary != "" {
		r.binary, err = filepath.Abs(r.binary)
		return err
	}
	log.Print("building migrate")
	r.binary = filepath.Join(r.dir, "migrate")
	out, err := exec.CommandContext(ctx, "go", "build", "-o", r.binary, "github.com/migrate/migrate/cmd/migrate").CombinedOutput()
	if err != nil {
		return fmt.Errorf("building migrate, which needs the soak to run in its checkout: %w\n%s", err, out)
	}
	return nil
}

func (r *rig) writePlans(context.Context) error {
	key := ""
	if r.newKeys {
		key = keySection
	}
	for name, text := range map[string]string{
		"plan.yaml": planText + key, "mended.yaml": planText + mendingStep + key,
		"old.avsc": oldValueSchema, "new.avsc": newValueSchema, "old-key.avsc": oldKeySchema, "new-key.avsc": newKeySchema,
	} {
		if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// startRegistry registers the target's schemas too, so that their ids are known from the start.
func (r *rig) startRegistry(ctx context.Context) error {
	r.registry = srfake.New()
	r.closers = append(r.closers, r.registry.Close)
	client, err := sr.NewClient(sr.URLs(r.registry.URL()))
	if err != nil {
		return err
	}
	type subject struct {
		name, schema string
		id           *int
	}
	var ids schemaIDs
	subjects := []subject{{sourceTopic + "-value", oldValueSchema, &ids.oldValue}, {targetTopic + "-value", newValueSchema, &ids.newValue}}
	if r.newKeys {
		subjects = append(subjects, subject{sourceTopic + "-key", oldKeySchema, &ids.oldKey}, subject{targetTopic + "-key", newKeySchema, &ids.newKey})
	}
	for _, s := range subjects {
		registered, err := client.CreateSchema(ctx, s.name, sr.Schema{Schema: s.schema})
		if err != nil {
			return err
		}
		*s.id = registered.ID
	}
	r.recipe = newRecipe(r.settings, ids)
	return nil
}

func (r *rig) startKafka(ctx context.Context) (err error) {
	r.version, err = localkafka.ChosenVersion()
	if err != nil {
		return err
	}
	log.Printf("starting %d brokers of Kafka %s; logs are in %s", brokers, r.version, r.dir)
	// A broker lives for minutes between its faults, which does not repay the optimizing compiler.
	r.kafka, err = localkafka.Start(ctx, localkafka.Options{Brokers: brokers, JVM: []string{localkafka.QuickJIT, "-Xms512m"}, Config: map[string]string{
		"log.retention.ms": "-1",
		// After a crash a broker reads all that it had not flushed, which it does when a segment is full.
		"log.segment.bytes":                       "33554432",
		"leader.imbalance.check.interval.seconds": "10",
	}})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.kafka.Close)

	for _, proxy := range []**kafkaproxy.Proxy{&r.workerProxy, &r.replayProxy} {
		*proxy, err = kafkaproxy.Start(r.kafka.Addresses())
		if err != nil {
			return err
		}
		r.closers = append(r.closers, (*proxy).Close)
	}
	r.admin, err = kadm.NewOptClient(kgo.SeedBrokers(r.kafka.Addresses()...), kgo.MetadataMinAge(250*time.Millisecond))
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.admin.Close)
	return nil
}

func (r *rig) createSource(ctx context.Context) error {
	if _, err := r.admin.CreateTopic(ctx, partitions, brokers, map[string]*string{"min.insync.replicas": new("2")}, sourceTopic); err != nil {
		return err
	}
	_, err := r.endOffsets(ctx, sourceTopic, partitions)
	return err
}

// close ends the servers and deletes their data. The logs are kept only if something failed.
func (r *rig) close(failed bool) {
	keep := failed && r.kafka != nil
	if keep {
		for id := range brokers {
			if err := os.Rename(r.kafka.LogFile(id), filepath.Join(r.dir, fmt.Sprintf("broker-%d.log", id))); err != nil {
				log.Print(err)
			}
		}
		log.Printf("the logs stay in %s", r.dir)
	}
	for _, closer := range r.closers {
		closer()
	}
	if !keep {
		os.RemoveAll(r.dir)
	}
}
