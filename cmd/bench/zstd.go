package main

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
)

// zstdSuite copies what a producer compressed with zstd, to a topic that keeps whatever codec it is sent.
func zstdSuite(ctx context.Context, r *rig) error {
	w := r.pinned(orders(0))
	w.zstd = true
	s, err := r.fill(ctx, w, r.records/5, partitions)
	if err != nil {
		return err
	}
	defer r.deleteTopic(ctx, s.topic)
	sourceBytes, err := r.storedBytes(ctx, s.topic)
	if err != nil {
		return err
	}
	var contenders []contender
	for _, c := range r.builds(w) {
		contenders = append(contenders, r.weighed(c))
	}
	results, err := r.race(ctx, s, r.broker, contenders...)
	if err != nil {
		return err
	}

	targetMB := func(s sample) float64 { return float64(s.storedBytes) / 1e6 }
	var rows [][]string
	for _, result := range results {
		rows = append(rows, []string{
			result.name, fmt.Sprintf("%.1f", float64(sourceBytes)/1e6), result.spread(targetMB, 1),
			result.spread(cpuSeconds, 1), result.spread(peakMemory, 0),
		})
	}
	printTable(s.describe("orders")+", compressed with zstd", []string{"", "source MB", "target MB", "CPU seconds", "peak MiB"}, rows)
	return nil
}

// weighed makes a contender report the size of its copy.
func (r *rig) weighed(c contender) contender {
	run := c.run
	c.run = func(ctx context.Context, s *source, target, broker string) (sample, error) {
		measured, err := run(ctx, s, target, broker)
		if err != nil {
			return sample{}, err
		}
		measured.storedBytes, err = r.storedBytes(ctx, target)
		return measured, err
	}
	return c
}

// storedBytes is the size of a topic's log on the broker.
func (r *rig) storedBytes(ctx context.Context, topic string) (int64, error) {
	brokers, err := r.admin.DescribeAllLogDirs(ctx, nil)
	if err != nil {
		return 0, err
	}
	var size int64
	for _, dirs := range brokers {
		if err := dirs.Error(); err != nil {
			return 0, err
		}
		dirs.EachPartition(func(p kadm.DescribedLogDirPartition) {
			if p.Topic == topic {
				size += p.Size
			}
		})
	}
	return size, nil
}
