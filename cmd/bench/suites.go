package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

const partitions = 6

// suite is one part of the benchmark. It prints its own tables.
type suite struct {
	name, about string
	run         func(context.Context, *rig) error
}

var suites = []suite{
	{"race", "orders through a plain copy, migrate run, Kafka Streams and Flink SQL", raceSuite},
	{"protobuf", "the same orders in Protobuf, through a plain copy and migrate run", protobufSuite},
	{"hot", "one busy partition among idle ones, over a 30 ms round trip", hotSuite},
	{"zstd", "the bytes that a source compressed with zstd and its copy take", zstdSuite},
	{"shapes", "10 KB records, 200 fields, and a 10 ms round trip to the broker", shapesSuite},
	{"scale", "run and verify at a fifth of the records, and at ten times that", scaleSuite},
	{"rekeyed", "verify of a job with new keys, at two fifths of the records and at five times that", rekeyedSuite},
	{"memory", "200 partitions, and a target that stalls", memorySuite},
	{"bulky", "plan, run and verify on records that decompress or expand to much more", bulkySuite},
	{"many", "30 jobs in one process, and the cut-over of a group that reads them all", manySuite},
	{"clusters", "migrate run within one cluster, and to another", clustersSuite},
	{"latency", "the delay of a record at 1,000 a second", latencySuite},
	{"finish", "the producers' pause at cutover --finish --wait, at twice the records", finishSuite},
}

func (s *source) describe(what string) string {
	return fmt.Sprintf("%d %s of %d bytes, %d partitions", s.records, what, s.meanBytes, s.partitions)
}

// duel races migrate run against the plain copy, on a topic of its own.
func (r *rig) duel(ctx context.Context, what string, w workload, records, partitions int, broker string) error {
	s, err := r.fill(ctx, w, records, partitions)
	if err != nil {
		return err
	}
	defer r.deleteTopic(ctx, s.topic)
	results, err := r.race(ctx, s, broker, r.plainCopy(), r.migrateRun("migrate run", w))
	if err == nil {
		printSeries(s.describe(what), results)
	}
	return err
}

func shapesSuite(ctx context.Context, r *rig) error {
	if err := r.duel(ctx, "large orders", orders(10_000), r.records/100, partitions, r.broker); err != nil {
		return err
	}
	if err := r.duel(ctx, "rows of 200 fields", wideRows(), r.records/10, partitions, r.broker); err != nil {
		return err
	}
	far, err := startLink(r.broker, 10*time.Millisecond, 0)
	if err != nil {
		return err
	}
	defer far.close()
	return r.duel(ctx, "orders, over a 10 ms round trip,", orders(0), r.records/5, partitions, far.address())
}

func scaleSuite(ctx context.Context, r *rig) error {
	var results []series
	for _, records := range []int{r.records / 5, r.records * 2} {
		s, err := r.fill(ctx, orders(0), records, partitions)
		if err != nil {
			return err
		}
		var verified sample
		copied, err := r.copyOnce(ctx, s, r.broker, r.migrateRun("migrate run", s.workload), func(string) (err error) {
			verified, err = r.migrate(ctx, r.broker, "verify", filepath.Join(r.dir, "plan.yaml"))
			return err
		})
		r.deleteTopic(ctx, s.topic)
		if err != nil {
			return err
		}
		verified.records = records
		results = append(results, series{fmt.Sprint("run, ", records), []sample{copied}}, series{fmt.Sprint("verify, ", records), []sample{verified}})
	}
	printSeries("Ten times the records, one run each", results)
	return nil
}

func memorySuite(ctx context.Context, r *rig) error {
	s, err := r.fill(ctx, orders(0), r.records/5, 200)
	if err != nil {
		return err
	}
	defer r.deleteTopic(ctx, s.topic)
	worker := r.migrateRun("migrate run", s.workload)
	stalled := worker
	stalled.name = "migrate run, target stalled for 10 s"
	stalled.run = func(ctx context.Context, s *source, target, broker string) (sample, error) {
		slow, err := startLink(broker, 0, 10*time.Second)
		if err != nil {
			return sample{}, err
		}
		defer slow.close()
		return worker.run(ctx, s, target, slow.address())
	}
	results, err := r.race(ctx, s, r.broker, worker, stalled)
	if err == nil {
		printSeries(s.describe("orders"), results)
	}
	return err
}
