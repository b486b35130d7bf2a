package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const manyJobs = 30

// manySuite gives each command the plans of all jobs at once.
func manySuite(ctx context.Context, r *rig) error {
	var sources []*source
	for range manyJobs {
		s, err := r.fill(ctx, orders(0), r.records/manyJobs, partitions)
		if err != nil {
			return err
		}
		defer r.deleteTopic(ctx, s.topic)
		sources = append(sources, s)
	}
	results := []series{{name: "run --until-caught-up"}, {name: "status"}, {name: "verify"}, {name: "cutover --group --execute"}}
	for round := range r.runs {
		samples, err := r.migrateMany(ctx, sources, fmt.Sprint("reader-", round))
		if err != nil {
			return err
		}
		for i, measured := range samples {
			results[i].samples = append(results[i].samples, measured)
		}
	}
	var rows [][]string
	for _, s := range results {
		seconds := func(s sample) float64 { return s.wall.Seconds() }
		rows = append(rows, []string{s.name, s.spread(seconds, 1), s.spread(cpuSeconds, 1), s.spread(peakMemory, 0)})
	}
	printTable(fmt.Sprintf("%d jobs in one process, each of %s", manyJobs, sources[0].describe("orders")), []string{"", "seconds", "CPU seconds", "peak MiB"}, rows)
	return nil
}

// migrateMany copies each source to a new topic, and moves a group that has read half of each.
func (r *rig) migrateMany(ctx context.Context, sources []*source, group string) (samples []sample, err error) {
	var plans, targets []string
	var halfway kadm.Offsets
	for _, s := range sources {
		target, err := r.newTopic(ctx, s.partitions)
		if err != nil {
			return nil, err
		}
		defer r.deleteTopic(ctx, target)
		dir := filepath.Join(r.dir, target)
		if err := os.Mkdir(dir, 0o700); err != nil {
			return nil, err
		}
		plan, err := s.writePlan(dir, s.topic, target)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
		targets = append(targets, target)
		for p := range s.partitions {
			halfway.AddOffset(s.topic, int32(p), s.halfway(), -1)
		}
	}
	for _, command := range [][]string{{"run", "--until-caught-up"}, {"status"}, {"verify"}, {"cutover", "--group", group, "--execute"}} {
		if command[0] == "cutover" {
			if err := r.admin.CommitAllOffsets(ctx, group, halfway); err != nil {
				return nil, err
			}
		}
		measured, err := r.migrate(ctx, r.broker, slices.Concat(command, plans)...)
		if err != nil {
			return nil, err
		}
		samples = append(samples, measured)
	}
	return samples, r.checkMoved(ctx, group, sources, targets)
}

// halfway is an offset in the middle of each partition.
func (s *source) halfway() int64 { return int64(s.records / s.partitions / 2) }

// checkMoved requires that the group's next record in each target partition is the first that it had not read.
func (r *rig) checkMoved(ctx context.Context, group string, sources []*source, targets []string) error {
	offsets, err := r.admin.FetchOffsets(ctx, group)
	if err != nil {
		return err
	}
	for i, s := range sources {
		if len(offsets[targets[i]]) != s.partitions {
			return fmt.Errorf("group %s has offsets in %d partitions of %s", group, len(offsets[targets[i]]), targets[i])
		}
		if err := r.checkNext(ctx, s, kadm.OffsetResponses{targets[i]: offsets[targets[i]]}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) checkNext(ctx context.Context, s *source, offsets kadm.OffsetResponses) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(r.broker), kgo.ConsumePartitions(offsets.KOffsets()))
	if err != nil {
		return err
	}
	defer client.Close()
	for checked := map[int32]bool{}; len(checked) < s.partitions; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for next := range fetches.RecordsAll() {
			want := orderID(int(s.halfway())*s.partitions + int(next.Partition))
			if !checked[next.Partition] && string(next.Key) != want {
				return fmt.Errorf("the group goes on in %s partition %d with %s, not %s", next.Topic, next.Partition, next.Key, want)
			}
			checked[next.Partition] = true
		}
	}
	return nil
}
